//! The gates' part of a report.

use indexmap::IndexSet;
use serde::Serialize;
use zurdo_checks::HintResult;

use crate::gates::{self, Audience, RoundEvidence};
use crate::model::{CheckResults, CleanRoomResult, CoverageResult, Finding, Flags, MergeResult};

/// What the gates and the reviewer flags have to say about one round of checks.
#[derive(Clone, Debug, Default, Serialize)]
pub struct GateReport {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frozen_violations: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_standing_rules: Vec<HintResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<CoverageResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clean_room: Option<CleanRoomResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge: Option<MergeResult>,
    /// What the gates without a field above have found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gate_findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Flags::is_empty")]
    pub flags: Flags,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub build_files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub test_files: Vec<String>,
    /// The hints whose file differs from the run's baseline.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence_modified: Vec<String>,
}

impl GateReport {
    pub(super) fn new(results: &CheckResults) -> Self {
        let mut evidence_modified = IndexSet::new();
        for result in &results.criteria_results {
            if result.evidence_modified == Some(true) {
                evidence_modified.insert(result.hint.clone());
            }
        }
        let mut failed_standing_rules = results.standing_results.to_vec();
        failed_standing_rules.retain(|result| !result.passed);
        let mut gate_findings = results.gate_findings.clone();
        for gate in results.unreadable_gates() {
            let outcome = ": the stored result cannot be read; `zurdo verify` checks again";
            gate_findings.push(Finding::named(false, gate, outcome));
        }
        Self {
            frozen_violations: results.frozen_violations.clone(),
            failed_standing_rules,
            coverage: Option::clone(&results.coverage),
            clean_room: Option::clone(&results.clean_room),
            merge: results.merge.clone(),
            gate_findings,
            flags: results.flags.clone(),
            build_files: results.build_files.to_vec(),
            test_files: results.test_files.to_vec(),
            evidence_modified: evidence_modified.into_iter().collect(),
        }
    }

    /// What every gate has to say, in words for a report.
    pub fn findings(&self) -> Vec<Finding> {
        gates::findings(&RoundEvidence::of(&self.results()), Audience::Report)
    }

    pub fn hidden_checks(&self) -> Vec<Finding> {
        let results = self.results();
        results.findings_of(gates::hidden::NAME).cloned().collect()
    }

    /// For each gate that is red, its name and what the user can do about it.
    pub fn ways_out(&self) -> Vec<(&'static str, &'static str)> {
        gates::ways_out(&self.results())
    }

    fn results(&self) -> CheckResults {
        CheckResults {
            frozen_violations: self.frozen_violations.clone(),
            standing_results: self.failed_standing_rules.clone().into(),
            coverage: self.coverage.clone().into(),
            clean_room: self.clean_room.clone().into(),
            merge: self.merge.clone(),
            gate_findings: self.gate_findings.clone(),
            ..CheckResults::default()
        }
    }
}
