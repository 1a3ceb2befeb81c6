//! The note that lies in a work tree while an agent works there. `zurdo check --attempt` reads it.
//! The run never does, so an agent that edits it fools only itself.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::store::{create_folder, read_json};
use super::{Mirror, ResultFiles, StateFolder, SuiteIndex};
use crate::model::TaskRecord;
use crate::project::entries;
use crate::project::globs::Scope;

const NAME: &str = "attempt.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct AttemptNote<Watch> {
    pub task_id: String,
    pub prd: String,
    /// It has the PRD and the config as the run read them.
    pub mirror: Mirror,
    /// Without its earlier attempts.
    pub record: TaskRecord,
    pub finished: Vec<String>,
    pub is_in_copy: bool,
    pub has_clean_room_flag: bool,
    #[serde(default)]
    pub has_hidden_checks: bool,
    /// What the frozen files must look like. Its form is the work tree's business.
    pub watch: Watch,
    /// As `names::to_text` gives it. `None` outside git.
    pub snapshot_store: Option<String>,
    /// What is no part of a snapshot.
    pub ignored: BTreeSet<String>,
    pub measured: Scope,
    pub result_files: ResultFiles,
    pub suite_index: SuiteIndex,
}

/// Deletes the note when it is dropped.
pub(crate) struct PostedNote(PathBuf);

impl<Watch: Serialize + DeserializeOwned> AttemptNote<Watch> {
    /// The attempt does not depend on the note, so a failure is only logged.
    pub(crate) fn post(&self, root: &Path, state: &StateFolder) -> PostedNote {
        let folder = root.join(".zurdo").join(state.slug());
        let path = folder.join(NAME);
        let written =
            create_folder(&folder).and_then(|()| fs::write(&path, serde_json::to_vec(self)?));
        if let Err(error) = written {
            tracing::debug!("{} is not written: {error}", path.display());
        }
        PostedNote(path)
    }

    /// One for each PRD whose agent is at work in the tree at `root`.
    pub(crate) fn all(root: &Path) -> Vec<Self> {
        let folders = entries(&root.join(".zurdo"));
        folders
            .iter()
            .filter_map(|folder| read_json(&folder.join(NAME)))
            .collect()
    }
}

impl PostedNote {
    /// Deletes the note that a run which died has left.
    pub(crate) fn discard(state: &StateFolder) {
        drop(Self(state.path().join(NAME)));
    }
}

impl Drop for PostedNote {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
