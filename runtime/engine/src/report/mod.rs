//! The report: one model of a run, which the summary and every format are drawn from.

mod advice;
mod criterion;
pub mod diff;
mod structural;
mod task;
mod totals;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

pub use advice::{AdviceReport, OfTask};
pub use criterion::{CriterionReport, Proof, Requirement, Verdict};
pub use structural::StructuralVerdict;
pub use task::{AttemptReport, FailedCriterion, GateReport, TaskReport};
pub use totals::{Breakdown, Sum, Totals};

use crate::gates::{CompletionResult, FinalSweep};
use crate::state::{
    CallRecord, Locks, Outline, ReviewLog, RunRecord, RunStatus, SignOff, Spend, Status, Stored,
    Tolerant, UNCATEGORIZED,
};
use crate::{Prd, Project, Result, run};

pub const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub report_schema_version: u32,
    pub generated_at: Timestamp,
    pub prd_path: String,
    pub prd_hash: String,
    pub title: String,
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
    pub task_id: String,
    pub fingerprint: String,
    pub repeat_count: usize,
}

/// An attempt whose tool calls named paths outside the repository.
#[derive(Clone, Debug, Serialize)]
pub struct OutOfTree {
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

/// The report of `prd`'s latest run. Takes no lock, and needs neither the config nor the PRD to compile.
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
    let now = project
        .compile(prd.clone())
        .ok()
        .map(|it| Outline::new(&it.plan, &it.prd_hash()));
    if let Some(changes) = now.and_then(|now| run::plan_changes(&folder, &record, &now)) {
        report
            .tasks
            .iter_mut()
            .for_each(|task| task.edited_since_run = changes.touch(&task.id));
    }
    let is_running = Locks::of(project).is_running(&folder);
    Ok(if is_running {
        Report {
            status: RunStatus::Running,
            ended_at: None,
            ..report
        }
    } else {
        report
    })
}

impl Report {
    /// `executor` stands in for the provider of attempts that do not name theirs.
    pub(crate) fn new(
        record: &RunRecord,
        outline: &Outline,
        review_log: &ReviewLog,
        executor: &str,
    ) -> Self {
        let tasks: Vec<TaskReport> = outline
            .tasks
            .iter()
            .map(|task| TaskReport::new(task, outline, record, review_log))
            .collect();
        let is_stuck = |task: &&TaskReport| {
            matches!(task.status, Status::Failed | Status::BlockedByDependency)
        };
        let stalled = tasks.iter().filter(is_stuck).map(|task| Stalled {
            id: task.id.clone(),
            reason: task
                .reason
                .clone()
                .unwrap_or_else(|| task.status.as_str().to_owned()),
        });
        let fingerprint_stalls = record.tasks.iter().filter_map(|(id, task)| {
            let (fingerprint, repeat_count) =
                task.failure_runs().max_by_key(|(_, length)| *length)?;
            let stall = FingerprintStall {
                task_id: id.clone(),
                fingerprint: fingerprint?.to_owned(),
                repeat_count,
            };
            (repeat_count >= outline.stall_attempts.max(2) as usize).then_some(stall)
        });
        let mut sign_offs: Vec<SignOff> = tasks
            .iter()
            .flat_map(|task| &task.criteria)
            .filter_map(|criterion| criterion.sign_off.clone())
            .collect();
        sign_offs.sort_by_key(|sign_off| sign_off.signed_at);
        Self {
            report_schema_version: SCHEMA_VERSION,
            generated_at: Timestamp::now(),
            prd_path: record.prd_path.clone(),
            prd_hash: record.prd_hash.clone(),
            title: if outline.title.is_empty() {
                &record.prd_path
            } else {
                &outline.title
            }
            .clone(),
            status: RunStatus::of(record),
            started_at: record.started_at,
            ended_at: Some(record.last_updated),
            totals: Totals::new(&tasks, record),
            hotspots: hotspots(record),
            model_usage: model_usage(record, executor),
            stalled: stalled.collect(),
            categories: categories(&tasks),
            completion_gate: record.completion_gate.clone(),
            final_sweep: Option::clone(&record.final_sweep),
            out_of_tree: out_of_tree(record),
            structural_verdicts: structural::verdicts(record),
            fingerprint_stalls: fingerprint_stalls.collect(),
            requirements: outline
                .tasks
                .iter()
                .zip(&tasks)
                .flat_map(|(task, it)| Requirement::all(task, it))
                .collect(),
            advice: AdviceReport::new(record),
            sign_offs,
            review_log_fault: review_log.fault.clone(),
            tasks,
        }
    }
}

fn out_of_tree(record: &RunRecord) -> Vec<OutOfTree> {
    let attempts = record
        .tasks
        .iter()
        .flat_map(|(id, task)| task.iterations.iter().map(move |iteration| (id, iteration)));
    let all = attempts.map(|(id, iteration)| OutOfTree {
        task_id: id.clone(),
        attempt: iteration.attempt,
        refs: iteration.findings.out_of_tree_refs.to_vec(),
    });
    all.filter(|attempt| !attempt.refs.is_empty()).collect()
}

fn hotspots(record: &RunRecord) -> Vec<Hotspot> {
    let mut by_hint: IndexMap<&str, Hotspot> = IndexMap::new();
    for (id, task) in &record.tasks {
        for result in task
            .iterations
            .iter()
            .flat_map(|iteration| &iteration.findings.criteria_results)
            .filter(|result| !result.passed)
        {
            let hotspot = by_hint.entry(&result.hint).or_insert_with(|| Hotspot {
                hint: result.hint.clone(),
                ..Hotspot::default()
            });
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
        let (count, spends) = by_model
            .entry((
                iteration.provider.as_deref().unwrap_or(executor),
                &iteration.model,
            ))
            .or_default();
        *count += 1;
        spends.push(&iteration.spend);
    }
    for CallRecord {
        provider,
        model,
        spend,
        ..
    } in record.uncounted_calls.iter().chain(&record.side_calls)
    {
        by_model.entry((provider, model)).or_default().1.push(spend);
    }
    let usage =
        by_model.into_iter().map(
            |((provider, model), (iteration_count, spends))| ModelUsage {
                provider: provider.to_owned(),
                model: model.to_owned(),
                iteration_count,
                sum: Sum::of(spends),
            },
        );
    usage.collect()
}

fn categories(tasks: &[TaskReport]) -> Option<Vec<Category>> {
    let mut by_name: IndexMap<&str, Vec<&TaskReport>> = IndexMap::new();
    tasks
        .iter()
        .for_each(|task| by_name.entry(&task.category).or_default().push(task));
    let categories = by_name.iter().map(|(name, tasks)| Category {
        name: (*name).to_owned(),
        task_ids: tasks.iter().map(|task| task.id.clone()).collect(),
        passed: tasks.iter().filter(|task| task.status.is_passed()).count(),
    });
    by_name
        .keys()
        .any(|name| *name != UNCATEGORIZED)
        .then(|| categories.collect())
}
