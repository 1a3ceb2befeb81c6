//! `prd.json`. Scripts read it, so fields are only ever added, and unknown ones survive a rewrite.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;
use zurdo_compiler::TaskId;
use zurdo_host::IgnoreRules;
use zurdo_host::git::TreeId;

use super::rendered::Rendered;
use super::review_log::ChainEnds;
use super::{Advice, Diagnosis, Spend, Stem, Tolerant, Unmerged};
use crate::gates::{CompletionResult, FinalSweep, Findings};

pub(super) const SCHEMA_VERSION: u64 = 1;

type Unknown = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunRecord {
    pub schema_version: u64,
    pub prd_path: String,
    pub prd_hash: String,
    pub started_at: Timestamp,
    pub last_updated: Timestamp,
    pub tasks: IndexMap<String, Rendered<TaskRecord>>,
    #[serde(default)]
    pub completion_gate: Tolerant<Option<CompletionResult>>,
    #[serde(default)]
    pub final_sweep: Tolerant<Option<FinalSweep>>,
    #[serde(default)]
    pub side_calls: Vec<CallRecord>,
    /// Executor calls that were paid for but used no attempt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncounted_calls: Vec<CallRecord>,
    /// Calls under way. After a crash their transcripts tell what they cost.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub open_calls: Vec<CallRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review_log: Option<ChainEnds>,
    /// The length of `heal-log.jsonl` when the run ended. An agent could have written any of those lines.
    #[serde(default)]
    pub heals_seen: usize,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl RunRecord {
    pub(crate) fn new(prd_path: &str, prd_hash: &str) -> Self {
        let now = Timestamp::now();
        Self {
            schema_version: SCHEMA_VERSION,
            prd_path: prd_path.to_owned(),
            prd_hash: prd_hash.to_owned(),
            started_at: now,
            last_updated: now,
            tasks: IndexMap::new(),
            completion_gate: None.into(),
            final_sweep: None.into(),
            side_calls: Vec::new(),
            uncounted_calls: Vec::new(),
            open_calls: Vec::new(),
            review_log: None,
            heals_seen: 0,
            unknown: Unknown::new(),
        }
    }

    pub(crate) fn status(&self, id: &TaskId) -> Status {
        self.tasks
            .get(id.as_str())
            .map(|task| task.status)
            .unwrap_or_default()
    }

    pub(crate) fn iterations(&self) -> impl Iterator<Item = &Iteration> {
        self.tasks.values().flat_map(|task| &task.iterations)
    }

    /// What the final sweep found red of a task, unless the task has been reopened since.
    pub(crate) fn regressions(&self, id: &str) -> impl Iterator<Item = &HintResult> {
        let passed_at = self.tasks.get(id).and_then(|task| task.passed_at);
        let sweep = self
            .final_sweep
            .as_ref()
            .filter(|sweep| passed_at.is_some_and(|time| time <= sweep.ran_at));
        let failures = sweep.into_iter().flat_map(|sweep| &sweep.failures);
        failures
            .filter(move |failure| failure.task_id.as_deref() == Some(id))
            .map(|failure| &failure.result)
    }

    pub(crate) fn task_mut(&mut self, id: &TaskId) -> &mut TaskRecord {
        self.tasks.entry(id.to_string()).or_default()
    }
}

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
    /// Of the current budget. `iterations` also holds those of earlier budgets.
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
    /// The latest verification pass, when it was not part of an attempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_check: Option<Findings>,
    /// When agents worked on it: one span for each invocation that called one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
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
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl TaskRecord {
    pub(crate) fn was_worked_on(&self) -> bool {
        self.agent_called || !self.iterations.is_empty()
    }

    /// A fresh budget of attempts. The history stays.
    pub(crate) fn reopen(&mut self) {
        (self.status, self.attempts, self.passed_at) = (Status::Pending, 0, None);
        (self.preflight_pass, self.reason, self.undo_patches) = (None, None, Vec::new());
        self.unmerged = Unmerged {
            patch: self.unmerged.patch.take(),
            ..Unmerged::default()
        };
    }

    /// Whether it was stopped with its edits in the user's tree.
    pub(crate) fn is_unfinished_in_place(&self) -> bool {
        self.status == Status::InProgress && !self.spans.last().is_some_and(|span| span.is_apart)
    }

    pub(crate) fn latest_findings(&self) -> Option<&Findings> {
        self.last_check
            .as_ref()
            .or(self.iterations.last().map(|iteration| &iteration.findings))
    }

    pub(crate) fn end_span(&mut self, tree: Option<&TreeId>) {
        if let Some(span) = self.spans.last_mut().filter(|span| span.to.is_none()) {
            span.to = tree.cloned();
        }
    }

    /// The spans as pairs of trees, joined where nothing happened in between. An open one ends at `now`.
    pub(crate) fn stretches<'a>(
        &'a self,
        now: Option<&'a TreeId>,
    ) -> Vec<(&'a TreeId, &'a TreeId)> {
        Span::joined(self.spans.iter().collect(), now)
    }

    /// Likewise, without the work that went when its copy did.
    pub(crate) fn lasting_stretches<'a>(
        &'a self,
        now: Option<&'a TreeId>,
    ) -> Vec<(&'a TreeId, &'a TreeId)> {
        Span::joined(
            self.spans
                .iter()
                .filter(|span| !span.is_apart || span.to.is_none())
                .collect(),
            now,
        )
    }

    /// This budget's attempts as runs of one fingerprint, oldest first, each with its length.
    pub(crate) fn failure_runs(&self) -> impl Iterator<Item = (Option<&str>, usize)> {
        self.alike()
            .map(|run| (run[0].failure_fingerprint.as_deref(), run.len()))
    }

    /// The last attempt of this budget's latest stall: `length` or more attempts that failed in the same way.
    pub(crate) fn latest_stall(&self, length: u32) -> Option<&Iteration> {
        self.alike()
            .filter(|run| run.len() >= length as usize)
            .last()?
            .last()
    }

    /// Of this budget.
    pub(crate) fn diagnoses(&self) -> impl DoubleEndedIterator<Item = &Diagnosis> {
        self.advice
            .diagnoses
            .iter()
            .filter(|diagnosis| diagnosis.after_iterations > self.earlier_iterations())
    }

    fn alike(&self) -> impl Iterator<Item = &[Iteration]> {
        let budget = &self.iterations[self.earlier_iterations()..];
        budget.chunk_by(|one, next| one.failure_fingerprint == next.failure_fingerprint)
    }

    fn earlier_iterations(&self) -> usize {
        self.iterations.len().saturating_sub(self.attempts as usize)
    }
}

