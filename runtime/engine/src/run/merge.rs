//! Merging a copy's work into the user's tree, and judging it there.

use std::path::Path;

use zurdo_compiler::Task;

use super::context::RunContext;
use super::{suites, sync};
use crate::gates::{
    self, Audience, Merged, Occasion, Round, RoundEvidence, TaskWork, Tasks, hidden,
};
use crate::model::{CheckResults, HintCaches, MergeResult, TaskRecord, Transition, Work};
use crate::state::SyncNote;
use crate::worktree::{PATHS_RECORDED, TaskTree};
use crate::{Result, RunEvent};

/// Work that is to be merged.
pub(super) struct Offer<'a> {
    pub task: &'a Task,
    /// `None` for a task that is green without any, which still has to be green there.
    pub work: Option<&'a Work>,
    /// The tree where it was done, if that is on this machine.
    pub source: Option<&'a Path>,
    pub occasion: Occasion,
}

/// What came of an offer.
#[derive(Clone, Default)]
pub(super) struct Verdict {
    pub result: MergeResult,
    /// Of the round in the user's tree, if it came to one.
    pub checks: CheckResults,
}

pub(super) fn from_copy(
    context: &RunContext,
    copy: &TaskTree,
    work: Option<&Work>,
    is_worked_on: bool,
) -> Result<MergeResult> {
    let offer = Offer {
        task: copy.task,
        work,
        source: Some(copy.tree.root()),
        occasion: if is_worked_on {
            Occasion::AfterMerge
        } else {
            Occasion::FirstLook
        },
    };
    let verdict = into_user_tree(context, &offer, &|landed| {
        warn_of_unmerged_neighbours(context, copy);
        let ended = Transition::WorkEnded(copy.snapshot.clone());
        for transition in [Transition::Landed(landed), ended, Transition::Merged] {
            context.recorder().stage(&copy.task.id, transition);
        }
    })?;
    Ok(verdict.result)
}

/// `on_landing` hears what the work has changed there, once it is there to stay.
pub(super) fn into_user_tree(
    context: &RunContext,
    offer: &Offer,
    on_landing: &dyn Fn(Work),
) -> Result<Verdict> {
    let user_tree = context.user_tree;
    context.events().busy("waiting for its turn to merge");
    let _turn = user_tree.turn_to_merge();
    context.halt().check_urgent()?;
    user_tree.require_sound()?;
    context.events().busy("merging");

    let mut there = context.open_tree(offer.task, &user_tree.tree)?;
    let may_change_protected = !offer.task.may_change.is_empty();
    if may_change_protected {
        user_tree.arm_for_jobs()?;
    }
    let verdict = try_out(context, &mut there, offer, on_landing);
    if let Some(reason) = there.close(false)? {
        context.halt().stop_merging(reason);
    }
    if may_change_protected {
        user_tree.arm_for_jobs()?;
    }
    let verdict = verdict?;
    if offer.work.is_some() || !verdict.result.passed {
        announce(context, offer.task, &verdict.result);
    }
    Ok(verdict)
}

pub(super) fn announce(context: &RunContext, task: &Task, result: &MergeResult) {
    let results = CheckResults {
        merge: Some(result.clone()),
        ..CheckResults::default()
    };
    context.events().emit(RunEvent::Merged {
        task_id: task.id.to_string(),
        result: result.clone(),
        findings: gates::findings(&RoundEvidence::of(&results), Audience::Progress),
    });
}

/// A task's first refusal uses no attempt, since its agent could not know what others would do
/// meanwhile. A red hidden check has nothing to do with others.
pub(super) fn is_forgiven(refusal: &MergeResult, record: &TaskRecord) -> bool {
    let is_hidden_check_red = refusal
        .gate_findings
        .iter()
        .any(|it| it.gate == hidden::NAME);
    record.unmerged.refused_calls == 0 && !is_hidden_check_red
}

