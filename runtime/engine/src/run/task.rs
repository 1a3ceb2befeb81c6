//! The work on one task in one tree: a first look, and then attempts until it passes or fails.

use zurdo_checks::HintResult;
use zurdo_compiler::{Check, Task};
use zurdo_host::git::TreeId;

use super::context::RunContext;
use super::{fallback, merge, suites, sync};
use crate::advice::{Reasoner, diagnosis};
use crate::gates::{self, Audience, Occasion, Round, RoundEvidence, TaskWork, Tasks, flags};
use crate::model::{
    CheckResults, CriterionSummary, HintCaches, LeftOut, Recheck, Status, TaskRecord, Transition,
};
use crate::worktree::{TaskTree, Worktree};
use crate::{Cause, Error, Result, RunEvent};

pub(super) struct TaskRunner<'a> {
    pub context: &'a RunContext<'a>,
    pub task: &'a Task,
    pub tree: TaskTree<'a>,
    /// Of the latest round of checks.
    pub results: CheckResults,
    /// Earlier work on the task that this tree lacks.
    pub left_out: Option<LeftOut>,
    /// The tree before its hints first ran, if the integrity gates are on.
    pub opening: Option<TreeId>,
}

impl<'a> TaskRunner<'a> {
    pub(super) fn open(
        context: &'a RunContext<'a>,
        task: &'a Task,
        tree: &'a Worktree,
    ) -> Result<Self> {
        Ok(Self {
            context,
            task,
            tree: context.open_tree(task, tree)?,
            results: CheckResults::default(),
            left_out: None,
            opening: None,
        })
    }

    /// Leaves the task passed or failed, unless the run has to stop. In a copy it also returns
    /// when a merge is refused, with the task still in progress.
    pub(super) fn run(&mut self) -> Result<()> {
        let before = self.tree.record();
        if before.status == Status::Failed && self.fall_back()? {
            return Ok(());
        }
        self.left_out = self.tree.take_up_earlier_work()?;
        if let Some(work) = before
            .unmerged
            .to_resume
            .as_ref()
            .filter(|_| self.left_out.is_none())
        {
            sync::after_resume(self.context, &self.tree, work)?;
        }
        let is_owed_an_attempt = self.is_owed_an_attempt(&before);
        let is_worked_on = (before.has_work_to_judge() || before.regressed) && !is_owed_an_attempt;
        self.judge(None, is_worked_on)?;
        let summary = CriterionSummary::all(self.task, &self.results.criteria_results);
        self.context
            .recorder()
            .stage(&self.task.id, Transition::FirstLook(summary));

        let has_failed = before.status == Status::Failed;
        let is_sent_back = !has_failed && self.is_sent_back(before.attempts);
        let is_done = self.results.is_green() && !is_owed_an_attempt && !is_sent_back;
        let has_attempts_left = before.attempts < self.context.plan().max_attempts(self.task);
        if !is_done && !has_failed && has_attempts_left {
            return self.make_attempts();
        }
        if has_failed && !is_done {
            let note = "It failed in an earlier run. Only `--retry-failed` gives it new attempts.";
            self.context.events().note(note);
        }
        self.record_check(is_done, is_worked_on, false)?;
        if !has_failed && self.tree.record().status == Status::Failed {
            self.fall_back()?;
        }
        Ok(())
    }

    /// Records a round of checks that no attempt follows.
    fn record_check(&mut self, is_done: bool, is_worked_on: bool, is_fallback: bool) -> Result<()> {
        if is_done {
            self.keep_checkpoint()?;
            self.merge(is_worked_on)?;
            self.tree.end_passed_work();
        }
        let recorder = self.context.recorder();
        let recheck = Recheck {
            results: self.results.clone(),
            summary: CriterionSummary::all(self.task, &self.results.criteria_results),
            is_done: is_done && self.results.is_green(),
            is_fallback,
            is_signed: recorder.is_signed(self.task, &self.results.doubts),
        };
        recorder.save(&self.task.id, Transition::Rechecked(Box::new(recheck)))
    }

    /// Whether green work has a doubt that the agent has not heard of, and can still answer.
    pub(super) fn is_sent_back(&self, attempts_used: u32) -> bool {
        self.results.is_green()
            && !self.results.doubts.is_empty()
            && self.tree.record().integrity.has_new(&self.results.doubts)
            && attempts_used < self.context.plan().max_attempts(self.task)
            && self.context.agents.budget.has_room()
    }

    /// For a task that has failed. If it was green but for a doubt, judges that work again, since
    /// a doubt must never cost the night. Says whether it did.
    fn fall_back(&mut self) -> Result<bool> {
        let Some(earlier) = self.tree.record().integrity.fallback else {
            return Ok(false);
        };
        let is_put_back = fallback::put_back(&mut self.tree, &earlier)?;
        if is_put_back {
            self.tree.tree.restart_verdicts()?;
        }
        self.judge(None, true)?;
        self.record_check(self.results.is_green(), true, true)?;
        Ok(true)
    }

