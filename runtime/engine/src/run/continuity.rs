//! What a resumed run must still have of the earlier one, unless the user accepts its loss.

use super::preflight::Preflight;
use crate::project::HiddenFolder;
use crate::state::{Baseline, RunRecord};
use crate::worktree::{History, PATHS_RECORDED};
use crate::{Cause, Error, Result};

/// Also brings `baseline` up to date.
pub(super) fn require(run: &Preflight, baseline: &mut Baseline, record: &RunRecord) -> Result<()> {
    let has_hidden_checks = HiddenFolder::named(run.project, run.compiled).is_some();
    if !run.options.accept_changes {
        if baseline.had_hidden_checks && !has_hidden_checks {
            return Err(Error::new(
                Cause::PlanChanged,
                "the earlier run had hidden checks, and this one has none",
                "give `--hidden DIR` again, or `--accept-changes` to go on without them",
            ));
        }
        if baseline.was_tree_moved {
            require_finished_work(run, record)?;
        }
    }
    baseline.had_hidden_checks = has_hidden_checks;
    baseline.was_tree_moved = false;
    Ok(())
}

/// Without it, the next task would be blamed for what is missing, and lose its attempts.
fn require_finished_work(run: &Preflight, record: &RunRecord) -> Result<()> {
    let mut passed = Vec::from_iter(record.tasks().map(|(id, task)| (id.as_str(), task)));
    passed.retain(|(_, task)| task.status.is_passed());
    let history = History::open(run.project, &run.compiled.prd, false)?;
    let mut missing = history.missing_work(passed)?;
    if missing.is_empty() {
        return Ok(());
    }
    missing.truncate(PATHS_RECORDED);
    Err(Error::new(
        Cause::TreeMoved,
        format!(
            "the working tree no longer has what finished tasks changed in {}",
            missing.join(", ")
        ),
        "bring that back with `git stash pop` or by switching back; to go on without it, give \
         `--accept-changes`, or start over with `--reset`",
    ))
}
