//! What the code index found for each structural hint, in each task's latest round of checks.

use serde::Serialize;

use zurdo_checks::structural::Finding;

use crate::state::RunRecord;

#[derive(Clone, Debug, Serialize)]
pub struct StructuralVerdict {
    pub task_id: String,
    pub hint: String,
    /// Whether it is a standing rule, and not one of the task's criteria.
    pub standing: bool,
    pub passed: bool,
    pub failure_reason: Option<String>,
    #[serde(flatten)]
    pub finding: Finding,
}

pub(super) fn verdicts(record: &RunRecord) -> Vec<StructuralVerdict> {
    let mut all = Vec::new();
    for (id, task) in record.tasks() {
        let Some(latest) = task.latest_results() else {
            continue;
        };
        for (results, standing) in [
            (&latest.criteria_results, false),
            (&latest.standing_results, true),
        ] {
            for result in results {
                let Some(finding) = &result.structural else {
                    continue;
                };
                all.push(StructuralVerdict {
                    task_id: id.clone(),
                    hint: result.hint.clone(),
                    standing,
                    passed: result.passed,
                    failure_reason: result.failure_reason.clone(),
                    finding: Finding::clone(finding),
                });
            }
        }
    }
    all
}
