//! Brings an earlier run's record into line with the plan as it is now, in memory only.

use super::Options;
use crate::model::{Status, Transition};
use crate::state::{
    HealLog, Mirror, Outline, OutlinedTask, PlanEdit, ReviewLog, RunRecord, StateFolder,
};
use crate::{Cause, Error, Prd, Result};

/// The state that a run starts from.
pub(super) struct Reconciled {
    pub record: RunRecord,
    pub review_log: ReviewLog,
    pub is_resumed: bool,
    /// The changes to the plan that were accepted.
    pub edit: Option<PlanEdit>,
    /// `heal` made every one of those changes.
    pub is_healed: bool,
    /// The log of sign-offs on disk has to make way for `review_log`.
    pub restarts_log: bool,
}

/// `earlier` is the record to resume, if there is one.
pub(super) fn reconcile(
    earlier: Option<RunRecord>,
    folder: &StateFolder,
    mirror: &Mirror,
    now: &Outline,
    prd: &Prd,
    options: &Options,
) -> Result<Reconciled> {
    let is_resumed = earlier.is_some();
    let mut review_log = match &earlier {
        Some(record) => ReviewLog::read(folder, record),
        None => ReviewLog::new(&now.prd_hash),
    };
    let mut record = earlier.unwrap_or_else(|| RunRecord::new(prd.name(), &now.prd_hash));
    if record.prd_path != prd.name() && record.prd_hash != now.prd_hash {
        let message = format!(
            "the state in {} belongs to {}",
            folder.path().display(),
            record.prd_path
        );
        let help = "rename one of the two PRDs, whose names give the same folder";
        return Err(Error::new(Cause::PlanChanged, message, help));
    }

    record.require_no_half_undo(prd)?;

    let edit = PlanEdit::find(folder, &record, now);
    // What a run that died left in the log of heals may be its agent's.
    let is_healed = !mirror.is_left() && note_heals(&mut record, folder, now);
    if let Some(edit) = &edit
        && !options.accept_changes
        && !is_healed
    {
        return Err(edit.refusal(prd));
    }
    let is_edited = |id: &str| edit.as_ref().is_some_and(|edit| edit.touches(id));
    record.prd_hash.clone_from(&now.prd_hash);
    record.set_tasks(now.tasks.iter().map(|task| &task.id));
    for OutlinedTask { id, .. } in &now.tasks {
        if is_edited(id) {
            let is_reworded = edit.as_ref().is_some_and(|edit| edit.rewords(id));
            record.transition(id, Transition::Edited { is_reworded });
        } else if let Some(transition) = reopening(&record, id, options) {
            record.transition(id, transition);
        }
    }

    let drops_broken_log = options.accept_changes && review_log.fault.is_some();
    let restarts_log = !is_resumed || edit.is_some() || drops_broken_log;
    if restarts_log {
        review_log = review_log.restarted(&now.prd_hash, |id| !is_edited(id));
    }
    review_log.settle(&mut record, now);
    Ok(Reconciled {
        record,
        review_log,
        is_resumed,
        edit,
        is_healed,
        restarts_log,
    })
}

/// What opens a task again that the PRD did not change.
fn reopening(record: &RunRecord, id: &str, options: &Options) -> Option<Transition> {
    let status = record.task(id)?.status;
    let has_regressed = record
        .final_sweep
        .as_ref()
        .is_some_and(|sweep| sweep.blames(id));
    let is_red = status == Status::Failed || status.is_passed() && has_regressed;
    if options.retry_failed && is_red {
        Some(Transition::Retried)
    } else if status == Status::BlockedByDependency {
        Some(Transition::Unblocked)
    } else {
        None
    }
}

/// Says whether `heal` made every change to the plan. If so, it notes the replaced hints for the
/// reviewer, since they were changed after they had failed.
fn note_heals(record: &mut RunRecord, folder: &StateFolder, now: &Outline) -> bool {
    if record.prd_hash == now.prd_hash {
        return false;
    }
    let Some(earlier) = folder.read_outline(record) else {
        return false;
    };
    if !HealLog::read(folder).explains(record, &earlier, now) {
        return false;
    }
    for task in &earlier.tasks {
        let mut replaced = hints_of(task);
        if let Some(healed) = now.tasks.iter().find(|it| it.id == task.id) {
            let kept = hints_of(healed);
            replaced.retain(|hint| !kept.contains(hint));
        }
        record.transition(&task.id, Transition::Healed(replaced));
    }
    true
}

fn hints_of(task: &OutlinedTask) -> Vec<String> {
    task.criteria
        .iter()
        .flat_map(|criterion| criterion.hints.clone())
        .collect()
}
