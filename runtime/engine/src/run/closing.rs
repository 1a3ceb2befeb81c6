//! What stands between the last task and exit 0: the final sweep, and then the completion gate.

use jiff::Timestamp;
use zurdo_compiler::{CleanRoom, FinalSweep as SweepMode, Task};

use super::context::RunContext;
use super::sweep_doubts;
use crate::gates::{Occasion, Round, RunWork, completion, hidden, sweep};
use crate::model::{CompletionStatus, FinalSweep, HintCaches, Place, Regression, SweepStatus};
use crate::state::RecordChange;
use crate::worktree::Shutdown;
use crate::{Cause, Error, Result, RunEvent};

/// Does nothing unless every task of `selected` has passed.
pub(super) fn run(context: &RunContext, selected: &[&Task]) -> Result<()> {
    let recorder = context.recorder();
    let user_tree = context.user_tree;
    let has_passed = |task: &&Task| recorder.status(&task.id).is_passed();
    if !selected.iter().all(has_passed) {
        return Ok(());
    }
    context.halt().check()?;
    recorder.store.stage(RecordChange::ClosingChecksDropped);
    let mut sweeper = Sweeper {
        context,
        passed: context
            .plan()
            .order()
            .into_iter()
            .filter(has_passed)
            .collect(),
        caches: user_tree.tree.green_hints()?,
    };
    user_tree.guarded(
        "after the last task, so the final sweep cannot be trusted",
        || {
            sweeper.sweep()?;
            if sweeper.passed.len() == context.plan().tasks().len() {
                complete(context)?;
            }
            Ok(())
        },
    )?;

    // Http hints needed the agents' processes alive, and those can write files as they end.
    let shutdown = user_tree.end_processes(context.plan())?;
    if shutdown == Shutdown::NothingRan {
        return Ok(());
    }
    user_tree.guarded("in the final sweep", || sweeper.sweep_after(shutdown))
}

struct Sweeper<'a> {
    context: &'a RunContext<'a>,
    passed: Vec<&'a Task>,
    caches: HintCaches,
}

impl Sweeper<'_> {
    fn sweep(&mut self) -> Result<()> {
        // A later task can also make an earlier one rely on an ignored file or a variable.
        let store = self.context.recorder().store;
        let has_agent_worked =
            store.read(|record| record.tasks().any(|(_, task)| task.was_worked_on()));
        let clean_room = if has_agent_worked {
            self.context.clean_room
        } else {
            CleanRoom::Off
        };
        match self.judge(clean_room)? {
            Some(sweep) => self.record(sweep),
            None => Ok(()),
        }
    }

    fn sweep_after(&mut self, shutdown: Shutdown) -> Result<()> {
        let has_tree_changed = shutdown == Shutdown::TreeChanged;
        let cache = &mut self.caches[Place::Tree];
        sweep::forget_after_shutdown(self.context.plan(), &self.passed, has_tree_changed, cache);
        match self.judge(CleanRoom::Off)? {
            Some(sweep) if sweep.status != SweepStatus::Passed => {
                self.context
                    .events()
                    .note("The tree changed as what the agent left running was ended.");
                self.record(sweep)
            }
            _ => Ok(()),
        }
    }

    /// `None` if the final sweep is off.
    fn judge(&mut self, clean_room: CleanRoom) -> Result<Option<FinalSweep>> {
        let context = self.context;
        let mode = context.config().verification.final_sweep;
        if mode == SweepMode::Off {
            return Ok(None);
        }
        let ran_at = Timestamp::now();
        let tree = &context.user_tree.tree;
        let mut checker = context.checker(tree);
        checker.clean_room = clean_room;
        let start = context.recorder().store.baseline(|it| it.run_tree.clone());
        let round = Round::of_finished(&checker, Occasion::Sweep, &self.passed);
        let background = &sweep_doubts::background(context, &self.passed);
        let found = round.judge(
            &mut RunWork {
                tree,
                start,
                background,
            },
            std::mem::take(&mut self.caches),
        );
        context.recorder().repository.require_unmoved()?;
        let found = found?;
        self.caches = found.caches;

        let mut failures = Regression::among(&found.tasks, &found.results.standing_results, false);
        failures.extend(found.red_in_clean_room);
        if context.suites.is_some() {
            for failure in &mut failures {
                sweep_doubts::name_breaker(context, background, failure);
            }
            sweep_doubts::revise(
                context,
                background,
                &found.closed_doubts,
                found.results.doubts.clone(),
            );
        }
        let status = if found.results.is_green() {
            SweepStatus::Passed
        } else if mode == SweepMode::Warn {
            SweepStatus::Warned
        } else {
            SweepStatus::Failed
        };
        Ok(Some(FinalSweep {
            status,
            ran_at,
            failures,
            gate_findings: found.results.gate_findings,
            tasks_at_fault: found.tasks_at_fault.into_iter().collect(),
            flags: found.results.flags,
        }))
    }

    fn record(&self, sweep: FinalSweep) -> Result<()> {
        let context = self.context;
        context
            .recorder()
            .save_all(vec![RecordChange::Swept(sweep.clone())])?;
        context.events().emit(RunEvent::Swept(sweep.clone()));
        if sweep.status == SweepStatus::Passed {
            return Ok(());
        }
        let error = explain(&sweep);
        if sweep.status == SweepStatus::Failed {
            return Err(error);
        }
        context.events().warn(error.message, error.help);
        Ok(())
    }
}