/// The snapshots between which every change to the tree is a task's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Span {
    pub started_at: Timestamp,
    pub from: TreeId,
    /// `None` while the work goes on, and after a kill.
    pub to: Option<TreeId>,
    /// It was ended by the run after a kill, so it may hold edits of the user's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ended_late: bool,
    /// The work was done in a copy, and has not been merged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_apart: bool,
}

impl Span {
    pub(crate) fn starting_at(from: TreeId) -> Self {
        Self {
            started_at: Timestamp::now(),
            from,
            to: None,
            ended_late: false,
            is_apart: false,
        }
    }

    fn joined<'a>(spans: Vec<&'a Self>, now: Option<&'a TreeId>) -> Vec<(&'a TreeId, &'a TreeId)> {
        let joined = spans.chunk_by(|one, next| one.to.as_ref() == Some(&next.from));
        joined
            .filter_map(|spans| Some((&spans.first()?.from, spans.last()?.to.as_ref().or(now)?)))
            .collect()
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
    pub unknown: Unknown,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PreflightPass {
    pub evaluated_at: Timestamp,
    pub results: Vec<CriterionSummary>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Iteration {
    pub attempt: u32,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    pub model: String,
    pub agent_exit_code: Option<i32>,
    pub agent_stdout_path: Option<String>,
    pub agent_stderr_path: Option<String>,
    pub agent_stdout_bytes: u64,
    pub agent_stderr_bytes: u64,
    /// The end of the agent's last message, for the next prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_message: Option<String>,
    #[serde(flatten)]
    pub spend: Spend,
    pub timed_out: bool,
    #[serde(flatten)]
    pub findings: Findings,
    pub failure_fingerprint: Option<String>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Iteration {
    pub(crate) fn point_to(&mut self, stem: &Stem) {
        let path = |extension| Some(stem.file(extension).to_string_lossy().into_owned());
        (self.agent_stdout_path, self.agent_stderr_path) = (path("out"), path("err"));
    }

    /// By the end of the path, since the repository may have moved.
    pub(crate) fn points_to(&self, stem: &Stem) -> bool {
        self.agent_stdout_path.as_ref().is_some_and(|path| {
            Path::new(path).ends_with(stem.relative.with_added_extension("out"))
        })
    }
}

/// A call that is not an attempt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CallRecord {
    pub role: String,
    pub task_id: Option<String>,
    pub attempt: Option<u32>,
    pub provider: String,
    pub model: String,
    #[serde(flatten)]
    pub spend: Spend,
    /// Its files' path from the state folder, less `.prompt`, `.out` or `.err`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<PathBuf>,
    /// Why it used no attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub unknown: Unknown,
}
