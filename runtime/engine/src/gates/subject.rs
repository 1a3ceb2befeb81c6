//! The work that a round of checks is about: one task's, a whole run's, or a branch's.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;

use zurdo_host::git::{TreeId, Trees};

use crate::model::{Violation, Work};
use crate::worktree::changed_lines::{self, ChangedLines};
use crate::worktree::{TaskTree, Worktree};
use crate::{Error, Result};

/// The defaults are for work of which nothing is known.
pub(crate) trait Subject {
    /// The frozen files that are not as they must be.
    fn violations(&self) -> Result<Vec<Violation>> {
        Ok(Vec::new())
    }

    /// Called once the hints have run, since they may write files too.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }

    /// The tree before the work. `None` outside git, and before any work.
    fn before(&self) -> Option<(&Trees, TreeId)> {
        None
    }

    /// `None` outside git, and before any work.
    fn diff(&self) -> Result<Option<Diff<'_>>> {
        Ok(None)
    }

    /// The measured files that the work has put out of git's sight with a new ignore rule.
    fn hidden_files(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }
}

/// What the work changed.
pub(crate) struct Diff<'a> {
    pub trees: &'a Trees,
    /// Oldest first. What happened between two of them is someone else's.
    pub pieces: Vec<Work>,
    pub now: TreeId,
}

impl Diff<'_> {
    pub(super) fn changed_lines(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<ChangedLines> {
        changed_lines::of(self.trees, &self.pieces, &self.now, is_wanted)
            .map_err(Error::without_baseline)
    }
}

pub(crate) struct NoWork;

impl Subject for NoWork {}

/// All that agents have done for one task.
pub(crate) struct TaskWork<'a, 'b> {
    pub tree: &'a mut TaskTree<'b>,
    pub is_worked_on: bool,
}

impl Subject for TaskWork<'_, '_> {
    fn violations(&self) -> Result<Vec<Violation>> {
        Ok(self.tree.tree.violations())
    }

    fn settle(&mut self) -> Result<()> {
        if self.is_worked_on {
            // A hint may have deleted the config, which is no change of the task's.
            self.tree.recorder.repair()?;
            self.tree.snapshot = self.tree.tree.snapshot()?;
        }
        Ok(())
    }

    fn before(&self) -> Option<(&Trees, TreeId)> {
        Some((
            self.tree.tree.trees()?,
            self.tree.record().first_tree()?.clone(),
        ))
    }

    fn diff(&self) -> Result<Option<Diff<'_>>> {
        let (Some(trees), Some(now)) = (self.tree.tree.trees(), &self.tree.snapshot) else {
            return Ok(None);
        };
        let pieces = self.tree.record().work(Some(now));
        if pieces.is_empty() {
            return Ok(None);
        }
        Ok(Some(Diff {
            trees,
            pieces,
            now: now.clone(),
        }))
    }

    fn hidden_files(&self) -> BTreeSet<String> {
        let record = self.tree.record();
        let (Some(snapshots), Some(first)) = (&self.tree.tree.snapshots, record.periods.first())
        else {
            return BTreeSet::new();
        };
        let root = self.tree.tree.root();
        let is_recent = |path: &str| match root.join(path).metadata() {
            Ok(metadata) => metadata.ctime() + 1 >= first.started_at.as_second(),
            Err(_) => false,
        };
        let mut hidden = self
            .tree
            .recorder
            .store
            .baseline(|baseline| baseline.measured.list(root));
        hidden.retain(|path| !snapshots.holds(path) && is_recent(path));
        hidden
    }
}

/// All that has changed in the user's tree since a run began.
pub(crate) struct RunWork<'a> {
    pub tree: &'a Worktree,
    pub start: Option<TreeId>,
}

impl Subject for RunWork<'_> {
    fn before(&self) -> Option<(&Trees, TreeId)> {
        Some((self.tree.trees()?, self.start.clone()?))
    }

    fn diff(&self) -> Result<Option<Diff<'_>>> {
        let (Some((trees, from)), Some(now)) = (self.before(), self.tree.snapshot()?) else {
            return Ok(None);
        };
        let pieces = vec![Work {
            from,
            to: now.clone(),
        }];
        Ok(Some(Diff { trees, pieces, now }))
    }
}
