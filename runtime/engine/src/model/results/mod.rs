//! What one round of checks found, in the shape that `prd.json` stores.

mod clean_room;
mod command;
mod completion;
mod coverage;
mod merge;
mod sweep;
mod violation;

use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;

pub(crate) use self::clean_room::CLEAN_VARIABLES;
pub use self::clean_room::CleanRoomResult;
pub use self::command::CommandResult;
pub(crate) use self::command::last_lines;
pub use self::completion::{CompletionResult, CompletionStatus};
pub use self::coverage::{CoverageResult, CoverageStatus, SourceResult};
pub use self::merge::MergeResult;
pub use self::sweep::{FinalSweep, Regression, SweepStatus, SweptTask};
pub use self::violation::Violation;
use super::{Doubt, Finding, Flags, Tolerant};

/// A gate that was not reached, or is off, has left nothing here.
///
/// Five gates have fields of their own, because scripts read those. Every other gate writes to
/// `gate_findings`, so no new gate has to be added here to fail an attempt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckResults {
    pub criteria_results: Vec<HintResult>,
    pub frozen_violations: Vec<String>,
    pub standing_results: Tolerant<Vec<HintResult>>,
    pub coverage: Tolerant<Option<CoverageResult>>,
    pub clean_room: Tolerant<Option<CleanRoomResult>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge: Option<MergeResult>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gate_findings: Vec<Finding>,
    /// They do not keep the round from being green.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
    #[serde(skip_serializing_if = "Flags::is_empty")]
    pub flags: Flags,
    /// This and the next two are flags for the reviewer, and fail nothing.
    pub build_files: Tolerant<Vec<String>>,
    pub test_files: Tolerant<Vec<String>>,
    pub out_of_tree_refs: Tolerant<Vec<String>>,
}

impl CheckResults {
    pub fn is_green(&self) -> bool {
        let hints_pass = self.criteria_results.iter().all(|result| result.passed);
        hints_pass && self.red_gate_names().is_empty()
    }

    pub(crate) fn red_gate_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        if !self.frozen_violations.is_empty() {
            names.push("frozen paths");
        }
        if self.breaks_a_standing_rule() {
            names.push("standing rules");
        }
        if let Some(coverage) = &*self.coverage
            && coverage.status == CoverageStatus::Failed
        {
            names.push("coverage");
        }
        if self.clean_room.as_ref().is_some_and(|room| !room.passed) {
            names.push("clean room");
        }
        if self.refused_merge().is_some() {
            names.push("merge");
        }
        names.extend(self.unreadable_gates());
        for finding in &self.gate_findings {
            if finding.is_red() && !names.contains(&finding.gate.as_str()) {
                names.push(&finding.gate);
            }
        }
        names
    }

    /// The gates whose stored results cannot be read.
    pub(crate) fn unreadable_gates(&self) -> Vec<&'static str> {
        let gates = [
            ("standing rules", self.standing_results.is_unreadable()),
            ("coverage", self.coverage.is_unreadable()),
            ("clean room", self.clean_room.is_unreadable()),
        ];
        gates.iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    pub(crate) fn findings_of(&self, gate: &str) -> impl Iterator<Item = &Finding> {
        self.gate_findings
            .iter()
            .filter(move |finding| finding.gate == gate)
    }

    pub(crate) fn refused_merge(&self) -> Option<&MergeResult> {
        self.merge.as_ref().filter(|merge| !merge.passed)
    }

    /// The results of the hints and standing rules, and then those that are red only elsewhere.
    pub(crate) fn hint_results(&self) -> impl Iterator<Item = &HintResult> {
        let in_clean_room = self.clean_room.iter().flat_map(|room| &room.failures);
        let when_merged = self.merge.iter().flat_map(|merge| &merge.failures);
        self.criteria_results
            .iter()
            .chain(self.standing_results.iter())
            .chain(in_clean_room)
            .chain(when_merged)
    }

    pub(crate) fn breaks_a_standing_rule(&self) -> bool {
        self.standing_results.iter().any(|result| !result.passed)
    }
}
