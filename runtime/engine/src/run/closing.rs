//! What stands between the last task and exit 0: the final sweep, and then the completion gate.

use jiff::Timestamp;
use zurdo_compiler::{Check, FinalSweep as Mode, Task};

use super::Run;
use crate::gates::sweep::Known;
use crate::gates::{CompletionStatus, FinalSweep, Regression, SweepStatus};
use crate::{Cause, Error, Event, Result};

impl Run<'_> {
    pub(super) fn close(&self, selected: &[&Task]) -> Result<()> {
        let has_passed = |task: &&Task| {
            self.store
                .read(|record| record.status(&task.id).is_passed())
        };
        if !selected.iter().all(has_passed) {
            return Ok(());
        }
        self.stop_if_asked()?;
        self.store.stage(|record| {
            (record.final_sweep, record.completion_gate) = (None.into(), None.into())
        });
        let passed: Vec<&Task> = self.plan.order().into_iter().filter(has_passed).collect();
        let [mut known, known_in_clean_room] = self.site.known_green()?;
        self.guarded(
            "after the last task, so the final sweep cannot be trusted",
            || {
                self.sweep(|| {
                    let failures = self.regressions(&passed, &mut known)?;
                    if failures.is_empty() {
                        self.regressions_in_clean_room(&passed, known_in_clean_room)
                    } else {
                        Ok(failures)
                    }
                })?;
                if passed.len() == self.plan.tasks().len() {
                    self.complete()
                } else {
                    Ok(())
                }
            },
        )?;

        // What agents left running has had its last chance to write to the tree. Http hints needed it alive.
        let Some(has_changed) = self.end_leftovers()? else {
            return Ok(());
        };
        let of_tasks = passed
            .iter()
            .flat_map(|task| task.hints().map(|hint| (hint, &task.services[..])));
        for (hint, services) in of_tasks.chain(
            self.plan
                .standing()
                .iter()
                .map(|rule| (&rule.hint, &[][..])),
        ) {
            match hint.check {
                Check::Http(_) => {}
                Check::Shell { .. } if !has_changed => {}
                _ => known.forget(hint, services),
            }
        }
        self.guarded("in the final sweep", || {
            match self.regressions(&passed, &mut known)? {
                failures if failures.is_empty() => Ok(()),
                failures => {
                    self.emit(Event::Note(
                        "The tree changed as what the agent left running was ended.",
                    ));
                    self.sweep(|| Ok(failures))
                }
            }
        })
    }

    /// Runs `work` outside any task, and refuses what it did to frozen files.
    pub(super) fn guarded<T>(&self, when: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let intact = self.site.latest_snapshot();
        self.frozen_guard.arm(self.site, None, intact.as_ref())?;
        let worked = work();
        let violations = self.frozen_guard.settle(self.site, None, intact.as_ref())?;
        if violations.is_empty() {
            return worked;
        }
        let message = format!("frozen files changed {when}:");
        Err(self.frozen_guard.refusal(
            Cause::LeftBroken,
            &message,
            &violations,
            self.site,
            intact.as_ref(),
        ))
    }

    fn regressions(&self, passed: &[&Task], known: &mut Known) -> Result<Vec<Regression>> {
        if self.config.verification.final_sweep == Mode::Off {
            return Ok(Vec::new());
        }
        let (tasks, standing) = self.checker(self.site).sweep(passed, known)?;
        Ok(Regression::among(tasks, standing, false))
    }

    /// A later task can also make an earlier one rely on an ignored file or a variable.
    fn regressions_in_clean_room(
        &self,
        passed: &[&Task],
        mut known: Known,
    ) -> Result<Vec<Regression>> {
        let has_agent_worked = self
            .store
            .read(|record| record.tasks.values().any(|task| task.was_worked_on()));
        if !has_agent_worked || known.covers(passed, self.plan.standing()) {
            return Ok(Vec::new());
        }
        let mut failures = Vec::new();
        let start = self.store.baseline(|baseline| baseline.run_tree.clone());
        let baseline = self.site.trees().zip(start.as_ref());
        let room =
            self.checker(self.site)
                .clean_room(self.clean_room_mode(), baseline, |room| {
                    let (tasks, standing) = room.sweep(passed, &mut known)?;
                    failures = Regression::among(tasks, standing, true);
                    Ok(Vec::new())
                })?;
        failures.extend(
            room.and_then(|room| room.failed_setup)
                .map(Regression::of_setup),
        );
        Ok(failures)
    }

    fn sweep(&self, find: impl FnOnce() -> Result<Vec<Regression>>) -> Result<()> {
        let mode = self.config.verification.final_sweep;
        if mode == Mode::Off {
            return Ok(());
        }
        let (ran_at, failures) = (Timestamp::now(), find()?);
        let status = match mode {
            _ if failures.is_empty() => SweepStatus::Passed,
            Mode::Warn => SweepStatus::Warned,
            _ => SweepStatus::Failed,
        };
        let sweep = FinalSweep {
            status,
            ran_at,
            failures,
        };
        self.save(|record| record.final_sweep = Some(sweep.clone()).into())?;
        self.emit(Event::Swept(&sweep));

        let mut owners: Vec<String> = sweep.failures.iter().map(Regression::owner).collect();
        owners.dedup();
        let message = format!(
            "the final sweep found checks that no longer hold, in {}",
            owners.join(", ")
        );
        let help = match sweep
            .failures
            .iter()
            .any(|failure| failure.task_id.is_none())
        {
            true => "make it hold, then run again",
            false => {
                "reopen the task with `--retry-failed`; or, if a later task is meant to undo the criterion, mark it \
                 `[temporary]` and give `--accept-changes`"
            }
        };
        match status {
            SweepStatus::Passed => {}
            SweepStatus::Warned => self.warn(&message, help),
            SweepStatus::Failed => return Err(Error::new(Cause::SweepFailed, message, help)),
        }
        Ok(())
    }

    fn complete(&self) -> Result<()> {
        self.stop_if_asked()?;
        let Some(result) = self.checker(self.site).completion()? else {
            return Ok(());
        };
        self.save(|record| record.completion_gate = Some(result.clone()).into())?;
        self.emit(Event::Completed(&result));
        let help = match result.status {
            CompletionStatus::Passed => return Ok(()),
            CompletionStatus::Failed => {
                "mend what it reports, or add a task that does; the next run tries the gate again"
            }
            CompletionStatus::TimedOut => {
                "raise `timeouts.completion_seconds`; the next run tries the gate again"
            }
        };
        Err(Error::new(
            Cause::CompletionFailed,
            format!(
                "every task passed, but the completion gate {}",
                result.command.ending()
            ),
            help,
        ))
    }
}
