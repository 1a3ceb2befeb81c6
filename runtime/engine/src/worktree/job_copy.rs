//! A job's copy of the tree.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use zurdo_compiler::{Plan, TaskId};
use zurdo_host::files::Stamp;
use zurdo_host::git::{Git, Snapshots, TreeId, Trees};
use zurdo_host::{Workspace, files, locked, names};

use super::{TreeCopy, WarmCopy, Worktree};
use crate::model::Work;
use crate::project::entries;
use crate::project::globs::{self, Unprotected};
use crate::state::{CopyNote, StateFolder};
use crate::{Error, Project, Result};

pub(crate) struct JobCopy {
    note: Mutex<CopyNote>,
    /// It goes before the files, so that a copy which is half deleted never passes for work.
    posted: PostedNote,
    warm: WarmCopy,
    /// If the root is a package, the files of the repository around it, as they were set up.
    neighbours: HashMap<OsString, Stamp>,
}

impl JobCopy {
    /// Makes `warm`, which is like `original` now, a tree for `task` to work in. What `set_up`
    /// writes there is no part of the task's work. It says whether it had anything to run.
    pub(crate) fn open(
        project: &Project,
        original: &Worktree,
        mut warm: WarmCopy,
        task: &TaskId,
        set_up: impl FnOnce(&Workspace) -> Result<bool>,
    ) -> Result<Worktree> {
        let workspace = warm.files.workspace.clone();
        let (snapshots, ignored) = match warm.snapshots.take() {
            Some((snapshots, ignored)) => (snapshots, Some(ignored)),
            None => (snapshots(project, &workspace, warm.files.scratch()), None),
        };
        let pristine = snapshots
            .take_listed(warm.listing.take())
            .map_err(Error::without_baseline)?;
        if warm.needs_set_up {
            let has_run = set_up(&workspace)?;
            // What git sees of a set-up does not last to the next task.
            warm.needs_set_up =
                has_run && snapshots.take().map_err(Error::without_baseline)? != pristine;
        }
        let ignored = match ignored {
            Some(ignored) => ignored,
            None => BTreeSet::from_iter(
                Git::of(&workspace)
                    .ignored()
                    .map_err(Error::without_baseline)?,
            ),
        };
        let note = CopyNote {
            task_id: task.to_string(),
            root: workspace.root().to_owned(),
            original: original.root().to_owned(),
            start: pristine.clone(),
            pristine,
            ignored,
        };
        snapshots.leave_out(&note.ignored);

        let mut tree = Worktree::new(workspace, Some(snapshots));
        if let Some(index) = &original.index {
            tree.index = Some(Arc::new(index.for_copy(&tree.workspace)));
        }
        tree.copy = Some(Self {
            note: Mutex::new(note),
            neighbours: neighbours(&warm.files),
            posted: PostedNote(warm.files.scratch().to_owned()),
            warm,
        });
        Ok(tree)
    }

    /// For when its work is saved or merged, and nothing runs in it any more.
    pub(super) fn close(self, snapshots: Snapshots) -> WarmCopy {
        let ignored = self.ignored();
        drop(self.posted);
        let mut warm = self.warm;
        warm.snapshots = Some((snapshots, ignored));
        warm
    }

    /// Lets the agent's MCP server parse and embed only what differs from `original`. An index
    /// that arrives torn is built again.
    pub(crate) fn copy_indexes(original: &Path, copy: &Path) {
        for folder in [".zurdo/lumen", ".zurdo/pyxis"] {
            for file in entries(&original.join(folder)) {
                let name = file.file_name().unwrap_or_default();
                let _ = files::copy_entry(&file, &copy.join(folder).join(name));
            }
        }
    }

    pub(super) fn scratch(&self) -> &Path {
        self.warm.files.scratch()
    }

    /// The files outside the root that were written or deleted. No merge takes those.
    pub(crate) fn changed_neighbours(&self) -> Vec<String> {
        let now = neighbours(&self.warm.files);
        let mut changed = BTreeSet::new();
        for path in now.keys().chain(self.neighbours.keys()) {
            if now.get(path) != self.neighbours.get(path) {
                changed.insert(names::to_text(path));
            }
        }
        changed.into_iter().collect()
    }

    /// From here on, what changes is the task's, and a kill must not lose it.
    pub(super) fn begin_at(&self, tree: &TreeId) -> Result<()> {
        let mut note = locked(&self.note);
        note.start = tree.clone();
        note.write(self.scratch())
    }

    pub(super) fn ignored(&self) -> BTreeSet<String> {
        locked(&self.note).ignored.clone()
    }

    pub(super) fn mark_as_saved(&self) {
        CopyNote::discard(self.scratch());
    }

    /// What the task has done up to `now`, as it would be done to the user's tree.
    pub(super) fn work(&self, trees: &Trees, now: &TreeId) -> Result<Work> {
        let note = locked(&self.note);
        work(&note, trees, now, &note.original).map_err(Error::without_baseline)
    }
}

fn neighbours(copy: &TreeCopy) -> HashMap<OsString, Stamp> {
    let root = copy.workspace.root();
    if root == copy.top {
        return HashMap::new();
    }
    let git = Git::of(&copy.workspace.moved_to(&copy.top));
    let mut files = git.files().unwrap_or_default();
    files.retain(|path, _| !copy.top.join(path).starts_with(root));
    files
}

/// Takes the note that lies in this folder away, when it is dropped.
struct PostedNote(PathBuf);

impl Drop for PostedNote {
    fn drop(&mut self) {
        CopyNote::discard(&self.0);
    }
}

pub(super) fn work(note: &CopyNote, trees: &Trees, now: &TreeId, root: &Path) -> io::Result<Work> {
    let mut from = trees.comparable(&note.start, now)?;
    if note.pristine != note.start {
        // The user's tree never had what a set-up or a first look wrote, such as a lock file that
        // the task then changed.
        let changed: HashSet<String> = trees.changed_paths(&from, now)?.into_iter().collect();
        from = trees.revert(&note.pristine, &from, |change| {
            changed.contains(&change.path)
        })?;
    }
    let [from, to] = trees.relocate_links(&from, now, root)?;
    Ok(Work { from, to })
}

/// Leaves out what the task did to its frozen files, since whoever applies the patch would make
/// that their baseline. `None` if nothing is left.
pub(crate) fn save_patch(
    folder: &StateFolder,
    trees: &Trees,
    work: &Work,
    id: &str,
    plan: &Plan,
) -> Result<Option<PathBuf>> {
    let (frozen, unprotected) = match plan.task(id) {
        Some(task) => (
            globs::frozen_for(task, &plan.config),
            Unprotected::for_task(task, &plan.config),
        ),
        None => Default::default(),
    };
    let to = trees
        .revert(&work.from, &work.to, |change| {
            globs::any_covers(&frozen, &change.path) && !unprotected.covers(&change.path)
        })
        .map_err(Error::without_baseline)?;
    if to == work.from {
        return Ok(None);
    }
    let work = Work {
        from: work.from.clone(),
        to,
    };
    folder.save_unmerged_patch(id, trees, &work).map(Some)
}

pub(super) fn snapshots(project: &Project, workspace: &Workspace, scratch: &Path) -> Snapshots {
    Snapshots::new(
        workspace,
        &project.snapshot_store(),
        scratch.join(".zurdo-copy.index"),
    )
}
