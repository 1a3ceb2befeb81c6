//! Which work goes into which commit, and in what order.

use jiff::Timestamp;
use zurdo_host::git::Trailed;

use super::Source;
use crate::model::{Status, SweepStatus, TaskRecord, WorkPeriod};
use crate::{Cause, Error};

/// The work for one commit.
#[derive(Clone)]
pub(super) struct Batch {
    pub task_id: String,
    pub periods: Vec<WorkPeriod>,
    /// It takes out work that was committed.
    pub is_undo: bool,
    landed_at: Timestamp,
}

/// The batches that may be committed, oldest first, and why any later ones may not. `known` are
/// the tasks' commits in the history.
pub(super) fn of(source: &Source, known: &[Trailed]) -> (Vec<Batch>, Option<Error>) {
    let mut all = Vec::new();
    for (id, record) in source.record.tasks() {
        all.extend(of_task(id, record, known));
    }
    all.sort_by_key(|batch| batch.landed_at);

    let mut batches: Vec<Batch> = Vec::new();
    for batch in all {
        let Some(record) = source.record.task(&batch.task_id) else {
            continue;
        };
        if !batch.is_undo {
            // Its merge has passed, and its job is about to say so.
            let has_just_landed = batch
                .periods
                .iter()
                .any(|it| it.landing.is_some() && !it.has_passed);
            if record.status == Status::InProgress && has_just_landed {
                break;
            }
            if !record.status.is_passed() {
                continue;
            }
            if let Some(reason) = reason_to_hold(&batch.task_id, record, source) {
                return (batches, Some(reason));
            }
        }
        match batches.last_mut() {
            Some(last) if last.task_id == batch.task_id && !last.is_undo && !batch.is_undo => {
                last.periods.extend(batch.periods)
            }
            _ => batches.push(batch),
        }
    }
    (batches, None)
}

/// Moves a task's later work into its first batch, but not across an undo.
pub(super) fn one_for_each_task<'a>(batches: impl Iterator<Item = &'a Batch>) -> Vec<Batch> {
    let mut joined: Vec<Batch> = Vec::new();
    for batch in batches {
        match joined.iter_mut().rfind(|it| it.task_id == batch.task_id) {
            Some(first) if !first.is_undo && !batch.is_undo => {
                first.periods.extend_from_slice(&batch.periods)
            }
            _ => joined.push(batch.clone()),
        }
    }
    joined
}

/// A task that was redone has a batch for each time that it passed.
fn of_task(id: &str, record: &TaskRecord, known: &[Trailed]) -> Vec<Batch> {
    let passes = record.periods.split_inclusive(|period| period.has_passed);
    let passes = passes.map(|periods| (periods, false));
    let undos = record.reverts.chunks(1).map(|periods| (periods, true));
    let mut batches = Vec::new();
    for (periods, is_undo) in passes.chain(undos) {
        let mut periods = periods.to_vec();
        periods.retain(|period| !period.is_in_copy && !is_committed(period, id, known));
        if let Some(last) = periods.last() {
            batches.push(Batch {
                task_id: id.to_owned(),
                landed_at: last.landed_at(),
                periods,
                is_undo,
            });
        }
    }
    batches
}

fn is_committed(period: &WorkPeriod, id: &str, known: &[Trailed]) -> bool {
    let Some(mark) = &period.commit else {
        return false;
    };
    // A rebase changes the id, and keeps the author's time.
    let is_it = |it: &Trailed| it.value == id && Some(&it.author_time) == mark.author_time.as_ref();
    mark.id.is_none() || known.iter().any(is_it)
}

fn reason_to_hold(id: &str, record: &TaskRecord, source: &Source) -> Option<Error> {
    let prd = source.prd.argument();
    let held = |cause, why: String, help: String| {
        let message = format!("{id} and the tasks after it are not committed, since {why}");
        Some(Error::new(cause, message, help))
    };
    if let Some(sweep) = &*source.record.final_sweep
        && sweep.status == SweepStatus::Failed
    {
        let help = format!("mend that with `zurdo run {prd} --retry-failed`");
        if sweep.blames(id) {
            return held(
                Cause::SweepFailed,
                "the final sweep found it red".to_owned(),
                help,
            );
        }
        if !source.record.tasks().any(|(id, _)| sweep.blames(id)) {
            let help = format!("`zurdo run {prd}` shows what is red");
            return held(
                Cause::SweepFailed,
                "the final sweep failed".to_owned(),
                help,
            );
        }
    }
    let mut doubts = record.integrity.doubts.iter();
    if let Some(open) = doubts.find(|it| source.review_log.acceptance(id, &it.doubt).is_none())
        && !source.names_doubts
    {
        let help = format!(
            "accept it with `zurdo review {prd} --sign {id}:d{}`, or send the task back with \
             `--reject`",
            open.number
        );
        return held(Cause::DoubtsOpen, "it has an open doubt".to_owned(), help);
    }
    let task = source.outline.tasks.iter().find(|task| task.id == id)?;
    let is_unmet = |id: &&String| {
        source
            .record
            .task(id)
            .is_some_and(|it| !it.status.is_passed())
    };
    let unmet = task.depends_on.iter().find(is_unmet)?;
    let why = format!("{} depends on {unmet}, which has not passed", task.id);
    held(
        Cause::Entangled,
        why,
        format!("finish that with `zurdo run {prd}`"),
    )
}
