//! The code index at pre-flight.

use std::sync::Arc;

use zurdo_checks::structural;
use zurdo_compiler::{Check, Hint, Plan, Task};
use zurdo_host::{Area, IgnoreRules, Interrupts};
use zurdo_index::Lumen;

use super::Options;
use crate::model::Events;
use crate::project::vela;
use crate::state::Baseline;
use crate::{Project, Result};

/// `None`, with nothing opened, if no hint is structural.
pub(super) fn repaired(
    project: &Project,
    plan: &Plan,
    baseline: &mut Baseline,
    options: &Options,
    interrupts: &Interrupts,
    events: &Events,
) -> Result<Option<Arc<Lumen>>> {
    let mut hints: Vec<&Hint> = plan.tasks().iter().flat_map(Task::hints).collect();
    hints.extend(plan.standing().iter().map(|rule| &rule.hint));
    if !hints
        .iter()
        .any(|hint| matches!(hint.check, Check::Structural(_)))
    {
        return Ok(None);
    }
    events.busy("repairing the code index");
    // The ignore rules stay those of the first invocation, so that a new one cannot hide a caller.
    let rules = match baseline.indexed.take() {
        Some(rules) if !options.accept_changes => rules,
        _ => IgnoreRules::capture(project.workspace(), &[Area::EVERYTHING]),
    };
    baseline.indexed = Some(rules.clone());
    let index =
        Lumen::shared(project.workspace(), structural::settings(&plan.config)).guarded(rules);
    index.read(interrupts, |_| ())?;
    vela::wake(project, &plan.config);
    Ok(Some(Arc::new(index)))
}
