//! A run from its lock to its outcome.

use std::collections::HashSet;

use zurdo_compiler::{Plan, Task};
use zurdo_host::Interrupts;

use super::broadcast::Broadcast;
use super::context::RunContext;
use super::journal::Journal;
use super::preflight::{Preflight, Ready};
use super::{
    Options, Outcome, SharedLimits, closing, commits, ending, parallel, selection, series, suites,
    work, workers,
};
use crate::advice::lessons::Library;
use crate::advice::{Hook, RunLessons};
use crate::agent::skills::is_installed_for;
use crate::agent::{Agents, Fruitless, probe};
use crate::gates::{HiddenChecks, ServiceTurns, coverage, hidden};
use crate::model::{Events, Halt};
use crate::project::{RepositoryWatch, layers};
use crate::state::{self, Locks, Purpose, Recorder, RunLock, StateFolder};
use crate::worktree::{Commits, UserTree, sandbox};
use crate::{Cause, Compiled, Error, Observer, Project, Result, RunEvent};

/// A run that holds its PRD's lock and has changed nothing yet.
pub struct LockedRun<'a> {
    project: &'a Project,
    compiled: &'a Compiled,
    options: &'a Options,
    tasks: Vec<&'a Task>,
    folder: StateFolder,
    lock: RunLock,
    commits: bool,
    limits: Option<&'a SharedLimits>,
}

pub fn lock<'a>(
    project: &'a Project,
    compiled: &'a Compiled,
    options: &'a Options,
) -> Result<LockedRun<'a>> {
    let tasks = runnable_tasks(project, &compiled.plan, options)?;
    series::require_variables(&compiled.plan, &tasks)?;
    let folder = StateFolder::of(project, &compiled.prd);
    let lock = Locks::of(project).acquire(&folder, Purpose::Run)?;
    Ok(LockedRun {
        project,
        compiled,
        options,
        tasks,
        folder,
        lock,
        commits: compiled.plan.config.defaults.commit,
        limits: None,
    })
}

pub(super) fn runnable_tasks<'a>(
    project: &Project,
    plan: &'a Plan,
    options: &Options,
) -> Result<Vec<&'a Task>> {
    if !plan.has_config {
        return Err(project.missing_config());
    }
    let tasks = selection::with_dependencies(plan, &options.only)?;
    coverage::require_table(project, plan, &tasks)?;
    workers::require_usable(&plan.config, options)?;
    Ok(tasks)
}

impl<'a> LockedRun<'a> {
    /// Counts this run's attempts, cost and outages together with those of the others that share `limits`.
    pub fn share_limits(&mut self, limits: &'a SharedLimits) {
        self.limits = Some(limits);
    }

    /// The earlier run that would be resumed.
    pub fn earlier_run(&self) -> Option<state::Entry> {
        if self.folder.has_run() {
            Some(state::Entry::of(&self.folder, false))
        } else {
            None
        }
    }

    /// Has each task committed as it passes, whatever the config says.
    pub fn commit_each_task(&mut self) {
        self.commits = true;
    }

    /// Resumes the earlier run, or with `reset` archives it. An `Err` means that no task was
    /// started.
    pub fn execute(
        self,
        reset: bool,
        interrupts: &Interrupts,
        observer: &dyn Observer,
    ) -> Result<Outcome> {
        let broadcast = Broadcast::start(self.project, &self.compiled.prd, observer);
        let outcome = self.run(reset, interrupts, &broadcast);
        broadcast.end(&outcome);
        outcome
    }

