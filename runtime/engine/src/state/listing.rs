//! A line about each PRD that has been run.

use jiff::Timestamp;
use serde::Serialize;

use super::{Locks, RunRecord, StateFolder, Status, Stored};
use crate::Project;
use crate::model::{CompletionStatus, SweepStatus};

#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub slug: String,
    pub prd_path: Option<String>,
    pub last_run: Option<Timestamp>,
    pub status: RunStatus,
    /// The completion gate's status, if it has run.
    pub gate: Option<String>,
    pub tasks_passed: usize,
    pub tasks_total: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunStatus {
    Running,
    Passed,
    PassedPendingReview,
    Failed,
    /// Stopped with work left.
    Unfinished,
    Unreadable,
}

pub fn list(project: &Project) -> Vec<Entry> {
    let locks = Locks::of(project);
    let mut entries = Vec::new();
    for folder in StateFolder::all(project) {
        if folder.has_run() {
            entries.push(Entry::of(&folder, locks.is_running(&folder)));
        }
    }
    entries
}

impl Entry {
    pub(crate) fn of(folder: &StateFolder, is_running: bool) -> Self {
        let mut entry = Self {
            slug: folder.slug(),
            prd_path: None,
            last_run: None,
            status: RunStatus::Unreadable,
            gate: None,
            tasks_passed: 0,
            tasks_total: 0,
        };
        if let Ok(Some(record)) = folder.read_record() {
            let record = Stored::new(folder.clone(), record, || None).record;
            let gate = serde_json::json!(record.completion_gate);
            entry.prd_path = Some(record.prd_path.clone());
            entry.last_run = Some(record.last_updated);
            entry.status = RunStatus::of(&record);
            entry.gate = gate["status"].as_str().map(str::to_owned);
            for (_, task) in record.tasks() {
                entry.tasks_total += 1;
                if task.status.is_passed() {
                    entry.tasks_passed += 1;
                }
            }
        }
        if is_running {
            entry.status = RunStatus::Running;
        }
        entry
    }
}

impl RunStatus {
    /// The status of a run that is not going on.
    pub(crate) fn of(record: &RunRecord) -> Self {
        let any = |wanted: &[Status]| {
            record
                .tasks()
                .any(|(_, task)| wanted.contains(&task.status))
        };
        let sweep_failed = match &*record.final_sweep {
            Some(sweep) => sweep.status == SweepStatus::Failed,
            None => record.final_sweep.is_unreadable(),
        };
        let gate_failed = match &*record.completion_gate {
            Some(gate) => gate.status != CompletionStatus::Passed,
            None => record.completion_gate.is_unreadable(),
        };
        if any(&[Status::Pending, Status::InProgress]) {
            Self::Unfinished
        } else if any(&[Status::Failed, Status::BlockedByDependency]) || sweep_failed || gate_failed
        {
            Self::Failed
        } else if any(&[Status::PassedPendingReview]) {
            Self::PassedPendingReview
        } else {
            Self::Passed
        }
    }
}
