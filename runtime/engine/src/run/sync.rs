//! `isolation.sync`: keeping a tree's installed dependencies in step with its manifests.

use super::context::RunContext;
use crate::gates::{Checker, run_command};
use crate::model::{CommandResult, Detail, Finding, Work};
use crate::project::manifests;
use crate::state::SyncNote;
use crate::worktree::{TaskTree, Worktree};
use crate::{Cause, Error, Result};

const NAME: &str = "isolation.sync";

pub(super) fn is_needed(context: &RunContext, tree: &Worktree, work: &Work) -> Result<bool> {
    match (&context.config().isolation.sync, tree.trees()) {
        (Some(_), Some(trees)) => manifests::differ(trees, &work.from, &work.to),
        _ => Ok(false),
    }
}

/// Returns how it failed, if it did.
pub(super) fn run(checker: &Checker) -> Result<Option<CommandResult>> {
    let config = checker.config();
    let Some(script) = &config.isolation.sync else {
        return Ok(None);
    };
    checker.events.busy(script);
    let timeout = config.timeouts.completion;
    let result = run_command(script, timeout, checker.workspace, checker.interrupts)?;
    Ok((!result.succeeded()).then_some(result))
}

/// For a merge that it has failed on.
pub(super) fn finding(failed: &CommandResult) -> Finding {
    let outcome = format!(
        ", which is `{}`, {}",
        failed.command.trim(),
        failed.ending()
    );
    let finding = Finding::named(false, NAME, &outcome);
    finding.with(Detail::Output(failed.output())).found_by(NAME)
}

/// Runs it in the user's tree, if a merge has been taken out of that, in this run or an earlier one.
pub(super) fn catch_up(checker: &Checker, note: &SyncNote) -> Result<()> {
    if !note.exists() {
        return Ok(());
    }
    if let Some(failed) = run(checker)? {
        let message = format!(
            "`{NAME}` fails in your tree, without any task's work: {}",
            failed.summary()
        );
        let help = "mend it, then run again; until then, what is installed may not be what your \
                    manifests name";
        return Err(Error::new(Cause::SetupFailed, message, help));
    }
    note.discard();
    Ok(())
}

/// What the earlier work had installed went with its copy. If this fails, the hints will show it.
pub(super) fn after_resume(context: &RunContext, tree: &TaskTree, work: &Work) -> Result<()> {
    if tree.has_begun && is_needed(context, tree.tree, work)? {
        run(&context.checker(tree.tree))?;
    }
    Ok(())
}
