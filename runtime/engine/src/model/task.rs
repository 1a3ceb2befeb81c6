//! A task's record. Only a [`Transition`](super::Transition) changes it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;
use zurdo_compiler::Task;
use zurdo_host::IgnoreRules;
use zurdo_host::git::TreeId;

use super::{
    Advice, CheckResults, Diagnosis, Iteration, TaskIntegrity, UnknownFields, Unmerged, Work,
    WorkPeriod,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    #[serde(alias = "blocked")]
    Pending,
    InProgress,
    Passed,
    PassedPendingReview,
    Failed,
    BlockedByDependency,
}

impl Status {
    pub fn is_passed(self) -> bool {
        matches!(self, Self::Passed | Self::PassedPendingReview)
    }

    /// Whether a run would still work on the task.
    pub(crate) fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::InProgress)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in-progress",
            Self::Passed => "passed",
            Self::PassedPendingReview => "passed-pending-review",
            Self::Failed => "failed",
            Self::BlockedByDependency => "blocked-by-dependency",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TaskRecord {
    pub status: Status,
    /// Those of the current budget. `iterations` also holds those of earlier budgets.
    #[serde(default)]
    pub attempts: u32,
    #[serde(default)]
    pub passed_at: Option<Timestamp>,
    #[serde(default)]
    pub iterations: Vec<Iteration>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preflight_results: Option<Vec<CriterionSummary>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preflight_pass: Option<PreflightPass>,
    /// For people: why the task is failed or blocked, or what casts doubt on its pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// True from the first agent call on, whether or not that call counted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub agent_called: bool,
    /// The final sweep found it red, so it must pass every gate even if no agent has worked on it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub regressed: bool,
    /// Why it is open again, if that bears on its next attempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reopening: Option<Reopening>,
    /// The latest pass of the checks, when it was not part of an attempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_check: Option<CheckResults>,
    /// When agents worked on it: one period for each run or job that called one.
    #[serde(default, rename = "spans", skip_serializing_if = "Vec::is_empty")]
    pub periods: Vec<WorkPeriod>,
    /// The undos that took out work which had been committed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reverts: Vec<WorkPeriod>,
    /// As they were before its first attempt. Kept until it passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignore_rules: Option<IgnoreRules>,
    /// For a failed task: paths from the repository's root, to apply in this order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undo_patches: Vec<String>,
    #[serde(default, skip_serializing_if = "Unmerged::is_empty")]
    pub unmerged: Unmerged,
    /// The hints that `heal` has replaced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub healed_from: Vec<String>,
    #[serde(default, skip_serializing_if = "Advice::is_empty")]
    pub advice: Advice,
    #[serde(default, skip_serializing_if = "TaskIntegrity::is_empty")]
    pub integrity: TaskIntegrity,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "reason")]
pub(crate) enum Reopening {
    /// The PRD asks for more, which its old hints cannot show.
    Reworded,
    /// Its work was taken out of the tree.
    Undone,
    /// A person has sent it back.
    Rejected {
        note: String,
        /// Its work until then. The path is from the root.
        patch: Option<String>,
        earlier_periods: usize,
    },
}

impl TaskRecord {
    pub(crate) fn was_worked_on(&self) -> bool {
        self.agent_called || !self.iterations.is_empty()
    }

    pub(crate) fn has_work_from_worker(&self) -> bool {
        self.periods.iter().any(|period| period.is_from_worker)
    }

    /// Whether it was stopped with its edits in the user's tree.
    pub(crate) fn is_unfinished_in_place(&self) -> bool {
        let is_in_copy = self.periods.last().is_some_and(|period| period.is_in_copy);
        self.status == Status::InProgress && !is_in_copy
    }

    pub(crate) fn latest_results(&self) -> Option<&CheckResults> {
        match &self.last_check {
            Some(results) => Some(results),
            None if self.reopening == Some(Reopening::Undone) => None,
            None => Some(&self.iterations.last()?.results),
        }
    }

