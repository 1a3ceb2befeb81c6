//! The loop over tasks, and over one task's attempts.

use jiff::Timestamp;
use zurdo_checks::HintResult;
use zurdo_compiler::{Check, Task};
use zurdo_host::counted;

use super::Run;
use super::stint::Stint;
use crate::state::{CriterionSummary, PreflightPass, ReviewLog, Status, TaskRecord, Unmerged};
use crate::{Error, Event, Result};

impl Run<'_> {
    pub(super) fn work_through(&self, tasks: &[&Task]) -> Result<()> {
        for (index, task) in tasks.iter().enumerate() {
            if self
                .store
                .read(|record| record.status(&task.id).is_passed())
            {
                continue;
            }
            self.stop_if_asked()?;
            self.emit(Event::TaskStarted {
                task,
                position: index + 1,
                of: tasks.len(),
            });
            let stop = if self.block_if_unmet(task)? {
                None
            } else {
                self.work_in_place(task)?
            };
            self.announce_end(task);
            stop.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// Says whether it did.
    pub(super) fn block_if_unmet(&self, task: &Task) -> Result<bool> {
        match self.store.read(|record| {
            task.depends_on
                .iter()
                .find(|id| !record.status(id).is_passed())
        }) {
            Some(unmet) => self
                .save(|record| block(record.task_mut(&task.id), unmet.as_str()))
                .map(|()| true),
            None => Ok(false),
        }
    }

    pub(super) fn announce_end(&self, task: &Task) {
        let TaskRecord {
            status,
            attempts,
            reason,
            ..
        } = self.record_of(task);
        self.emit(Event::TaskEnded {
            task,
            status,
            attempts,
            reason: reason.as_deref(),
        });
    }

    /// Leaves the task passed or failed, unless the whole run has to stop. Returns why no other task may follow.
    pub(super) fn work_in_place(&self, task: &Task) -> Result<Option<Error>> {
        let mut stint = self.open_stint(task, self.site)?;
        let worked = self.work(&mut stint);
        let closed = self.close_stint(&stint, worked.is_err());
        worked.and(closed)
    }

    /// In a copy it also returns when a merge is refused, with the task still in progress.
    pub(super) fn work(&self, stint: &mut Stint) -> Result<()> {
        let (task, before) = (stint.task, self.record_of(stint.task));
        self.take_up_earlier_work(stint)?;
        // Work that was left out is still wanted, also where no hint shows that it is missing.
        let is_owed_an_attempt = task.always_run
            && (before.attempts == 0 || stint.left_out.is_some())
            || before.unmerged.refusal.is_some() && before.status != Status::Failed;
        let is_worked_on = (before.was_worked_on() || before.regressed) && !is_owed_an_attempt;
        self.judge(stint, None, is_worked_on)?;
        let summary = summarize(task, &stint.findings.criteria_results);
        self.store.stage(|record| {
            _ = record
                .task_mut(&task.id)
                .preflight_results
                .get_or_insert_with(|| summary.clone())
        });

        let is_done = stint.findings.is_green() && !is_owed_an_attempt;
        if !is_done
            && before.status != Status::Failed
            && before.attempts < self.plan.max_attempts(task)
        {
            while !self.attempt(stint)? {}
            match self.record_of(task).status {
                Status::Failed => self.hold_post_mortem(stint),
                Status::InProgress => {}
                _ => self.learn_from_recovery(stint),
            }
            return Ok(());
        }
        if is_done {
            self.merge(stint, is_worked_on)?;
        }
        let is_done = is_done && stint.findings.is_green();
        if !is_done && before.status == Status::Failed {
            self.emit(Event::Note(
                "It failed in an earlier run. Only `--retry-failed` gives it new attempts.",
            ));
        }
        self.save(|record| {
            let record = record.task_mut(&task.id);
            record.last_check = Some(stint.findings.clone());
            if is_done {
                let proves_nothing = PreflightPass {
                    evaluated_at: Timestamp::now(),
                    results: summary,
                    ..PreflightPass::default()
                };
                record.preflight_pass = (!record.was_worked_on()).then_some(proves_nothing);
                pass(task, &self.store.review_log, record);
            } else if record.status != Status::Failed {
                match stint.findings.refused_merge() {
                    Some(refusal) => record.unmerged.refuse(refusal),
                    None => fail(record, None),
                }
            }
        })
    }

    pub(super) fn record_of(&self, task: &Task) -> TaskRecord {
        self.store.read(|record| {
            record
                .tasks
                .get(task.id.as_str())
                .map(|task| TaskRecord::clone(task))
                .unwrap_or_default()
        })
    }
}

pub(super) fn pass(task: &Task, review_log: &ReviewLog, record: &mut TaskRecord) {
    let manual = (1..)
        .zip(&task.criteria)
        .filter(|(_, it)| it.hints.iter().any(|hint| hint.check == Check::Manual));
    record.status = review_log.status(
        task.id.as_str(),
        manual.map(|(number, it)| (number, it.text.as_str())),
    );
    (record.passed_at, record.reason) = (Some(Timestamp::now()), None);
    (record.ignore_rules, record.undo_patches, record.regressed) = (None, Vec::new(), false);
    record.unmerged = Unmerged::default();
}

/// With no `reason`, the task has run out of attempts.
pub(super) fn fail(record: &mut TaskRecord, reason: Option<String>) {
    let gates = record
        .latest_findings()
        .map(|findings| findings.red_gates().collect::<Vec<_>>().join(", "));
    let gates = gates
        .filter(|names| !names.is_empty())
        .map(|names| format!(" ({names})"))
        .unwrap_or_default();
    let exhausted = format!(
        "still red after {}{gates}",
        counted(record.attempts as usize, "attempt")
    );
    (record.status, record.reason) = (Status::Failed, Some(reason.unwrap_or(exhausted)));
    record.unmerged.to_resume = None;
}

fn block(record: &mut TaskRecord, unmet: &str) {
    (record.status, record.reason) = (
        Status::BlockedByDependency,
        Some(format!("{unmet} has not passed")),
    );
}

/// A line for each criterion that has an automated hint. `results` has one entry per hint of the task.
fn summarize(task: &Task, results: &[HintResult]) -> Vec<CriterionSummary> {
    let mut results = results.iter();
    let summaries = task.criteria.iter().map(|criterion| {
        let automated: Vec<_> = results
            .by_ref()
            .take(criterion.hints.len())
            .filter(|result| !result.is_manual())
            .collect();
        CriterionSummary {
            criterion: criterion.text.clone(),
            hint: automated
                .iter()
                .map(|result| result.hint.as_str())
                .collect::<Vec<_>>()
                .join("; "),
            passed: automated.iter().all(|result| result.passed),
            ..CriterionSummary::default()
        }
    });
    summaries
        .filter(|summary| !summary.hint.is_empty())
        .collect()
}
