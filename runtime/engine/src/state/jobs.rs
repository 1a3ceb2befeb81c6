//! What a parallel run must remember: each task's work outside the user's tree, and what to clear up after a kill.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use zurdo_host::files;
use zurdo_host::git::{Modes, TreeId};

use super::StateFolder;
use super::store::{read_json, write_json};
use crate::error::Writing;
use crate::gates::MergeResult;
use crate::{Project, Result};

const COPY_NOTE: &str = ".zurdo-copy.json";

/// What changed from one snapshot to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Work {
    pub from: TreeId,
    pub to: TreeId,
}

/// A task's work that is not in the user's tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Unmerged {
    /// A path from the repository's root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
    /// What its next stint goes on from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_resume: Option<Work>,
    /// Why its latest merge was refused, until an attempt has answered that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<MergeResult>,
    /// The agent calls of this budget whose work was refused.
    pub refused_calls: u32,
}

impl Unmerged {
    pub(crate) fn refuse(&mut self, refusal: &MergeResult) {
        (self.refusal, self.to_resume) = (Some(refusal.clone()), None);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.patch.is_none()
            && self.to_resume.is_none()
            && self.refusal.is_none()
            && self.refused_calls == 0
    }
}

/// In the vault for as long as a parallel run has copies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct JobsNote {
    /// The folder of all its copies.
    pub copies: PathBuf,
    /// A merge that may be in the user's tree, wholly or in part, and has not passed there.
    pub merging: Option<Merge>,
}

/// What a merge changes in a tree, and all that it takes to undo that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Merge {
    pub work: Work,
    pub modes_before: Modes,
    /// Ignored files that were there already, just as the merge would have made them.
    pub spared: Vec<String>,
    /// The commit that was checked out.
    pub head: Option<String>,
}

impl JobsNote {
    pub(crate) fn read(project: &Project, folder: &StateFolder) -> Option<Self> {
        read_json(&Self::path(project, folder))
    }

    pub(crate) fn write(&self, project: &Project, folder: &StateFolder) -> Result<()> {
        let path = Self::path(project, folder);
        path.parent()
            .map_or(Ok(()), files::create_private_dir)
            .writing(&path)?;
        write_json(&path, self)
    }

    pub(crate) fn discard(project: &Project, folder: &StateFolder) {
        let _ = fs::remove_file(Self::path(project, folder));
    }

    fn path(project: &Project, folder: &StateFolder) -> PathBuf {
        project
            .vault()
            .join("jobs")
            .join(format!("{}.json", folder.slug()))
    }
}

/// Beside a copy that may hold work which is saved nowhere else.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CopyNote {
    pub task_id: String,
    pub root: PathBuf,
    /// The root of the user's tree.
    pub original: PathBuf,
    /// The copy before any set-up or hint had run in it.
    pub pristine: TreeId,
    /// The copy before any agent had.
    pub start: TreeId,
    /// What was brought or set up, and is no part of the tree.
    pub ignored: BTreeSet<String>,
}

impl CopyNote {
    pub(crate) fn read(scratch: &Path) -> Option<Self> {
        read_json(&scratch.join(COPY_NOTE))
    }

    pub(crate) fn write(&self, scratch: &Path) -> Result<()> {
        write_json(&scratch.join(COPY_NOTE), self)
    }

    pub(crate) fn discard(scratch: &Path) {
        let _ = fs::remove_file(scratch.join(COPY_NOTE));
    }
}
