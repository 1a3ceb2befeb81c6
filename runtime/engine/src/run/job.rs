//! One job of a parallel run: the work on a task in a copy of the tree.

use std::sync::OnceLock;

use zurdo_compiler::{Check, Glob, Isolation, Plan, Provider, Task};
use zurdo_host::Workspace;

use super::context::RunContext;
use super::task::TaskRunner;
use super::work;
use crate::gates::copy_tools::{self, Tools};
use crate::gates::{self, clean_room};
use crate::worktree::{JobCopy, Worktree};
use crate::{Cause, Error, Result, RunEvent};

pub(super) struct Job<'a> {
    pub context: RunContext<'a>,
    pub task: &'a Task,
    pub first_copy: &'a FirstCopy,
}

/// The first copy that any job makes has to show that copies work.
#[derive(Default)]
pub(super) struct FirstCopy {
    /// `None` if pre-flight has looked for them in a copy already.
    pub tools: Option<Tools>,
    pub verdict: OnceLock<Result<()>>,
}

impl Job<'_> {
    /// `elsewhere` does the work, unless it is blocked or in the user's tree already. Whatever goes
    /// wrong stops the whole run.
    pub(super) fn run(&self, elsewhere: impl FnOnce() -> Result<()>) {
        let Self { context, task, .. } = self;
        let worked = self.work(elsewhere);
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
    fn work(&self, elsewhere: impl FnOnce() -> Result<()>) -> Result<Option<Error>> {
        let Self { context, task, .. } = self;
        if work::block_if_unmet(context, task)? {
            return Ok(None);
        }
        if context.recorder().task(&task.id).is_unfinished_in_place() {
            return work::in_place(context, task);
        }
        elsewhere()?;
        Ok(None)
    }

    pub(super) fn work_in_copy(&self) -> Result<()> {
        let Self { context, task, .. } = self;
        let mut copy = self.open_copy()?;
        let mut runner = TaskRunner::open(context, task, &copy)?;
        let worked = runner.run();
        if context.recorder().status(&task.id).is_passed() {
            if needs_agents_server(task) {
                context.user_tree.keep_serving(copy);
            } else {
                context.user_tree.copies.give_back(copy);
            }
            return worked;
        }

        copy.processes.end_all();
        let was_cut_short = worked.is_err();
        let refusal = runner.results.refused_merge();
        let is_resumable = was_cut_short && refusal.is_none();
        // After any other ending, the copy's ignored files may be what is wrong.
        let has_only_clashed = refusal.is_some_and(|it| !it.conflicts.is_empty());
        let kept = runner.tree.set_aside(was_cut_short, is_resumable);
        if kept.is_err() {
            // The copy stays on disk with its note, so the next run saves what this one could not.
            std::mem::forget(copy.copy.take());
        } else if has_only_clashed {
            context.user_tree.copies.give_back(copy);
        }
        worked.and(kept)
    }

    fn open_copy(&self) -> Result<Worktree> {
        let Self { context, task, .. } = self;
        let original = &context.user_tree.tree;
        let recorder = context.recorder();
        context.events().busy("copying the tree");
        let warm = context
            .user_tree
            .copy_for(task, &isolation(context.plan()))?;
        if let Some(suites) = context.suites {
            suites.scratch.share_build(&warm);
        }
        let files = &warm.files;
        if let Some(path) = files.unreadable.first() {
            context.events().warn_once(
                &format!(
                    "copies of the tree lack the files that you cannot read, such as {}",
                    path.display()
                ),
                "if no check needs them, have git ignore them; otherwise make them readable",
            );
        }
        let gets_server = |provider: &Provider| {
            let server = context.agents.server_for(provider, files.workspace.root());
            server.is_some()
        };
        if context
            .config()
            .providers_for(task)
            .into_iter()
            .any(gets_server)
        {
            JobCopy::copy_indexes(original.root(), files.workspace.root());
        }
        let copy = JobCopy::open(recorder.project, original, warm, &task.id, |copy| {
            self.set_up(copy)
        })?;
        copy.protect(
            recorder
                .store
                .baseline(|baseline| baseline.protected.clone()),
        );
        self.first_copy
            .verdict
            .get_or_init(|| {
                self.require_tools(&copy)
                    .and_then(|()| self.require_green_start(&copy))
            })
            .clone()?;
        Ok(copy)
    }

    fn set_up(&self, copy: &Workspace) -> Result<bool> {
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
        Ok(checker.config().isolation.setup.is_some())
    }

    fn require_tools(&self, copy: &Worktree) -> Result<()> {
        let context = &self.context;
        let Some(tools) = &self.first_copy.tools else {
            return Ok(());
        };
        if context.uplink.is_some() {
            let Some(missing) = tools.missing_on_worker(&copy.workspace) else {
                let unsent = tools.ignored_files_missing_in(&copy.workspace);
                if !unsent.is_empty() {
                    context.events().warn(
                        format!(
                            "there is no {}, since `isolation.copy` sends nothing to a worker",
                            unsent.join(", ")
                        ),
                        "if the checks need that, stop the run, and have `isolation.setup` make it",
                    );
                }
                return Ok(());
            };
            let message = format!("the checks need {missing}, which is not there");
            let help = "install it there; no file that git ignores is sent, so have \
                        `isolation.sync` or `isolation.setup` make those";
            return Err(Error::new(Cause::CopyBroken, message, help));
        }
        match tools.problem_in(context.user_tree.tree.root(), &context.checker(copy)) {
            Some(why) => Err(copy_tools::refusal(
                context.recorder().project,
                context.config(),
                &why,
            )),
            None => Ok(()),
        }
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
pub(super) fn needs_agents_server(task: &Task) -> bool {
    task.services.is_empty()
        && task
            .hints()
            .any(|hint| matches!(hint.check, Check::Http(_)))
}

/// The user's settings, plus the agents' skills, which they need even if git ignores them.
fn isolation(plan: &Plan) -> Isolation {
    let mut isolation = plan.config.isolation.clone();
    for provider in plan.providers_of(plan.tasks()) {
        for folder in zurdo_providers::facts(provider.kind).skill_folders {
            if !folder.starts_with('~') {
                isolation.copy.extend(Glob::new(folder));
            }
        }
    }
    isolation
}