    /// For the user's tree. Returns why the run must not go on to other tasks, if it must not.
    pub(super) fn close(&self, was_cut_short: bool) -> Result<Option<Error>> {
        if let Some(reason) = self.tree.close(was_cut_short)? {
            return Ok(Some(reason));
        }
        if !self.tree.has_begun || !self.results.breaks_a_standing_rule() {
            return Ok(None);
        }
        let id = &self.task.id;
        let message = format!(
            "the run stops, so that other tasks do not pay for it: {id} left a standing rule red"
        );
        let help = "make the rule hold again, by undoing the task's edits if need be, then run \
                    with `--retry-failed`";
        Ok(Some(Error::new(Cause::LeftBroken, message, help)))
    }

    /// Work that was left out is still wanted, even where no hint shows that it is missing.
    fn is_owed_an_attempt(&self, record: &TaskRecord) -> bool {
        // Where no hint can be red, a pass without an attempt would mean nothing.
        let is_all_manual = self
            .task
            .own_hints()
            .all(|hint| hint.check == Check::Manual);
        let is_always_run = self.task.always_run || is_all_manual && self.context.suites.is_some();
        if is_always_run && (record.attempts == 0 || self.left_out.is_some()) {
            return true;
        }
        if record.needs_attempt() {
            return true;
        }
        record.unmerged.refusal.is_some() && record.status != Status::Failed
    }

    fn make_attempts(&mut self) -> Result<()> {
        while self.attempt()?.is_continue() {}
        let has_failed = self.context.recorder().status(&self.task.id) == Status::Failed;
        if has_failed && self.fall_back()? && self.results.is_green() {
            return Ok(());
        }
        match self.context.recorder().status(&self.task.id) {
            Status::InProgress => {}
            Status::Failed => diagnosis::hold_post_mortem(&self.reasoner(), &self.results),
            _ => self.context.lessons.learn_from_recovery(&self.reasoner()),
        }
        Ok(())
    }

    pub(super) fn reasoner(&self) -> Reasoner<'_> {
        Reasoner {
            agents: &self.context.agents,
            tree: &self.tree,
        }
    }

    /// Holds a round of checks. `attempt` is the one whose agent has just ended, if any.
    pub(super) fn judge(&mut self, attempt: Option<u32>, is_worked_on: bool) -> Result<()> {
        let Self { context, task, .. } = *self;
        let _turns = context.service_turns.take(&task.services, context.events());
        self.tree.require_unmoved()?;
        let mut before_hints = None;
        if context.suites.is_some() {
            before_hints = self.tree.tree.snapshot()?;
            self.opening = self.opening.take().or(before_hints.clone());
        }
        let on_result = |result: &HintResult| {
            context.events().emit(RunEvent::HintChecked {
                task_id: task.id.to_string(),
                attempt,
                result: result.clone(),
            });
        };
        let round = Round {
            checker: &context.checker(self.tree.tree),
            occasion: if is_worked_on {
                Occasion::Attempt
            } else {
                Occasion::FirstLook
            },
            tasks: Tasks::One(task),
            on_result: &on_result,
        };
        let mut work = TaskWork {
            tree: &mut self.tree,
            is_worked_on,
            before_hints,
            merged: None,
        };
        let found = round.judge(&mut work, HintCaches::default());
        self.tree.require_unmoved()?;
        let found = found?;

        self.results = found.results;
        if !self.results.doubts.is_empty() {
            self.tree
                .record()
                .integrity
                .explain(&mut self.results.doubts);
        }
        suites::save_index(context)?;
        self.tree.set_violations(found.violations);
        self.tree.tree.remember_verdicts(found.caches);
        if is_worked_on {
            flags::raise(&mut self.results, &self.tree, context.plan())
                .map_err(Error::without_baseline)?;
        }
        let evidence = RoundEvidence {
            violations: &self.tree.violations,
            ..RoundEvidence::of(&self.results)
        };
        context.events().emit(RunEvent::Judged {
            attempt,
            results: Box::new(self.results.clone()),
            violations: self.tree.violations.clone(),
            findings: gates::findings(&evidence, Audience::Progress),
        });
        Ok(())
    }

    /// For a copy that has just been judged: keeps its work for a resume.
    pub(super) fn keep_checkpoint(&self) -> Result<()> {
        if let Some(work) = self.tree.work_in_copy()? {
            self.context
                .recorder()
                .stage(&self.task.id, Transition::Checkpoint(work));
        }
        Ok(())
    }

    /// Merges a copy that has just been judged, if it is green.
    pub(super) fn merge(&mut self, is_worked_on: bool) -> Result<()> {
        if self.tree.is_copy() && self.results.is_green() {
            let work = self.tree.work_in_copy()?;
            self.context.recorder().flush()?;
            let result = match self.context.uplink {
                Some(uplink) => uplink.merge(work, is_worked_on)?,
                None => merge::from_copy(self.context, &self.tree, work.as_ref(), is_worked_on)?,
            };
            self.results.merge = Some(result);
        }
        Ok(())
    }
}
