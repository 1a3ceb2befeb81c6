//! One doubt of a report.

use serde::Serialize;

use crate::model::{Doubt, Finding, TaskRecord};
use crate::state::{ReviewLog, SignOff};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DoubtReport {
    /// `task-id:dN`, as `review --sign` takes it.
    pub address: String,
    pub task_id: String,
    #[serde(flatten)]
    pub doubt: Doubt,
    pub accepted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sign_off: Option<SignOff>,
    #[serde(skip)]
    pub(crate) number: u32,
}

impl DoubtReport {
    /// A task that has been reopened has none until it passes again.
    pub(super) fn all(id: &str, record: &TaskRecord, review_log: &ReviewLog) -> Vec<Self> {
        let mut reports = Vec::new();
        if !record.status.is_passed() {
            return reports;
        }
        for held in &record.integrity.doubts {
            let sign_off = review_log.acceptance(id, &held.doubt).cloned();
            reports.push(Self {
                address: format!("{id}:d{}", held.number),
                task_id: id.to_owned(),
                doubt: held.doubt.clone(),
                accepted: sign_off.is_some(),
                sign_off,
                number: held.number,
            });
        }
        reports
    }

    /// The doubt with its evidence, headed by its address.
    pub fn finding(&self) -> Finding {
        self.doubt.finding(&self.address)
    }
}
