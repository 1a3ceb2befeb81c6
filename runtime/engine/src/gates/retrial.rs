//! Trying a round's green commands again, on a tree from which something was taken out.

use zurdo_checks::HintResult;
use zurdo_compiler::{Check, Hint};
use zurdo_host::git::TreeId;
use zurdo_host::{last_bytes, printable};

use super::changes::Changes;
use super::scratch::Tried;
use super::services::Services;
use super::{GateContext, Tasks, sweep};
use crate::Result;

const OUTPUT_BYTES: usize = 2048;

/// Shell hints that run in order, since one may build what the next uses.
#[derive(Clone)]
pub(super) struct Commands<'a> {
    pub hints: Vec<&'a Hint>,
    services: &'a [String],
}

pub(super) enum Retrial {
    Green,
    /// These are red there, and green in the same copy with the whole work.
    Red(Vec<HintResult>),
    /// Why the copy says nothing about them.
    Untried(String),
}

/// Those of each of the round's tasks, and the standing rules.
pub(super) fn commands<'a>(context: &GateContext<'a>) -> Vec<Commands<'a>> {
    let mut all = Vec::new();
    match context.tasks {
        Tasks::One(task) => all.push((task.hints().collect(), &task.services[..])),
        Tasks::Finished(tasks) => {
            for task in tasks {
                all.push((sweep::lasting_hints(task), &task.services[..]));
            }
        }
    }
    let rules = context.checker.plan.standing();
    all.push((rules.iter().map(|rule| &rule.hint).collect(), &[]));

    let mut commands: Vec<Commands> = Vec::new();
    for (mut hints, services) in all {
        hints.retain(|hint| matches!(hint.check, Check::Shell { .. }));
        let is_new = |hint: &&Hint| {
            let mut known = commands.iter().flat_map(|it| &it.hints);
            !known.any(|it| it.source == hint.source)
        };
        if hints.iter().any(is_new) {
            commands.push(Commands { hints, services });
        }
    }
    commands
}

pub(super) fn retry(
    context: &mut GateContext,
    changes: &Changes,
    commands: &Commands,
    tree: &TreeId,
) -> Result<Retrial> {
    let first = retry_once(context, changes, commands, tree)?;
    let (Retrial::Untried(_), Some(suites)) = (&first, context.checker.suites) else {
        return Ok(first);
    };
    suites.scratch.forget_dependencies();
    retry_once(context, changes, commands, tree)
}

fn retry_once(
    context: &mut GateContext,
    changes: &Changes,
    commands: &Commands,
    tree: &TreeId,
) -> Result<Retrial> {
    let mut red = match red_in(context, changes, commands, tree)? {
        Ok(red) if red.is_empty() => return Ok(Retrial::Green),
        Ok(red) => red,
        Err(why) => return Ok(Retrial::Untried(why)),
    };
    let red_anyway = match red_in(context, changes, commands, &changes.now)? {
        Ok(red) => red,
        Err(why) => return Ok(Retrial::Untried(why)),
    };
    red.retain(|result| !red_anyway.iter().any(|it| it.hint == result.hint));
    match red_anyway.first() {
        Some(result) if red.is_empty() => Ok(Retrial::Untried(format!(
            "`[{}]` fails there even with all of the work ({})",
            result.hint,
            result.reason()
        ))),
        _ => Ok(Retrial::Red(red)),
    }
}

fn red_in(
    context: &mut GateContext,
    changes: &Changes,
    commands: &Commands,
    tree: &TreeId,
) -> Tried<Vec<HintResult>> {
    context.in_scratch(changes, tree, |checker| {
        let services = Services::start(checker, commands.services)?;
        let mut results = checker.hints(&commands.hints, &services, &|_| {})?;
        results.retain(|result| !result.passed);
        Ok(results)
    })
}

/// The end of a red hint's output, for a doubt.
pub(super) fn output_of(result: &HintResult) -> String {
    printable(last_bytes(&result.output(), OUTPUT_BYTES))
}
