//! `zurdo verify`: what has moved since the run recorded its verdicts.

use serde::Serialize;
use zurdo_checks::HintResult;
use zurdo_compiler::{Task, TaskId};
use zurdo_host::Interrupts;

use crate::gates::Checker;
use crate::gates::sweep::Known;
use crate::state::{Outline, StateFolder, Status};
use crate::{Compiled, Observer, Project, Result, run};

#[derive(Clone, Debug, Serialize)]
pub struct Verification {
    /// False when a task that passed is now red.
    pub ok: bool,
    /// How many finished tasks were checked.
    pub terminal_checked: usize,
    pub changes: Vec<Change>,
}

/// A hint whose verdict is no longer the recorded one.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub task_id: TaskId,
    /// As recorded.
    pub status: Status,
    pub was_passed: bool,
    #[serde(flatten)]
    pub now: HintResult,
}

/// Writes nothing and calls no agent.
pub fn verify(
    project: &Project,
    compiled: &Compiled,
    interrupts: &Interrupts,
    observer: &dyn Observer,
) -> Result<Verification> {
    let Compiled { plan, prd, .. } = compiled;
    let folder = StateFolder::of(project, prd);
    let record = folder.require_record(prd)?;
    if let Some(changes) =
        run::plan_changes(&folder, &record, &Outline::new(plan, &compiled.prd_hash()))
    {
        return Err(changes.refusal(prd));
    }

    let is_finished = |task: &&Task| {
        record.status(&task.id).is_passed() || record.status(&task.id) == Status::Failed
    };
    let finished: Vec<&Task> = plan.order().into_iter().filter(is_finished).collect();
    let checker = Checker::new(compiled, project.workspace(), interrupts, observer);
    let mut changes = Vec::new();
    for task in checker.sweep_tasks(&finished, &mut Known::default())? {
        let recorded = &record.tasks[task.id.as_str()];
        let last_results = recorded
            .latest_findings()
            .map_or(&[][..], |findings| &findings.criteria_results);
        for now in task
            .criteria_results
            .into_iter()
            .filter(|result| !result.is_manual())
        {
            let was_passed = recorded.status.is_passed()
                || last_results
                    .iter()
                    .any(|then| then.hint == now.hint && then.passed);
            if was_passed != now.passed {
                changes.push(Change {
                    task_id: task.id.clone(),
                    status: recorded.status,
                    was_passed,
                    now,
                });
            }
        }
    }
    let ok = !changes.iter().any(|change| change.status.is_passed());
    Ok(Verification {
        ok,
        terminal_checked: finished.len(),
        changes,
    })
}
