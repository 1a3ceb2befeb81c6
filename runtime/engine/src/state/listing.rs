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
    StateFolder::all(project)
        .iter()
        .filter(|folder| folder.has_run())
        .map(|folder| Entry::of(folder, locks.is_running(folder)))
        .collect()
}

impl Entry {
    pub(crate) fn of(folder: &StateFolder, is_running: bool) -> Self {
        let record = folder
            .read_record()
            .ok()
            .flatten()
            .map(|record| Stored::new(folder.clone(), record, || None).record);
        let record = record.as_ref();
        let tasks = || {
            record
                .into_iter()
                .flat_map(|record| record.tasks().map(|(_, task)| task))
        };
        Self {
            slug: folder.slug(),
            prd_path: record.map(|record| record.prd_path.clone()),
            last_run: record.map(|record| record.last_updated),
            status: if is_running {
                RunStatus::Running
            } else {
                record.map_or(RunStatus::Unreadable, RunStatus::of)
            },
            gate: record.and_then(|record| {
                Some(
                    serde_json::json!(record.completion_gate)["status"]
                        .as_str()?
                        .to_owned(),
                )
            }),
            tasks_passed: tasks().filter(|task| task.status.is_passed()).count(),
            tasks_total: tasks().count(),
        }
    }
}

impl RunStatus {
    /// Of a run that is not going on.
    pub(crate) fn of(record: &RunRecord) -> Self {
        let any = |wanted: &[Status]| {
            record
                .tasks()
                .any(|(_, task)| wanted.contains(&task.status))
        };
        if any(&[Status::Pending, Status::InProgress]) {
            Self::Unfinished
        } else if any(&[Status::Failed, Status::BlockedByDependency])
            || record
                .final_sweep
                .as_ref()
                .is_some_and(|sweep| sweep.status == SweepStatus::Failed)
            || record
                .completion_gate
                .as_ref()
                .is_some_and(|gate| gate.status != CompletionStatus::Passed)
        {
            Self::Failed
        } else if any(&[Status::PassedPendingReview]) {
            Self::PassedPendingReview
        } else {
            Self::Passed
        }
    }
}