fn explain(sweep: &FinalSweep) -> Error {
    let mut owners: Vec<String> = sweep.failures.iter().map(Regression::owner).collect();
    let mut can_tasks_mend_it = sweep.failures.iter().all(|it| it.task_id.is_some());
    for finding in &sweep.gate_findings {
        if finding.is_red() {
            owners.push(finding.gate.clone());
            can_tasks_mend_it = false;
        }
    }
    if !sweep.tasks_at_fault.is_empty() && sweep.failures.is_empty() {
        let tasks = sweep.tasks_at_fault.join(", ");
        let mut findings = sweep.gate_findings.iter();
        let message = if findings.any(|it| it.is_red() && it.gate == hidden::NAME) {
            format!("the final sweep found hidden checks of {tasks} that no longer hold")
        } else {
            format!(
                "the final sweep found tests still failing that {tasks} broke under `May-change`"
            )
        };
        let help =
            "have the agent mend them with `--retry-failed`, or do it yourself and run again";
        return Error::new(Cause::SweepFailed, message, help);
    }
    owners.dedup();
    let message = format!(
        "the final sweep found checks that no longer hold, in {}",
        owners.join(", ")
    );
    let help = if can_tasks_mend_it {
        "reopen the task with `--retry-failed`; or, if a later task is meant to undo the \
         criterion, mark it `[temporary]` and give `--accept-changes`"
    } else {
        "make it hold, then run again"
    };
    Error::new(Cause::SweepFailed, message, help)
}

fn complete(context: &RunContext) -> Result<()> {
    context.halt().check()?;
    let Some(result) = completion::run(&context.checker(&context.user_tree.tree))? else {
        return Ok(());
    };
    context.recorder().repository.require_unmoved()?;
    context
        .recorder()
        .save_all(vec![RecordChange::Completed(result.clone())])?;
    context.events().emit(RunEvent::Completed(result.clone()));
    let help = match result.status {
        CompletionStatus::Passed => return Ok(()),
        CompletionStatus::Failed => {
            "mend what it reports, or add a task that does; the next run tries the gate again"
        }
        CompletionStatus::TimedOut => {
            "raise `timeouts.completion_seconds`; the next run tries the gate again"
        }
    };
    let message = format!(
        "every task passed, but the completion gate {}",
        result.command.ending()
    );
    Err(Error::new(Cause::CompletionFailed, message, help))
}
