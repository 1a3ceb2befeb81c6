//! `zurdo verify`: what has moved since the run recorded its verdicts.

use serde::Serialize;
use zurdo_checks::HintResult;
use zurdo_compiler::TaskId;
use zurdo_host::Interrupts;

use crate::gates::{Checker, NoWork, Occasion, Round};
use crate::model::{Events, HintCaches, Status, TaskRecord};
use crate::project::HiddenFolder;
use crate::state::{Outline, PlanEdit, StateFolder};
use crate::worktree::sandbox;
use crate::{Compiled, Observer, Project, Result};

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
    let now = Outline::new(plan, &compiled.prd_hash());
    if let Some(edit) = PlanEdit::find(&folder, &record, &now) {
        return Err(edit.refusal(prd));
    }

    let mut finished = plan.order();
    finished.retain(|task| {
        let status = record.status(&task.id);
        status.is_passed() || status == Status::Failed
    });
    let events = Events::new(observer, Some(plan));
    let secrets = Vec::from_iter(HiddenFolder::named(project, compiled));
    if !secrets.is_empty() {
        let help = format!("`zurdo check {}` runs them", prd.argument());
        events.warn("`verify` leaves out the hidden checks", help);
    }
    let workspace = sandbox::workspace_unless_inside(project, compiled, secrets, interrupts)?;
    let checker = Checker::new(compiled, &workspace, interrupts, &events);
    let round = Round::of_finished(&checker, Occasion::Verify, &finished);
    let found = round.judge(&mut NoWork, HintCaches::default())?;

    let mut changes = Vec::new();
    for task in found.tasks {
        let Some(recorded) = record.task(task.id.as_str()) else {
            continue;
        };
        for now in task.criteria_results {
            let was_passed = was_green(recorded, &now.hint);
            if was_passed != now.passed && !now.is_manual() {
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

fn was_green(task: &TaskRecord, hint: &str) -> bool {
    if task.status.is_passed() {
        return true;
    }
    let Some(results) = task.latest_results() else {
        return false;
    };
    results
        .criteria_results
        .iter()
        .any(|it| it.hint == hint && it.passed)
}
