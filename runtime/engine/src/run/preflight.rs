//! Everything that can stop a run before an agent is paid, cheapest first.

use std::collections::HashSet;
use std::sync::Mutex;

use zurdo_compiler::{Plan, Situation, Task};
use zurdo_host::Interrupts;

use super::budget::Budget;
use super::frozen_guard::{self, FrozenGuard};
use super::parallel::{self, Crew};
use super::{Options, Outcome, Run, baseline, index, reconcile, selection};
use crate::gates::Checker;
use crate::gates::frozen::Watch;
use crate::lessons::Library;
use crate::prompt::Feedback;
use crate::provider_errors::find_cli;
use crate::skills::skill_files;
use crate::state::{
    self, ConfigGuard, Locks, Mirror, Outline, Purpose, ReviewLog, RunLock, RunRecord, StateFolder,
    Store,
};
use crate::{Compiled, Error, Event, Observer, Project, Result, init, locked, prompt, review};

/// A run that holds its PRD's lock and has changed nothing yet.
pub struct LockedRun<'a> {
    project: &'a Project,
    compiled: &'a Compiled,
    options: &'a Options,
    tasks: Vec<&'a Task>,
    folder: StateFolder,
    lock: RunLock,
}

pub fn lock<'a>(
    project: &'a Project,
    compiled: &'a Compiled,
    options: &'a Options,
) -> Result<LockedRun<'a>> {
    let tasks = runnable_tasks(project, &compiled.plan, options)?;
    let folder = StateFolder::of(project, &compiled.prd);
    let lock = Locks::of(project).acquire(&folder, Purpose::Run)?;
    Ok(LockedRun {
        project,
        compiled,
        options,
        tasks,
        folder,
        lock,
    })
}

/// The tasks in order, each with its first prompt. Runs nothing and writes nothing.
pub fn dry_run<'a>(
    project: &Project,
    compiled: &'a Compiled,
    options: &Options,
) -> Result<Vec<(&'a Task, String)>> {
    let library = Library::load(project, &compiled.plan.config.reason);
    let with_prompt = |task| {
        let feedback = Feedback {
            lessons: library.advice(&Situation::declared_by(task)),
            ..Feedback::default()
        };
        (
            task,
            prompt::build(&compiled.plan, task, project.workspace(), 1, &feedback),
        )
    };
    Ok(runnable_tasks(project, &compiled.plan, options)?
        .into_iter()
        .map(with_prompt)
        .collect())
}

fn runnable_tasks<'a>(
    project: &Project,
    plan: &'a Plan,
    options: &Options,
) -> Result<Vec<&'a Task>> {
    if !plan.has_config {
        return Err(project.missing_config());
    }
    if plan.config.coverage.is_none() {
        return Err(init::missing_coverage(project));
    }
    selection::with_dependencies(plan, &options.only)
}

