//! What frozen files must look like, kept in the vault so that neither a kill nor `--reset` gives a new baseline.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zurdo_host::files;
use zurdo_host::git::TreeId;

use super::store::read_json;
use crate::error::Writing;
use crate::gates::frozen::Watch;
use crate::{Project, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LedgerEntry {
    pub slug: String,
    /// `None` for a violation that came about after the last task.
    pub task_id: Option<String>,
    /// A snapshot that has the files as they were.
    pub intact: Option<TreeId>,
    /// True once the run has stopped in good order and narrowed `watch` to the violations that it saw itself.
    pub is_settled: bool,
    pub watch: Watch,
}

pub(crate) struct Ledger(PathBuf);

impl Ledger {
    pub(crate) fn of(project: &Project) -> Self {
        Self(project.vault().join("frozen"))
    }

    /// Each file, with its entry unless it is damaged.
    pub(crate) fn entries(&self) -> Vec<(PathBuf, Option<LedgerEntry>)> {
        let paths = fs::read_dir(&self.0)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let read = |path: PathBuf| {
            let entry = read_json(&path);
            (path, entry)
        };
        // A file can vanish meanwhile, when another PRD's task ends.
        let entries = paths
            .filter(|path| path.extension().is_some_and(|it| it == "json"))
            .map(read);
        entries
            .filter(|(path, entry)| entry.is_some() || path.exists())
            .collect()
    }

    pub(crate) fn write(&self, entry: &LedgerEntry) -> Result<()> {
        let path = self.path(&entry.slug, entry.task_id.as_deref());
        let write = || files::replace_with(&path, |file| Ok(serde_json::to_writer(file, entry)?));
        files::create_private_dir(&self.0)
            .and_then(|()| write())
            .writing(&path)
    }

    /// For a file that [`entries`](Self::entries) found damaged.
    pub(crate) fn discard(path: &Path) -> Result<()> {
        fs::remove_file(path).writing(path)
    }

    pub(crate) fn strike(&self, slug: &str, task_id: Option<&str>) {
        // An entry that stays is struck by the next run that finds its files intact.
        let _ = fs::remove_file(self.path(slug, task_id));
    }

    fn path(&self, slug: &str, task_id: Option<&str>) -> PathBuf {
        self.0.join(format!(
            "{}.json",
            hex::encode(&Sha256::digest(format!("{slug} {task_id:?}"))[..12])
        ))
    }
}
