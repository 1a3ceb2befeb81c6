//! One attempt of a report.

use jiff::Timestamp;
use serde::Serialize;
use zurdo_checks::HintResult;
use zurdo_host::counted;

use super::GateReport;
use crate::model::{Iteration, Sum};
use crate::state::OutlinedTask;

#[derive(Clone, Debug, Serialize)]
pub struct AttemptReport {
    pub attempt: u32,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// `None` in a record that is older than this field.
    pub provider: Option<String>,
    pub model: String,
    /// Left out for an attempt on this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
    #[serde(flatten)]
    pub sum: Sum,
    /// Its hints and its gates were green.
    pub passed: bool,
    pub criteria_passed: usize,
    pub criteria_total: usize,
    /// This and the next are what Zurdo 1.x counts as criteria.
    pub hints_passed: usize,
    pub hints_total: usize,
    pub failed_hints: Vec<String>,
    pub summary: String,
    pub failed_criteria: Vec<FailedCriterion>,
    #[serde(flatten)]
    pub gates: GateReport,
}

/// A red hint, with the text of its criterion.
#[derive(Clone, Debug, Serialize)]
pub struct FailedCriterion {
    pub criterion: String,
    #[serde(flatten)]
    pub result: HintResult,
}

impl AttemptReport {
    pub fn milliseconds(&self) -> u64 {
        match self.ended_at {
            Some(end) => self.started_at.duration_until(end).as_millis().max(0) as u64,
            None => 0,
        }
    }

    pub(super) fn new(task: &OutlinedTask, iteration: &Iteration) -> Self {
        let criteria = by_criterion(task, &iteration.results.criteria_results);
        let criteria_total = criteria.len();
        let hints_total = iteration.results.criteria_results.len();
        let mut criteria_passed = 0;
        let mut failed_hints = Vec::new();
        let mut failed_criteria = Vec::new();
        for (text, results) in criteria {
            criteria_passed += usize::from(results.iter().all(|result| result.passed));
            for result in results.iter().filter(|result| !result.passed) {
                failed_hints.push(result.hint.clone());
                failed_criteria.push(FailedCriterion {
                    criterion: text.to_owned(),
                    result: result.clone(),
                });
            }
        }
        let mut summary = format!("{criteria_passed} of {criteria_total} criteria passed");
        for name in iteration.results.red_gate_names() {
            summary += &format!("; red: {name}");
        }
        if !iteration.results.doubts.is_empty() {
            summary += &format!("; {}", counted(iteration.results.doubts.len(), "doubt"));
        }
        if iteration.timed_out {
            summary += "; the agent timed out";
        }
        Self {
            attempt: iteration.attempt,
            started_at: iteration.started_at,
            ended_at: iteration.ended_at,
            provider: iteration.provider.clone(),
            model: iteration.model.clone(),
            worker: iteration.worker.clone(),
            sum: Sum::of([&iteration.spend]),
            passed: iteration.results.is_green(),
            criteria_passed,
            criteria_total,
            hints_passed: hints_total - failed_hints.len(),
            hints_total,
            failed_hints,
            summary,
            failed_criteria,
            gates: GateReport::new(&iteration.results),
        }
    }
}

/// Results are stored by hint. If the task has changed since, each hint has to stand for a
/// criterion.
fn by_criterion<'a>(
    task: &'a OutlinedTask,
    mut results: &'a [HintResult],
) -> Vec<(&'a str, &'a [HintResult])> {
    let hints = task.criteria.iter().flat_map(|criterion| &criterion.hints);
    let mut criteria = Vec::new();
    if hints.eq(results.iter().map(|result| &result.hint)) {
        for criterion in &task.criteria {
            let (own, rest) = results.split_at(criterion.hints.len());
            criteria.push((criterion.text.as_str(), own));
            results = rest;
        }
    } else {
        for one in results.chunks(1) {
            criteria.push((one[0].hint.as_str(), one));
        }
    }
    criteria
}
