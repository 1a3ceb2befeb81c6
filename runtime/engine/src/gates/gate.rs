//! What a gate is.

use zurdo_compiler::{CleanRoom, Plan, Task};

use super::{Audience, Checker, GateContext, RoundEvidence};
use crate::Result;
use crate::model::{CheckResults, Finding, stall};

/// Why the checks are being run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// No agent has worked on the task yet.
    FirstLook,
    /// An agent has worked on the task, in this run or an earlier one.
    Attempt,
    /// Work that was green in its copy has been put into the user's tree.
    AfterMerge,
    /// The same for a worker's work. Nothing that it was judged by there is believed, and the slow
    /// gates wait for the final sweep.
    FromWorker,
    /// Every task has passed.
    Sweep,
    /// `zurdo check`
    Check,
    /// `zurdo verify`, which compares hints with their record. No gate is asked.
    Verify,
}

/// When a gate runs in a round of checks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timing {
    /// Before the hints, and again after anything that may have changed the tree.
    Throughout,
    /// After the hints, whatever they found.
    AfterHints,
    /// Only while nothing else is red. This is for slow gates.
    WhenGreen,
}

/// What decides which rules a task's prompt states.
pub(crate) struct Rules<'a> {
    pub plan: &'a Plan,
    pub task: &'a Task,
    pub clean_room: CleanRoom,
    /// Whether a suite guards the task.
    pub has_suite: bool,
    pub has_hidden_checks: bool,
}

/// Only the first three methods must be written.
pub(crate) trait Gate: Sync {
    /// It names the gate in "still red after 3 attempts (coverage)", and it is stored.
    fn name(&self) -> &'static str;

    /// Whether the gate is on, and has something to say on this occasion.
    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool;

    /// A red finding fails the round. What cannot be read or judged is red. An `Err` is for a
    /// fault of the config, and stops the run without using an attempt.
    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>>;

    fn timing(&self) -> Timing {
        Timing::WhenGreen
    }

    fn require_tools(&self, _checker: &Checker) -> Result<()> {
        Ok(())
    }

    fn require_green_start(&self, _checker: &Checker) -> Result<()> {
        Ok(())
    }

    /// What the first prompt says that the gate will demand.
    fn rule(&self, _rules: &Rules) -> Option<String> {
        None
    }

    /// What the summary advises when a task has failed on this gate.
    fn way_out(&self, _results: &CheckResults) -> Option<&'static str> {
        None
    }

    /// What `audience` is told. By default, everyone hears what [`judge`](Self::judge) returned.
    fn describe(&self, evidence: &RoundEvidence, audience: Audience) -> Vec<Finding> {
        let mut findings: Vec<Finding> =
            evidence.results.findings_of(self.name()).cloned().collect();
        // A prompt has no ticks and crosses.
        if matches!(audience, Audience::Agent | Audience::Reasoner) {
            for finding in findings.iter_mut().filter(|it| it.is_red()) {
                finding.heading = format!("Failed: {}", finding.heading);
            }
        }
        findings
    }

    /// Text that is the same whenever the gate fails in the same way. Stall detection compares it.
    fn stable_key(&self, results: &CheckResults) -> String {
        let mut key = String::new();
        for finding in results.findings_of(self.name()) {
            if finding.is_red() {
                key += &stall::finding_key(finding);
            }
        }
        key
    }
}
