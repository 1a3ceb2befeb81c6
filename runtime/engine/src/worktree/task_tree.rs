//! A work tree while one task has it: from the first look at the task's hints until the task ends
//! or the run stops.

use std::collections::BTreeSet;

use zurdo_compiler::Task;
use zurdo_host::git::TreeId;
use zurdo_host::{IgnoreRules, files, locked};

use super::{Transfer, UserTree, Worktree, job_copy};
use crate::model::{
    CommitRange, LeftOut, Status, TaskRecord, Transition, Unmerged, Violation, Work,
};
use crate::project::globs::{self, Scope, Unprotected};
use crate::state::{RecordChange, Recorder};
use crate::{Cause, Error, Result};

/// How much of a patch a prompt quotes.
const PATCH_BYTES: u64 = 32 << 10;

pub(crate) struct TaskTree<'a> {
    pub task: &'a Task,
    pub tree: &'a Worktree,
    pub recorder: &'a Recorder<'a>,
    user_tree: &'a UserTree<'a>,
    /// As they were before any agent worked on the task.
    ignore_rules: IgnoreRules,
    /// A snapshot that has the frozen files as they must be.
    intact: Option<TreeId>,
    /// The tree as the latest pass of the checks left it, and the violations that the pass saw.
    pub snapshot: Option<TreeId>,
    pub violations: Vec<Violation>,
    /// Whether changes to the tree count as the task's work.
    pub has_begun: bool,
    /// What was checked out then.
    first_commit: Option<String>,
}

impl<'a> TaskTree<'a> {
    /// Frozen files are hashed before the first look, since a hint may run a script that an
    /// earlier task wrote.
    pub(crate) fn open(
        task: &'a Task,
        tree: &'a Worktree,
        user_tree: &'a UserTree<'a>,
        recorder: &'a Recorder<'a>,
    ) -> Result<Self> {
        if tree.copy.is_none() {
            recorder.repository.require_unmoved()?;
        }
        let ignore_rules = match recorder.task(&task.id).ignore_rules {
            Some(rules) => rules,
            None => globs::rules_for(&tree.workspace, &task.frozen),
        };
        let scope = Scope {
            globs: task.frozen.clone(),
            rules: ignore_rules.clone(),
        };
        let unprotected = Unprotected::for_task(task, &recorder.compiled.plan.config);
        locked(&tree.watch).begin_task(tree.root(), scope, unprotected);
        let mut intact = tree.latest_snapshot();
        if let Some(carried) = user_tree.frozen_guard.take_carried(&task.id) {
            locked(&tree.watch).inherit(carried.watch);
            intact = carried.intact;
        }
        user_tree
            .frozen_guard
            .arm(tree, Some(&task.id), intact.as_ref())?;
        tree.mount_frozen_files()?;
        Ok(Self {
            task,
            tree,
            recorder,
            user_tree,
            ignore_rules,
            intact,
            snapshot: None,
            violations: Vec::new(),
            has_begun: false,
            first_commit: None,
        })
    }

    /// Fails if this is the user's tree, and git has put other files into it.
    pub(crate) fn require_unmoved(&self) -> Result<()> {
        if self.is_copy() {
            return Ok(());
        }
        self.recorder.repository.require_unmoved()
    }

    /// The task's record as it is now.
    pub(crate) fn record(&self) -> TaskRecord {
        self.recorder.task(&self.task.id)
    }

    pub(crate) fn is_copy(&self) -> bool {
        self.tree.copy.is_some()
    }