impl LockedRun<'_> {
    /// The earlier run that would be resumed.
    pub fn earlier_run(&self) -> Option<state::Entry> {
        self.folder
            .has_run()
            .then(|| state::Entry::of(&self.folder, false))
    }

    /// Resumes the earlier run, or with `reset` archives it. An `Err` means that no task was started.
    pub fn execute(
        self,
        reset: bool,
        interrupts: &Interrupts,
        observer: &dyn Observer,
    ) -> Result<Outcome> {
        let Self {
            project,
            compiled,
            options,
            tasks,
            folder,
            lock,
        } = self;
        let Compiled { plan, prd, .. } = compiled;
        let prd_hash = compiled.prd_hash();
        let outline = Outline::new(plan, &prd_hash);

        let earlier = if reset { None } else { folder.read_record()? };
        let resumed = earlier.is_some();
        let mut record = earlier.unwrap_or_else(|| RunRecord::new(prd.name(), &prd_hash));
        let mut review_log = if resumed {
            ReviewLog::read(&folder, &record)
        } else {
            ReviewLog::new(&prd_hash)
        };
        let mirror = Mirror::of(project, &folder);
        // What a run that died left in the log of heals may be its agent's.
        let is_healed = !mirror.is_left() && reconcile::is_healed(&folder, &record, &outline);
        let changes =
            reconcile::reconcile(&mut record, &folder, &outline, prd, options, is_healed)?;
        let restarts_log =
            !resumed || changes.is_some() || options.accept_changes && review_log.fault.is_some();
        if restarts_log {
            let is_kept = |id: &str| !changes.as_ref().is_some_and(|it| it.touch(id));
            review_log = review_log.restarted(&prd_hash, is_kept);
        }
        review_log.settle(&mut record, &outline);
        let config_guard = ConfigGuard::check(project, compiled, &folder, options.accept_changes)?;
        let workspace = project.workspace().clone().with_presence(&lock.presence);
        let mut site = baseline::open_site(project, workspace, &folder, &plan.config, observer)?;
        let jobs = options.jobs(&plan.config);
        parallel::require_support(jobs, &site)?;
        let saved_patches = parallel::clear_up_after_kill(project, &folder, &site, plan, observer)?;
        for (id, patch) in saved_patches.iter().filter(|_| resumed) {
            record
                .tasks
                .get_mut(id)
                .into_iter()
                .filter(|it| !it.status.is_passed())
                .for_each(|task| task.unmerged.patch = Some(patch.clone()));
        }
        let is_cut_off = |task: &&Task| {
            record
                .tasks
                .get(task.id.as_str())
                .is_some_and(|it| it.is_unfinished_in_place())
        };
        let goes_on = |id: &str| {
            tasks
                .iter()
                .any(|task| task.id.as_str() == id && is_cut_off(task))
        };
        let frozen_guard =
            FrozenGuard::check(project, &folder, &site, options.accept_frozen, goes_on)?;
        find_cli(plan.config.executor(), project.workspace())?;

        let checker = Checker::new(compiled, &site.workspace, interrupts, observer);
        checker.require_coverage_tools()?;
        let mut earlier = resumed
            .then(|| folder.read_baseline())
            .flatten()
            .unwrap_or_default();
        site.index = index::repaired(project, plan, &mut earlier, options, interrupts, observer)?;
        let checker = checker.asking(site.index.as_ref());
        // A task that was cut off may have broken a rule, and is the one to mend it.
        if !tasks.iter().any(is_cut_off) {
            checker.require_standing()?;
        }
        observer.observe(&Event::Busy("taking a snapshot of the tree"));
        let baseline = baseline::establish(&site, earlier, &mut record, &plan.config, options)?;
        *locked(&site.watch) = Watch::new(site.root(), baseline.protected.clone());

        mirror.discard();
        let archived = (reset && folder.has_run())
            .then(|| folder.archive())
            .transpose()?;
        let archived_log = if restarts_log {
            review_log.supersede(&folder)?
        } else {
            None
        };
        mirror.keep_inputs(compiled)?;
        let taken_over = lock.taken_over;
        let store = Store::open(folder, mirror, lock, record, outline, baseline, review_log)?;
        // Bound after the store, so that its lock is released only when all that these keep running has ended.
        let (config_guard, crew, site) = (config_guard, Crew::new(&plan.config), site);
        let run = Run {
            project,
            compiled,
            plan,
            config: &plan.config,
            site: &site,
            options,
            interrupts,
            observer,
            budget: &Budget::new(&plan.config, options),
            config_guard: &config_guard,
            frozen_guard: &frozen_guard,
            crew: &crew,
            lessons: &Mutex::new(Library::load(project, &plan.config.reason)),
            already_said: &Mutex::default(),
            hook_leftovers: &Mutex::default(),
            store: &store,
        };

        let has_passed =
            |task: &&&Task| run.store.read(|record| record.status(&task.id).is_passed());
        let passed_before: HashSet<String> = tasks
            .iter()
            .filter(has_passed)
            .map(|task| task.id.to_string())
            .collect();
        let done = passed_before.len();
        run.emit(Event::RunStarted {
            prd_hash: &prd_hash,
            resumed,
            tasks: tasks.len(),
            done,
            jobs,
        });
        if let Some(pid) = taken_over {
            run.emit(Event::LockTakenOver { pid });
        }
        for (what, archive) in [("state", archived), ("log of sign-offs", archived_log)] {
            if let Some(archive) = archive {
                run.emit(Event::Note(&format!(
                    "The earlier {what} is now in {}",
                    project.shown(&archive)
                )));
            }
        }
        for (id, patch) in &saved_patches {
            let place = if reset { "that archive" } else { patch };
            run.emit(Event::Note(&format!(
                "What {id} had done in its copy when the last run died is in {place}"
            )));
        }
        if let Some(changes) = changes {
            let what = if is_healed {
                "the hints that `zurdo heal` re-aimed"
            } else {
                "the changes to the plan"
            };
            run.emit(Event::Note(&format!("Accepted {what}:{changes}")));
        }
        if let accepted @ [_, ..] = &run.frozen_guard.accepted[..] {
            run.emit(Event::Note(&format!(
                "Accepted the changes to frozen files:{}",
                frozen_guard::listed(accepted)
            )));
        }
        run.warn_of_surroundings(&tasks);

        let result = run.settle_calls_cut_off().and_then(|()| {
            if !options.skip_model_check && done < tasks.len() {
                run.probe_models()?;
            }
            if jobs > 1 {
                run.work_side_by_side(&tasks, jobs)
            } else {
                run.work_through(&tasks)
            }?;
            run.close(&tasks)
        });
        Ok(run.end(&tasks, passed_before, result))
    }
}

impl Run<'_> {
    fn warn_of_surroundings(&self, tasks: &[&Task]) {
        if let Some(fault) = &self.store.review_log.fault {
            let Error { message, help, .. } = review::broken_chain(fault, &self.compiled.prd);
            self.warn(&message, &help);
        }
        for slug in Locks::of(self.project).others_running(&self.store.folder) {
            let help =
                "the two agents may break each other's work; give each a `git worktree` of its own";
            self.warn(
                &format!("another PRD ({slug}) is being run in this working tree"),
                help,
            );
        }
        locked(self.lessons).warn_of_skipped(self.observer);
        let is_installed =
            |skill: &str| skill_files(self.project, self.config, skill).any(|file| file.is_file());
        for task in tasks {
            for skill in task.skills.iter().filter(|skill| !is_installed(skill)) {
                let help =
                    "install it for the agent, or add its parent folder to `skills.search_paths`";
                self.warn(
                    &format!("{} names the skill `{skill}`, which was not found", task.id),
                    help,
                );
            }
        }
    }
}
