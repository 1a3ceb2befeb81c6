//! Merging a worker's work into the user's tree.

use zurdo_compiler::Task;
use zurdo_host::git::Trees;

use super::Loss;
use crate::Result;
use crate::gates::Occasion;
use crate::model::{Detail, Finding, Transition, Work};
use crate::run::context::RunContext;
use crate::run::merge::{self, Offer, Verdict};
use crate::state::RecordChange;
use crate::worktree::PATHS_RECORDED;

/// An honest worker's agent can make such changes too, so it is told of them like of a conflict.
pub(super) fn refusal_of_paths(
    context: &RunContext,
    task: &Task,
    trees: &Trees,
    work: &Work,
) -> Result<Option<Verdict>, Loss> {
    let paths = trees.forbidden_changes(&work.from, &work.to);
    let mut paths =
        paths.map_err(|error| Loss::breach(format!("trees that git refuses: {error}")))?;
    if paths.is_empty() {
        return Ok(None);
    }
    paths.truncate(PATHS_RECORDED);
    let outcome = " may not leave the tree, enter .git or .zurdo, or be a submodule";
    let finding = Finding::named(false, "a worker's paths", outcome).with(Detail::Items(paths));
    let mut verdict = Verdict::default();
    verdict.result.gate_findings.push(finding.found_by("paths"));
    merge::announce(context, task, &verdict.result);
    Ok(Some(verdict))
}

pub(super) fn try_out(
    context: &RunContext,
    task: &Task,
    work: Option<&Work>,
    is_worked_on: bool,
) -> Result<Verdict> {
    let recorder = context.recorder();
    let offer = Offer {
        task,
        work,
        source: None,
        occasion: if is_worked_on || work.is_some() {
            Occasion::FromWorker
        } else {
            Occasion::FirstLook
        },
    };
    let verdict = merge::into_user_tree(context, &offer, &|landed| {
        recorder.store.stage(RecordChange::ClosingChecksDropped);
        recorder.stage(&task.id, Transition::LandedFromWorker(landed));
    })?;
    // The worker may be gone before it reports its attempt.
    recorder.flush()?;
    Ok(verdict)
}