    fn run(self, reset: bool, interrupts: &Interrupts, observer: &dyn Observer) -> Result<Outcome> {
        let Self {
            project,
            compiled,
            options,
            tasks,
            folder,
            lock,
            commits,
            limits,
        } = self;
        if commits {
            Commits::open(project)?;
        }
        let plan = &compiled.plan;
        let config = &plan.config;
        let taken_over = lock.taken_over;
        let events = Events::new(observer, Some(plan));
        let repository = RepositoryWatch::start(project, !options.is_parallel(config));
        require_inputs(project, compiled)?;
        let hidden = HiddenChecks::open(project, compiled)?;
        let secrets = hidden.iter().flat_map(HiddenChecks::places).collect();
        let workspace = sandbox::workspace(project, compiled, secrets, interrupts)?;
        let preflight = Preflight {
            workspace: &workspace,
            project,
            compiled,
            options,
            tasks: &tasks,
            interrupts,
            events,
            position: repository.position(),
            reset,
        };
        // Locals are dropped last to first. So the store, which holds the lock, is released only
        // when all that the run has started has ended.
        let Ready {
            store,
            config_guard,
            frozen_guard,
            tree,
            is_resumed,
            notes,
        } = preflight.run(folder, lock)?;
        let halt = Halt::new(interrupts);
        let user_tree = UserTree::new(
            tree,
            frozen_guard,
            project,
            &store.folder,
            &halt,
            &repository,
        );
        // A hook is the user's own command, and may need their keys.
        let unconfined = user_tree.tree.workspace.with_sandbox(None);
        let hook = Hook::new(config, &compiled.prd, &unconfined, interrupts);
        let suites = suites::open(project, compiled, options, &store, &user_tree)?;
        if let Some(hidden) = &hidden {
            hidden.keep_a_copy_of(&user_tree.tree.workspace);
        }
        let journal = Journal::new(observer, &store, hook);
        let events = Events::new(&journal, Some(plan));
        let recorder = Recorder {
            store: &store,
            project,
            compiled,
            events,
            repository: &repository,
        };

        let mut passed_before = HashSet::new();
        for task in &tasks {
            if recorder.status(&task.id).is_passed() {
                passed_before.insert(task.id.to_string());
            }
        }
        recorder.events.emit(RunEvent::RunStarted {
            prd_hash: compiled.prd_hash(),
            resumed: is_resumed,
            tasks: tasks.len(),
            done: passed_before.len(),
            jobs: options.all_jobs(config),
        });
        if let Some(pid) = taken_over {
            recorder.events.emit(RunEvent::LockTakenOver { pid });
        }
        for note in notes {
            recorder.events.note(note);
        }
        let library = Library::load(project, &config.reason);
        coverage::warn_without_table(plan, &recorder.events);
        warn_of_surroundings(&recorder);
        warn_of_personal_settings(&recorder);
        if let Some(hidden) = &hidden {
            hidden::warn_of_gaps(hidden, &recorder);
        }
        library.warn_of_skipped(observer);
        warn_of_missing_skills(&recorder, &tasks);

        let own_limits = SharedLimits::default();
        let limits = limits.unwrap_or(&own_limits);
        let context = RunContext {
            agents: Agents {
                budget: limits.budget(config, options),
                availability: &limits.availability,
                fruitless: &Fruitless::default(),
                halt: &halt,
                recorder,
            },
            user_tree: &user_tree,
            lessons: &RunLessons::new(library),
            service_turns: &ServiceTurns::new(config),
            clean_room: options.clean_room(config),
            commits,
            suites: suites.as_ref(),
            hidden: hidden.as_ref(),
            uplink: None,
        };
        let has_work = passed_before.len() < tasks.len();
        let result = run_tasks(&context, &tasks, options, has_work);
        let result = result.and(context.agents.fruitless.give_attempts_back(&context.agents));
        Ok(ending::end(
            &context,
            &config_guard,
            &tasks,
            passed_before,
            result,
        ))
    }
}

/// A switch of branch since they were read is not seen by the watch, and the run would write them
/// into that branch.
fn require_inputs(project: &Project, compiled: &Compiled) -> Result<()> {
    for path in [compiled.prd.file(), &project.config_path()] {
        if path.symlink_metadata().is_err() {
            return Err(Error::new(
                Cause::TreeMoved,
                format!("{} has gone since it was read", project.shown(path)),
                "if you have switched branch or stashed it, go back; then run again",
            ));
        }
    }
    Ok(())
}

fn run_tasks(
    context: &RunContext,
    tasks: &[&Task],
    options: &Options,
    has_work: bool,
) -> Result<()> {
    context.agents.file_cut_off_calls()?;
    suites::preflight(context, tasks, options)?;
    if has_work && !options.skip_model_check && options.jobs(context.config()) > 0 {
        probe::executor_models(&context.agents, tasks, &context.user_tree.tree)?;
    }
    commits::catch_up(context);
    if options.is_parallel(context.config()) {
        parallel::run(context, tasks, options)?;
    } else {
        work::in_turn(context, tasks)?;
    }
    commits::catch_up(context);
    closing::run(context, tasks)
}

/// Warns of a log of sign-offs that was altered, and of other PRDs that run in this tree.
fn warn_of_surroundings(recorder: &Recorder) {
    if let Some(fault) = &recorder.store.review_log.fault {
        let error = state::broken_chain(fault, &recorder.compiled.prd);
        recorder.events.warn(error.message, error.help);
    }
    for slug in Locks::of(recorder.project).others_running(recorder.folder()) {
        recorder.events.warn(
            format!("another PRD ({slug}) is being run in this working tree"),
            "the two agents may break each other's work; give each a `git worktree` of its own",
        );
    }
}

/// Of all that the repository's config overrules, only a lost limit costs money.
fn warn_of_personal_settings(recorder: &Recorder) {
    const LIMITS: [&str; 2] = ["defaults.max_cost_usd", "defaults.max_total_iterations"];
    let mut lost = recorder.compiled.plan.config.overruled();
    lost.retain(|setting| LIMITS.contains(&setting.key.as_str()));
    let lost = lost.into_iter().map(layers::overruled);
    for warning in lost.chain(layers::local_file_in_sight(recorder.project)) {
        recorder.events.warn(warning.message, warning.help);
    }
}

fn warn_of_missing_skills(recorder: &Recorder, tasks: &[&Task]) {
    let config = &recorder.compiled.plan.config;
    for task in tasks {
        for skill in &task.skills {
            let provider = config.providers_for(task)[0];
            if !is_installed_for(recorder.project, config, provider, skill) {
                recorder.events.warn(
                    format!("{} names the skill `{skill}`, which was not found", task.id),
                    "install it for the agent, or add its parent folder to `skills.search_paths`",
                );
            }
        }
    }
}
