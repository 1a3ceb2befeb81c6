//! What all gates together have to say about a round of checks.

use zurdo_compiler::Plan;

use super::{GATES, Rules};
use crate::model::{CheckResults, Finding, Violation, stall};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    /// The terminal, during a run.
    Progress,
    /// The terminal, after `zurdo check`.
    Check,
    /// The reports and the review screen.
    Report,
    /// The agent, which is to mend what is red.
    Agent,
    /// The reasoner, which is to explain it.
    Reasoner,
}

/// A round's results, with what is known around them. A report has only the results.
pub(crate) struct RoundEvidence<'a> {
    pub results: &'a CheckResults,
    pub plan: Option<&'a Plan>,
    /// `results.frozen_violations`, with what was done to each file.
    pub violations: &'a [Violation],
    /// It undoes the violations.
    pub restoring_command: Option<String>,
    /// The commit that `check --base` compared with.
    pub base: Option<&'a str>,
}

impl<'a> RoundEvidence<'a> {
    pub(crate) fn of(results: &'a CheckResults) -> Self {
        Self {
            results,
            plan: None,
            violations: &[],
            restoring_command: None,
            base: None,
        }
    }
}

pub(crate) fn findings(evidence: &RoundEvidence, audience: Audience) -> Vec<Finding> {
    let mut all = Vec::new();
    for gate in GATES {
        for finding in gate.describe(evidence, audience) {
            all.push(finding.found_by(gate.name()));
        }
    }
    // A newer zurdo may have stored the findings of a gate that this one lacks.
    for finding in &evidence.results.gate_findings {
        if known_name(&finding.gate).is_none() {
            all.push(finding.clone());
        }
    }
    all.sort_by_key(|finding| finding.position);
    all
}

/// What the gates will demand of the task, for its prompt.
pub(crate) fn rules(rules: &Rules) -> Vec<String> {
    GATES.iter().filter_map(|gate| gate.rule(rules)).collect()
}

/// For each gate that is red, its name and what the user can do about it.
pub(crate) fn ways_out(results: &CheckResults) -> Vec<(&'static str, &'static str)> {
    let red = results.red_gate_names();
    let mut ways = Vec::new();
    for gate in GATES.iter().filter(|gate| red.contains(&gate.name())) {
        ways.extend(gate.way_out(results).map(|way| (gate.name(), way)));
    }
    ways
}

/// Equal for equal failures, and `None` when nothing failed.
pub(crate) fn fingerprint(results: &CheckResults) -> Option<String> {
    let keys: String = GATES.iter().map(|gate| gate.stable_key(results)).collect();
    stall::fingerprint(results, &keys)
}

fn known_name(name: &str) -> Option<&'static str> {
    GATES
        .iter()
        .map(|gate| gate.name())
        .find(|known| *known == name)
}

impl CheckResults {
    /// The names of the gates that failed.
    pub fn red_gates(&self) -> impl Iterator<Item = &'static str> + use<> {
        let names: Vec<_> = self
            .red_gate_names()
            .into_iter()
            .filter_map(known_name)
            .collect();
        names.into_iter()
    }
}
