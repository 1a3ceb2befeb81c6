//! The code index at pre-flight.

use std::sync::Arc;

use zurdo_checks::structural;
use zurdo_compiler::{Check, Plan};
use zurdo_host::{Area, IgnoreRules, Interrupts};
use zurdo_index::Lumen;

use super::Options;
use crate::index::vela;
use crate::state::Baseline;
use crate::{Event, Observer, Project, Result};

/// `None`, with nothing opened, if no hint is structural.
pub(super) fn repaired(
    project: &Project,
    plan: &Plan,
    baseline: &mut Baseline,
    options: &Options,
    interrupts: &Interrupts,
    observer: &dyn Observer,
) -> Result<Option<Arc<Lumen>>> {
    let rules = plan.standing().iter().map(|rule| &rule.hint);
    let mut hints = plan
        .tasks()
        .iter()
        .flat_map(|task| task.hints())
        .chain(rules);
    if !hints.any(|hint| matches!(hint.check, Check::Structural(_))) {
        return Ok(None);
    }
    observer.observe(&Event::Busy("repairing the code index"));
    // The ignore rules stay those of the first invocation, so that a new one cannot hide a caller.
    let earlier = baseline.indexed.take().filter(|_| !options.accept_changes);
    let rules =
        earlier.unwrap_or_else(|| IgnoreRules::capture(project.workspace(), &[Area::EVERYTHING]));
    baseline.indexed = Some(rules.clone());
    let index =
        Lumen::shared(project.workspace(), structural::settings(&plan.config)).guarded(rules);
    index.read(interrupts, |_| ())?;
    vela::wake(project, &plan.config);
    Ok(Some(Arc::new(index)))
}
