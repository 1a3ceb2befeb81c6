//! How a run ends: its verdict, its report, and its last event.

use std::collections::HashSet;

use zurdo_compiler::{DoubtPolicy, Task};
use zurdo_host::counted;

use super::context::RunContext;
use super::{notice, suites};
use crate::advice::RunLessons;
use crate::gates::doubts;
use crate::model::DoubtKind;
use crate::report::Report;
use crate::state::{
    ConfigGuard, HealLog, Outline, RecordChange, Recorder, SavedReport, wanted_snapshots,
};
use crate::{Cause, Error, Result};

/// A run that got past pre-flight.
#[derive(Debug)]
pub struct Outcome {
    pub report: Report,
    pub saved_report: Option<SavedReport>,
    /// The ids of the tasks that this invocation was to pass.
    pub selected: HashSet<String>,
    /// Those of them that had passed in an earlier invocation.
    pub passed_before: HashSet<String>,
    /// `Ok` only if every selected task has passed, and no doubt awaits a person.
    pub result: Result<()>,
    /// Whether the integrity gates were on.
    pub is_guarded: bool,
}

/// `result` is how the work on `tasks` ended.
pub(super) fn end(
    context: &RunContext,
    config_guard: &ConfigGuard,
    tasks: &[&Task],
    passed_before: HashSet<String>,
    result: Result<()>,
) -> Outcome {
    let recorder = context.recorder();
    let store = recorder.store;
    let result = clean_up(context, result);
    if recorder.repository.require_unmoved().is_ok() {
        warn_of_edits(recorder, config_guard);
    }

    let executor = &context.config().executor().name;
    let mut report =
        store.read(|record| Report::new(record, &store.outline, &store.review_log, executor));
    report.base_commit = store.baseline(|it| it.commit.clone());
    let saved_report = store.save_report(&report);
    if let Err(error) = &saved_report {
        context
            .events()
            .warn(&error.message, "`zurdo report` gives the same report");
    }
    let result = result.and(context.halt().check());
    let stopped_by = result.as_ref().err().map(|error| error.cause);
    let result = result
        .and(require_all_passed(recorder, tasks))
        .and(require_no_doubts(context, &report));
    context
        .events()
        .emit(notice::of_run(&report, stopped_by, &result));
    Outcome {
        is_guarded: context.suites.is_some(),
        report,
        saved_report: saved_report.ok(),
        selected: tasks.iter().map(|task| task.id.to_string()).collect(),
        passed_before,
        result,
    }
}

/// Ends what still runs and saves the record. Returns the error to show, if there is one.
fn clean_up(context: &RunContext, result: Result<()>) -> Result<()> {
    let recorder = context.recorder();
    let shutdown = context.user_tree.end_processes(context.plan());
    let result = result.and(shutdown.map(drop));
    context.user_tree.copies.remove(context.events());
    RunLessons::write_files(recorder);
    recorder.store.stage(RecordChange::HealsSeen(
        HealLog::read(recorder.folder()).len(),
    ));

    // After a failed write another would most likely fail too, and would hide the first error.
    let has_write_failed = matches!(&result, Err(error) if error.cause == Cause::Io);
    if !has_write_failed {
        recorder.flush()?;
        if recorder.repository.require_unmoved().is_err() {
            recorder
                .store
                .update_baseline(|it| it.was_tree_moved = true)?;
        }
        suites::save_index(context)?;
        suites::prune(context);
    }
    if let Err(error) = write_run_diff(context) {
        let message = format!("run-diff.patch was not written: {}", error.message);
        context.events().warn(message, error.help);
    }
    recorder.store.mirror.discard();
    if !has_write_failed && context.halt().check_urgent().is_ok() {
        prune_snapshots(context);
    }
    result
}

/// The run does not depend on this, so a failure is only logged.
fn prune_snapshots(context: &RunContext) {
    let tree = &context.user_tree.tree;
    let (Some(snapshots), Some(latest)) = (&tree.snapshots, tree.latest_snapshot()) else {
        return;
    };
    if !snapshots.store().is_worth_pruning(&latest) {
        return;
    }
    context.events().busy("pruning the snapshots");
    if let Err(error) = snapshots.prune(|| wanted_snapshots(context.recorder().project)) {
        tracing::debug!("the snapshots are not pruned: {error}");
    }
}

fn write_run_diff(context: &RunContext) -> Result<()> {
    let tree = &context.user_tree.tree;
    let store = context.recorder().store;
    let (Some(trees), Some(start)) = (tree.trees(), store.baseline(|it| it.run_tree.clone()))
    else {
        return Ok(());
    };
    if context.recorder().repository.require_unmoved().is_err() {
        return Ok(());
    }
    let Some(now) = tree.snapshot()? else {
        return Ok(());
    };
    let start = trees
        .comparable(&start, &now)
        .map_err(Error::without_baseline)?;
    store.folder.save_run_diff(trees, &start, &now)
}

fn warn_of_edits(recorder: &Recorder, config_guard: &ConfigGuard) {
    if has_plan_changed(recorder) {
        let prd = recorder.compiled.prd.name();
        recorder.events.warn(
            format!("the plan in {prd} was edited during this run"),
            "this run kept to the plan that it began with; look at the edit before you give \
             `--accept-changes`",
        );
    }
    if let Some(tables) = config_guard.changed_tables() {
        recorder.events.warn(
            format!("{tables} changed during this run"),
            "look at the change; the next run refuses it unless you give `--accept-changes`",
        );
    }
}

fn has_plan_changed(recorder: &Recorder) -> bool {
    let compiled = recorder.compiled;
    let was_edited = compiled
        .prd
        .read()
        .is_ok_and(|bytes| bytes != compiled.prd_bytes);
    if !was_edited {
        return false;
    }
    match recorder
        .project
        .with_layers(compiled.layers.clone())
        .compile_under(compiled.prd.clone(), compiled.config_bytes.clone())
    {
        Ok(now) => !Outline::new(&now.plan, "")
            .changes_since(&recorder.store.outline)
            .is_empty(),
        Err(_) => true,
    }
}

fn require_all_passed(recorder: &Recorder, tasks: &[&Task]) -> Result<()> {
    let unpassed = tasks
        .iter()
        .filter(|task| !recorder.status(&task.id).is_passed())
        .count();
    if unpassed == 0 {
        return Ok(());
    }
    let message = format!(
        "{unpassed} of {} did not pass",
        counted(tasks.len(), "task")
    );
    let help = "give the agent fresh attempts with `--retry-failed`, or mend the code yourself \
                and run again";
    Err(Error::new(Cause::TasksFailed, message, help))
}

fn require_no_doubts(context: &RunContext, report: &Report) -> Result<()> {
    let policy = doubts::policy(context.config());
    let open: Vec<_> = report.open_doubts().collect();
    let (Some(first), Some(DoubtPolicy::Hold | DoubtPolicy::Fail)) = (open.first(), policy) else {
        return Ok(());
    };
    let awaits = if open.len() == 1 { "awaits" } else { "await" };
    let message = format!(
        "no check is red, but {} {awaits} a person",
        counted(open.len(), "doubt")
    );
    let prd = context.recorder().compiled.prd.argument();
    let mending = match first.doubt.kind {
        DoubtKind::WeakTest | DoubtKind::Reviewer => "before you accept it",
        _ => "and run again, which closes a doubt whose evidence is gone",
    };
    let help = format!(
        "if the work is right, accept it with `zurdo review {prd} --sign {}`; if not, send it back \
         with `--reject TASK --note TEXT`, or mend it yourself {mending}",
        first.address
    );
    Err(Error::new(Cause::DoubtsOpen, message, help))
}
