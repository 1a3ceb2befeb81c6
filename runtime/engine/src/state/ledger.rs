//! What frozen files must look like, kept in the private folder so that neither a kill nor
//! `--reset` gives a new baseline.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zurdo_host::files;
use zurdo_host::git::TreeId;

use super::store::read_json;
use crate::error::Writing;
use crate::project::entries;
use crate::{Project, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LedgerEntry<Watch> {
    pub slug: String,
    /// `None` for a violation that came about after the last task.
    pub task_id: Option<String>,
    /// A snapshot that has the files as they were.
    pub intact: Option<TreeId>,
    /// True once the run has stopped in good order and narrowed `watch` to the violations that it
    /// saw itself.
    pub is_settled: bool,
    /// What the files must look like. Its form is the work tree's business.
    pub watch: Watch,
}

pub(crate) struct Ledger(PathBuf);

impl Ledger {
    pub(crate) fn of(project: &Project) -> Self {
        Self(project.private_folder().join("frozen"))
    }

    /// Each file, with its entry unless it is damaged.
    pub(crate) fn entries<W: DeserializeOwned>(&self) -> Vec<(PathBuf, Option<LedgerEntry<W>>)> {
        let mut found = Vec::new();
        for path in entries(&self.0) {
            if path.extension() != Some("json".as_ref()) {
                continue;
            }
            let entry = read_json(&path);
            // A file can vanish meanwhile, when another PRD's task ends.
            if entry.is_some() || path.exists() {
                found.push((path, entry));
            }
        }
        found
    }

    pub(crate) fn write(&self, entry: &LedgerEntry<impl Serialize>) -> Result<()> {
        let path = self.path(&entry.slug, entry.task_id.as_deref());
        files::create_private_dir(&self.0).writing(&path)?;
        files::replace_with(&path, |file| Ok(serde_json::to_writer(file, entry)?)).writing(&path)
    }

    /// Deletes a file that [`entries`](Self::entries) found damaged.
    pub(crate) fn discard(path: &Path) -> Result<()> {
        fs::remove_file(path).writing(path)
    }

    pub(crate) fn remove(&self, slug: &str, task_id: Option<&str>) {
        // An entry that stays is removed by the next run that finds its files intact.
        let _ = fs::remove_file(self.path(slug, task_id));
    }

    fn path(&self, slug: &str, task_id: Option<&str>) -> PathBuf {
        let digest = Sha256::digest(format!("{slug} {task_id:?}"));
        self.0.join(format!("{}.json", hex::encode(&digest[..12])))
    }
}
