//! One job of a parallel run: the work on a task in a copy of the tree.

use std::sync::OnceLock;

use zurdo_compiler::{Check, Config, Glob, Isolation, Task};
use zurdo_host::Workspace;

use super::context::RunContext;
use super::task::TaskRunner;
use super::work;
use crate::gates::{self, clean_room};
use crate::worktree::{JobCopy, Worktree};
use crate::{Cause, Error, Result, RunEvent};

pub(super) struct Job<'a> {
    pub context: RunContext<'a>,
    pub task: &'a Task,
    /// Whether the gates are green in the first copy that any job made.
    pub first_copy: &'a OnceLock<Result<()>>,
}

impl Job<'_> {
    /// Whatever goes wrong stops the whole run.
    pub(super) fn run(&self) {
        let Self { context, task, .. } = self;
        let worked = self.work();
        let is_over = !context.recorder().status(&task.id).is_open();
        if worked.is_ok() && is_over {
            work::end_task(context, task);
        }
        if let Ok(Some(reason)) | Err(reason) = worked {
            context.halt().stop(reason);
        }
        if let Err(reason) = context.user_tree.inspect_after_job(task, is_over) {
            context.halt().stop(reason);
        }
        context.events().emit(RunEvent::JobEnded);
    }

    /// Returns why no other task may follow, if none may.
    fn work(&self) -> Result<Option<Error>> {
        let Self { context, task, .. } = self;
        if work::block_if_unmet(context, task)? {
            return Ok(None);
        }
        if context.recorder().task(&task.id).is_unfinished_in_place() {
            return work::in_place(context, task);
        }
        self.work_in_copy()?;
        Ok(None)
    }

    fn work_in_copy(&self) -> Result<()> {
        let Self { context, task, .. } = self;
        let mut copy = self.open_copy()?;
        let mut runner = TaskRunner::open(context, task, &copy)?;
        let worked = runner.run();
        if context.recorder().status(&task.id).is_passed() {
            if needs_agents_server(task) {
                context.user_tree.keep_serving(copy);
            }
            return worked;
        }

        copy.processes.end_all();
        let was_cut_short = worked.is_err();
        let is_resumable = was_cut_short && runner.results.refused_merge().is_none();
        let kept = runner.tree.set_aside(was_cut_short, is_resumable);
        if kept.is_err() {
            // The copy stays on disk with its note, so the next run saves what this one could not.
            std::mem::forget(copy.copy.take());
        }
        worked.and(kept)
    }

    fn open_copy(&self) -> Result<Worktree> {
        let Self { context, task, .. } = self;
        let original = &context.user_tree.tree;
        let recorder = context.recorder();
        context.events().busy("copying the tree");
        let files = context
            .user_tree
            .copy_for(task, &isolation(context.config()))?;
        if let Some(path) = files.unreadable.first() {
            context.events().warn_once(
                &format!(
                    "copies of the tree lack the files that you cannot read, such as {}",
                    path.display()
                ),
                "if no check needs them, have git ignore them; otherwise make them readable",
            );
        }
        if context.agents.server_for(files.workspace.root()).is_some() {
            JobCopy::copy_indexes(original.root(), files.workspace.root());
        }
        let copy = JobCopy::open(recorder.project, original, files, &task.id, |copy| {
            self.set_up(copy)
        })?;
        copy.protect(
            recorder
                .store
                .baseline(|baseline| baseline.protected.clone()),
        );
        self.first_copy
            .get_or_init(|| self.require_green_start(&copy))
            .clone()?;
        Ok(copy)
    }

    fn set_up(&self, copy: &Workspace) -> Result<()> {
        let checker = self.context.checker(&self.context.user_tree.tree);
        if let Some(result) = clean_room::failed_setup(&checker, copy)? {
            let message = format!(
                "`isolation.setup` fails in the copy for {}: {}",
                self.task.id,
                result.summary()
            );
            return Err(Error::new(
                Cause::SetupFailed,
                message,
                clean_room::SETUP_HELP,
            ));
        }
        if self.context.events().is_first("editable installs") {
            clean_room::warn_of_editable_installs(&checker, copy);
        }
        Ok(())
    }

    /// The standing rules hold in the user's tree. One that is red here would fail every attempt
    /// of every task.
    fn require_green_start(&self, copy: &Worktree) -> Result<()> {
        match gates::require_green_start(&self.context.checker(copy)) {
            Err(error) if error.cause == Cause::StandingRuleRed => Err(Error::new(
                error.cause,
                format!("in a copy of the tree, {}", error.message),
                "a copy lacks what git ignores; supply it under `[isolation]`, or give `--jobs 1`",
            )),
            other => other,
        }
    }
}

/// Whether the final sweep will ask a server that the agent started.
fn needs_agents_server(task: &Task) -> bool {
    task.services.is_empty()
        && task
            .hints()
            .any(|hint| matches!(hint.check, Check::Http(_)))
}

/// The user's settings, plus the agent's skills, which it needs even if git ignores them.
fn isolation(config: &Config) -> Isolation {
    let mut isolation = config.isolation.clone();
    for folder in zurdo_providers::facts(config.executor().kind).skill_folders {
        if !folder.starts_with('~') {
            isolation.copy.extend(Glob::new(folder));
        }
    }
    isolation
}
