//! The last gate of a parallel run. Work that is green in its copy must also fit into the user's
//! tree, and pass there.

use super::{Audience, Checker, Gate, GateContext, Occasion, RoundEvidence, frozen};
use crate::Result;
use crate::model::{CheckResults, Detail, Finding, MergeResult, Position, stall};

pub(super) struct Merge;

impl Gate for Merge {
    fn name(&self) -> &'static str {
        "merge"
    }

    /// A merge changes the user's tree and holds a round of its own there, so the task's runner
    /// makes it. This gate only puts the result into words.
    fn applies(&self, _: Occasion, _: &Checker) -> bool {
        false
    }

    fn judge(&self, _: &mut GateContext) -> Result<Vec<Finding>> {
        Ok(Vec::new())
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some("make it depend on the task that it clashes with, or give `--jobs 1`")
    }

    fn describe(&self, evidence: &RoundEvidence, audience: Audience) -> Vec<Finding> {
        let Some(merge) = &evidence.results.merge else {
            return Vec::new();
        };
        match audience {
            Audience::Progress | Audience::Check => vec![for_terminal(merge)],
            Audience::Report => for_report(merge),
            Audience::Reasoner if !merge.passed => vec![for_reasoner(merge)],
            // The agent hears of a refusal in its next copy, beside the patch that was left out.
            Audience::Reasoner | Audience::Agent => Vec::new(),
        }
    }

    fn stable_key(&self, results: &CheckResults) -> String {
        let Some(merge) = &results.merge else {
            return String::new();
        };
        let mut key = format!(
            "{:?}",
            (
                &merge.conflicts,
                &merge.in_the_way,
                &merge.frozen_violations
            )
        );
        for finding in &merge.gate_findings {
            key += &stall::finding_key(finding);
        }
        key
    }
}

fn for_terminal(merge: &MergeResult) -> Finding {
    let mut causes = Vec::new();
    for failure in &merge.failures {
        causes.push(Finding::of_hint("", failure));
    }
    causes.extend(frozen::for_terminal(&merge.frozen_violations));
    causes.extend_from_slice(&merge.gate_findings);
    // A path may hold a line break.
    let summary = Vec::from_iter(merge.summary().split_whitespace()).join(" ");
    Finding::new(merge.passed, format!("merge: {summary}")).because(causes)
}

fn for_report(merge: &MergeResult) -> Vec<Finding> {
    let outcome = format!(": {}", merge.summary());
    let violations = Detail::Items(merge.frozen_violations.clone());
    let mut findings = vec![Finding::named(merge.passed, "Merge", &outcome).with(violations)];
    for failure in &merge.failures {
        findings.push(Finding::of_hint("After merging: ", failure));
    }
    findings.extend_from_slice(&merge.gate_findings);
    findings
        .into_iter()
        .map(|finding| finding.at(Position::Last))
        .collect()
}

fn for_reasoner(merge: &MergeResult) -> Finding {
    let mut paragraphs = Vec::new();
    if !merge.conflicts.is_empty() {
        let paths = merge.conflicts.join(", ");
        paragraphs.push(format!("It conflicts with other changes to: {paths}"));
    }
    for failure in &merge.failures {
        paragraphs.push(format!(
            "After merging, [{}] failed: {}",
            failure.hint,
            failure.reason()
        ));
    }
    let heading = "The checks pass in the agent's copy, but its work could not be merged";
    Finding::section(heading, &paragraphs).because(merge.gate_findings.clone())
}