    pub(crate) fn transfer(&self) -> Transfer<'a> {
        Transfer {
            into: self.tree,
            user_tree: self.user_tree,
            recorder: self.recorder,
        }
    }

    /// Takes the task's baseline, once. The write that opens the agent's call carries it to disk.
    pub(crate) fn begin_work(&mut self) -> Result<()> {
        if self.has_begun {
            return Ok(());
        }
        self.has_begun = true;
        self.first_commit = self.commit();
        let id = &self.task.id;
        self.snapshot = self.tree.snapshot()?;
        if self.violations.is_empty() && self.intact != self.snapshot {
            self.intact.clone_from(&self.snapshot);
            self.user_tree
                .frozen_guard
                .arm(self.tree, Some(id), self.intact.as_ref())?;
        }
        if let (Some(copy), Some(snapshot)) = (&self.tree.copy, &self.snapshot) {
            copy.begin_at(snapshot)?;
        }
        self.recorder.repair()?;
        self.recorder.store.update_baseline(|baseline| {
            baseline.task_tree = self.snapshot.clone();
            baseline.task_id = Some(id.to_string());
        })?;
        self.recorder
            .store
            .stage(RecordChange::ClosingChecksDropped);
        let started = Transition::WorkStarted {
            tree: self.snapshot.clone(),
            is_in_copy: self.is_copy(),
        };
        self.recorder.stage(id, started);
        let rules = (!self.task.frozen.is_empty()).then_some(self.ignore_rules.clone());
        self.recorder.stage(id, Transition::IgnoreRulesSet(rules));
        Ok(())
    }

    /// For work in the user's tree that is about to pass. The write that says so also ends the
    /// work, so no kill can add later edits to it.
    pub(crate) fn end_passed_work(&self) {
        if self.has_begun && !self.is_copy() {
            self.end_work(self.snapshot.clone());
        }
    }

    fn end_work(&self, tree: Option<TreeId>) {
        let id = &self.task.id;
        self.recorder.stage(id, Transition::WorkEnded(tree));
        let from = self.first_commit.clone();
        if let Some(to) = self.commit().filter(|now| Some(now) != from.as_ref()) {
            let seen = Transition::CommitsSeen(CommitRange { from, to });
            self.recorder.stage(id, seen);
        }
    }

    fn commit(&self) -> Option<String> {
        self.recorder.repository.position()?.commit
    }

    /// Keeps one violation for each file.
    pub(crate) fn set_violations(&mut self, violations: BTreeSet<Violation>) {
        self.violations = violations.into_iter().collect();
        self.violations
            .dedup_by(|one, other| one.path == other.path);
    }

    /// Makes the latest snapshot the one from which frozen files would be restored.
    pub(crate) fn trust_latest_snapshot(&mut self) {
        self.intact = self.tree.latest_snapshot();
    }

    /// A command that undoes the violations, if there are any that git can undo.
    pub(crate) fn restoring_command(&self) -> Option<String> {
        if self.violations.is_empty() {
            return None;
        }
        self.user_tree.frozen_guard.restoring_command(
            &self.violations,
            self.tree,
            self.intact.as_ref(),
        )
    }

    /// What the task has done in its copy up to the latest snapshot. `None` in the user's tree,
    /// and before the work has begun.
    pub(crate) fn work_in_copy(&self) -> Result<Option<Work>> {
        match (&self.tree.copy, self.tree.trees(), &self.snapshot) {
            (Some(copy), Some(trees), Some(now)) if self.has_begun => {
                copy.work(trees, now).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Puts into this tree the work that an earlier run left unfinished in a copy. Returns any
    /// earlier work that stays out.
    pub(crate) fn take_up_earlier_work(&mut self) -> Result<Option<LeftOut>> {
        let unmerged = self.record().unmerged;
        if let Some(work) = &unmerged.to_resume
            && self.tree.has_snapshot(&work.from)
            && self.tree.has_snapshot(&work.to)
            && self.resume(work)?
        {
            return Ok(None);
        }
        Ok(self.left_out(unmerged))
    }

    /// Says whether the work fitted.
    fn resume(&mut self, work: &Work) -> Result<bool> {
        self.begin_work()?;
        // This comes first, so that after a kill the record says whose these edits are.
        self.recorder.flush()?;
        if self.transfer().put_in(work, None)?.is_err() {
            return Ok(false);
        }
        self.recorder
            .events
            .note("It goes on from the work of the earlier run.");
        if !self.is_copy() {
            self.user_tree.copies.note_merging(None)?;
            self.recorder
                .stage(&self.task.id, Transition::ResumedInPlace);
        }
        Ok(true)
    }

    fn left_out(&self, unmerged: Unmerged) -> Option<LeftOut> {
        let mut left_out = LeftOut {
            patch: None,
            is_cut: false,
            path: None,
            refusal: unmerged.refusal,
        };
        if let Some(patch) = unmerged.patch {
            let path = self.recorder.project.root().join(patch);
            if let Ok(start) = files::read_regular(&path, PATCH_BYTES) {
                left_out.is_cut = start.len() as u64 == PATCH_BYTES;
                left_out.patch = Some(String::from_utf8_lossy(&start).into_owned());
            }
            left_out.path = Some(path);
        }
        (left_out.patch.is_some() || left_out.refusal.is_some()).then_some(left_out)
    }

    /// Keeps the work of a task that has not passed, since its copy is about to be deleted.
    /// The next run goes on from that work only if it `is_resumable`.
    pub(crate) fn set_aside(&mut self, was_cut_short: bool, is_resumable: bool) -> Result<()> {
        if was_cut_short && self.has_begun {
            self.snapshot = self.tree.snapshot()?;
        }
        let (Some(work), Some(trees)) = (self.work_in_copy()?, self.tree.trees()) else {
            return Ok(());
        };
        let id = &self.task.id;
        let plan = &self.recorder.compiled.plan;
        let patch = job_copy::save_patch(self.recorder.folder(), trees, &work, id.as_str(), plan)?;
        let set_aside = Transition::SetAside {
            patch: patch.map(|path| self.recorder.project.shown(&path)),
            to_resume: is_resumable.then_some(work),
        };
        self.recorder.save_all(vec![
            RecordChange::task(id, Transition::WorkEnded(self.snapshot.clone())),
            RecordChange::task(id, set_aside),
        ])
    }

    /// For the user's tree. Returns why the run must not go on to other tasks, if it must not.
    pub(crate) fn close(&self, was_cut_short: bool) -> Result<Option<Error>> {
        let id = &self.task.id;
        let guard = &self.user_tree.frozen_guard;
        let intact = self.intact.as_ref();
        if was_cut_short {
            self.tree.processes.end_all();
        }
        let status = self.recorder.status(id);
        // What git has put into the tree is not the task's. As after a kill, the next run ends the
        // work and looks at the frozen files.
        if let Err(reason) = self.recorder.repository.require_unmoved() {
            return Ok(Some(reason));
        }
        let violations = guard.settle(self.tree, Some(id), intact)?;
        if self.has_begun && !status.is_passed() {
            self.end_work(self.tree.snapshot()?);
        }
        if status == Status::Failed {
            self.write_undo_patches(&violations)?;
        }
        if violations.is_empty() {
            locked(&self.tree.watch).end_task(self.tree.root());
            self.tree.mount_frozen_files()?;
            return Ok(None);
        }
        let message = format!(
            "the run stops, since no later check could be trusted: {id} left frozen files changed:"
        );
        Ok(Some(guard.refusal(
            Cause::LeftBroken,
            &message,
            &violations,
            self.tree,
            intact,
        )))
    }

    /// The patches leave out `violations`, which have a patch of their own. So the two kinds apply
    /// in either order.
    fn write_undo_patches(&self, violations: &[Violation]) -> Result<()> {
        let id = &self.task.id;
        let record = self.record();
        let Some(trees) = self.tree.trees() else {
            return Ok(());
        };
        if !self.has_begun && !record.undo_patches.is_empty() {
            return Ok(());
        }
        let mut patches = Vec::new();
        for Work { from, to } in record.work_since_passing(None).into_iter().rev() {
            let from = trees
                .comparable(&from, &to)
                .map_err(Error::without_baseline)?;
            let undone = trees
                .revert(&to, &from, |change| {
                    violations.iter().any(|it| it.path == change.path)
                })
                .map_err(Error::without_baseline)?;
            if undone != to {
                let undoing = Work {
                    from: to,
                    to: undone,
                };
                let path = self
                    .recorder
                    .folder()
                    .save_undo_patch(id.as_str(), trees, &undoing)?;
                patches.push(self.recorder.project.shown(&path));
            }
        }
        self.recorder
            .save(id, Transition::UndoPatchesWritten(patches))
    }
}
