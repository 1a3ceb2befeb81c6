//! The work that a round of checks is about: one task's, a whole run's, or a branch's.

use std::collections::{BTreeMap, BTreeSet};

use zurdo_host::git::{TreeId, Trees};

use super::{Background, roles};
use crate::model::{SuiteBaseline, TaskRecord, Transition, Violation, Work};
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

    /// [`diff`](Self::diff), without work that is no longer in the tree.
    fn lasting_diff(&self) -> Result<Option<Diff<'_>>> {
        self.diff()
    }

    /// The tree as it is now, if it is one whose results are worth keeping.
    fn snapshot(&self) -> Result<Option<TreeId>> {
        Ok(None)
    }

    /// The tree as it is now, even before any work. `None` if no snapshot can be taken.
    fn current(&self) -> Result<Option<(&Trees, TreeId)>> {
        Ok(None)
    }

    fn background(&self) -> Background {
        Background::default()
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

/// The snapshot files that differ between two trees, each with the id of its new content.
pub(crate) fn snapshots_written(
    trees: &Trees,
    from: &TreeId,
    to: &TreeId,
) -> Result<BTreeMap<String, String>> {
    let mut paths = trees
        .changed_paths(from, to)
        .map_err(Error::without_baseline)?;
    paths.retain(|path| roles::is_snapshot(path));
    let mut written = BTreeMap::new();
    if paths.is_empty() {
        return Ok(written);
    }
    let files = trees.files(to).map_err(Error::without_baseline)?;
    for path in paths {
        if let Some(id) = files.content_id(&path) {
            written.insert(path, id.to_owned());
        }
    }
    Ok(written)
}

pub(crate) struct NoWork;

impl Subject for NoWork {}

/// All that agents have done for one task.
pub(crate) struct TaskWork<'a, 'b> {
    pub tree: &'a mut TaskTree<'b>,
    pub is_worked_on: bool,
    /// The tree before the round's hints ran, if what they write is of interest.
    pub before_hints: Option<TreeId>,
    /// In the user's tree, the work that has just come from a copy.
    pub merged: Option<Merged>,
}

pub(crate) struct Merged {
    pub work: Work,
    /// How the suites stood there just before.
    pub baseline: Option<SuiteBaseline>,
}

impl TaskWork<'_, '_> {
    fn diff_of(&self, pieces: impl FnOnce(&TreeId) -> Vec<Work>) -> Option<Diff<'_>> {
        let trees = self.tree.tree.trees()?;
        let now = self.tree.snapshot.clone()?;
        let pieces = pieces(&now);
        (!pieces.is_empty()).then_some(Diff { trees, pieces, now })
    }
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
        if let (Some(trees), Some(before), Some(now)) = (
            self.tree.tree.trees(),
            &self.before_hints,
            &self.tree.snapshot,
        ) {
            let written = Transition::ChecksWrote(snapshots_written(trees, before, now)?);
            self.tree.recorder.stage(&self.tree.task.id, written);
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
        Ok(self.diff_of(|now| self.tree.record().work(Some(now))))
    }

    fn lasting_diff(&self) -> Result<Option<Diff<'_>>> {
        Ok(self.diff_of(|now| match &self.merged {
            Some(merged) => vec![merged.work.clone()],
            None => self.tree.record().lasting_work(Some(now)),
        }))
    }

    fn snapshot(&self) -> Result<Option<TreeId>> {
        self.tree.tree.snapshot()
    }

    fn current(&self) -> Result<Option<(&Trees, TreeId)>> {
        Ok(self.tree.tree.trees().zip(self.snapshot()?))
    }

    fn background(&self) -> Background {
        let TaskTree { task, recorder, .. } = *self.tree;
        let plan = &recorder.compiled.plan;
        let mut background =
            Background::of_task(plan, task, self.tree.record(), recorder.finished_tasks());
        if let Some(merged) = &self.merged {
            background.baseline.clone_from(&merged.baseline);
        }
        background
    }

    fn hidden_files(&self) -> BTreeSet<String> {
        let measured = self.tree.recorder.store.baseline(|it| it.measured.clone());
        self.tree.tree.hidden_files(&measured, &self.tree.record())
    }
}

/// All that a run's tasks have done to the user's tree.
pub(crate) struct RunWork<'a> {
    pub tree: &'a Worktree,
    pub start: Option<TreeId>,
    pub background: &'a Background,
}

impl Subject for RunWork<'_> {
    fn before(&self) -> Option<(&Trees, TreeId)> {
        Some((self.tree.trees()?, self.start.clone()?))
    }

    fn diff(&self) -> Result<Option<Diff<'_>>> {
        let (Some(trees), Some(now)) = (self.tree.trees(), self.tree.snapshot()?) else {
            return Ok(None);
        };
        let mut records: Vec<&TaskRecord> =
            self.background.records.iter().map(|it| &it.1).collect();
        records.sort_by_key(|record| record.periods.first().map(|period| period.started_at));
        let pieces: Vec<Work> = records
            .iter()
            .flat_map(|it| it.lasting_work(None))
            .collect();
        Ok((!pieces.is_empty()).then_some(Diff { trees, pieces, now }))
    }

    fn snapshot(&self) -> Result<Option<TreeId>> {
        self.tree.snapshot()
    }

    fn current(&self) -> Result<Option<(&Trees, TreeId)>> {
        Ok(self.tree.trees().zip(self.snapshot()?))
    }

    fn background(&self) -> Background {
        self.background.clone()
    }
}
