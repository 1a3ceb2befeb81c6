//! The watcher's loop.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use std::{fmt, io, thread};

use ignore::WalkBuilder;
use notify::event::{CreateKind, ModifyKind, RemoveKind};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use zurdo_host::files::Stamp;
use zurdo_host::{FileLock, Interrupts, Signal, is_state, locked};

use super::{DaemonStatus, FOLDER, LOCK, control};
use crate::language::is_listed;
use crate::store::create_ignored_folder;
use crate::{Error, Lumen};

/// How often it looks for a signal, and for its lock file.
const TICK: Duration = Duration::from_millis(50);
/// A tree that never comes to rest is repaired after this many debounce times all the same.
const MAX_DEBOUNCES: u32 = 10;

/// What the config asks for.
pub struct Setup {
    pub lumen: Lumen,
    pub debounce: Duration,
    /// `None` for never.
    pub idle: Option<Duration>,
}

pub enum Event {
    Repaired(Duration),
    RepairFailed(Error),
    /// Changes in these folders are left to the next query.
    Unwatched {
        folders: usize,
        why: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Stopped,
    Idle,
    SwitchedOff,
    Removed,
    Signal(Signal),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stopped => "it was asked to stop",
            Self::Idle => "nothing has changed for `vela.idle_minutes`",
            Self::SwitchedOff => "the config no longer loads, or has Lumen off",
            Self::Removed => "its folder was deleted",
            Self::Signal(_) => "it got a signal",
        })
    }
}

enum Message {
    Changed,
    /// A folder, or the rules about folders, may have changed.
    Reshaped,
    /// Whatever is watched at these paths is gone.
    Left(Vec<PathBuf>),
    Stop,
}

/// It holds the tree's lock, answers on the socket, and has been watching since it was made.
pub struct Watcher {
    root: PathBuf,
    notifier: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
    messages: Receiver<Message>,
    report: Arc<Mutex<DaemonStatus>>,
    lock_stamp: Option<Stamp>,
    _lock: FileLock,
}

