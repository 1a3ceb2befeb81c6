//! A config without `[coverage]`, as Zurdo 1.x writes it. The gate is then off, but never silently.

use zurdo_compiler::{Plan, Task, TaskCoverage};

use crate::model::Events;
use crate::project::detect;
use crate::{Project, Result};

/// Refuses a task that asks for a threshold, which nothing could measure.
pub(crate) fn require_table(project: &Project, plan: &Plan, tasks: &[&Task]) -> Result<()> {
    if plan.config.coverage.is_some() {
        return Ok(());
    }
    for task in tasks {
        if matches!(task.coverage, Some(TaskCoverage::Threshold(_))) {
            let consequence = format!("the `Coverage` threshold of {} cannot be held", task.id);
            return Err(detect::missing_coverage(project, &consequence));
        }
    }
    Ok(())
}

pub(crate) fn warn_without_table(plan: &Plan, events: &Events) {
    if plan.has_config && plan.config.coverage.is_none() {
        events.warn(
            "the config has no `[coverage]` table, so the coverage gate is off",
            "`zurdo doctor` prints a table to paste; one with `enabled = false` ends this warning",
        );
    }
}
