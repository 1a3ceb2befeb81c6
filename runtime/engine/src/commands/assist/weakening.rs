//! The cheapest way to lose a warning is to lose the check. This finds where a proposal has done so.

use std::collections::HashSet;

use zurdo_compiler::{Check, Criterion, Span, Task};

use super::Analysis;

/// A line for each way in which `after` asks less than `before`.
pub(super) fn of(before: &Analysis, after: &Analysis) -> Vec<String> {
    let (Some(old), Some(new)) = (&before.plan, &after.plan) else {
        return Vec::new();
    };
    let flagged: Vec<Span> = before
        .mendable()
        .flat_map(|it| it.labels.iter().map(|label| label.span).chain([it.span]))
        .collect();
    let mut losses: Vec<String> = Vec::new();
    for task in old.tasks() {
        match new.task(task.id.as_str()) {
            Some(now) => losses.extend(
                of_task(task, now, &flagged)
                    .iter()
                    .map(|loss| format!("{} {loss}", task.id)),
            ),
            None => losses.push(format!("{} is gone", task.id)),
        }
    }
    if old.context.is_some() && new.context.is_none() {
        losses.push("the Context section is gone".to_owned());
    }
    let allows = |it: &Analysis| {
        it.source
            .text()
            .to_lowercase()
            .replace([' ', '\t'], "")
            .matches("zurdo:allow")
            .count()
    };
    if allows(after) > allows(before) {
        losses.push("a new `zurdo: allow` comment hides a finding".to_owned());
    }
    losses
}

fn of_task(old: &Task, new: &Task, flagged: &[Span]) -> Vec<String> {
    let mut losses = Vec::new();
    let dropped = old
        .requirements
        .iter()
        .filter(|it| !new.requirements.iter().any(|now| now.id == it.id));
    losses
        .extend(dropped.map(|requirement| format!("has lost the requirement {}", requirement.id)));
    let thawed = old.frozen.iter().filter(|glob| !new.frozen.contains(glob));
    losses.extend(thawed.map(|glob| format!("no longer freezes `{}`", glob.as_str())));
    let freed = old
        .depends_on
        .iter()
        .filter(|id| !new.depends_on.contains(id));
    losses.extend(freed.map(|id| format!("no longer depends on {id}")));
    let settings = [
        ("Coverage", old.coverage != new.coverage),
        ("Max-Attempts", old.max_attempts != new.max_attempts),
        ("Agent-timeout", old.agent_timeout != new.agent_timeout),
        (
            "Services",
            old.services.iter().any(|name| !new.services.contains(name)),
        ),
        ("Always-run", old.always_run && !new.always_run),
    ];
    losses.extend(
        settings
            .iter()
            .filter(|(_, differs)| *differs)
            .map(|(key, _)| format!("has another `{key}`")),
    );
    let (before, after) = (automated(old).len(), automated(new).len());
    if after < before {
        losses.push(format!(
            "has fewer automated hints: {after}, down from {before}"
        ));
    }

    // Counts alone would let a hard hint be swapped for an easy one.
    let is_flagged = |it: &Criterion| {
        flagged
            .iter()
            .any(|span| span.start <= it.span.end && it.span.start <= span.end)
    };
    let mut left: Vec<(&str, bool)> = new.criteria.iter().flat_map(marked_hints).collect();
    for (hint, is_temporary) in old
        .criteria
        .iter()
        .filter(|it| !is_flagged(it))
        .flat_map(marked_hints)
    {
        match left
            .iter()
            .position(|&(now, is_now_temporary)| now == hint && is_now_temporary <= is_temporary)
        {
            Some(index) if hint == "manual" => _ = left.swap_remove(index),
            Some(_) => {}
            None => losses.push(format!(
                "no longer has `[{hint}]` as it was, though nothing was wrong with it"
            )),
        }
    }
    losses
}

fn automated(task: &Task) -> HashSet<&str> {
    task.hints()
        .filter(|hint| hint.check != Check::Manual)
        .map(|hint| hint.source.as_str())
        .collect()
}

/// Each with whether it is `[temporary]`.
fn marked_hints(criterion: &Criterion) -> impl Iterator<Item = (&str, bool)> {
    criterion
        .hints
        .iter()
        .map(|hint| (hint.source.as_str(), criterion.temporary))
}
