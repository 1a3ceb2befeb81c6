//! What the final sweep knows of the tasks, and what it does to their doubts.

use zurdo_compiler::Task;

use super::context::RunContext;
use crate::gates::Background;
use crate::model::{Doubt, Flag, Regression, TaskRecord, Transition};

pub(super) fn background(context: &RunContext, passed: &[&Task]) -> Background {
    let recorder = context.recorder();
    let mut background = Background {
        baseline: recorder.store.baseline(|it| it.suites_at_start.clone()),
        ..Background::default()
    };
    for task in context.plan().tasks() {
        if passed.iter().any(|it| it.id == task.id) {
            background.may_change.extend_from_slice(&task.may_change);
            background
                .records
                .push((task.id.to_string(), recorder.task(&task.id)));
        } else {
            // With `--task`, it is still to come.
            background
                .may_leave_failing
                .extend_from_slice(&task.may_change);
            background.has_tasks_to_come = true;
        }
    }
    background
        .records
        .sort_by_key(|(_, record)| record.passed_at);
    background
}

/// Closes the doubts whose digests are in `closed`, and gives each of `raised` to a task.
pub(super) fn revise(
    context: &RunContext,
    background: &Background,
    closed: &[String],
    raised: Vec<Doubt>,
) {
    let recorder = context.recorder();
    let owners: Vec<Option<String>> = raised
        .iter()
        .map(|it| owner(context, background, it))
        .collect();
    for (id, record) in &background.records {
        let mut doubts = Vec::new();
        for held in &record.integrity.doubts {
            if closed.contains(&held.doubt.digest()) {
                let number = held.number;
                context.events().note(format!(
                    "The doubt {id}:d{number} is closed: its evidence is gone."
                ));
            } else {
                doubts.push(held.doubt.clone());
            }
        }
        let is_intact = doubts.len() == record.integrity.doubts.len();
        let kept = doubts.len();
        for (doubt, owner) in raised.iter().zip(&owners) {
            // A worker has put the same doubt into words of its own.
            let is_same = |it: &Doubt| {
                it.digest() == doubt.digest()
                    || record.has_work_from_worker() && it.topic() == doubt.topic()
            };
            if owner.as_ref() == Some(id) && !doubts.iter().any(is_same) {
                let summary = doubt.summary();
                context
                    .events()
                    .note(format!("The final sweep has a doubt for {id}: {summary}"));
                doubts.push(doubt.clone());
            }
        }
        if let Some(task) = context.plan().task(id)
            && (!is_intact || doubts.len() > kept)
        {
            let is_signed = recorder.is_signed(task, &doubts);
            let mut edited = Vec::new();
            if !is_intact {
                edited = edited_since(context, record).unwrap_or_default();
            }
            recorder.stage(
                &task.id,
                Transition::DoubtsRevised {
                    doubts,
                    is_signed,
                    edited,
                },
            );
        }
    }
}

/// The task that added the failing test, or else the last that changed the file, or else the last.
fn owner(context: &RunContext, background: &Background, doubt: &Doubt) -> Option<String> {
    let added = doubt
        .tests
        .iter()
        .find_map(|id| background.task_that_flagged(Flag::NewFailing, id));
    let latest_first = || background.records.iter().rev();
    let changer =
        || latest_first().find(|(_, record)| changed_paths(context, record).contains(&doubt.path));
    let last = || {
        latest_first()
            .find(|(_, record)| record.was_worked_on())
            .or(background.records.last())
    };
    added.or_else(|| Some(changer().or_else(last)?.0.clone()))
}

fn changed_paths(context: &RunContext, record: &TaskRecord) -> Vec<String> {
    let mut paths = Vec::new();
    if let Some(trees) = context.user_tree.tree.trees() {
        for work in record.lasting_work(None) {
            paths.extend(
                trees
                    .changed_paths(&work.from, &work.to)
                    .unwrap_or_default(),
            );
        }
    }
    paths
}

/// The task's files that are no longer as it left them.
fn edited_since(context: &RunContext, record: &TaskRecord) -> Option<Vec<String>> {
    let tree = &context.user_tree.tree;
    let last = record.lasting_work(None).pop()?;
    let now = tree.snapshot().ok()??;
    let edited = tree.trees()?.changed_paths(&last.to, &now).ok()?;
    let mut paths = changed_paths(context, record);
    paths.retain(|path| edited.contains(path));
    Some(paths)
}

/// Names the task after which a hint turned red, where only one can have done it.
pub(super) fn name_breaker(
    context: &RunContext,
    background: &Background,
    failure: &mut Regression,
) {
    let Some(position) = background
        .records
        .iter()
        .position(|(id, _)| Some(id) == failure.task_id.as_ref())
    else {
        return;
    };
    if failure.clean_room {
        return;
    }
    let hint = &failure.result.hint;
    failure.broken_by = background.task_that_flagged(Flag::LeftFailing, hint);
    // It was still green after each later task that has the same hint.
    let saw_it_green = |record: &TaskRecord| {
        let results = record
            .latest_results()
            .map_or(&[][..], |it| &it.criteria_results);
        results.iter().any(|it| it.hint == *hint && it.passed)
    };
    let last_green = background
        .records
        .iter()
        .rposition(|(_, it)| saw_it_green(it))
        .unwrap_or(position);
    let mut later = Vec::from_iter(&background.records[last_green + 1..]);
    later.retain(|(_, record)| !changed_paths(context, record).is_empty());
    if let ([(id, _)], None) = (&later[..], &failure.broken_by) {
        failure.broken_by = Some(id.clone());
    }
}
