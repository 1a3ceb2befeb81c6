//! Sending a task back with a note.

use jiff::Timestamp;

use crate::model::{Reopening, Status, Transition};
use crate::state::{Channel, RecordChange, Stored, Withdrawal, WithdrawalAction, broken_chain};
use crate::worktree::History;
use crate::{Cause, Error, Prd, Project, Result};

/// The caller holds the lock.
pub(super) fn reject(
    project: &Project,
    prd: &Prd,
    id: &str,
    note: String,
    channel: Channel,
) -> Result<Withdrawal> {
    let mut stored = Stored::read(project, prd)?;
    stored.record.require_no_half_undo(prd)?;
    if let Some(fault) = &stored.review_log.fault {
        return Err(broken_chain(fault, prd));
    }
    let record = stored.task(id)?;
    let is_sent_back = record.status == Status::Pending && record.since_rejection().is_some();
    if !record.status.is_passed() && record.status != Status::Failed && !is_sent_back {
        let status = record.status.as_str();
        return Err(Error::new(
            Cause::NotSignable,
            format!("{id} is {status}, and only a passed or failed task can be sent back"),
            "to ask for something else before it runs, edit its description in the PRD",
        ));
    }
    let withdrawal = Withdrawal {
        action: WithdrawalAction::Reject,
        task_id: id.to_owned(),
        note: Some(note.clone()),
        at: Timestamp::now(),
        by: project.user_name(),
        channel,
    };
    let reopening = Reopening::Rejected {
        note,
        // The note matters most, so a task whose snapshots are gone can be sent back too.
        patch: save_earlier_work(project, prd, &stored, id).ok().flatten(),
        earlier_periods: record.periods.len(),
    };

    // The log goes first. A kill in between leaves a task that only has to be signed again.
    stored.add_withdrawal(withdrawal.clone())?;
    stored
        .record
        .transition(id, Transition::SentBack(reopening));
    stored.record.apply(RecordChange::ClosingChecksDropped);
    stored.save_record()?;
    stored.log_status(id);
    Ok(withdrawal)
}

/// Returns the patch's path from the root.
fn save_earlier_work(
    project: &Project,
    prd: &Prd,
    stored: &Stored,
    id: &str,
) -> Result<Option<String>> {
    let history = History::open(project, prd, true)?;
    let changes = history.net_change([(id, stored.task(id)?)])?;
    if changes.is_empty() {
        return Ok(None);
    }
    let patch = history.patch(&changes, None)?;
    let path = stored.folder.save_rejected_patch(id, &patch)?;
    Ok(Some(project.shown(&path)))
}
