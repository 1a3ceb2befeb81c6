//! Gives each task the criteria of `## Every Task`.

use super::Placed;
use crate::Task;
use crate::diagnostic::Finding;
use crate::limits::{self, MAX_HINTS_AND_REQUIREMENTS, SPLIT_THE_PRD};

/// Each task gets its own copy of the text.
const MAX_COPIED_BYTES: usize = 64 << 20;

pub(super) fn check(tasks: &[Placed<'_>], shared: &[Placed<'_>], findings: &mut Vec<Finding>) {
    let mut hints = 0;
    let mut bytes = 0;
    for section in shared {
        let Task { criteria, span, .. } = &section.lowered.task;
        if criteria.is_empty() {
            continue;
        }
        let heading = section.place(section.lowered.heading);
        if tasks.first().is_some_and(|it| it.offset < section.offset) {
            let message = "`## Every Task` comes after a task";
            let finding = Finding::error("section-order", heading, message);
            findings.push(finding.help("move it above the first task"));
        }
        hints += section.lowered.task.hints().count() * tasks.len();
        bytes += span.len() * tasks.len();
        if hints > MAX_HINTS_AND_REQUIREMENTS || bytes > MAX_COPIED_BYTES {
            let message = "over all the tasks, this comes to more than 250,000 hints or 64 MiB";
            return findings.push(limits::exceeded(heading, message, SPLIT_THE_PRD));
        }
    }
}

/// The tasks with their spans in the whole file, each with the shared criteria after its own.
pub(super) fn whole_tasks(tasks: &[Placed<'_>], shared: &[Placed<'_>]) -> Vec<Task> {
    let placed = |it: &Placed<'_>| it.lowered.task.clone().moved(|span| it.place(span));
    let mut criteria = Vec::new();
    for section in shared {
        criteria.extend(placed(section).criteria);
    }
    for criterion in &mut criteria {
        criterion.is_shared = true;
    }
    let mut tasks: Vec<Task> = tasks.iter().map(placed).collect();
    for task in &mut tasks {
        task.criteria.extend_from_slice(&criteria);
    }
    tasks
}
