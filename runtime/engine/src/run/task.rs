//! The work on one task in one tree: a first look, and then attempts until it passes or fails.

use zurdo_checks::HintResult;
use zurdo_compiler::Task;

use super::context::RunContext;
use super::merge;
use crate::advice::{Reasoner, diagnosis};
use crate::gates::{self, Audience, Evidence, Occasion, Round, TaskWork, Tasks, flags};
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
        })
    }

    /// Leaves the task passed or failed, unless the run has to stop. In a copy it also returns
    /// when a merge is refused, with the task still in progress.
    pub(super) fn run(&mut self) -> Result<()> {
        let before = self.tree.record();
        self.left_out = self.tree.take_up_earlier_work()?;
        let is_owed_an_attempt = self.is_owed_an_attempt(&before);
        let is_worked_on = (before.was_worked_on() || before.regressed) && !is_owed_an_attempt;
        self.judge(None, is_worked_on)?;
        let summary = CriterionSummary::all(self.task, &self.results.criteria_results);
        self.context
            .recorder()
            .stage(&self.task.id, Transition::FirstLook(summary.clone()));

        let mut is_done = self.results.is_green() && !is_owed_an_attempt;
        let has_failed = before.status == Status::Failed;
        let has_attempts_left = before.attempts < self.context.plan().max_attempts(self.task);
        if !is_done && !has_failed && has_attempts_left {
            return self.make_attempts();
        }
        if is_done {
            self.merge(is_worked_on)?;
            is_done = self.results.is_green();
        }
        if has_failed && !is_done {
            let note = "It failed in an earlier run. Only `--retry-failed` gives it new attempts.";
            self.context.events().note(note);
        }
        let recorder = self.context.recorder();
        let recheck = Recheck {
            results: self.results.clone(),
            summary,
            is_done,
            is_signed: recorder.is_signed(self.task),
        };
        recorder.save(&self.task.id, Transition::Rechecked(Box::new(recheck)))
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
        if self.task.always_run && (record.attempts == 0 || self.left_out.is_some()) {
            return true;
        }
        record.unmerged.refusal.is_some() && record.status != Status::Failed
    }

    fn make_attempts(&mut self) -> Result<()> {
        while self.attempt()?.is_continue() {}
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
        let _turns = context.service_turns.take(task, context.events());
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
        };
        let found = round.judge(&mut work, HintCaches::default())?;

        self.results = found.results;
        self.tree.set_violations(found.violations);
        self.tree.tree.remember_verdicts(found.caches);
        if is_worked_on {
            flags::raise(&mut self.results, &self.tree, context.plan())
                .map_err(Error::without_baseline)?;
        }
        let evidence = Evidence {
            violations: &self.tree.violations,
            ..Evidence::of(&self.results)
        };
        context.events().emit(RunEvent::Judged {
            attempt,
            results: Box::new(self.results.clone()),
            violations: self.tree.violations.clone(),
            findings: gates::findings(&evidence, Audience::Progress),
        });
        Ok(())
    }

    /// For a copy that has just been judged. Keeps its work for a resume, and merges it if it is
    /// green.
    pub(super) fn merge(&mut self, is_worked_on: bool) -> Result<()> {
        if !self.tree.is_copy() {
            return Ok(());
        }
        let work = self.tree.work_in_copy()?;
        if let Some(work) = &work {
            self.context
                .recorder()
                .stage(&self.task.id, Transition::Checkpoint(work.clone()));
        }
        if self.results.is_green() {
            let result =
                merge::into_user_tree(self.context, &self.tree, work.as_ref(), is_worked_on)?;
            self.results.merge = Some(result);
        }
        Ok(())
    }
}
