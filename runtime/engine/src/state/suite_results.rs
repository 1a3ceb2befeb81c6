//! The results of the suites, kept so that no suite runs twice on one tree.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zurdo_checks::suite::TestResults;
use zurdo_host::files;
use zurdo_host::git::TreeId;

use super::StateFolder;
use crate::error::Writing;
use crate::project::entries;
use crate::{Project, Result};

/// Enough for each job of a wide run to find the tree that it starts from.
const TREES_KEPT: usize = 64;

/// Each file is named by the hash of its content, so one that was edited reads as missing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ResultFiles {
    #[serde(with = "zurdo_host::names::as_text")]
    folder: PathBuf,
}

impl ResultFiles {
    pub(crate) fn of(project: &Project, state: &StateFolder) -> Self {
        Self {
            folder: project.private_folder().join("suites").join(state.slug()),
        }
    }

    /// Returns the hash.
    pub(crate) fn write(&self, results: &TestResults) -> Result<String> {
        let bytes = serde_json::json!(results).to_string().into_bytes();
        let hash = hex::encode(Sha256::digest(&bytes));
        if self.read(&hash).is_none() {
            let path = self.folder.join(&hash);
            files::create_private_dir(&self.folder).writing(&path)?;
            files::replace(&path, &bytes).writing(&path)?;
        }
        Ok(hash)
    }

    pub(crate) fn read(&self, hash: &str) -> Option<TestResults> {
        let bytes = files::read_regular(&self.folder.join(hash), u64::MAX).ok()?;
        if hex::encode(Sha256::digest(&bytes)) != hash {
            return None;
        }
        serde_json::from_slice(&bytes).ok()
    }

    pub(crate) fn keep_only(&self, hashes: &HashSet<String>) {
        for path in entries(&self.folder) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !hashes.contains(&*name) {
                let _ = fs::remove_file(&path);
            }
        }
    }
}

/// What is known of the suites. A key stands for a suite with the services that run beside it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SuiteIndex {
    /// Oldest first.
    runs: Vec<IndexedRun>,
    /// The keys whose tests have been shown to work in the scratch copy.
    pub proven: BTreeSet<String>,
    /// The tests that have both passed and failed on one tree.
    pub flaky: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct IndexedRun {
    key: String,
    tree: TreeId,
    hash: String,
}

impl SuiteIndex {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn add(&mut self, key: &str, tree: &TreeId, hash: &str) {
        self.runs.retain(|run| run.key != key || run.tree != *tree);
        self.runs.push(IndexedRun {
            key: key.to_owned(),
            tree: tree.clone(),
            hash: hash.to_owned(),
        });
        if self.runs.iter().filter(|run| run.key == key).count() > TREES_KEPT
            && let Some(oldest) = self.runs.iter().position(|run| run.key == key)
        {
            self.runs.remove(oldest);
        }
    }

    /// The trees on which `key` has run, newest first, each with the hash of its results.
    pub(crate) fn runs_of(&self, key: &str) -> Vec<(TreeId, String)> {
        let mut runs = Vec::new();
        for run in self.runs.iter().rev() {
            if run.key == key {
                runs.push((run.tree.clone(), run.hash.clone()));
            }
        }
        runs
    }

    pub(crate) fn hashes(&self) -> impl Iterator<Item = &String> {
        self.runs.iter().map(|run| &run.hash)
    }
}
