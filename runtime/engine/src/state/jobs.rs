//! The notes from which the next run clears up after a parallel run that was killed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use zurdo_host::git::{Modes, TreeId};
use zurdo_host::names;

use super::StateFolder;
use super::store::{create_parent, read_json, write_json};
use crate::model::Work;
use crate::project::entries;
use crate::{Project, Result};

const COPY_NOTE: &str = ".zurdo-copy.json";

/// This note lies in the private folder for as long as a parallel run has copies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct JobsNote {
    /// The folder of all its copies.
    #[serde(with = "names::as_text")]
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
        create_parent(&path)?;
        write_json(&path, self)
    }

    pub(crate) fn discard(project: &Project, folder: &StateFolder) {
        let _ = fs::remove_file(Self::path(project, folder));
    }

    /// The copies of every PRD that has any.
    pub(super) fn all_copies(project: &Project) -> Vec<PathBuf> {
        let mut copies = Vec::new();
        for path in entries(&project.private_folder().join("jobs")) {
            if let Some(note) = read_json::<Self>(&path) {
                copies.extend(entries(&note.copies));
            }
        }
        copies
    }

    fn path(project: &Project, folder: &StateFolder) -> PathBuf {
        project
            .private_folder()
            .join("jobs")
            .join(format!("{}.json", folder.slug()))
    }
}

/// This note says that the dependencies in the user's tree may be those of a merge that is gone.
pub(crate) struct SyncNote(PathBuf);

impl SyncNote {
    pub(crate) fn of(project: &Project, folder: &StateFolder) -> Self {
        Self(
            project
                .private_folder()
                .join("unsynced")
                .join(folder.slug()),
        )
    }

    pub(crate) fn exists(&self) -> bool {
        self.0.exists()
    }

    pub(crate) fn write(&self) -> Result<()> {
        create_parent(&self.0)?;
        write_json(&self.0, &())
    }

    pub(crate) fn discard(&self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// This note lies beside a copy that may hold work which is saved nowhere else.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CopyNote {
    pub task_id: String,
    #[serde(with = "names::as_text")]
    pub root: PathBuf,
    /// The root of the user's tree.
    #[serde(with = "names::as_text")]
    pub original: PathBuf,
    /// The copy before any set-up or hint had run in it.
    pub pristine: TreeId,
    /// The copy before any agent had run in it.
    pub start: TreeId,
    /// What was brought or set up, and is no part of the tree.
    pub ignored: BTreeSet<String>,
}

impl CopyNote {
    pub(crate) fn read(scratch: &Path) -> Option<Self> {
        read_json(&Self::path(scratch))
    }

    pub(crate) fn write(&self, scratch: &Path) -> Result<()> {
        write_json(&Self::path(scratch), self)
    }

    pub(crate) fn discard(scratch: &Path) {
        let _ = fs::remove_file(Self::path(scratch));
    }

    pub(super) fn path(scratch: &Path) -> PathBuf {
        scratch.join(COPY_NOTE)
    }
}

impl Project {
    /// Whose runs these are: the user's tree if this is a job's copy of it, and otherwise this one.
    pub fn original(&self) -> Self {
        match self.root().ancestors().skip(1).find_map(CopyNote::read) {
            Some(note) if note.root == self.root() => self.moved_to(&note.original),
            _ => self.clone(),
        }
    }
}
