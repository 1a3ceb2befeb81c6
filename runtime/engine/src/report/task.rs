//! One task of a report.

use indexmap::IndexSet;
use serde::Serialize;

use super::{AttemptReport, CriterionReport, DoubtReport, GateReport, Verdict};
use crate::model::{Reopening, Status, Sum, TaskRecord};
use crate::state::{Outline, OutlinedTask, ReviewLog, RunRecord};

#[derive(Clone, Debug, Serialize)]
pub struct TaskReport {
    pub id: String,
    pub title: String,
    pub category: String,
    pub depends_on: Vec<String>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The agent's closing words. They prove nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    /// The note with which a person sent it back, until it has passed again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejection: Option<String>,
    pub attempts_used: u32,
    pub max_attempts: u32,
    pub wall_clock_ms: u64,
    pub criteria_passed_final: usize,
    pub criteria_total: usize,
    /// This and the next are what Zurdo 1.x counts as criteria.
    pub hints_passed_final: usize,
    pub hints_total: usize,
    #[serde(flatten)]
    pub sum: Sum,
    pub criteria: Vec<CriterionReport>,
    pub doubts: Vec<DoubtReport>,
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
    /// Of its latest round of checks.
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

impl TaskReport {
    pub(super) fn new(
        task: &OutlinedTask,
        outline: &Outline,
        run: &RunRecord,
        review_log: &ReviewLog,
    ) -> Self {
        let untouched = TaskRecord::default();
        let record = run.task(&task.id).unwrap_or(&untouched);
        let mut iterations = Vec::new();
        let mut spends = Vec::new();
        let mut out_of_tree_refs = IndexSet::new();
        for iteration in &record.iterations {
            iterations.push(AttemptReport::new(task, iteration));
            spends.push(&iteration.spend);
            out_of_tree_refs.extend(iteration.results.out_of_tree_refs.to_vec());
        }
        for call in &run.uncounted_calls {
            if call.task_id.as_ref() == Some(&task.id) {
                spends.push(&call.spend);
            }
        }
        let mut green_before_work = Vec::new();
        for summary in record.preflight_results.iter().flatten() {
            if summary.passed {
                green_before_work.push(summary.criterion.clone());
            }
        }

        let criteria = CriterionReport::all(task, record, run, review_log);
        let regressed = run.has_regressed(&task.id);
        let criteria_passed_final = if regressed {
            criteria
                .iter()
                .filter(|it| it.verdict != Verdict::Failed)
                .count()
        } else if record.status.is_passed() {
            criteria.len()
        } else if let Some(attempt) = iterations.last()
            && record.attempts > 0
        {
            attempt.criteria_passed
        } else {
            green_before_work.len()
        };
        let hints_total = criteria.iter().map(|it| it.hints.len()).sum();
        let hints_passed_final = if record.status.is_passed() && !regressed {
            hints_total
        } else {
            criteria.iter().map(CriterionReport::hints_passed).sum()
        };
        Self {
            id: task.id.clone(),
            title: task.title.clone(),
            category: task.category.clone(),
            depends_on: task.depends_on.clone(),
            status: record.status,
            reason: record.reason.clone(),
            claim: claim(record),
            rejection: match &record.reopening {
                Some(Reopening::Rejected { note, .. }) => Some(note.clone()),
                _ => None,
            },
            attempts_used: record.attempts,
            max_attempts: task.max_attempts.unwrap_or(outline.default_max_attempts),
            wall_clock_ms: iterations.iter().map(AttemptReport::milliseconds).sum(),
            criteria_passed_final,
            criteria_total: criteria.len(),
            hints_passed_final,
            hints_total,
            sum: Sum::of(spends),
            criteria,
            doubts: DoubtReport::all(&task.id, record, review_log),
            iterations,
            passed_at_preflight: record.status.is_passed() && !record.was_worked_on(),
            regressed,
            edited_since_run: false,
            green_before_work,
            gates: record
                .latest_results()
                .map(GateReport::new)
                .unwrap_or_default(),
            out_of_tree_refs: out_of_tree_refs.into_iter().collect(),
            healed_from: record.healed_from.clone(),
            unmerged_patch: record.unmerged.patch.clone(),
            undo_patches: record.undo_patches.clone(),
            undo_may_hold_other_edits: !record.undo_patches.is_empty()
                && record.periods.iter().any(|period| period.ended_late),
        }
    }

    /// Whether it has passed, and the final sweep has not found it red since.
    pub fn has_passed(&self) -> bool {
        self.status.is_passed() && !self.regressed
    }

    /// Whether `criterion`, one of this task's, is waiting for a person.
    pub fn awaits(&self, criterion: &CriterionReport) -> bool {
        self.status == Status::PassedPendingReview
            && !self.regressed
            && criterion.verdict == Verdict::Unsigned
    }

    pub fn open_doubts(&self) -> impl Iterator<Item = &DoubtReport> {
        self.doubts.iter().filter(|doubt| !doubt.accepted)
    }

    /// What a reviewer should look at. Each is a remark on the task, with the paths or hints that
    /// it concerns.
    pub fn flags(&self) -> impl Iterator<Item = (&'static str, &[String])> {
        let flags = [
            ("changed build files", &self.gates.build_files[..]),
            ("changed tests or their set-up", &self.gates.test_files),
            ("named paths outside the repository", &self.out_of_tree_refs),
            ("has healed hints, in place of", &self.healed_from),
        ];
        let flags = flags.into_iter().filter(|(_, paths)| !paths.is_empty());
        flags.chain(self.gates.flags.remarks())
    }
}

fn claim(record: &TaskRecord) -> Option<String> {
    let last = record
        .iterations
        .last()
        .filter(|_| record.has_work_to_judge())?;
    last.agent_message.clone().filter(|words| !words.is_empty())
}
