//! The folder of a run's copies, and the note by which the next run finds it after a kill.

use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::{fs, io};

use zurdo_compiler::Isolation;
use zurdo_host::{Workspace, locked};

use super::{JobCopy, WarmCopy, Worktree};
use crate::error::Writing;
use crate::model::Events;
use crate::project::entries;
use crate::state::{CopyNote, JobsNote, Merge, StateFolder};
use crate::{Cause, Error, Project, Result};

const FOLDER_PREFIX: &str = "zurdo-jobs-";

pub(crate) struct Copies<'a> {
    project: &'a Project,
    state: StateFolder,
    /// A run that makes no copy never sets it.
    folder: OnceLock<PathBuf>,
    /// Merged copies from which a server still runs.
    serving: Mutex<Vec<JobCopy>>,
    /// Copies that wait for their next task.
    idle: Mutex<Vec<WarmCopy>>,
}

impl<'a> Copies<'a> {
    pub(super) fn new(project: &'a Project, state: &StateFolder) -> Self {
        Self {
            project,
            state: state.clone(),
            folder: OnceLock::new(),
            serving: Mutex::default(),
            idle: Mutex::default(),
        }
    }

    /// Fails if tasks cannot work in copies of `tree`.
    pub(crate) fn require_support(tree: &Worktree) -> Result<()> {
        let refuse = |message: &str, help: &str| {
            Err(Error::new(
                Cause::NoBaseline,
                message,
                format!("{help}, or give `--jobs 1`"),
            ))
        };
        if tree.git().location().is_none() {
            return refuse(
                "running tasks in parallel needs git, and this folder is in no work tree",
                "run `git init`",
            );
        }
        if let Err(error) = tree.git().line(&["rev-parse", "--git-dir"]) {
            let message = format!("running tasks in parallel needs git, which fails here: {error}");
            return refuse(&message, "make `git status` work");
        }
        if !tree
            .git()
            .can_merge_trees()
            .map_err(Error::without_baseline)?
        {
            let help = "upgrade git, or give `--jobs 1`";
            return Err(Error::git_too_old("running tasks in parallel", help));
        }
        Ok(())
    }

    /// The folder is noted before it is made, so that no kill leaves one that nobody knows of.
    pub(crate) fn create_folder(&self) -> Result<()> {
        if self.folder.get().is_some() {
            return Ok(());
        }
        let home = self.project.home_of_copies();
        let home = home.canonicalize().writing(&home)?;
        let random = RandomState::new().hash_one(()) as u32;
        let folder = self
            .folder
            .get_or_init(|| home.join(format!("{FOLDER_PREFIX}{random:08x}")));
        self.note_merging(None)?;
        fs::DirBuilder::new()
            .mode(0o700)
            .create(folder)
            .writing(folder)
    }

    /// Has the copies go into a folder that the caller has made, and will delete.
    pub(crate) fn use_folder(&self, folder: &Path) {
        self.folder.get_or_init(|| folder.to_owned());
    }

    /// A copy of `original` as it is now. It is one that an earlier task has left, if there is any.
    pub(super) fn take(&self, original: &Workspace, isolation: &Isolation) -> Result<WarmCopy> {
        let idle = locked(&self.idle).pop();
        if let Some(mut copy) = idle {
            match copy.update(original, isolation) {
                Ok(()) => return Ok(copy),
                // An agent may have left it in any state.
                Err(error) => tracing::debug!("a copy is not used again: {error}"),
            }
        }
        WarmCopy::new(original, isolation, self.folder())
    }

    /// Keeps a job's copy for another task.
    pub(crate) fn give_back(&self, tree: Worktree) {
        tree.processes.end_all();
        if let (Some(copy), Some(snapshots)) = (tree.copy, tree.snapshots) {
            locked(&self.idle).push(copy.close(snapshots));
        }
    }

    pub(super) fn drop_idle(&self) {
        locked(&self.idle).clear();
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder
            .get()
            .expect("the folder is made before any copy")
    }

    /// Notes the merge that is in the user's tree and has not yet passed there, or that none is.
    pub(crate) fn note_merging(&self, merging: Option<Merge>) -> Result<()> {
        let Some(folder) = self.folder.get() else {
            return Ok(());
        };
        let note = JobsNote {
            copies: folder.clone(),
            merging,
        };
        note.write(self.project, &self.state)
    }

    pub(super) fn keep_serving(&self, copy: JobCopy) {
        copy.mark_as_saved();
        locked(&self.serving).push(copy);
    }

    pub(super) fn take_serving(&self) -> Vec<JobCopy> {
        std::mem::take(&mut locked(&self.serving))
    }

    /// Deletes the folder, unless a failed write has left the next run something to save or undo.
    pub(crate) fn remove(&self, events: &Events) {
        let Some(folder) = self.folder.get() else {
            return;
        };
        let holds_work = entries(folder)
            .iter()
            .any(|scratch| CopyNote::read(scratch).is_some());
        let note = JobsNote::read(self.project, &self.state);
        if holds_work || note.is_some_and(|note| note.merging.is_some()) {
            return;
        }
        if let Err(error) = remove_all(self.project, &self.state, folder) {
            let message = format!("cannot remove {}: {error}", folder.display());
            events.warn(message, "delete it yourself; it holds no work");
        }
    }
}

/// Whether a folder that a note names is one that zurdo made, and may delete.
pub(super) fn is_folder_of_copies(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes()
        .starts_with(FOLDER_PREFIX.as_bytes())
        && !path.is_symlink()
}

pub(super) fn remove_all(project: &Project, state: &StateFolder, copies: &Path) -> io::Result<()> {
    let mut removed = Ok(());
    if is_folder_of_copies(copies) && copies.exists() {
        removed = fs::remove_dir_all(copies);
    }
    JobsNote::discard(project, state);
    removed
}
