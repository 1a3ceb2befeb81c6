//! What one verification pass found, in the shape that `prd.json` stores.

use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;

use super::{CleanRoomResult, CoverageResult, CoverageStatus, MergeResult};
use crate::state::Tolerant;

/// A gate that was not reached, or is off, has left nothing here.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    pub criteria_results: Vec<HintResult>,
    pub frozen_violations: Vec<String>,
    pub standing_results: Tolerant<Vec<HintResult>>,
    pub coverage: Tolerant<Option<CoverageResult>>,
    pub clean_room: Tolerant<Option<CleanRoomResult>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge: Option<MergeResult>,
    /// This and the next two are flags for the reviewer, and fail nothing.
    pub build_files: Tolerant<Vec<String>>,
    pub test_files: Tolerant<Vec<String>>,
    pub out_of_tree_refs: Tolerant<Vec<String>>,
}

impl Findings {
    pub fn is_green(&self) -> bool {
        self.criteria_results.iter().all(|result| result.passed)
            && self.red_gates().next().is_none()
    }

    /// The names of the gates that failed.
    pub fn red_gates(&self) -> impl Iterator<Item = &'static str> {
        let gates = [
            ("frozen paths", !self.frozen_violations.is_empty()),
            ("standing rules", self.breaks_a_standing_rule()),
            (
                "coverage",
                self.coverage
                    .as_ref()
                    .is_some_and(|it| it.status == CoverageStatus::Failed),
            ),
            (
                "clean room",
                self.clean_room.as_ref().is_some_and(|it| !it.passed),
            ),
            ("merge", self.refused_merge().is_some()),
        ];
        gates
            .into_iter()
            .filter(|(_, is_red)| *is_red)
            .map(|(name, _)| name)
    }

    pub(crate) fn refused_merge(&self) -> Option<&MergeResult> {
        self.merge.as_ref().filter(|merge| !merge.passed)
    }

    /// Of the hints and standing rules, and then of those that are red only elsewhere.
    pub(crate) fn results(&self) -> impl Iterator<Item = &HintResult> {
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
