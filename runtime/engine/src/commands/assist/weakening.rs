//! The cheapest way to lose a warning is to lose the check. This finds where a proposal has done
//! so.

use std::collections::HashSet;

use zurdo_compiler::{Check, Criterion, Span, Task};

use super::Analysis;

/// A line for each way in which `after` asks less than `before`.
pub(super) fn of(before: &Analysis, after: &Analysis) -> Vec<String> {
    let (Some(old), Some(new)) = (&before.plan, &after.plan) else {
        return Vec::new();
    };
    let mut flagged = Vec::new();
    for diagnostic in before.mendable() {
        flagged.push(diagnostic.span);
        for label in &diagnostic.labels {
            flagged.push(label.span);
        }
    }
    let mut losses = Vec::new();
    for task in old.tasks() {
        let Some(now) = new.task(task.id.as_str()) else {
            losses.push(format!("{} is gone", task.id));
            continue;
        };
        for loss in of_task(task, now, &flagged) {
            losses.push(format!("{} {loss}", task.id));
        }
    }
    if old.context.is_some() && new.context.is_none() {
        losses.push("the Context section is gone".to_owned());
    }
    if allows(after) > allows(before) {
        losses.push("a new `zurdo: allow` comment hides a finding".to_owned());
    }
    losses
}

/// Counts the `zurdo: allow` comments, however they are spelled.
fn allows(analysis: &Analysis) -> usize {
    let text = analysis.source.text().to_lowercase();
    text.replace([' ', '\t'], "").matches("zurdo:allow").count()
}

fn of_task(old: &Task, new: &Task, flagged: &[Span]) -> Vec<String> {
    let mut losses = Vec::new();
    for requirement in &old.requirements {
        if !new.requirements.iter().any(|now| now.id == requirement.id) {
            losses.push(format!("has lost the requirement {}", requirement.id));
        }
    }
    for glob in &old.frozen {
        if !new.frozen.contains(glob) {
            losses.push(format!("no longer freezes `{}`", glob.as_str()));
        }
    }
    for glob in &new.may_change {
        if !old.may_change.contains(glob) {
            losses.push(format!("may now change `{}`", glob.as_str()));
        }
    }
    for id in &old.depends_on {
        if !new.depends_on.contains(id) {
            losses.push(format!("no longer depends on {id}"));
        }
    }
    let settings = [
        ("Agent", old.agent != new.agent),
        ("Coverage", old.coverage != new.coverage),
        ("Max-Attempts", old.max_attempts != new.max_attempts),
        ("Agent-timeout", old.agent_timeout != new.agent_timeout),
        (
            "Services",
            old.services.iter().any(|name| !new.services.contains(name)),
        ),
        ("Always-run", old.always_run && !new.always_run),
    ];
    for (key, differs) in settings {
        if differs {
            losses.push(format!("has another `{key}`"));
        }
    }
    let before = automated(old).len();
    let after = automated(new).len();
    if after < before {
        losses.push(format!(
            "has fewer automated hints: {after}, down from {before}"
        ));
    }

    // Counts alone would let a hard hint be swapped for an easy one.
    let mut left: Vec<(&str, bool)> = new.criteria.iter().flat_map(marked_hints).collect();
    for criterion in &old.criteria {
        if is_flagged(criterion, flagged) {
            continue;
        }
        for (hint, was_temporary) in marked_hints(criterion) {
            let kept = left
                .iter()
                .position(|&(now, is_temporary)| now == hint && (was_temporary || !is_temporary));
            match kept {
                // Every `[manual]` hint reads the same, so each may stand for only one old hint.
                Some(index) if hint == "manual" => {
                    left.swap_remove(index);
                }
                Some(_) => {}
                None => losses.push(format!(
                    "no longer has `[{hint}]` as it was, though nothing was wrong with it"
                )),
            }
        }
    }
    losses
}

fn is_flagged(criterion: &Criterion, flagged: &[Span]) -> bool {
    let own = criterion.span;
    flagged
        .iter()
        .any(|span| span.start <= own.end && own.start <= span.end)
}
fn automated(task: &Task) -> HashSet<&str> {
    task.hints()
        .filter(|hint| hint.check != Check::Manual)
        .map(|hint| hint.source.as_str())
        .collect()
}

/// Each hint of the criterion, with whether it is `[temporary]`.
fn marked_hints(criterion: &Criterion) -> impl Iterator<Item = (&str, bool)> {
    criterion
        .hints
        .iter()
        .map(|hint| (hint.source.as_str(), criterion.temporary))
}
