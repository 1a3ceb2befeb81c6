//! `--task`

use std::collections::HashSet;

use zurdo_compiler::{Plan, Task, TaskId};

use crate::{Cause, Error, Result};

pub(crate) fn named_tasks<'a>(plan: &'a Plan, ids: &[String]) -> Result<Vec<&'a Task>> {
    ids.iter()
        .map(|id| plan.task(id).ok_or_else(|| unknown_task(plan, id)))
        .collect()
}

/// The tasks to run, in order: those named and all that they wait for, or every task.
pub(super) fn with_dependencies<'a>(plan: &'a Plan, ids: &[String]) -> Result<Vec<&'a Task>> {
    let closure = |task: &'a Task| {
        plan.dependencies_of(&task.id)
            .into_iter()
            .chain([task])
            .map(|task| &task.id)
    };
    let wanted: HashSet<&TaskId> = named_tasks(plan, ids)?
        .into_iter()
        .flat_map(closure)
        .collect();
    Ok(plan
        .order()
        .into_iter()
        .filter(|task| ids.is_empty() || wanted.contains(&task.id))
        .collect())
}

fn unknown_task(plan: &Plan, id: &str) -> Error {
    let distance = |task: &Task| {
        let known = task.id.as_str();
        strsim::damerau_levenshtein(known, id)
            .min(strsim::damerau_levenshtein(known, &format!("task-{id}")))
    };
    let help = match plan
        .tasks()
        .iter()
        .min_by_key(|task| distance(task))
        .filter(|task| distance(task) <= 2)
    {
        Some(task) => format!("did you mean `{}`?", task.id),
        None => "`zurdo plan` lists the ids of a PRD's tasks".to_owned(),
    };
    Error::new(Cause::Usage, format!("no task is called `{id}`"), help)
}
