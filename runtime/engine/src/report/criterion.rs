//! Each criterion's latest evidence, and the requirements that criteria prove.

use serde::Serialize;
use zurdo_checks::HintResult;

use super::TaskReport;
use crate::state::{OutlinedCriterion, OutlinedTask, ReviewLog, RunRecord, SignOff, TaskRecord};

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
        let own = record
            .latest_findings()
            .into_iter()
            .flat_map(|findings| &findings.criteria_results);
        let latest: Vec<&HintResult> = run.regressions(&task.id).chain(own).collect();

        let report = |(number, criterion): (usize, &OutlinedCriterion)| {
            let automated: Vec<&String> = criterion
                .hints
                .iter()
                .filter(|hint| *hint != HintResult::MANUAL)
                .collect();
            let result_of =
                |hint: &&String| latest.iter().find(|it| it.hint == **hint).copied().cloned();
            let results: Vec<HintResult> = automated.iter().filter_map(result_of).collect();
            let is_green = match &results[..] {
                results if results.iter().any(|result| !result.passed) => Some(false),
                results if results.len() == automated.len() => Some(true),
                _ => summarized(criterion, record),
            };
            let sign_off = review_log.find(&task.id, number, &criterion.text).cloned();
            let verdict = match is_green {
                None => Verdict::NotRun,
                Some(false) => Verdict::Failed,
                Some(true) if !criterion.is_manual() => Verdict::Passed,
                Some(true) if sign_off.is_some() => Verdict::Signed,
                Some(true) => Verdict::Unsigned,
            };
            let OutlinedCriterion { text, hints, .. } = criterion.clone();
            Self {
                address: format!("{}:{number}", task.id),
                text,
                verdict,
                hints,
                results,
                sign_off,
            }
        };
        (1..).zip(&task.criteria).map(report).collect()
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
    let summaries = record
        .preflight_pass
        .as_ref()
        .map(|pass| &pass.results)
        .or(record.preflight_results.as_ref())?;
    summaries
        .iter()
        .find(|summary| summary.criterion == criterion.text)
        .map(|summary| summary.passed)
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
    pub(super) fn all<'a>(
        task: &'a OutlinedTask,
        report: &'a TaskReport,
    ) -> impl Iterator<Item = Self> + 'a {
        task.requirements.iter().map(|(id, text)| {
            let proving = task
                .criteria
                .iter()
                .zip(&report.criteria)
                .filter(|(it, _)| it.proves.contains(id));
            let criteria: Vec<Proof> = proving
                .map(|(_, it)| Proof {
                    address: it.address.clone(),
                    text: it.text.clone(),
                    verdict: it.verdict,
                })
                .collect();
            let is_met =
                !criteria.is_empty() && criteria.iter().all(|proof| proof.verdict.is_met());
            let proven = is_met && report.status.is_passed();
            Self {
                task_id: task.id.clone(),
                id: id.clone(),
                text: text.clone(),
                proven,
                criteria,
            }
        })
    }
}
