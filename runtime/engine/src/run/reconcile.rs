//! Brings an earlier run's record into line with the plan as it is now.

use std::collections::HashSet;
use std::fmt;

use super::Options;
use crate::state::{
    CallRecord, HealLog, Outline, OutlinedTask, PlanChanges, RunRecord, StateFolder, Status,
};
use crate::{Cause, Error, Prd, Result};

pub(crate) enum Changes {
    Known(PlanChanges),
    /// The PRD's bytes changed, and there is no `plan.json` to say what that meant.
    Unknown,
}

/// `None` if the record still describes `now`, even though the PRD may have been reformatted.
pub(crate) fn plan_changes(
    folder: &StateFolder,
    record: &RunRecord,
    now: &Outline,
) -> Option<Changes> {
    if record.prd_hash == now.prd_hash {
        return None;
    }
    match folder
        .read_outline(record)
        .map(|earlier| now.changes_since(&earlier))
    {
        Some(changes) => (!changes.is_empty()).then_some(Changes::Known(changes)),
        None => Some(Changes::Unknown),
    }
}

/// Whether `heal` made every change to the plan.
pub(super) fn is_healed(folder: &StateFolder, record: &RunRecord, now: &Outline) -> bool {
    record.prd_hash != now.prd_hash
        && folder
            .read_outline(record)
            .is_some_and(|earlier| HealLog::read(folder).explains(record, &earlier, now))
}

/// Changes `record` in memory only. Returns the changes to the plan that it accepted.
pub(super) fn reconcile(
    record: &mut RunRecord,
    folder: &StateFolder,
    now: &Outline,
    prd: &Prd,
    options: &Options,
    is_healed: bool,
) -> Result<Option<Changes>> {
    if record.prd_path != prd.name() && record.prd_hash != now.prd_hash {
        let message = format!(
            "the state in {} belongs to {}",
            folder.path().display(),
            record.prd_path
        );
        return Err(Error::new(
            Cause::PlanChanged,
            message,
            "rename one of the two PRDs, whose names give the same folder",
        ));
    }
    let changes = plan_changes(folder, record, now);
    if let Some(changes) = changes
        .as_ref()
        .filter(|_| !options.accept_changes && !is_healed)
    {
        return Err(changes.refusal(prd));
    }

    if let Some(earlier) = is_healed.then(|| folder.read_outline(record)).flatten() {
        note_heals(record, &earlier, now);
    }
    record.prd_hash.clone_from(&now.prd_hash);
    let regressions = record.final_sweep.iter().flat_map(|sweep| &sweep.failures);
    let regressed: HashSet<String> = regressions
        .filter_map(|failure| failure.task_id.clone())
        .collect();
    let mut earlier = std::mem::take(&mut record.tasks);
    for id in now.tasks.iter().map(|task| &task.id) {
        let mut task = earlier.swap_remove(id).unwrap_or_default();
        if changes.as_ref().is_some_and(|changes| changes.touch(id)) {
            task.reopen();
            (task.preflight_results, task.ignore_rules) = (None, None);
        } else if options.retry_failed
            && (task.status == Status::Failed || task.status.is_passed() && regressed.contains(id))
        {
            task.regressed |= task.status.is_passed();
            task.reopen();
        } else if task.status == Status::BlockedByDependency {
            (task.status, task.reason) = (Status::Pending, None);
        }
        record.tasks.insert(id.clone(), task);
    }
    // The money spent on a task that left the plan stays in the totals.
    for (id, task) in earlier {
        record
            .uncounted_calls
            .extend(task.iterations.iter().map(|iteration| CallRecord {
                role: "executor".to_owned(),
                task_id: Some(id.clone()),
                attempt: Some(iteration.attempt),
                provider: iteration.provider.clone().unwrap_or_default(),
                model: iteration.model.clone(),
                spend: iteration.spend.clone(),
                reason: Some("task-removed".to_owned()),
                ..CallRecord::default()
            }));
    }
    Ok(changes)
}

/// A check that was changed after it had failed is one for the reviewer.
fn note_heals(record: &mut RunRecord, earlier: &Outline, now: &Outline) {
    let hints = |task: &OutlinedTask| {
        task.criteria
            .iter()
            .flat_map(|it| it.hints.clone())
            .collect::<Vec<_>>()
    };
    for task in &earlier.tasks {
        let kept: Vec<String> = now
            .tasks
            .iter()
            .filter(|it| it.id == task.id)
            .flat_map(hints)
            .collect();
        if let Some(record) = record.tasks.get_mut(&task.id) {
            record
                .healed_from
                .extend(hints(task).into_iter().filter(|hint| !kept.contains(hint)));
        }
    }
}

impl Changes {
    /// Whether the task's verdict and sign-offs no longer hold.
    pub(crate) fn touch(&self, id: &str) -> bool {
        match self {
            Self::Known(changes) => changes
                .changed
                .iter()
                .chain(&changes.removed)
                .any(|it| it == id),
            Self::Unknown => true,
        }
    }

    pub(crate) fn refusal(&self, prd: &Prd) -> Error {
        let run = format!("zurdo run {}", prd.argument());
        let effect = if matches!(self, Self::Known(_)) {
            "keeps what did not change"
        } else {
            "checks every task again"
        };
        let help = format!("`{run} --accept-changes` {effect}; `{run} --reset` starts over");
        Error::new(
            Cause::PlanChanged,
            format!("{} has changed since its last run:{self}", prd.name()),
            help,
        )
    }
}

/// An indented line for each kind of change, each after a line break.
impl fmt::Display for Changes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self::Known(PlanChanges {
            added,
            changed,
            marked,
            removed,
            context,
        }) = self
        else {
            return write!(
                out,
                "\n  any task may differ, since the state has no plan.json to compare with"
            );
        };
        for (label, ids) in [
            ("added", added),
            ("changed", changed),
            ("changed only in `[temporary]`", marked),
            ("removed", removed),
        ] {
            if !ids.is_empty() {
                write!(out, "\n  {label}: {}", ids.join(", "))?;
            }
        }
        if *context {
            write!(out, "\n  changed: the Context section")
        } else {
            Ok(())
        }
    }
}
