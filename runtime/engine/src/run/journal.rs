//! A run's events on their way to the observer. Some also go to `progress.log` and to the hook.

use std::sync::Once;

use zurdo_compiler::Plan;

use crate::advice::Hook;
use crate::model::Events;
use crate::state::{Store, journal};
use crate::{Observer, RunEvent};

pub(super) struct Journal<'a> {
    observer: &'a dyn Observer,
    store: &'a Store,
    hook: Option<Hook<'a>>,
    first_failure: Once,
}

impl<'a> Journal<'a> {
    pub(super) fn new(
        observer: &'a dyn Observer,
        store: &'a Store,
        hook: Option<Hook<'a>>,
    ) -> Self {
        Self {
            observer,
            store,
            hook,
            first_failure: Once::new(),
        }
    }
}

impl Observer for Journal<'_> {
    fn receive(&self, event: &RunEvent, plan: Option<&Plan>) {
        let (job, inner) = event.split_job();
        let Some(entry) = journal::entry(inner) else {
            return self.observer.receive(event, plan);
        };
        let warnings = Events::new(self.observer, plan).in_job(job);
        if let Err(error) = self.store.log(&entry) {
            self.first_failure.call_once(|| {
                let message = format!("cannot write to progress.log: {error}");
                warnings.warn(message, "check the disk; prd.json is not affected");
            });
        }
        self.observer.receive(event, plan);
        tracing::info!(%entry);
        if let Some(hook) = &self.hook {
            hook.tell(entry, &warnings);
        }
    }
}
