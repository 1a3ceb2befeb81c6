//! `--task`

use std::collections::HashSet;

use strsim::damerau_levenshtein;
use zurdo_compiler::{Plan, Task};

use crate::{Cause, Error, Result};

pub(crate) fn named_tasks<'a>(plan: &'a Plan, ids: &[String]) -> Result<Vec<&'a Task>> {
    let mut tasks = Vec::new();
    for id in ids {
        match plan.task(id) {
            Some(task) => tasks.push(task),
            None => return Err(unknown_task(plan, id)),
        }
    }
    Ok(tasks)
}

/// The tasks to run, in order: those named and all that they wait for, or every task.
pub(super) fn with_dependencies<'a>(plan: &'a Plan, ids: &[String]) -> Result<Vec<&'a Task>> {
    let mut wanted = HashSet::new();
    for task in named_tasks(plan, ids)? {
        wanted.insert(&task.id);
        for dependency in plan.dependencies_of(&task.id) {
            wanted.insert(&dependency.id);
        }
    }
    let mut tasks = plan.order();
    tasks.retain(|task| ids.is_empty() || wanted.contains(&task.id));
    Ok(tasks)
}

fn unknown_task(plan: &Plan, id: &str) -> Error {
    let with_prefix = format!("task-{id}");
    let distance = |task: &&Task| {
        let known = task.id.as_str();
        damerau_levenshtein(known, id).min(damerau_levenshtein(known, &with_prefix))
    };
    let help = match plan.tasks().iter().min_by_key(distance) {
        Some(task) if distance(&task) <= 2 => format!("did you mean `{}`?", task.id),
        _ => "`zurdo plan` lists the ids of a PRD's tasks".to_owned(),
    };
    Error::new(Cause::Usage, format!("no task is called `{id}`"), help)
}
