//! Warning of what a merge takes out of the user's tree, with a patch that brings it back.

use std::collections::HashSet;
use std::sync::Mutex;

use zurdo_compiler::TaskId;
use zurdo_host::git::{ChangeKind, Trees};
use zurdo_host::{counted, locked};

use super::{PATHS_RECORDED, Worktree};
use crate::model::Work;
use crate::state::Recorder;
use crate::{Error, Result};

/// A task seldom means to delete this many files, and a damaged copy looks just like that.
const MANY_DELETIONS: usize = 10;

#[derive(Default)]
pub(crate) struct Losses {
    /// The files that have had uncommitted changes since the jobs began.
    uncommitted: Mutex<HashSet<String>>,
}

impl Losses {
    pub(super) fn note_uncommitted(&self, tree: &Worktree) -> Result<()> {
        *locked(&self.uncommitted) = uncommitted(tree)?;
        Ok(())
    }

    /// `merged` has just passed in `tree`.
    pub(crate) fn warn(
        &self,
        tree: &Worktree,
        task: &TaskId,
        merged: &Work,
        recorder: &Recorder,
    ) -> Result<()> {
        let Some(trees) = tree.trees() else {
            return Ok(());
        };
        let changes = trees
            .changes(&merged.from, &merged.to)
            .map_err(Error::without_baseline)?;
        let mut changed = Vec::new();
        let mut deleted = Vec::new();
        for change in changes {
            changed.push(change.old_path().to_owned());
            if change.kind == ChangeKind::Deleted {
                deleted.push(change.path);
            }
        }
        let loss = Loss {
            trees,
            task,
            merged,
            recorder,
        };
        if deleted.len() >= MANY_DELETIONS {
            let files = counted(deleted.len(), "file");
            loss.warn(&format!("the task deleted {files}:"), deleted)?;
        }
        let dropped = self.dropped_edits(tree, changed)?;
        if !dropped.is_empty() {
            let what = "the task deleted or reverted what was not committed in";
            loss.warn(what, dropped)?;
        }
        Ok(())
    }

    /// Those of `changed` that have lost the user's uncommitted edits. With one job these might
    /// live on in a stash, or under an ignored name, but both of those are deleted with a copy.
    fn dropped_edits(&self, tree: &Worktree, mut changed: Vec<String>) -> Result<Vec<String>> {
        let mut earlier = locked(&self.uncommitted);
        changed.retain(|path| earlier.contains(path));
        if !changed.is_empty() {
            let now = uncommitted(tree)?;
            changed.retain(|path| !now.contains(path));
        }
        for path in &changed {
            earlier.remove(path);
        }
        Ok(changed)
    }
}

fn uncommitted(tree: &Worktree) -> Result<HashSet<String>> {
    tree.git().uncommitted().map_err(Error::without_baseline)
}

struct Loss<'a> {
    trees: &'a Trees,
    task: &'a TaskId,
    merged: &'a Work,
    recorder: &'a Recorder<'a>,
}

impl Loss<'_> {
    fn warn(&self, what: &str, mut paths: Vec<String>) -> Result<()> {
        let Work { from, to } = self.merged;
        let lost: HashSet<&String> = paths.iter().collect();
        let restored = self
            .trees
            .revert(from, to, |change| lost.contains(&change.path))
            .map_err(Error::without_baseline)?;
        let restoring = Work {
            from: to.clone(),
            to: restored,
        };
        let project = self.recorder.project;
        let folder = self.recorder.folder();
        let patch = folder.save_undo_patch(self.task.as_str(), self.trees, &restoring)?;
        let command = project.apply_command(&project.shown(&patch));
        if paths.len() > PATHS_RECORDED {
            let more = paths.len() - PATHS_RECORDED;
            paths.truncate(PATHS_RECORDED);
            paths.push(format!("and {more} more"));
        }
        self.recorder.events.warn(
            format!("{what} {}", paths.join(", ")),
            format!("if that is not its job, `{command}` brings it back"),
        );
        Ok(())
    }
}
