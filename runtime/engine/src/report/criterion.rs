//! Each criterion's latest evidence, and the requirements that criteria prove.

use serde::Serialize;
use zurdo_checks::HintResult;

use super::TaskReport;
use crate::model::TaskRecord;
use crate::state::{OutlinedCriterion, OutlinedTask, ReviewLog, RunRecord, SignOff};

#[derive(Clone, Debug, Serialize)]
pub struct CriterionReport {
    /// `task-id:N`, as `review --sign` takes it.
    pub address: String,
    pub text: String,
    pub verdict: Verdict,
    pub hints: Vec<String>,
    /// The latest of each automated hint, as far as they are on record.
    pub results: Vec<HintResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sign_off: Option<SignOff>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    /// It is `[manual]`, none of its other hints is red, and nobody has signed it.
    Unsigned,
    Signed,
    NotRun,
}

impl Verdict {
    pub fn is_met(self) -> bool {
        matches!(self, Self::Passed | Self::Signed)
    }
}

impl CriterionReport {
    pub(super) fn all(
        task: &OutlinedTask,
        record: &TaskRecord,
        run: &RunRecord,
        review_log: &ReviewLog,
    ) -> Vec<Self> {
        let mut latest = run.regressions(&task.id);
        if let Some(results) = record.latest_results() {
            latest.extend(&results.criteria_results);
        }
        let mut reports = Vec::new();
        for (number, criterion) in (1..).zip(&task.criteria) {
            let mut results = Vec::new();
            let mut is_complete = true;
            for hint in criterion
                .hints
                .iter()
                .filter(|hint| *hint != HintResult::MANUAL)
            {
                match latest.iter().find(|result| result.hint == *hint) {
                    Some(&result) => results.push(result.clone()),
                    None => is_complete = false,
                }
            }
            let is_green = if results.iter().any(|result| !result.passed) {
                Some(false)
            } else if is_complete {
                Some(true)
            } else {
                summarized(criterion, record)
            };
            let sign_off = review_log.find(&task.id, number, &criterion.text).cloned();
            let verdict = match is_green {
                None => Verdict::NotRun,
                Some(false) => Verdict::Failed,
                Some(true) if !criterion.is_manual() => Verdict::Passed,
                Some(true) if sign_off.is_some() => Verdict::Signed,
                Some(true) => Verdict::Unsigned,
            };
            reports.push(Self {
                address: format!("{}:{number}", task.id),
                text: criterion.text.clone(),
                verdict,
                hints: criterion.hints.clone(),
                results,
                sign_off,
            });
        }
        reports
    }

    /// As in an attempt, a `[manual]` hint counts as passed once its criterion was checked.
    pub(super) fn hints_passed(&self) -> usize {
        let is_passed = |hint: &&String| match self.result_of(hint) {
            Some(result) => result.passed,
            None if *hint == HintResult::MANUAL => self.verdict != Verdict::NotRun,
            None => !matches!(self.verdict, Verdict::NotRun | Verdict::Failed),
        };
        self.hints.iter().filter(is_passed).count()
    }

    pub fn is_manual(&self) -> bool {
        self.hints.iter().any(|hint| hint == HintResult::MANUAL)
    }

    pub fn result_of(&self, hint: &str) -> Option<&HintResult> {
        self.results.iter().find(|result| result.hint == hint)
    }
}

/// Of a check outside any attempt, Zurdo 1.x keeps only whether each criterion passed.
fn summarized(criterion: &OutlinedCriterion, record: &TaskRecord) -> Option<bool> {
    let summaries = match &record.preflight_pass {
        Some(evidence) => &evidence.results,
        None => record.preflight_results.as_ref()?,
    };
    let summary = summaries.iter().find(|it| it.criterion == criterion.text)?;
    Some(summary.passed)
}

#[derive(Clone, Debug, Serialize)]
pub struct Requirement {
    pub task_id: String,
    pub id: String,
    pub text: String,
    /// Its task has passed, at least one criterion proves it, and each of those is met.
    pub proven: bool,
    pub criteria: Vec<Proof>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    pub address: String,
    pub text: String,
    pub verdict: Verdict,
}

impl Requirement {
    pub(super) fn all(task: &OutlinedTask, report: &TaskReport) -> Vec<Self> {
        let mut requirements = Vec::new();
        for (id, text) in &task.requirements {
            let mut criteria = Vec::new();
            for (outlined, criterion) in task.criteria.iter().zip(&report.criteria) {
                if outlined.proves.contains(id) {
                    criteria.push(Proof {
                        address: criterion.address.clone(),
                        text: criterion.text.clone(),
                        verdict: criterion.verdict,
                    });
                }
            }
            let is_met =
                !criteria.is_empty() && criteria.iter().all(|proof| proof.verdict.is_met());
            requirements.push(Self {
                task_id: task.id.clone(),
                id: id.clone(),
                text: text.clone(),
                proven: is_met && report.status.is_passed(),
                criteria,
            });
        }
        requirements
    }
}
