//! How a run ends: its verdict, its report, and its last event.

use std::collections::HashSet;

use zurdo_compiler::{CONFIG_PATH, Task};
use zurdo_host::counted;

use super::Run;
use crate::report::Report;
use crate::state::{HealLog, Outline, SavedReport, Status, Store};
use crate::{Cause, Compiled, Error, Event, Result};

/// A run that got past pre-flight.
#[derive(Debug)]
pub struct Outcome {
    pub report: Report,
    pub saved_report: Option<SavedReport>,
    /// The ids of the tasks that this invocation was to pass.
    pub selected: HashSet<String>,
    /// Those of them that had passed in an earlier invocation.
    pub passed_before: HashSet<String>,
    /// `Ok` only if every selected task has passed.
    pub result: Result<()>,
}

impl Run<'_> {
    pub(super) fn end(
        &self,
        tasks: &[&Task],
        passed_before: HashSet<String>,
        result: Result<()>,
    ) -> Outcome {
        let result = result.and(self.end_leftovers().map(drop));
        self.remove_copies();
        self.write_lessons();
        self.store
            .stage(|record| record.heals_seen = HealLog::read(&self.store.folder).len());
        // After a failed write another would most likely fail too, and the first error is the one to show.
        let saved = if result.as_ref().is_err_and(|error| error.cause == Cause::Io) {
            Ok(())
        } else {
            self.save(|_| {})
        };
        if saved.is_ok() {
            self.write_run_diff();
            self.store.mirror.discard();
        }
        if self.has_plan_changed() {
            let help = "this run kept to the plan that it began with; look at the edit before you give `--accept-changes`";
            self.warn(
                &format!(
                    "the plan in {} was edited during this run",
                    self.compiled.prd.name()
                ),
                help,
            );
        }
        if !self.config_guard.is_intact() {
            let help =
                "look at the change; the next run refuses it unless you give `--accept-changes`";
            self.warn(
                &format!(
                    "`[verification]` or `[coverage]` in {CONFIG_PATH} changed during this run"
                ),
                help,
            );
        }

        let Store {
            outline,
            review_log,
            ..
        } = &self.store;
        let report = self
            .store
            .read(|record| Report::new(record, outline, review_log, &self.config.executor().name));
        let warn =
            |error: &Error| self.warn(&error.message, "`zurdo report` gives the same report");
        let saved_report = self.store.save_report(&report).inspect_err(warn).ok();
        let stop = saved.and(result).and_then(|()| self.stop_if_asked());
        self.emit(Event::RunEnded {
            totals: &report.totals,
            stopped_by: stop.as_ref().err().map(|error| error.cause),
        });
        let selected = tasks.iter().map(|task| task.id.to_string()).collect();
        Outcome {
            report,
            saved_report,
            selected,
            passed_before,
            result: stop.and_then(|()| self.verdict(tasks)),
        }
    }

    fn has_plan_changed(&self) -> bool {
        let Compiled {
            prd,
            prd_bytes,
            config_bytes,
            ..
        } = self.compiled;
        let is_same = |now: Compiled| {
            Outline::new(&now.plan, "")
                .changes_since(&self.store.outline)
                .is_empty()
        };
        prd.read().is_ok_and(|bytes| bytes != *prd_bytes)
            && !self
                .project
                .compile_under(prd.clone(), config_bytes.clone())
                .is_ok_and(is_same)
    }

    fn verdict(&self, tasks: &[&Task]) -> Result<()> {
        let statuses: Vec<Status> = self
            .store
            .read(|record| tasks.iter().map(|task| record.status(&task.id)).collect());
        let unpassed = statuses.iter().filter(|status| !status.is_passed()).count();
        if unpassed == 0 {
            return Ok(());
        }
        let help = "give the agent fresh attempts with `--retry-failed`, or mend the code yourself and run again";
        Err(Error::new(
            Cause::TasksFailed,
            format!(
                "{unpassed} of {} did not pass",
                counted(statuses.len(), "task")
            ),
            help,
        ))
    }
}
