//! The report: one model of a run, which the summary and every format are drawn from.

mod advice;
mod attempt;
mod changes;
mod criterion;
pub mod diff;
mod doubt;
mod gates;
mod hidden;
mod structural;
mod task;
mod totals;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

pub use self::advice::{AdviceReport, OfTask};
pub use self::attempt::{AttemptReport, FailedCriterion};
pub use self::changes::Changes;
pub use self::criterion::{CriterionReport, Proof, Requirement, Verdict};
pub use self::doubt::DoubtReport;
pub use self::gates::GateReport;
pub use self::hidden::HiddenResults;
pub use self::structural::StructuralVerdict;
pub use self::task::TaskReport;
pub use crate::model::{Breakdown, Sum, Totals};
use crate::model::{CompletionResult, FinalSweep, Spend, Status, Tolerant, stall};
use crate::state::{
    Locks, Outline, PlanEdit, ReviewLog, RunRecord, RunStatus, SignOff, Stored, UNCATEGORIZED,
};
use crate::{Prd, Project, Result};

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub report_schema_version: u32,
    pub generated_at: Timestamp,
    pub prd_path: String,
    pub prd_hash: String,
    pub title: String,
    /// The PRD's `## Context`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The commit on which the run began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_commit: Option<String>,
    pub status: RunStatus,
    pub started_at: Timestamp,
    /// `None` while the run is going on.
    pub ended_at: Option<Timestamp>,
    pub totals: Totals,
    pub tasks: Vec<TaskReport>,
    pub hotspots: Vec<Hotspot>,
    pub model_usage: Vec<ModelUsage>,
    pub stalled: Vec<Stalled>,
    /// `None` when no task names a category.
    pub categories: Option<Vec<Category>>,
    pub completion_gate: Tolerant<Option<CompletionResult>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub final_sweep: Option<FinalSweep>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub out_of_tree: Vec<OutOfTree>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub structural_verdicts: Vec<StructuralVerdict>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fingerprint_stalls: Vec<FingerprintStall>,
    #[serde(flatten)]
    pub advice: AdviceReport,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<Requirement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sign_offs: Vec<SignOff>,
    /// Where the chain of sign-offs breaks. None of them counts then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review_log_fault: Option<String>,
}

/// A hint that failed, most often first.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Hotspot {
    pub hint: String,
    pub failure_count: usize,
    pub task_ids: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ModelUsage {
    pub provider: String,
    pub model: String,
    pub iteration_count: usize,
    #[serde(flatten)]
    pub sum: Sum,
}

/// A task that is failed or blocked.
#[derive(Clone, Debug, Serialize)]
pub struct Stalled {
    pub id: String,
    pub reason: String,
}

/// Attempts in a row that failed in the same way.
#[derive(Clone, Debug, Serialize)]
pub struct FingerprintStall {
    /// The same as `task_id`, under the name that Zurdo 1.x gives it.
    pub id: String,
    pub task_id: String,
    pub fingerprint: String,
    pub repeat_count: usize,
}

/// An attempt whose tool calls named paths outside the repository.
#[derive(Clone, Debug, Serialize)]
pub struct OutOfTree {
    /// The same as `task_id`, under the name that Zurdo 1.x gives it.
    pub id: String,
    pub task_id: String,
    pub attempt: u32,
    pub refs: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Category {
    pub name: String,
    pub task_ids: Vec<String>,
    pub passed: usize,
}

/// The report of `prd`'s latest run. It takes no lock, and needs neither the config nor the PRD to
/// compile.
pub fn read(project: &Project, prd: &Prd) -> Result<Report> {
    let Stored {
        folder,
        record,
        mut outline,
        review_log,
    } = Stored::read(project, prd)?;
    let config = project.compiler().config().config.unwrap_or_default();
    if outline.prd_hash.is_empty() {
        outline.default_max_attempts = config.defaults.max_attempts;
        outline.stall_attempts = config.reason.stall_attempts;
    }
    let mut report = Report::new(&record, &outline, &review_log, &config.roles.executor);
    report.base_commit = folder.read_baseline().and_then(|it| it.commit);
    if let Ok(compiled) = project.compile(prd.clone())
        && let now = Outline::new(&compiled.plan, &compiled.prd_hash())
        && let Some(edit) = PlanEdit::find(&folder, &record, &now)
    {
        for task in &mut report.tasks {
            task.edited_since_run = edit.touches(&task.id);
        }
    }
    if Locks::of(project).is_running(&folder) {
        report.status = RunStatus::Running;
        report.ended_at = None;
    }
    Ok(report)
}

impl Report {
    /// The doubts that await a person.
    pub fn open_doubts(&self) -> impl Iterator<Item = &DoubtReport> {
        self.tasks.iter().flat_map(TaskReport::open_doubts)
    }

