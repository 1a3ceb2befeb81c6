//! What jobs share, and take turns at. A sequential run has one too, and never waits on it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{
    Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
};

use jiff::Timestamp;
use zurdo_compiler::{Config, Task, TaskId};

use super::JobCopy;
use crate::gates::frozen::Watch;
use crate::run::Run;
use crate::{Error, Event, Result, locked, outage};

#[derive(Default)]
pub(in crate::run) struct Crew {
    /// Taken before any service.
    tree: RwLock<()>,
    services: BTreeMap<String, Mutex<()>>,
    repairs: Mutex<()>,
    halt: OnceLock<Error>,
    /// Why the user's tree must take no more merges.
    pub(super) spoilt: OnceLock<Error>,
    pub(super) originals: Mutex<HashMap<TaskId, Watch>>,
    /// The files that had uncommitted changes when the jobs began.
    pub(super) uncommitted: Mutex<HashSet<String>>,
    /// Whether the standing rules hold in the first copy.
    pub(super) standing_in_a_copy: OnceLock<Result<()>>,
    calls_held_until: Mutex<Timestamp>,
    /// The folder of all copies.
    pub(super) copies: OnceLock<PathBuf>,
    /// Merged copies from which a server still runs.
    pub(super) serving: Mutex<Vec<JobCopy>>,
}

impl Crew {
    pub(in crate::run) fn new(config: &Config) -> Self {
        let services = config
            .verification
            .services
            .iter()
            .map(|service| (service.name.clone(), Mutex::default()));
        Self {
            services: services.collect(),
            ..Self::default()
        }
    }

    /// No merge is under way, or awaits its verdict, while this is held.
    pub(super) fn turn_to_copy(&self) -> RwLockReadGuard<'_, ()> {
        self.tree.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn turn_to_merge(&self) -> RwLockWriteGuard<'_, ()> {
        self.tree.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(in crate::run) fn turn_to_repair(&self) -> MutexGuard<'_, ()> {
        locked(&self.repairs)
    }

    /// Every job stops at its next safe point. The first reason stands.
    pub(super) fn halt(&self, reason: Error) {
        self.halt.get_or_init(|| reason);
    }

    pub(in crate::run) fn halted(&self) -> Option<Error> {
        self.spoilt.get().or(self.halt.get()).cloned()
    }

    pub(in crate::run) fn hold_calls_until(&self, time: Timestamp) {
        let mut until = locked(&self.calls_held_until);
        *until = time.max(*until);
    }

    pub(in crate::run) fn take_serving(&self) -> Vec<JobCopy> {
        std::mem::take(&mut locked(&self.serving))
    }
}

impl Run<'_> {
    /// In the order of their names, so that no two passes wait for each other.
    pub(in crate::run) fn take_turn_at_services(&self, task: &Task) -> Vec<MutexGuard<'_, ()>> {
        let used = self
            .crew
            .services
            .iter()
            .filter(|(name, _)| task.services.contains(name));
        let take = |(name, turn): (&String, _)| {
            Mutex::try_lock(turn).unwrap_or_else(|_| {
                self.emit(Event::Busy(&format!(
                    "waiting for its turn at the service {name}"
                )));
                locked(turn)
            })
        };
        used.map(take).collect()
    }

    /// Sits out an outage or a usage limit that another job has met.
    pub(in crate::run) fn wait_for_provider(&self) -> Result<()> {
        loop {
            let until = *locked(&self.crew.calls_held_until);
            if until <= Timestamp::now() {
                return Ok(());
            }
            self.emit(Event::Busy("waiting until the provider is available again"));
            outage::sleep_until(until, || self.reason_to_stop())?;
            self.check_funds()?;
        }
    }
}
