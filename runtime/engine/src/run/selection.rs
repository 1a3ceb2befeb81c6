//! `--task`

use std::collections::HashSet;

use zurdo_compiler::{Plan, Task};

use crate::{Error, Result};

pub(crate) fn named_tasks<'a>(plan: &'a Plan, ids: &[String]) -> Result<Vec<&'a Task>> {
    let mut tasks = Vec::new();
    for id in ids {
        match plan.task(id) {
            Some(task) => tasks.push(task),
            None => {
                let known = plan.tasks().iter().map(|task| task.id.as_str());
                return Err(Error::unknown_task(id, known));
            }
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