    /// `executor` stands in for the provider of attempts that do not name theirs.
    pub(crate) fn new(
        record: &RunRecord,
        outline: &Outline,
        review_log: &ReviewLog,
        executor: &str,
    ) -> Self {
        let mut tasks = Vec::new();
        let mut requirements = Vec::new();
        for task in &outline.tasks {
            let report = TaskReport::new(task, outline, record, review_log);
            requirements.extend(Requirement::all(task, &report));
            tasks.push(report);
        }
        let title = if outline.title.is_empty() {
            &record.prd_path
        } else {
            &outline.title
        };
        Self {
            report_schema_version: SCHEMA_VERSION,
            generated_at: Timestamp::now(),
            prd_path: record.prd_path.clone(),
            prd_hash: record.prd_hash.clone(),
            title: title.clone(),
            context: outline.context.clone(),
            base_commit: None,
            status: RunStatus::of(record),
            started_at: record.started_at,
            ended_at: Some(record.last_updated),
            totals: totals::of(&tasks, record),
            hotspots: hotspots(record),
            model_usage: model_usage(record, executor),
            stalled: stalled(&tasks),
            categories: categories(&tasks),
            completion_gate: record.completion_gate.clone(),
            final_sweep: Option::clone(&record.final_sweep),
            out_of_tree: out_of_tree(record),
            structural_verdicts: structural::verdicts(record),
            fingerprint_stalls: fingerprint_stalls(record, outline),
            requirements,
            advice: AdviceReport::new(record),
            sign_offs: sign_offs(&tasks),
            review_log_fault: review_log.fault.clone(),
            tasks,
        }
    }
}

fn stalled(tasks: &[TaskReport]) -> Vec<Stalled> {
    let mut stalled = Vec::new();
    for task in tasks {
        if matches!(task.status, Status::Failed | Status::BlockedByDependency) {
            let reason = task.reason.as_deref().unwrap_or(task.status.as_str());
            stalled.push(Stalled {
                id: task.id.clone(),
                reason: reason.to_owned(),
            });
        }
    }
    stalled
}

/// The longest stall of each task that had one.
fn fingerprint_stalls(record: &RunRecord, outline: &Outline) -> Vec<FingerprintStall> {
    let mut stalls = Vec::new();
    for (id, task) in record.tasks() {
        if let Some(streak) = stall::streaks(task).into_iter().max_by_key(|it| it.length)
            && let Some(fingerprint) = &streak.last.failure_fingerprint
            && streak.length >= outline.stall_attempts.max(2) as usize
        {
            stalls.push(FingerprintStall {
                id: id.clone(),
                task_id: id.clone(),
                fingerprint: fingerprint.clone(),
                repeat_count: streak.length,
            });
        }
    }
    stalls
}

/// Oldest first.
fn sign_offs(tasks: &[TaskReport]) -> Vec<SignOff> {
    let mut sign_offs = Vec::new();
    for criterion in tasks.iter().flat_map(|task| &task.criteria) {
        sign_offs.extend(criterion.sign_off.clone());
    }
    for doubt in tasks.iter().flat_map(|task| &task.doubts) {
        sign_offs.extend(doubt.sign_off.clone());
    }
    sign_offs.sort_by_key(|sign_off: &SignOff| sign_off.signed_at);
    sign_offs
}

fn out_of_tree(record: &RunRecord) -> Vec<OutOfTree> {
    let mut attempts = Vec::new();
    for (id, task) in record.tasks() {
        for iteration in &task.iterations {
            let refs = iteration.results.out_of_tree_refs.to_vec();
            if !refs.is_empty() {
                attempts.push(OutOfTree {
                    id: id.clone(),
                    task_id: id.clone(),
                    attempt: iteration.attempt,
                    refs,
                });
            }
        }
    }
    attempts
}

fn hotspots(record: &RunRecord) -> Vec<Hotspot> {
    let mut by_hint: IndexMap<&str, Hotspot> = IndexMap::new();
    for (id, task) in record.tasks() {
        let results = task
            .iterations
            .iter()
            .flat_map(|it| &it.results.criteria_results);
        for result in results.filter(|result| !result.passed) {
            let hotspot = by_hint.entry(&result.hint).or_default();
            hotspot.hint.clone_from(&result.hint);
            hotspot.failure_count += 1;
            if hotspot.task_ids.last() != Some(id) {
                hotspot.task_ids.push(id.clone());
            }
        }
    }
    by_hint.sort_by_key(|_, hotspot| std::cmp::Reverse(hotspot.failure_count));
    by_hint.into_values().collect()
}

fn model_usage(record: &RunRecord, executor: &str) -> Vec<ModelUsage> {
    let mut by_model: IndexMap<(&str, &str), (usize, Vec<&Spend>)> = IndexMap::new();
    for iteration in record.iterations() {
        let provider = iteration.provider.as_deref().unwrap_or(executor);
        let (attempts, spends) = by_model.entry((provider, &iteration.model)).or_default();
        *attempts += 1;
        spends.push(&iteration.spend);
    }
    for call in record.uncounted_calls.iter().chain(&record.side_calls) {
        let (_, spends) = by_model.entry((&call.provider, &call.model)).or_default();
        spends.push(&call.spend);
    }
    let mut usage = Vec::new();
    for ((provider, model), (iteration_count, spends)) in by_model {
        usage.push(ModelUsage {
            provider: provider.to_owned(),
            model: model.to_owned(),
            iteration_count,
            sum: Sum::of(spends),
        });
    }
    usage
}

fn categories(tasks: &[TaskReport]) -> Option<Vec<Category>> {
    if tasks.iter().all(|task| task.category == UNCATEGORIZED) {
        return None;
    }
    let mut by_name: IndexMap<&str, Category> = IndexMap::new();
    for task in tasks {
        let category = by_name.entry(&task.category).or_insert(Category {
            name: task.category.clone(),
            task_ids: Vec::new(),
            passed: 0,
        });
        category.task_ids.push(task.id.clone());
        category.passed += usize::from(task.status.is_passed());
    }
    Some(by_name.into_values().collect())
}
