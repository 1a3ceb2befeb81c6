//! `zurdo run`: pre-flight, then the tasks, in turn or side by side.

mod attempt;
mod baseline;
mod budget;
mod call;
mod closing;
mod diagnosis;
mod ending;
mod executor;
mod frozen_guard;
mod hooks;
mod index;
mod judge;
mod learning;
mod leftovers;
mod mcp;
mod parallel;
mod preflight;
pub(crate) mod probe;
mod reasoner;
mod reconcile;
mod selection;
mod site;
mod stint;
mod task;

use std::collections::HashSet;
use std::sync::Mutex;

use zurdo_compiler::{Config, Plan};
use zurdo_host::Interrupts;
use zurdo_host::process::Leftovers;

pub use ending::Outcome;
pub use preflight::{LockedRun, dry_run, lock};
pub(crate) use reconcile::plan_changes;
pub(crate) use selection::named_tasks;

use self::budget::Budget;
use self::frozen_guard::FrozenGuard;
use self::parallel::Crew;
use self::site::Site;
use crate::error::Writing;
use crate::gates::Checker;
use crate::lessons::Library;
use crate::state::{self, ConfigGuard, RunRecord, Store};
use crate::{Compiled, Error, Event, Observer, Project, Result, locked};

/// The flags of `zurdo run`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Only these tasks and what they depend on. Empty for all.
    pub only: Vec<String>,
    /// Zero is no limit; `None` leaves it to the config.
    pub max_iterations: Option<u32>,
    /// Likewise.
    pub max_cost_usd: Option<f64>,
    /// `None` leaves it to the config.
    pub jobs: Option<usize>,
    pub retry_failed: bool,
    pub accept_changes: bool,
    pub accept_frozen: bool,
    pub clean_room: bool,
    pub skip_model_check: bool,
}

impl Options {
    pub fn jobs(&self, config: &Config) -> usize {
        self.jobs.unwrap_or(config.defaults.jobs)
    }
}

/// One invocation. A job has the same, but for its observer.
#[derive(Clone, Copy)]
struct Run<'a> {
    project: &'a Project,
    compiled: &'a Compiled,
    plan: &'a Plan,
    config: &'a Config,
    /// The user's tree.
    site: &'a Site,
    options: &'a Options,
    interrupts: &'a Interrupts,
    observer: &'a dyn Observer,
    budget: &'a Budget,
    config_guard: &'a ConfigGuard,
    frozen_guard: &'a FrozenGuard,
    crew: &'a Crew,
    /// As it was at pre-flight, with what the run has learnt. No agent can add to it.
    lessons: &'a Mutex<Library>,
    already_said: &'a Mutex<HashSet<String>>,
    /// What hooks left running, such as a notification on its way.
    hook_leftovers: &'a Mutex<Vec<Leftovers>>,
    store: &'a Store,
}

/// For the gates, which may meet the same trouble in every task.
impl Observer for Run<'_> {
    fn observe(&self, event: &Event) {
        if !matches!(event, Event::Warning { message, .. } if !self.is_first(message)) {
            self.emit(*event);
        }
    }
}

impl Run<'_> {
    fn checker<'s>(&'s self, site: &'s Site) -> Checker<'s> {
        Checker::new(self.compiled, &site.workspace, self.interrupts, self)
            .asking(site.index.as_ref())
            .displacing(vec![&site.leftovers, &self.site.leftovers])
    }

    fn emit(&self, event: Event) {
        let entry = state::journal_entry(&event);
        if let Some(Err(error)) = entry.as_ref().map(|entry| self.store.log(entry))
            && self.is_first("journal")
        {
            self.warn(
                &format!("cannot write to progress.log: {error}"),
                "check the disk; prd.json is not affected",
            );
        }
        self.observer.observe(&event);
        if let Some(entry) = entry {
            tracing::info!(%entry);
            self.tell_hook(entry);
        }
    }

    fn warn(&self, message: &str, help: &str) {
        self.observer.observe(&Event::Warning { message, help });
    }

    /// True once a run for each topic.
    fn is_first(&self, topic: &str) -> bool {
        locked(self.already_said).insert(topic.to_owned())
    }

    fn save<T>(&self, change: impl FnOnce(&mut RunRecord) -> T) -> Result<T> {
        self.repair()?;
        self.store.update(change)
    }

    /// Puts back what an agent or a hint destroyed, as `git clean -fdx` does.
    fn repair(&self) -> Result<()> {
        let _turn = self.crew.turn_to_repair();
        if self.store.repair()? {
            let help = "an agent or a check did this; transcripts of earlier attempts may be gone";
            self.warn(
                "this run's state was edited or deleted, and has been written again from memory",
                help,
            );
        }
        let Compiled {
            prd,
            prd_bytes,
            config_bytes,
            ..
        } = self.compiled;
        let inputs = [
            (prd.file().to_owned(), Some(prd_bytes)),
            (self.project.config_path(), config_bytes.as_ref()),
        ];
        for (path, bytes) in inputs {
            if let (Err(_), Some(bytes)) = (path.symlink_metadata(), bytes) {
                path.parent()
                    .map_or(Ok(()), std::fs::create_dir_all)
                    .and_then(|()| std::fs::write(&path, bytes))
                    .writing(&path)?;
                self.warn(
                    &format!("{} was deleted, and has been put back", path.display()),
                    "commit it, so that `git clean` spares it",
                );
                if path == self.project.config_path() {
                    crate::init::write_ignore_file(self.project)?;
                }
            }
        }
        Ok(())
    }

    /// A safe point: stops here if the user has asked to, or another job has ended the run.
    fn stop_if_asked(&self) -> Result<()> {
        self.reason_to_stop().map_or(Ok(()), Err)
    }

    fn reason_to_stop(&self) -> Option<Error> {
        self.interrupts
            .asked()
            .map(Error::from)
            .or_else(|| self.crew.halted())
    }
}
