//! The loop over tasks: one after another in the user's tree, or side by side in copies.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{OnceLock, mpsc};
use std::thread;

use zurdo_compiler::{Task, TaskId};

use super::commits;
use super::context::RunContext;
use super::job::Job;
use super::schedule::{Concurrency, Schedule};
use super::task::TaskRunner;
use crate::model::Transition;
use crate::{Cause, Error, Result, RunEvent};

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

pub(super) fn side_by_side(context: &RunContext, tasks: &[&Task], jobs: usize) -> Result<()> {
    let mut open = Vec::new();
    for &task in tasks {
        let record = context.recorder().task(&task.id);
        if !record.status.is_passed() {
            open.push((task, Concurrency::of(&record)));
        }
    }
    if open.is_empty() {
        return Ok(());
    }
    let done = tasks.len() - open.len();
    let mut schedule = Schedule::new(open, jobs);
    let mut positions: HashMap<&TaskId, usize> = HashMap::new();
    let first_copy = OnceLock::new();
    let (sender, ended_jobs) = mpsc::channel();

    context.user_tree.begin_jobs()?;
    thread::scope(|scope| {
        loop {
            while context.halt().check().is_ok()
                && let Some(task) = schedule.start_next()
            {
                let next_position = done + positions.len() + 1;
                let position = *positions.entry(&task.id).or_insert(next_position);
                let job = Job {
                    context: context.in_job(task),
                    task,
                    first_copy: &first_copy,
                };
                announce_start(&job.context, task, position, tasks.len());
                let sender = sender.clone();
                scope.spawn(move || {
                    let outcome = catch_unwind(AssertUnwindSafe(|| job.run()));
                    let _ = sender.send((task, outcome));
                });
            }
            if !schedule.has_running_jobs() {
                break;
            }
            let (task, outcome) = ended_jobs.recv().expect("this thread holds a sender");
            if let Err(panic) = outcome {
                context.halt().stop(Error::new(
                    Cause::Io,
                    "a job panicked",
                    "run again to go on",
                ));
                resume_unwind(panic);
            }
            let record = context.recorder().task(&task.id);
            if record.status.is_open() {
                schedule.requeue(task, Concurrency::of(&record));
            } else {
                schedule.finish(task);
            }
        }
    });
    context.user_tree.end_jobs()?;
    context.halt().check()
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

fn announce_start(context: &RunContext, task: &Task, position: usize, of: usize) {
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
