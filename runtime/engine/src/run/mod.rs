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
mod preflight;
mod preview;
mod reconcile;
mod reopening;
mod schedule;
mod selection;
mod suites;
mod sweep_doubts;
mod task;
mod work;

use zurdo_compiler::{CleanRoom, Config};

pub use self::ending::Outcome;
pub use self::locked::{LockedRun, lock};
pub use self::notice::tell_of_refusal;
pub use self::preview::{Foreseen, Preview, Step, dry_run, preview};
pub(crate) use self::selection::named_tasks;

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
    pub fn jobs(&self, config: &Config) -> usize {
        self.jobs.unwrap_or(config.defaults.jobs)
    }

    fn clean_room(&self, config: &Config) -> CleanRoom {
        if self.clean_room {
            CleanRoom::Tree
        } else {
            config.verification.clean_room
        }
    }
}
