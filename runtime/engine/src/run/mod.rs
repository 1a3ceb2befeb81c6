//! `zurdo run`: pre-flight, then the tasks, in turn or side by side, and then the closing checks.

mod attempt;
mod attempt_note;
mod baseline;
mod broadcast;
mod closing;
mod commits;
mod context;
mod continuity;
mod ending;
mod fallback;
mod index;
mod job;
mod journal;
mod locked;
mod merge;
mod notice;
mod parallel;
mod preflight;
mod preview;
mod reconcile;
mod reopening;
mod schedule;
mod selection;
mod series;
mod suites;
mod sweep_doubts;
mod sync;
mod task;
mod work;
pub(crate) mod workers;

use zurdo_compiler::{CleanRoom, Config};

pub use self::ending::Outcome;
pub use self::locked::{LockedRun, lock};
pub use self::notice::tell_of_refusal;
pub use self::preview::{Foreseen, Preview, Step, dry_run, preview};
pub(crate) use self::selection::named_tasks;
pub use self::series::{SharedLimits, require_runnable};
pub use self::workers::serve;

/// The flags of `zurdo run`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Only these tasks and what they depend on. Empty for all.
    pub only: Vec<String>,
    /// Zero is no limit, and `None` leaves it to the config.
    pub max_iterations: Option<u32>,
    /// Zero is no limit, and `None` leaves it to the config.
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
    /// Those on this machine.
    pub fn jobs(&self, config: &Config) -> usize {
        self.jobs.unwrap_or(config.defaults.jobs)
    }

    /// Those on this machine and on workers.
    pub fn all_jobs(&self, config: &Config) -> usize {
        self.jobs(config) + config.workers.iter().map(|it| it.jobs).sum::<usize>()
    }

    /// Whether tasks are done outside the user's tree, and then merged.
    fn is_parallel(&self, config: &Config) -> bool {
        self.jobs(config) > 1 || !config.workers.is_empty()
    }

    /// Whether any of them gets a copy on this machine.
    fn has_local_copies(&self, config: &Config) -> bool {
        self.is_parallel(config) && self.jobs(config) > 0
    }

    fn clean_room(&self, config: &Config) -> CleanRoom {
        if self.clean_room {
            CleanRoom::Tree
        } else {
            config.verification.clean_room
        }
    }
}
