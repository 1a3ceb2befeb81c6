//! One run per PRD.
//!
//! The lock itself is in the private folder, where deleting `.zurdo/` cannot release it. The `lock`
//! file in the state folder only says who holds it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_host::{FileLock, files};

use super::StateFolder;
use super::folder::LOCK;
use crate::error::Writing;
use crate::project::entries;
use crate::{Cause, Error, Project, Result};

/// Someone who only looks at the lock holds it for an instant, and a new holder needs an instant to
/// sign it.
const CONTENTION: Duration = Duration::from_millis(150);
/// This is longer than it takes to end the processes that a killed run left behind.
const ORPHANS_END_WITHIN: Duration = Duration::from_secs(10);

#[derive(Debug, Serialize, Deserialize)]
struct Holder {
    pid: u32,
    started_at: Option<Timestamp>,
    #[serde(default)]
    purpose: Purpose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Purpose {
    #[default]
    Run,
    Review,
    Heal,
    Undo,
    Commit,
}

impl Holder {
    fn read(path: &Path) -> Option<Self> {
        let bytes = files::read_regular(path, 4096).ok()?;
        serde_json::from_slice(&bytes).ok()
    }
}

/// The run locks of one working tree.
pub(crate) struct Locks(PathBuf);

impl Locks {
    pub(crate) fn of(project: &Project) -> Self {
        Self::within(&project.private_folder())
    }

    fn within(private_folder: &Path) -> Self {
        Self(private_folder.join("locks"))
    }

    pub(crate) fn is_running(&self, folder: &StateFolder) -> bool {
        is_held_by_a_run(&self.path(folder, "lock"))
    }

    /// The pid of the process that has the lock, or that died with it.
    pub(crate) fn holder(&self, folder: &StateFolder) -> Option<u32> {
        Some(Holder::read(&self.path(folder, "lock"))?.pid)
    }

    /// Whether its last run died without releasing the lock.
    pub(crate) fn is_stale(&self, folder: &StateFolder) -> bool {
        folder.path().join(LOCK).exists() && !FileLock::is_held(&self.path(folder, "lock"))
    }

    /// The slugs of the other PRDs that are being run.
    pub(crate) fn others_running(&self, own: &StateFolder) -> Vec<String> {
        let own_lock = self.path(own, "lock");
        let mut slugs = Vec::new();
        for path in self.held_by_runs() {
            if path != own_lock {
                slugs.push(slug_of(&path));
            }
        }
        slugs
    }

    /// The slug and pid of a run in any of the repository's working trees.
    pub(crate) fn any_run_in_repository(project: &Project) -> Option<String> {
        for private_folder in project.private_folders() {
            if let Some(path) = Self::within(&private_folder).held_by_runs().next() {
                let slug = slug_of(&path);
                return match Holder::read(&path) {
                    Some(holder) => Some(format!("{slug}, pid {}", holder.pid)),
                    None => Some(slug),
                };
            }
        }
        None
    }

    fn held_by_runs(&self) -> impl Iterator<Item = PathBuf> {
        entries(&self.0)
            .into_iter()
            .filter(|path| path.extension() == Some("lock".as_ref()) && is_held_by_a_run(path))
    }

    pub(crate) fn acquire(&self, folder: &StateFolder, purpose: Purpose) -> Result<RunLock> {
        let path = self.path(folder, "lock");
        for private in self.0.ancestors().take(2) {
            files::create_private_dir(private).writing(&self.0)?;
        }
        let Some(lock) = acquire_within(&path, CONTENTION)? else {
            return Err(held_by(Holder::read(&path)));
        };

        let notice = folder.path().join(LOCK);
        let taken_over = match Holder::read(&path).or_else(|| Holder::read(&notice)) {
            Some(earlier) => Some(Some(earlier.pid)),
            None if notice.exists() => Some(None),
            None => None,
        };
        let holder = Holder {
            pid: std::process::id(),
            started_at: Some(Timestamp::now()),
            purpose,
        };
        let text = format!("{}\n", serde_json::json!(holder));
        lock.label(&text).writing(&path)?;

        // A killed run's agent may still be shutting down, and must not edit the tree while this
        // run checks it.
        let presence = self.path(folder, "processes");
        acquire_within(&presence, ORPHANS_END_WITHIN)?;
        let lock = RunLock {
            lock,
            folder: folder.clone(),
            text,
            presence,
            taken_over,
        };
        lock.post_notice()?;
        Ok(lock)
    }

    fn path(&self, folder: &StateFolder, extension: &str) -> PathBuf {
        self.0.join(format!("{}.{extension}", folder.slug()))
    }
}

fn slug_of(lock: &Path) -> String {
    lock.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The error for a lock that another process has.
fn held_by(holder: Option<Holder>) -> Error {
    let Some(Holder { pid, purpose, .. }) = holder else {
        let message = "another zurdo is running this PRD";
        return Error::new(Cause::LockHeld, message, "wait for it to end");
    };
    let doing = match purpose {
        Purpose::Run => "running",
        Purpose::Review => "reviewing",
        Purpose::Heal => "healing",
        Purpose::Undo => "undoing a task of",
        Purpose::Commit => "committing the tasks of",
    };
    let message = format!("another zurdo (pid {pid}) is {doing} this PRD");
    let help = format!("wait for it to end, or stop it with `kill {pid}`");
    Error::new(Cause::LockHeld, message, help)
}

fn is_held_by_a_run(path: &Path) -> bool {
    FileLock::is_held(path)
        && Holder::read(path).is_none_or(|holder| holder.purpose == Purpose::Run)
}

pub(super) fn acquire_within(path: &Path, patience: Duration) -> Result<Option<FileLock>> {
    let started = Instant::now();
    loop {
        let lock = FileLock::try_acquire(path).writing(path)?;
        if lock.is_some() || started.elapsed() > patience {
            return Ok(lock);
        }
        thread::sleep(Duration::from_millis(10));
    }
}

#[derive(Debug)]
pub(crate) struct RunLock {
    lock: FileLock,
    folder: StateFolder,
    text: String,
    /// What this run's processes hold while they live.
    pub presence: PathBuf,
    /// Set when the last holder died, with its pid if that is known.
    pub taken_over: Option<Option<u32>>,
}

impl RunLock {
    pub(super) fn post_notice(&self) -> Result<()> {
        self.folder.create()?;
        let notice = self.folder.path().join(LOCK);
        files::replace(&notice, self.text.as_bytes()).writing(&notice)
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.folder.path().join(LOCK));
        self.folder.remove_if_empty();
        let _ = self.lock.label("");
    }
}