/// Leaves the work in the user's tree only if it passes there.
fn try_out(
    context: &RunContext,
    there: &mut TaskTree,
    offer: &Offer,
    on_landing: &dyn Fn(Work),
) -> Result<Verdict> {
    let Some(work) = offer.work else {
        there.trust_latest_snapshot();
        let verdict = judge(context, there, None, offer.occasion);
        return there.require_unmoved().and(verdict);
    };
    let mut baseline = None;
    if offer.occasion != Occasion::FromWorker {
        baseline = suites::baseline_of(context, there.tree, there.task, None)?;
    }
    let merge = match there.transfer().put_in(work, offer.source)? {
        Ok(merge) => merge,
        Err(result) => {
            return Ok(Verdict {
                result,
                ..Verdict::default()
            });
        }
    };
    there.trust_latest_snapshot();
    let note = SyncNote::of(context.recorder().project, context.recorder().folder());
    let merged = Merged {
        work: merge.work.clone(),
        baseline,
    };
    let verdict = sync_and_judge(context, there, merged, &note, offer.occasion);
    let verdict = there.require_unmoved().and(verdict);
    if verdict.as_ref().is_ok_and(|it| it.result.passed) {
        let losses = &context.user_tree.losses;
        losses.warn(there.tree, &there.task.id, &merge.work, context.recorder())?;
        there.transfer().keep()?;
        note.discard();
        on_landing(merge.work);
    } else {
        there.transfer().take_out(&merge)?;
        if verdict.is_ok() {
            let synced = sync::catch_up(&context.checker(there.tree), &note);
            synced.map_err(|reason| context.halt().stop_merging(reason))?;
        }
    }
    verdict
}

fn sync_and_judge(
    context: &RunContext,
    there: &mut TaskTree,
    merged: Merged,
    note: &SyncNote,
    occasion: Occasion,
) -> Result<Verdict> {
    if sync::is_needed(context, there.tree, &merged.work)? {
        note.write()?;
        if let Some(failed) = sync::run(&context.checker(there.tree))? {
            let mut verdict = Verdict::default();
            verdict.result.gate_findings.push(sync::finding(&failed));
            return Ok(verdict);
        }
    }
    judge(context, there, Some(merged), occasion)
}

fn warn_of_unmerged_neighbours(context: &RunContext, copy: &TaskTree) {
    let Some(copy) = &copy.tree.copy else { return };
    let mut paths = copy.changed_neighbours();
    if !paths.is_empty() {
        paths.truncate(PATHS_RECORDED);
        context.events().warn(
            format!(
                "changes outside the root are not merged: {}",
                paths.join(", ")
            ),
            "if tasks have to change those files, run from the top of the repository",
        );
    }
}

fn judge(
    context: &RunContext,
    there: &mut TaskTree,
    merged: Option<Merged>,
    occasion: Occasion,
) -> Result<Verdict> {
    let tree = there.tree;
    let _turns = context
        .service_turns
        .take(&there.task.services, context.events());
    let round = Round {
        checker: &context.checker(tree),
        occasion,
        tasks: Tasks::One(there.task),
        on_result: &|_| {},
    };
    let found = round.judge(
        &mut TaskWork {
            tree: there,
            is_worked_on: occasion != Occasion::FirstLook,
            before_hints: None,
            merged,
        },
        HintCaches::default(),
    )?;
    tree.remember_verdicts(found.caches);

    let mut results = found.results.clone();
    let passed = results.is_green();
    let failures = results
        .hint_results()
        .filter(|it| !it.passed)
        .cloned()
        .collect();
    results.frozen_violations.truncate(PATHS_RECORDED);
    results.gate_findings.retain(|finding| finding.is_red());
    let result = MergeResult {
        passed,
        failures,
        frozen_violations: results.frozen_violations,
        gate_findings: results.gate_findings,
        ..MergeResult::default()
    };
    Ok(Verdict {
        result,
        checks: found.results,
    })
}
