//! `prd.json`. Scripts read it, so fields are only ever added, and unknown ones survive a rewrite.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;
use zurdo_compiler::TaskId;

use super::rendered::Rendered;
use super::review_log::ChainEnds;
use crate::model::{
    CallRecord, CompletionResult, FinalSweep, Iteration, Spend, Status, TaskRecord, Tolerant,
    Transition, UnknownFields, Work,
};
use crate::{Cause, Error, Prd, Result};

pub(super) const SCHEMA_VERSION: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunRecord {
    pub schema_version: u64,
    pub prd_path: String,
    pub prd_hash: String,
    pub started_at: Timestamp,
    pub last_updated: Timestamp,
    /// Private, so that nothing but a transition can change a task.
    tasks: IndexMap<String, Rendered<TaskRecord>>,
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
    /// The length of `heal-log.jsonl` when the run ended. An agent could have written any of those
    /// lines.
    #[serde(default)]
    pub heals_seen: usize,
    /// An undo that may have changed only some of its files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoing: Option<Undoing>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Undoing {
    /// The task that the command named comes last.
    pub steps: Vec<UndoStep>,
    /// It brings back what is taken out. The path is from the root.
    pub patch: Option<String>,
}

/// Taking one task out of the tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct UndoStep {
    pub task_id: String,
    pub work: Work,
    /// So many of the task's periods stay.
    pub periods_kept: usize,
}

/// One change to a run's record. It is plain data, so it could come from another process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum RecordChange {
    Task {
        id: String,
        transition: Transition,
    },
    CallOpened(Box<CallRecord>),
    /// `transcript` names the open call.
    CallClosed {
        transcript: PathBuf,
        spend: Spend,
        filing: Filing,
    },
    /// The tree is about to change or to be judged again, so their verdicts no longer hold.
    ClosingChecksDropped,
    Swept(FinalSweep),
    Completed(CompletionResult),
    HealsSeen(usize),
}

/// Where a call that has ended is counted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Filing {
    /// With its task, by a transition in the same write.
    Attempt,
    SideCall,
    /// It was the executor's, and used no attempt. Its files get the name `moved_to`.
    Uncounted {
        reason: String,
        moved_to: PathBuf,
    },
    NeverStarted,
}

impl RecordChange {
    pub(crate) fn task(id: &TaskId, transition: Transition) -> Self {
        Self::Task {
            id: id.to_string(),
            transition,
        }
    }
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
            undoing: None,
            unknown: UnknownFields::new(),
        }
    }

    /// The record that a worker goes on from.
    pub(crate) fn of_tasks(tasks: Vec<(String, TaskRecord)>) -> Self {
        let mut record = Self::new("", "");
        for (id, task) in tasks {
            **record.tasks.entry(id).or_default() = task;
        }
        record
    }

    pub(crate) fn task(&self, id: &str) -> Option<&TaskRecord> {
        Some(self.tasks.get(id)?)
    }

    /// Each task with its id, in the order of the PRD.
    pub(crate) fn tasks(&self) -> impl Iterator<Item = (&String, &TaskRecord)> {
        self.tasks.iter().map(|(id, task)| (id, &**task))
    }

    pub(crate) fn status(&self, id: &TaskId) -> Status {
        match self.task(id.as_str()) {
            Some(task) => task.status,
            None => Status::Pending,
        }
    }

    pub(crate) fn iterations(&self) -> impl Iterator<Item = &Iteration> {
        self.tasks.values().flat_map(|task| &task.iterations)
    }

    /// Whether the final sweep found a task red, and it has not been reopened since.
    pub(crate) fn has_regressed(&self, id: &str) -> bool {
        self.sweep_of(id).is_some_and(|sweep| sweep.blames(id))
    }

    /// The final sweep, if it came after the task had passed.
    fn sweep_of(&self, id: &str) -> Option<&FinalSweep> {
        let sweep = self.final_sweep.as_ref()?;
        (self.task(id)?.passed_at? <= sweep.ran_at).then_some(sweep)
    }

    /// What the final sweep found red of a task, unless the task has been reopened since.
    pub(crate) fn regressions(&self, id: &str) -> Vec<&HintResult> {
        let mut results = Vec::new();
        if let Some(sweep) = self.sweep_of(id) {
            for failure in &sweep.failures {
                if failure.task_id.as_deref() == Some(id) {
                    results.push(&failure.result);
                }
            }
        }
        results
    }

    pub(crate) fn require_no_half_undo(&self, prd: &Prd) -> Result<()> {
        let Some(step) = self.undoing.as_ref().and_then(|it| it.steps.last()) else {
            return Ok(());
        };
        let id = &step.task_id;
        Err(Error::new(
            Cause::Entangled,
            format!("the undo of {id} was cut off half way"),
            format!("finish it with `zurdo undo {} {id}`", prd.argument()),
        ))
    }

    /// Does nothing to a task that the record lacks.
    pub(crate) fn transition(&mut self, id: &str, transition: Transition) {
        if let Some(task) = self.tasks.get_mut(id) {
            task.apply(transition, Timestamp::now());
        }
    }

    pub(crate) fn apply(&mut self, change: RecordChange) {
        match change {
            RecordChange::Task { id, transition } => self.transition(&id, transition),
            RecordChange::CallOpened(call) => self.open_calls.push(*call),
            RecordChange::CallClosed {
                transcript,
                spend,
                filing,
            } => {
                self.close_call(&transcript, spend, filing);
            }
            RecordChange::ClosingChecksDropped => {
                self.final_sweep = None.into();
                self.completion_gate = None.into();
            }
            RecordChange::Swept(sweep) => self.final_sweep = Some(sweep).into(),
            RecordChange::Completed(result) => self.completion_gate = Some(result).into(),
            RecordChange::HealsSeen(count) => self.heals_seen = count,
        }
    }

    /// Makes the record hold exactly these tasks, in this order.
    pub(crate) fn set_tasks<'a>(&mut self, ids: impl Iterator<Item = &'a String>) {
        let mut earlier = std::mem::take(&mut self.tasks);
        for id in ids {
            let task = earlier.swap_remove(id).unwrap_or_default();
            self.tasks.insert(id.clone(), task);
        }
        // The money that was spent on a task that left the plan stays in the totals.
        for (id, task) in earlier {
            for iteration in &task.iterations {
                self.uncounted_calls.push(CallRecord {
                    role: "executor".to_owned(),
                    task_id: Some(id.clone()),
                    attempt: Some(iteration.attempt),
                    provider: iteration.provider.clone().unwrap_or_default(),
                    model: iteration.model.clone(),
                    spend: iteration.spend.clone(),
                    reason: Some("task-removed".to_owned()),
                    ..CallRecord::default()
                });
            }
        }
    }

    fn close_call(&mut self, transcript: &Path, spend: Spend, filing: Filing) {
        let is_it = |call: &mut CallRecord| call.transcript.as_deref() == Some(transcript);
        let mut call = self
            .open_calls
            .extract_if(.., is_it)
            .last()
            .unwrap_or_default();
        call.spend = spend;
        match filing {
            Filing::Attempt | Filing::NeverStarted => {}
            Filing::SideCall => self.side_calls.push(call),
            Filing::Uncounted { reason, moved_to } => {
                call.reason = Some(reason);
                call.transcript = Some(moved_to);
                self.uncounted_calls.push(call);
            }
        }
    }
}
