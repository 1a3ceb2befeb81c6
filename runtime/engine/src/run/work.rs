//! The loop over tasks: one after another, in the user's tree.

use zurdo_compiler::Task;

use super::commits;
use super::context::RunContext;
use super::task::TaskRunner;
use crate::model::Transition;
use crate::{Error, Result, RunEvent};

pub(super) fn in_turn(context: &RunContext, tasks: &[&Task]) -> Result<()> {
    for (position, task) in (1..).zip(tasks) {
        if context.recorder().status(&task.id).is_passed() {
            continue;
        }
        context.halt().check()?;
        announce_start(context, task, position, tasks.len());
        let mut stop = None;
        if !block_if_unmet(context, task)? {
            stop = in_place(context, task)?;
        }
        end_task(context, task);
        if let Some(reason) = stop {
            return Err(reason);
        }
    }
    Ok(())
}

/// Works on the task in the user's tree. Returns why no other task may follow, if none may.
pub(super) fn in_place(context: &RunContext, task: &Task) -> Result<Option<Error>> {
    let mut runner = TaskRunner::open(context, task, &context.user_tree.tree)?;
    let worked = runner.run();
    let closed = runner.close(worked.is_err());
    worked.and(closed)
}

/// Blocks the task if one of its dependencies has not passed, and says whether it did.
pub(super) fn block_if_unmet(context: &RunContext, task: &Task) -> Result<bool> {
    let recorder = context.recorder();
    for dependency in &task.depends_on {
        if !recorder.status(dependency).is_passed() {
            recorder.save(
                &task.id,
                Transition::Blocked {
                    by: dependency.to_string(),
                },
            )?;
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) fn announce_start(context: &RunContext, task: &Task, position: usize, of: usize) {
    context.events().emit(RunEvent::TaskStarted {
        task_id: task.id.to_string(),
        title: task.title.clone(),
        position,
        of,
    });
}

pub(super) fn end_task(context: &RunContext, task: &Task) {
    let record = context.recorder().task(&task.id);
    if record.status.is_passed() {
        commits::catch_up(context);
    }
    context.events().emit(RunEvent::TaskEnded {
        task_id: task.id.to_string(),
        status: record.status,
        attempts: record.attempts,
        reason: record.reason,
    });
}
