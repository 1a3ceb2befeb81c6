//! The little of `prd.json` that `zurdo status` needs. Skipping the rest keeps it quick.

use std::io::ErrorKind;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use zurdo_host::files;

use super::folder::RECORD;
use super::record::SCHEMA_VERSION;
use super::{StateFolder, Status};
use crate::Result;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Glance {
    schema_version: u64,
    pub prd_path: String,
    pub tasks: IndexMap<String, TaskGlance>,
    pub final_sweep: Option<ClosingCheck>,
    pub completion_gate: Option<ClosingCheck>,
    side_calls: Vec<Call>,
    uncounted_calls: Vec<Call>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct TaskGlance {
    pub status: Status,
    pub attempts: u32,
    pub reason: Option<String>,
    reopening: Option<Reopening>,
    iterations: Vec<Call>,
    integrity: Integrity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reopening {
    note: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Integrity {
    doubts: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call {
    cost_usd_est: Option<f64>,
    cost_partial: bool,
    provider: Option<String>,
    model: Option<String>,
    worker: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ClosingCheck {
    status: String,
    failures: Vec<Failure>,
    tasks_at_fault: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Failure {
    task_id: Option<String>,
}

impl Glance {
    /// `None` if there has been no run.
    pub(crate) fn read(folder: &StateFolder) -> Result<Option<Self>> {
        let bytes = match files::read_regular(&folder.path().join(RECORD), u64::MAX) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.unwrap_or_default(),
        };
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(glance) if (1..=SCHEMA_VERSION).contains(&glance.schema_version) => Ok(Some(glance)),
            // The full reader says what is wrong, and is more tolerant.
            _ => Ok(folder.read_record()?.map(|record| Self::of(&record))),
        }
    }

    fn of(record: &super::RunRecord) -> Self {
        let mut record = record.clone();
        let is_sweep_unreadable = record.final_sweep.is_unreadable();
        let is_gate_unreadable = record.completion_gate.is_unreadable();
        record.final_sweep = Option::clone(&record.final_sweep).into();
        record.completion_gate = Option::clone(&record.completion_gate).into();
        let mut glance = Self::deserialize(serde_json::json!(record)).unwrap_or_default();
        if is_sweep_unreadable || is_gate_unreadable {
            glance.final_sweep = Some(ClosingCheck::default());
        }
        glance
    }

    /// The sum of the costs that are known, and whether some call's is not.
    pub(crate) fn cost(&self) -> (Option<f64>, bool) {
        let attempts = self.tasks.values().flat_map(|task| &task.iterations);
        let mut sum = None;
        let mut is_partial = false;
        for call in attempts
            .chain(&self.side_calls)
            .chain(&self.uncounted_calls)
        {
            is_partial |= call.cost_partial;
            match call.cost_usd_est {
                Some(usd) => *sum.get_or_insert(0.0) += usd,
                None => is_partial = true,
            }
        }
        (sum, is_partial)
    }
}

impl TaskGlance {
    pub(crate) fn rejection_note(&self) -> Option<String> {
        self.reopening.as_ref()?.note.clone()
    }

    /// The provider and the model of its last attempt.
    pub(crate) fn last_agent(&self) -> (Option<String>, Option<String>) {
        match self.iterations.last() {
            Some(call) => (call.provider.clone(), call.model.clone()),
            None => (None, None),
        }
    }

    pub(crate) fn last_worker(&self) -> Option<String> {
        self.iterations.last()?.worker.clone()
    }

    pub(crate) fn has_doubts(&self) -> bool {
        !self.integrity.doubts.is_empty()
    }
}

impl ClosingCheck {
    pub(crate) fn has_failed(&self) -> bool {
        self.status != "passed" && self.status != "warned"
    }

    pub(crate) fn blames(&self, id: &str) -> bool {
        let owns = |failure: &Failure| failure.task_id.as_deref() == Some(id);
        self.failures.iter().any(owns) || self.tasks_at_fault.iter().any(|it| it == id)
    }
}
