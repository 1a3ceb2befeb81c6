//! One task of a report.

use indexmap::IndexSet;
use jiff::Timestamp;
use serde::Serialize;
use zurdo_checks::HintResult;

use super::{CriterionReport, Sum, Verdict};
use crate::gates::{CleanRoomResult, CoverageResult, Findings, MergeResult};
use crate::state::{Iteration, Outline, OutlinedTask, ReviewLog, RunRecord, Status, TaskRecord};

#[derive(Clone, Debug, Serialize)]
pub struct TaskReport {
    pub id: String,
    pub title: String,
    pub category: String,
    pub depends_on: Vec<String>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub attempts_used: u32,
    pub max_attempts: u32,
    pub wall_clock_ms: u64,
    pub criteria_passed_final: usize,
    pub criteria_total: usize,
    #[serde(flatten)]
    pub sum: Sum,
    pub criteria: Vec<CriterionReport>,
    pub iterations: Vec<AttemptReport>,
    /// It passed with no agent call, so this run is not what made it pass.
    pub passed_at_preflight: bool,
    /// It passed, and the final sweep then found it red.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub regressed: bool,
    /// The PRD no longer says what was run, or may not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub edited_since_run: bool,
    /// Criteria that were green before any work on the task.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub green_before_work: Vec<String>,
    /// Of its latest verification pass.
    #[serde(flatten)]
    pub gates: GateReport,
    /// The paths outside the repository that any of its attempts named.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub out_of_tree_refs: Vec<String>,
    /// The hints that failed, and that `heal` then replaced.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub healed_from: Vec<String>,
    /// Paths from the repository's root. `git apply` takes them in this order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub undo_patches: Vec<String>,
    /// After a kill, what the user edited before resuming cannot be told from the task's work.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub undo_may_hold_other_edits: bool,
    /// A path from the repository's root: work that was done in a copy, and is not in the tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmerged_patch: Option<String>,
}

/// What the gates and the reviewer flags have to say about one verification pass.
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub build_files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub test_files: Vec<String>,
    /// The hints whose file differs from the run's baseline.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence_modified: Vec<String>,
}

