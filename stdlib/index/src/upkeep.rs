//! Keeps a store in step with the tree, beside other processes that do the same.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{io, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};
use zurdo_host::{FileLock, IgnoreRules, Interrupts, Workspace};

use crate::listing::{self, Listed};
use crate::repair::{self, Repair};
use crate::store::{Entry, Pack, Snapshot, Store};
use crate::{Error, Progress, Settings};

/// After this long, a process stops waiting for another and does the work for itself, without saving it.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
/// Extraction and binding recurse to a fixed depth, which this holds many times over.
const STACK_BYTES: usize = 64 << 20;

static THREADS: LazyLock<Result<ThreadPool, String>> = LazyLock::new(|| {
    ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|error| error.to_string())
});

pub(crate) fn threads() -> Result<&'static ThreadPool, Error> {
    THREADS
        .as_ref()
        .map_err(|error| Error::Threads(error.clone()))
}

/// What a store is about.
pub(crate) struct Subject {
    pub is_listed: fn(path: &str) -> bool,
    /// Appends what is kept of one file to the pack.
    pub digest: fn(path: &str, text: &str, &Pack) -> io::Result<Entry>,
}

pub(crate) struct Upkeep<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub subject: &'a Subject,
    /// `None` to leave nothing behind.
    pub store: Option<&'a Store>,
    pub interrupts: &'a Interrupts,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Upkeep<'_> {
    /// A snapshot of the tree as it is now, made from the one that `known` gives.
    pub(crate) fn repair(
        &self,
        earlier_rules: Option<&IgnoreRules>,
        known: impl Fn() -> Option<Arc<Snapshot>> + Sync,
    ) -> Result<Arc<Snapshot>, Error> {
        let threads = threads()?;
        let (listed, old) = threads.join(
            || listing::list(self.workspace, earlier_rules, self.subject.is_listed),
            &known,
        );
        let listed = listed.map_err(Error::Listing)?;
        if let Some(old) = old.as_ref().filter(|old| repair::is_fresh(old, &listed)) {
            return Ok(old.clone());
        }
        let work = Work {
            upkeep: self,
            threads,
            listed: &listed,
        };
        let outcome = work
            .run(old.clone(), known)
            .or_else(|error| match error.kind() {
                // Someone cleared the index meanwhile.
                io::ErrorKind::NotFound => work.write(old.as_deref(), Arc::new(Pack::private()?)),
                _ => Err(error),
            });
        outcome.map_err(|error| match (self.interrupts.urgent(), self.store) {
            (Some(signal), _) => Error::Interrupted(signal),
            (None, Some(store)) => Error::Writing(store.folder().to_owned(), error),
            (None, None) => Error::Writing(std::env::temp_dir(), error),
        })
    }
}

/// A repair that has something to write.
struct Work<'a> {
    upkeep: &'a Upkeep<'a>,
    threads: &'a ThreadPool,
    listed: &'a [Listed],
}

impl Work<'_> {
    fn run(
        &self,
        mut old: Option<Arc<Snapshot>>,
        reload: impl Fn() -> Option<Arc<Snapshot>>,
    ) -> io::Result<Arc<Snapshot>> {
        let Some(store) = self.upkeep.store else {
            let kept = old.as_ref().filter(|old| {
                old.pack.is_private && repair::is_worth_keeping(&old.pack, &old.catalog)
            });
            let pack =
                kept.map_or_else(|| Pack::private().map(Arc::new), |old| Ok(old.pack.clone()))?;
            return self.write(old.as_deref(), pack);
        };
        let mut lock = store.try_lock()?;
        if lock.is_none() {
            lock = self.wait_for(store)?;
            old = reload();
        }
        match old {
            Some(old) if repair::is_fresh(&old, self.listed) => Ok(old),
            _ if lock.is_none() => self.write(old.as_deref(), Arc::new(Pack::private()?)),
            _ => {
                let kept = old.as_ref().and_then(|old| {
                    store
                        .reopen(&old.pack)
                        .filter(|it| repair::is_worth_keeping(it, &old.catalog))
                });
                let snapshot = self.write(
                    old.as_deref(),
                    Arc::new(kept.map_or_else(|| store.new_pack(), Ok)?),
                )?;
                store.commit(&snapshot.catalog).map(|()| snapshot)
            }
        }
    }

    fn wait_for(&self, store: &Store) -> io::Result<Option<FileLock>> {
        let started = Instant::now();
        while started.elapsed() < LOCK_PATIENCE && self.upkeep.interrupts.urgent().is_none() {
            thread::sleep(Duration::from_millis(5));
            if let Some(lock) = store.try_lock()? {
                return Ok(Some(lock));
            }
        }
        Ok(None)
    }

    fn write(&self, old: Option<&Snapshot>, pack: Arc<Pack>) -> io::Result<Arc<Snapshot>> {
        let Upkeep {
            workspace,
            settings,
            subject,
            interrupts,
            progress,
            ..
        } = *self.upkeep;
        let repair = Repair {
            root: workspace.root(),
            settings,
            subject,
            old,
            pack,
            interrupts,
            progress,
        };
        self.threads
            .install(|| repair.run(self.listed))
            .map(Arc::new)
    }
}
