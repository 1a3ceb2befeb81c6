//! The hints of finished tasks, run on the tree as it is. A later task can break an earlier one.

use std::collections::HashSet;

use zurdo_compiler::{Check, Hint, Plan, Task};

use super::Checker;
use super::services::Services;
use crate::Result;
use crate::model::{HintCache, SweptTask};

pub(super) fn run(
    checker: &Checker,
    tasks: &[&Task],
    cache: &mut HintCache,
) -> Result<Vec<SweptTask>> {
    // Starting a service ends what agents left running, which the other tasks' hints may need.
    let mut in_order = tasks.to_vec();
    in_order.sort_by_key(|task| !task.services.is_empty());
    for task in in_order {
        run_unknown_hints(checker, task, cache)?;
    }
    Ok(tasks
        .iter()
        .map(|task| verdict(checker.plan, task, tasks, cache))
        .collect())
}

/// Whether a sweep of `tasks` and of the standing rules would have nothing to run.
pub(super) fn is_all_known(plan: &Plan, tasks: &[&Task], cache: &HintCache) -> bool {
    for task in tasks {
        if lasting_hints(task)
            .iter()
            .any(|hint| cache.get(&task.services, hint).is_none())
        {
            return false;
        }
    }
    plan.standing()
        .iter()
        .all(|rule| cache.get(&[], &rule.hint).is_some())
}

/// Forgets the verdicts that ending the agents' processes may have changed. Http hints needed
/// those processes alive, so their verdicts stay.
pub(crate) fn forget_after_shutdown(
    plan: &Plan,
    tasks: &[&Task],
    has_tree_changed: bool,
    cache: &mut HintCache,
) {
    let mut forget = |services: &[String], hint: &Hint| match hint.check {
        Check::Http(_) => {}
        Check::Shell { .. } if !has_tree_changed => {}
        _ => cache.forget(services, hint),
    };
    for task in tasks {
        for hint in task.hints() {
            forget(&task.services, hint);
        }
    }
    for rule in plan.standing() {
        forget(&[], &rule.hint);
    }
}

fn run_unknown_hints(checker: &Checker, task: &Task, cache: &mut HintCache) -> Result<()> {
    let mut seen = HashSet::new();
    let mut hints = lasting_hints(task);
    hints.retain(|hint| cache.get(&task.services, hint).is_none() && seen.insert(&hint.source));
    if !hints.is_empty() {
        let services = Services::start(checker, &task.services)?;
        let results = checker.hints(&hints, &services, &|_| {})?;
        cache.insert(&task.services, &results);
    }
    Ok(())
}

fn verdict(plan: &Plan, task: &Task, swept: &[&Task], cache: &HintCache) -> SweptTask {
    let mut skipped = Vec::new();
    for criterion in &task.criteria {
        if criterion.temporary {
            skipped.extend(criterion.hints.iter().map(|hint| hint.source.clone()));
        }
    }
    let mut results = Vec::new();
    for hint in lasting_hints(task) {
        let Some(result) = cache.get(&task.services, hint) else {
            continue;
        };
        if result.passed || !is_undone(plan, hint, task, swept) {
            results.push(result.clone());
        } else {
            skipped.push(hint.source.clone());
        }
    }
    SweptTask::new(task.id.clone(), results, skipped)
}

/// Whether one of `swept` depends on `task` and requires the opposite of `hint`.
pub(super) fn is_undone(plan: &Plan, hint: &Hint, task: &Task, swept: &[&Task]) -> bool {
    let Check::File(check) = &hint.check else {
        return false;
    };
    for later in plan.dependents_of(&task.id) {
        for later_hint in later.hints() {
            if let Check::File(other) = &later_hint.check
                && check.contradicts(other)
                && swept.iter().any(|it| it.id == later.id)
            {
                return true;
            }
        }
    }
    false
}

/// The task's hints that are not `[temporary]`.
pub(super) fn lasting_hints(task: &Task) -> Vec<&Hint> {
    let mut hints = Vec::new();
    for criterion in &task.criteria {
        if !criterion.temporary {
            hints.extend(&criterion.hints);
        }
    }
    hints
}
