//! Merging a copy's work into the user's tree, and judging it there.

use super::context::RunContext;
use super::suites;
use crate::gates::{self, Audience, Evidence, Merged, Occasion, Round, TaskWork, Tasks};
use crate::model::{CheckResults, HintCaches, MergeResult, Transition, Work};
use crate::worktree::{PATHS_RECORDED, TaskTree};
use crate::{Result, RunEvent};

/// `work` is `None` for a task that is green without any, which still has to be green there.
pub(super) fn into_user_tree(
    context: &RunContext,
    copy: &TaskTree,
    work: Option<&Work>,
    is_worked_on: bool,
) -> Result<MergeResult> {
    let user_tree = context.user_tree;
    let recorder = context.recorder();
    let id = &copy.task.id;
    recorder.flush()?;
    context.events().busy("waiting for its turn to merge");
    let _turn = user_tree.turn_to_merge();
    context.halt().check_urgent()?;
    user_tree.require_sound()?;
    context.events().busy("merging");

    let mut there = context.open_tree(copy.task, &user_tree.tree)?;
    let may_change_protected = !copy.task.may_change.is_empty();
    if may_change_protected {
        user_tree.arm_for_jobs()?;
    }
    let result = try_out(context, &mut there, copy, work, is_worked_on);
    if let Some(reason) = there.close(false)? {
        context.halt().stop_merging(reason);
    }
    if may_change_protected {
        user_tree.arm_for_jobs()?;
    }
    let result = result?;
    if result.passed && copy.has_begun {
        recorder.stage(id, Transition::WorkEnded(copy.snapshot.clone()));
        recorder.stage(id, Transition::Merged);
    }
    if work.is_some() || !result.passed {
        let results = CheckResults {
            merge: Some(result.clone()),
            ..CheckResults::default()
        };
        context.events().emit(RunEvent::Merged {
            task_id: id.to_string(),
            result: result.clone(),
            findings: gates::findings(&Evidence::of(&results), Audience::Progress),
        });
    }
    Ok(result)
}

/// Leaves the work in the user's tree only if it passes there.
fn try_out(
    context: &RunContext,
    there: &mut TaskTree,
    copy: &TaskTree,
    work: Option<&Work>,
    is_worked_on: bool,
) -> Result<MergeResult> {
    let mut merged = None;
    let mut baseline = None;
    if let Some(work) = work {
        baseline = suites::baseline_of(context, there.tree, there.task, None)?;
        match there.transfer().put_in(work, Some(copy.tree.root()))? {
            Ok(merge) => merged = Some(merge),
            Err(refusal) => return Ok(refusal),
        }
    }
    there.trust_latest_snapshot();
    let landed = merged.as_ref().map(|merge| Merged {
        work: merge.work.clone(),
        baseline,
    });
    let result = judge(context, there, landed, is_worked_on);
    let result = there.require_unmoved().and(result);
    let Some(merge) = merged else { return result };
    if result.as_ref().is_ok_and(|result| result.passed) {
        let losses = &context.user_tree.losses;
        losses.warn(there.tree, &there.task.id, &merge.work, context.recorder())?;
        warn_of_unmerged_neighbours(context, copy);
        there.transfer().keep()?;
        let landed = Transition::Landed(merge.work);
        context.recorder().stage(&there.task.id, landed);
    } else {
        there.transfer().take_out(&merge)?;
    }
    result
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
    is_worked_on: bool,
) -> Result<MergeResult> {
    let tree = there.tree;
    let _turns = context
        .service_turns
        .take(&there.task.services, context.events());
    let round = Round {
        checker: &context.checker(tree),
        occasion: if is_worked_on {
            Occasion::AfterMerge
        } else {
            Occasion::FirstLook
        },
        tasks: Tasks::One(there.task),
        on_result: &|_| {},
    };
    let found = round.judge(
        &mut TaskWork {
            tree: there,
            is_worked_on,
            before_hints: None,
            merged,
        },
        HintCaches::default(),
    )?;
    tree.remember_verdicts(found.caches);

    let mut results = found.results;
    let passed = results.is_green();
    let failures = results
        .hint_results()
        .filter(|it| !it.passed)
        .cloned()
        .collect();
    results.frozen_violations.truncate(PATHS_RECORDED);
    results.gate_findings.retain(|finding| finding.is_red());
    Ok(MergeResult {
        passed,
        failures,
        frozen_violations: results.frozen_violations,
        gate_findings: results.gate_findings,
        ..MergeResult::default()
    })
}
