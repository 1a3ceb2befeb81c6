//! The file and structural hints of finished tasks. They cost little, so the agent that breaks one
//! hears of it at once, and not only the final sweep.

use zurdo_checks::HintResult;
use zurdo_compiler::{Check, Hint, Task};

use super::changes::Changes;
use super::services::Services;
use super::{Checker, Gate, GateContext, Occasion, Rules, flags, roles, sweep};
use crate::Result;
use crate::model::{CheckResults, Finding, Flag};
use crate::project::globs::any_covers;

pub(super) struct FinishedHints;

impl Gate for FinishedHints {
    fn name(&self) -> &'static str {
        "finished tasks"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        checker.suites.is_some()
            && matches!(
                occasion,
                Occasion::Attempt | Occasion::AfterMerge | Occasion::FromWorker
            )
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let background = context.background();
        if background.finished.is_empty() {
            return Ok(Vec::new());
        }
        let Some(changes) = context.changes()? else {
            return Ok(Vec::new());
        };
        let checker = context.checker;
        let mut red = red_hints(checker, &background.finished, &changes)?;
        if !red.is_empty() {
            keep_those_green_before(context, &changes, &mut red)?;
        }

        let mut findings = Vec::new();
        for (task, hint, result) in red {
            let mut files = changes
                .paths
                .iter()
                .filter(|path| flags::reads(hint, path))
                .peekable();
            if files.peek().is_some()
                && files.all(|path| any_covers(&background.may_leave_failing, path))
            {
                context
                    .found
                    .results
                    .flags
                    .raise(Flag::LeftFailing, &result.hint);
            } else {
                let label = format!("{} had passed, and this work breaks its check: ", task.id);
                findings.push(Finding::of_hint(&label, &result));
            }
        }
        Ok(findings)
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some("if the task is meant to undo an earlier criterion, mark that one `[temporary]`")
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        rules.plan.config.enabled_integrity()?;
        let rule = "The checks of the tasks that are finished must keep passing.";
        (rules.plan.tasks().len() > 1).then(|| rule.to_owned())
    }
}

type RedHint<'a> = (&'a Task, &'a Hint, HintResult);

fn red_hints<'a>(
    checker: &Checker<'a>,
    finished: &[String],
    changes: &Changes,
) -> Result<Vec<RedHint<'a>>> {
    let plan = checker.plan;
    let all_tasks: Vec<&Task> = plan.tasks().iter().collect();
    let mut red = Vec::new();
    for task in finished.iter().filter_map(|id| plan.task(id)) {
        let mut hints = sweep::lasting_hints(task);
        hints.retain(|hint| may_be_affected(hint, changes));
        let results = checker.hints(&hints, &Services::default(), &|_| {})?;
        for (hint, result) in hints.into_iter().zip(results) {
            if !result.passed && !sweep::is_undone(plan, hint, task, &all_tasks) {
                red.push((task, hint, result));
            }
        }
    }
    Ok(red)
}

fn may_be_affected(hint: &Hint, changes: &Changes) -> bool {
    let mut paths = changes.paths.iter();
    match hint.check {
        Check::File(_) => paths.any(|path| flags::reads(hint, path)),
        Check::Structural(_) => paths.any(|path| roles::is_source(path)),
        _ => false,
    }
}

/// This task does not pay for what another task, or the user, has broken.
fn keep_those_green_before(
    context: &mut GateContext,
    changes: &Changes,
    red: &mut Vec<RedHint>,
) -> Result<()> {
    let hints: Vec<&Hint> = red.iter().map(|(_, hint, _)| *hint).collect();
    let before = context.in_scratch(changes, &changes.before, |copy| {
        copy.hints(&hints, &Services::default(), &|_| {})
    })?;
    if let Ok(results) = before {
        let mut were_green = results.iter().map(|result| result.passed);
        red.retain(|_| were_green.next().unwrap_or(true));
    }
    Ok(())
}
