//! A task that a person has sent back needs work that changes something.

use super::{Checker, Gate, GateContext, Occasion, Timing};
use crate::Result;
use crate::model::{CheckResults, Finding, WorkPeriod};

pub(super) struct Rejection;

impl Gate for Rejection {
    fn name(&self) -> &'static str {
        "rejection"
    }

    fn applies(&self, occasion: Occasion, _: &Checker) -> bool {
        occasion == Occasion::Attempt
    }

    fn timing(&self) -> Timing {
        Timing::AfterHints
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let Some(periods) = context.subject.background().since_rejection else {
            return Ok(Vec::new());
        };
        let now = match context.subject.snapshot()? {
            None => context.subject.diff()?.map(|diff| diff.now),
            now => now,
        };
        // Outside git, nothing is known of what changed.
        let Some(now) = now else {
            return Ok(Vec::new());
        };
        let work = WorkPeriod::lasting(&periods, Some(&now));
        if work.iter().any(|it| it.from != it.to) {
            return Ok(Vec::new());
        }
        let heading = "nothing has changed since the task was sent back";
        Ok(vec![Finding::new(false, heading)])
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(
            "say more in a new note with `zurdo review --reject`, or take the task out with `zurdo undo`",
        )
    }
}
