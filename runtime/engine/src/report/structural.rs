//! What the code index found for each structural hint, in each task's latest pass.

use serde::Serialize;
use zurdo_checks::HintResult;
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
    for (id, findings) in record
        .tasks
        .iter()
        .filter_map(|(id, task)| Some((id, task.latest_findings()?)))
    {
        let verdict = |result: &HintResult, standing| {
            let (task_id, hint, failure_reason) = (
                id.clone(),
                result.hint.clone(),
                result.failure_reason.clone(),
            );
            let finding = *result.structural.clone()?;
            Some(StructuralVerdict {
                task_id,
                hint,
                standing,
                passed: result.passed,
                failure_reason,
                finding,
            })
        };
        all.extend(
            findings
                .criteria_results
                .iter()
                .filter_map(|result| verdict(result, false)),
        );
        all.extend(
            findings
                .standing_results
                .iter()
                .filter_map(|result| verdict(result, true)),
        );
    }
    all
}