impl GateReport {
    fn new(findings: &Findings) -> Self {
        let modified = findings
            .criteria_results
            .iter()
            .filter(|result| result.evidence_modified == Some(true));
        Self {
            frozen_violations: findings.frozen_violations.clone(),
            failed_standing_rules: findings
                .standing_results
                .iter()
                .filter(|result| !result.passed)
                .cloned()
                .collect(),
            coverage: Option::clone(&findings.coverage),
            clean_room: Option::clone(&findings.clean_room),
            merge: findings.merge.clone(),
            build_files: findings.build_files.to_vec(),
            test_files: findings.test_files.to_vec(),
            evidence_modified: modified
                .map(|result| &result.hint)
                .collect::<IndexSet<_>>()
                .into_iter()
                .cloned()
                .collect(),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct AttemptReport {
    pub attempt: u32,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub model: String,
    #[serde(flatten)]
    pub sum: Sum,
    /// Its hints and its gates were green.
    pub passed: bool,
    pub criteria_passed: usize,
    pub criteria_total: usize,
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

impl TaskReport {
    pub(super) fn new(
        task: &OutlinedTask,
        outline: &Outline,
        run: &RunRecord,
        review_log: &ReviewLog,
    ) -> Self {
        let untouched = TaskRecord::default();
        let record = run.tasks.get(&task.id).map_or(&untouched, |record| record);
        let iterations: Vec<AttemptReport> = record
            .iterations
            .iter()
            .map(|iteration| AttemptReport::new(task, iteration))
            .collect();
        let latest = iterations.last();
        let criteria_total = task.criteria.len();
        let outside = record
            .iterations
            .iter()
            .flat_map(|it| it.findings.out_of_tree_refs.iter().cloned());
        let green_before_work: Vec<String> = record
            .preflight_results
            .iter()
            .flatten()
            .filter(|it| it.passed)
            .map(|it| it.criterion.clone())
            .collect();
        let uncounted = run
            .uncounted_calls
            .iter()
            .filter(|call| call.task_id.as_ref() == Some(&task.id));
        let criteria = CriterionReport::all(task, record, run, review_log);
        let regressed = run.regressions(&task.id).next().is_some();
        Self {
            id: task.id.clone(),
            title: task.title.clone(),
            category: task.category.clone(),
            depends_on: task.depends_on.clone(),
            status: record.status,
            reason: record.reason.clone(),
            attempts_used: record.attempts,
            max_attempts: task.max_attempts.unwrap_or(outline.default_max_attempts),
            wall_clock_ms: iterations.iter().map(AttemptReport::milliseconds).sum(),
            criteria_passed_final: match latest {
                _ if regressed => criteria
                    .iter()
                    .filter(|criterion| criterion.verdict != Verdict::Failed)
                    .count(),
                _ if record.status.is_passed() => criteria_total,
                Some(attempt) if record.attempts > 0 => attempt.criteria_passed,
                _ => green_before_work.len(),
            },
            criteria_total,
            sum: Sum::of(
                record
                    .iterations
                    .iter()
                    .map(|it| &it.spend)
                    .chain(uncounted.map(|call| &call.spend)),
            ),
            criteria,
            iterations,
            passed_at_preflight: record.status.is_passed() && !record.was_worked_on(),
            regressed,
            edited_since_run: false,
            green_before_work,
            gates: record
                .latest_findings()
                .map(GateReport::new)
                .unwrap_or_default(),
            out_of_tree_refs: outside.collect::<IndexSet<_>>().into_iter().collect(),
            healed_from: record.healed_from.clone(),
            unmerged_patch: record.unmerged.patch.clone(),
            undo_patches: record.undo_patches.clone(),
            undo_may_hold_other_edits: !record.undo_patches.is_empty()
                && record.spans.iter().any(|span| span.ended_late),
        }
    }

    /// Whether `criterion`, one of this task's, is waiting for a person.
    pub fn awaits(&self, criterion: &CriterionReport) -> bool {
        self.status == Status::PassedPendingReview
            && !self.regressed
            && criterion.verdict == Verdict::Unsigned
    }

    /// What a reviewer should look at, as a remark on the task and the paths or hints that it concerns.
    pub fn flags(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        let flags = [
            ("changed build files", &self.gates.build_files[..]),
            ("changed tests or their set-up", &self.gates.test_files),
            ("named paths outside the repository", &self.out_of_tree_refs),
            ("has healed hints, in place of", &self.healed_from),
        ];
        flags.into_iter().filter(|(_, paths)| !paths.is_empty())
    }
}

impl AttemptReport {
    pub fn milliseconds(&self) -> u64 {
        self.ended_at.map_or(0, |end| {
            self.started_at.duration_until(end).as_millis().max(0) as u64
        })
    }

    fn new(task: &OutlinedTask, iteration: &Iteration) -> Self {
        let criteria = by_criterion(task, &iteration.findings.criteria_results);
        let criteria_passed = criteria
            .iter()
            .filter(|(_, results)| results.iter().all(|result| result.passed))
            .count();
        let failed_criteria: Vec<FailedCriterion> = criteria
            .iter()
            .flat_map(|(text, results)| {
                results
                    .iter()
                    .filter(|result| !result.passed)
                    .map(move |result| (text, result))
            })
            .map(|(text, result)| FailedCriterion {
                criterion: (*text).to_owned(),
                result: result.clone(),
            })
            .collect();
        let timed_out = if iteration.timed_out {
            "; the agent timed out"
        } else {
            ""
        };
        let gates: String = iteration
            .findings
            .red_gates()
            .map(|name| format!("; red: {name}"))
            .collect();
        Self {
            attempt: iteration.attempt,
            started_at: iteration.started_at,
            ended_at: iteration.ended_at,
            model: iteration.model.clone(),
            sum: Sum::of([&iteration.spend]),
            passed: iteration.findings.is_green(),
            criteria_passed,
            criteria_total: criteria.len(),
            failed_hints: failed_criteria
                .iter()
                .map(|failed| failed.result.hint.clone())
                .collect(),
            summary: format!(
                "{criteria_passed} of {} criteria passed{gates}{timed_out}",
                criteria.len()
            ),
            failed_criteria,
            gates: GateReport::new(&iteration.findings),
        }
    }
}

/// Results are stored per hint. If the task has changed since, each hint has to stand for a criterion.
fn by_criterion<'a>(
    task: &'a OutlinedTask,
    mut results: &'a [HintResult],
) -> Vec<(&'a str, &'a [HintResult])> {
    if !task
        .criteria
        .iter()
        .flat_map(|criterion| &criterion.hints)
        .eq(results.iter().map(|result| &result.hint))
    {
        return results
            .chunks(1)
            .map(|one| (one[0].hint.as_str(), one))
            .collect();
    }
    task.criteria
        .iter()
        .filter_map(|criterion| {
            Some((
                criterion.text.as_str(),
                results.split_off(..criterion.hints.len())?,
            ))
        })
        .collect()
}