    /// The tree before its first attempt.
    pub(crate) fn first_tree(&self) -> Option<&TreeId> {
        Some(&self.periods.first()?.from)
    }

    /// All that agents did for it, oldest first. Work that is still going on ends at `now`.
    pub(crate) fn work(&self, now: Option<&TreeId>) -> Vec<Work> {
        WorkPeriod::join(&Vec::from_iter(&self.periods), now)
    }

    /// [`work`](Self::work), without what was done in a copy that was deleted unmerged.
    pub(crate) fn lasting_work(&self, now: Option<&TreeId>) -> Vec<Work> {
        WorkPeriod::lasting(&self.periods, now)
    }

    /// How many of its periods it had when it last passed. It is 0 unless it was reopened since.
    pub(crate) fn periods_that_passed(&self) -> usize {
        let last = self.periods.iter().rposition(|period| period.has_passed);
        last.map_or(0, |index| index + 1)
    }

    /// [`lasting_work`](Self::lasting_work), without the work with which it passed earlier.
    pub(crate) fn work_since_passing(&self, now: Option<&TreeId>) -> Vec<Work> {
        WorkPeriod::lasting(&self.periods[self.periods_that_passed()..], now)
    }

    /// `None` unless it was sent back, and has not passed since.
    pub(crate) fn since_rejection(&self) -> Option<&[WorkPeriod]> {
        let Some(Reopening::Rejected {
            earlier_periods, ..
        }) = self.reopening
        else {
            return None;
        };
        Some(self.periods.get(earlier_periods..).unwrap_or_default())
    }

    /// Whether the tree has anything that an agent did for it, as far as the record can tell.
    pub(crate) fn has_work_to_judge(&self) -> bool {
        self.was_worked_on() && self.reopening != Some(Reopening::Undone)
    }

    /// Whether it needs an attempt even if its hints are green.
    pub(crate) fn needs_attempt(&self) -> bool {
        match self.reopening {
            Some(Reopening::Reworded) => true,
            Some(Reopening::Rejected { .. }) => self.attempts == 0,
            Some(Reopening::Undone) | None => false,
        }
    }

    /// The attempts of the current budget.
    pub(crate) fn current_iterations(&self) -> &[Iteration] {
        &self.iterations[self.earlier_iterations()..]
    }

    /// The diagnoses of the current budget.
    pub(crate) fn diagnoses(&self) -> impl DoubleEndedIterator<Item = &Diagnosis> {
        let earlier = self.earlier_iterations();
        self.advice
            .diagnoses
            .iter()
            .filter(move |diagnosis| diagnosis.after_iterations > earlier)
    }

    fn earlier_iterations(&self) -> usize {
        self.iterations.len().saturating_sub(self.attempts as usize)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CriterionSummary {
    pub criterion: String,
    /// Its automated hints, joined by `"; "`.
    pub hint: String,
    pub passed: bool,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl CriterionSummary {
    /// One for each criterion that has an automated hint. `results` has an entry for each hint.
    pub(crate) fn all(task: &Task, results: &[HintResult]) -> Vec<Self> {
        let mut results = results.iter();
        let mut summaries = Vec::new();
        for criterion in &task.criteria {
            let mut hints = Vec::new();
            let mut passed = true;
            for result in results.by_ref().take(criterion.hints.len()) {
                if !result.is_manual() {
                    hints.push(result.hint.as_str());
                    passed &= result.passed;
                }
            }
            if !hints.is_empty() {
                summaries.push(Self {
                    criterion: criterion.text.clone(),
                    hint: hints.join("; "),
                    passed,
                    unknown: UnknownFields::new(),
                });
            }
        }
        summaries
    }
}

/// The evidence of a task that passed before any agent had worked on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PreflightPass {
    pub evaluated_at: Timestamp,
    pub results: Vec<CriterionSummary>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}
