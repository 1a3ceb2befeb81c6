//! The suites' part in a run: the baselines, and showing at pre-flight that a copy works.

use std::collections::HashSet;

use zurdo_compiler::{CleanRoom, Config, Task};
use zurdo_host::git::TreeId;

use super::Options;
use super::context::RunContext;
use crate::gates::suite::baseline::Taking;
use crate::gates::suite::copy_check::CopyCheck;
use crate::gates::{Scratch, Suites};
use crate::model::{SuiteBaseline, Transition};
use crate::state::{ResultFiles, Store};
use crate::worktree::{TaskTree, UserTree, Worktree};
use crate::{Compiled, Project, Result};

/// `None` unless the integrity gates are on.
pub(super) fn open(
    project: &Project,
    compiled: &Compiled,
    options: &Options,
    store: &Store,
    user_tree: &UserTree,
) -> Result<Option<Suites>> {
    let config = &compiled.plan.config;
    if config.enabled_integrity().is_none() {
        return Ok(None);
    }
    user_tree.copies.create_folder()?;
    let is_strict = needs_working_copies(options, config);
    let scratch = Scratch::new(
        &user_tree.tree.workspace,
        user_tree.copies.folder().to_owned(),
        is_strict,
    );
    let files = ResultFiles::of(project, &store.folder);
    let index = store.baseline(|baseline| baseline.suite_index.clone());
    Ok(Some(Suites::new(project, scratch, files, index)))
}

/// Runs before any call, so that a broken suite or copy costs nothing.
pub(super) fn preflight(context: &RunContext, tasks: &[&Task], options: &Options) -> Result<()> {
    let Some(suites) = context.suites else {
        return Ok(());
    };
    let recorder = context.recorder();
    let mut open = tasks.to_vec();
    open.retain(|task| !recorder.status(&task.id).is_passed());
    // An agent may have broken the suite, and its task has a baseline from before that.
    let has_work_in_tree = |task: &&Task| {
        let record = recorder.task(&task.id);
        record.is_unfinished_in_place() || !record.lasting_work(None).is_empty()
    };
    let Some(first) = open.first().filter(|_| !open.iter().any(has_work_in_tree)) else {
        return Ok(());
    };
    let tree = &context.user_tree.tree;
    let checker = context.checker(tree);
    let taking = Taking {
        checker: &checker,
        suites,
        tree,
        services: &first.services,
        earlier: None,
        is_preflight: true,
    };
    let baseline = context
        .user_tree
        .guarded("while the suite ran", || taking.take())?;
    let is_start = recorder
        .store
        .read(|record| !record.tasks().any(|(_, it)| it.was_worked_on()));
    if is_start {
        recorder.repair()?;
        recorder
            .store
            .update_baseline(|it| it.suites_at_start = Some(baseline.clone()))?;
    }
    save_index(context)?;

    let (Some(trees), Some(now)) = (tree.trees(), tree.snapshot()?) else {
        return Ok(());
    };
    let check = CopyCheck {
        checker: &checker,
        suites,
        trees,
        tree: &now,
        baseline: &baseline,
    };
    if needs_working_copies(options, context.config()) {
        check.require_working(&open)?;
    } else {
        check.warn_if_broken()?;
    }
    save_index(context)
}

fn needs_working_copies(options: &Options, config: &Config) -> bool {
    options.has_local_copies(config) || options.clean_room(config) == CleanRoom::Tree
}

/// Call this before an attempt. A task keeps the baseline of its first, for as long as any of its
/// work lasts. `earlier` is the tree before its hints first ran.
pub(super) fn take_task_baseline(
    context: &RunContext,
    tree: &TaskTree,
    earlier: Option<&TreeId>,
) -> Result<()> {
    let record = tree.record();
    let has_work = match tree.tree.trees() {
        Some(_) => !record.lasting_work(None).is_empty(),
        None => record.was_worked_on(),
    };
    if tree.has_begun || has_work {
        return Ok(());
    }
    if let Some(baseline) = baseline_of(context, tree.tree, tree.task, earlier)? {
        context
            .recorder()
            .stage(&tree.task.id, Transition::SuiteBaselineTaken(baseline));
    }
    Ok(())
}

/// How the suites stand in `tree` now. `None` if the integrity gates are off.
pub(super) fn baseline_of(
    context: &RunContext,
    tree: &Worktree,
    task: &Task,
    earlier: Option<&TreeId>,
) -> Result<Option<SuiteBaseline>> {
    let Some(suites) = context.suites else {
        return Ok(None);
    };
    let _turns = context.service_turns.take(&task.services, context.events());
    let taking = Taking {
        checker: &context.checker(tree),
        suites,
        tree,
        services: &task.services,
        earlier,
        is_preflight: false,
    };
    let baseline = taking.take()?;
    save_index(context)?;
    Ok(Some(baseline))
}

/// Lets the next run know which suites have run on which trees.
pub(super) fn save_index(context: &RunContext) -> Result<()> {
    let Some(suites) = context.suites else {
        return Ok(());
    };
    let recorder = context.recorder();
    let index = suites.index();
    if recorder.store.baseline(|it| it.suite_index == index) {
        return Ok(());
    }
    recorder.repair()?;
    recorder.store.update_baseline(|it| it.suite_index = index)
}

/// Deletes the stored results that nothing names any more.
pub(super) fn prune(context: &RunContext) {
    let Some(suites) = context.suites else {
        return;
    };
    let store = context.recorder().store;
    let mut baselines = Vec::from_iter(store.baseline(|it| it.suites_at_start.clone()));
    store.read(|record| {
        baselines.extend(
            record
                .tasks()
                .filter_map(|(_, it)| it.integrity.baseline.clone()),
        );
    });
    let mut hashes: HashSet<String> = suites.index().hashes().cloned().collect();
    hashes.extend(
        baselines
            .into_iter()
            .flat_map(|it| it.results.into_values()),
    );
    suites.files().keep_only(&hashes);
}