impl Watcher {
    /// `None` if the tree has a watcher already.
    pub fn start(root: &Path, tell: &dyn Fn(Event)) -> io::Result<Option<Self>> {
        let lock_path = root.join(FOLDER).join(LOCK);
        create_ignored_folder(&root.join(FOLDER))?;
        let Some(lock) = acquire(&lock_path)? else {
            return Ok(None);
        };
        let (sender, messages) = mpsc::channel();
        let (from_files, watched_root) = (sender.clone(), root.to_owned());
        let on_event = move |event| {
            messages_of(&watched_root, event)
                .into_iter()
                .for_each(|it| _ = from_files.send(it))
        };
        let report = DaemonStatus {
            pid: std::process::id(),
            started: SystemTime::now(),
            folders: 0,
            repairs: 0,
        };
        let mut watcher = Self {
            root: root.to_owned(),
            notifier: notify::recommended_watcher(on_event).map_err(io::Error::other)?,
            watched: BTreeSet::new(),
            messages,
            report: Arc::new(Mutex::new(report)),
            lock_stamp: Stamp::of(&lock_path),
            _lock: lock,
        };
        watcher.watch_folders(tell);
        let (listener, report) = (control::listen(root)?, watcher.report.clone());
        thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let now = locked(&report).clone();
                if control::answer(stream, &now).is_ok_and(|is_stop| is_stop) {
                    _ = sender.send(Message::Stop);
                }
            }
        });
        Ok(Some(watcher))
    }

    /// `load` reads the config before each repair: under stale settings, each would undo the work of every query.
    pub fn serve(
        mut self,
        load: &dyn Fn() -> Option<Setup>,
        interrupts: &Interrupts,
        tell: &dyn Fn(Event),
    ) -> Ending {
        let ending = loop {
            let Some(setup) = load() else {
                break Ending::SwitchedOff;
            };
            let started = Instant::now();
            match setup.lumen.read(interrupts, |_| ()) {
                Ok(()) => {
                    locked(&self.report).repairs += 1;
                    tell(Event::Repaired(started.elapsed()));
                }
                Err(Error::Interrupted(signal)) => break Ending::Signal(signal),
                Err(error) => tell(Event::RepairFailed(error)),
            }
            if let Err(ending) = self.await_changes(&setup, interrupts, tell) {
                break ending;
            }
        };
        // The folder that is there now may be another watcher's.
        if self.has_its_lock() {
            control::remove_socket(&self.root);
        }
        ending
    }

    /// Returns when something has changed and the tree has come to rest.
    fn await_changes(
        &mut self,
        setup: &Setup,
        interrupts: &Interrupts,
        tell: &dyn Fn(Event),
    ) -> Result<(), Ending> {
        let (mut latest, mut first, mut is_reshaped) = (Instant::now(), None::<Instant>, false);
        loop {
            let message = self.messages.recv_timeout(TICK).ok();
            if message.is_some() {
                latest = Instant::now();
                first.get_or_insert(latest);
            }
            match message {
                Some(Message::Stop) => return Err(Ending::Stopped),
                Some(Message::Reshaped) => is_reshaped = true,
                Some(Message::Left(paths)) => is_reshaped |= self.forget(&paths),
                Some(Message::Changed) | None => {}
            }
            interrupts
                .asked()
                .map_or(Ok(()), |signal| Err(Ending::Signal(signal)))?;
            match first {
                _ if !self.has_its_lock() => return Err(Ending::Removed),
                None if setup.idle.is_some_and(|idle| latest.elapsed() >= idle) => {
                    return Err(Ending::Idle);
                }
                Some(first)
                    if latest.elapsed() >= setup.debounce
                        || first.elapsed() >= setup.debounce * MAX_DEBOUNCES =>
                {
                    break;
                }
                _ => {}
            }
        }
        if is_reshaped {
            self.watch_folders(tell);
        }
        Ok(())
    }

    fn has_its_lock(&self) -> bool {
        Stamp::of(&self.root.join(FOLDER).join(LOCK)) == self.lock_stamp
    }

    /// So that a folder which is made again under the same name is watched again. Says whether there was any.
    fn forget(&mut self, paths: &[PathBuf]) -> bool {
        let under = |path: &PathBuf| {
            self.watched
                .range(path.clone()..)
                .take_while(|it| it.starts_with(path))
                .cloned()
                .collect::<Vec<_>>()
        };
        let gone: Vec<PathBuf> = paths.iter().flat_map(under).collect();
        for folder in &gone {
            self.watched.remove(folder);
            _ = self.notifier.unwatch(folder);
        }
        !gone.is_empty()
    }

    /// Folder by folder, since a recursive watch would spend the system's quota on `target` and `node_modules`.
    fn watch_folders(&mut self, tell: &dyn Fn(Event)) {
        let root = self.root.clone();
        let walk = WalkBuilder::new(&self.root)
            .hidden(false)
            .ignore(false)
            .parents(false)
            .require_git(false)
            .filter_entry(move |entry| {
                entry.file_type().is_some_and(|it| it.is_dir()) && !is_private(&root, entry.path())
            })
            .build();
        let mut wanted: BTreeSet<PathBuf> = walk.flatten().map(|entry| entry.into_path()).collect();
        // The config counts even where git ignores it.
        wanted.insert(self.root.join(".zurdo"));
        self.watched
            .difference(&wanted)
            .for_each(|folder| _ = self.notifier.unwatch(folder));
        self.watched.retain(|folder| wanted.contains(folder));
        let mut failures = Vec::new();
        for folder in &wanted - &self.watched {
            match self.notifier.watch(&folder, RecursiveMode::NonRecursive) {
                Ok(()) => _ = self.watched.insert(folder),
                Err(error) => failures.extend(folder.is_dir().then_some(error)),
            }
        }
        if let Some(error) = failures.first() {
            tell(Event::Unwatched {
                folders: failures.len(),
                why: error.to_string(),
            });
        }
        locked(&self.report).folders = self.watched.len();
    }
}

/// Asking whether the lock is held takes it for an instant, so one refusal proves nothing.
fn acquire(path: &Path) -> io::Result<Option<FileLock>> {
    for _ in 0..10 {
        if let Some(lock) = FileLock::try_acquire(path)? {
            return Ok(Some(lock));
        }
        thread::sleep(Duration::from_millis(10));
    }
    Ok(None)
}

fn messages_of(root: &Path, event: notify::Result<notify::Event>) -> Vec<Message> {
    // Events were lost.
    let Some(mut event) = event.ok().filter(|event| !event.need_rescan()) else {
        return vec![Message::Reshaped];
    };
    event.paths.retain(|path| !is_private(root, path));
    let names = || {
        event
            .paths
            .iter()
            .filter_map(|path| path.file_name()?.to_str())
    };
    let matters = |name: &str| is_listed(name) || name == "config.toml";
    match event.kind {
        _ if event.paths.is_empty() => Vec::new(),
        EventKind::Access(_) => Vec::new(),
        _ if names().any(|name| name == ".gitignore") => vec![Message::Reshaped],
        EventKind::Create(CreateKind::Folder) => vec![Message::Reshaped],
        EventKind::Remove(RemoveKind::Folder) | EventKind::Modify(ModifyKind::Name(_)) => {
            let arrived = event
                .paths
                .iter()
                .any(|path| path.is_dir())
                .then_some(Message::Reshaped);
            [Message::Left(event.paths)]
                .into_iter()
                .chain(arrived)
                .collect()
        }
        _ if names().any(matters) => vec![Message::Changed],
        _ => Vec::new(),
    }
}

/// Git's files and zurdo's state, the index included.
fn is_private(root: &Path, path: &Path) -> bool {
    path.strip_prefix(root)
        .is_ok_and(|path| is_state(path) || path.iter().any(|part| part == ".git"))
}
