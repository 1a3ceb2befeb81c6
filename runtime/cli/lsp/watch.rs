//! Remembers what the compiler has read from the disk, to tell when any of it changes.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use zurdo_checks::DiskTree;
use zurdo_compiler::{Entry, RepoPath, Tree};
use zurdo_host::files::Stamp;
use zurdo_host::{Workspace, locked};

/// The stamps of a path and, if it is a link, of its target.
type Stamps = [Option<Stamp>; 2];

pub(super) struct WatchedTree {
    disk: DiskTree,
    root: PathBuf,
    seen: Mutex<HashMap<PathBuf, Stamps>>,
}

impl WatchedTree {
    pub(super) fn new(workspace: &Workspace) -> Self {
        Self {
            disk: DiskTree::new(workspace),
            root: workspace.root().to_owned(),
            seen: Mutex::default(),
        }
    }

    /// Call it before reading `path`, so that a change in between is not missed.
    pub(super) fn watch(&self, path: &Path) {
        self.seen()
            .entry(path.to_owned())
            .or_insert_with(|| stamps(path));
    }

    /// `None` if nothing has changed since the last call; else those of the changes that are in the
    /// repository.
    pub(super) fn changes(&self) -> Option<Vec<RepoPath>> {
        let mut changed = None;
        for (path, last) in self.seen().iter_mut() {
            let now = stamps(path);
            if *last == now {
                continue;
            }
            *last = now;
            let changed = changed.get_or_insert_with(Vec::new);
            if let Ok(inside) = path.strip_prefix(&self.root)
                && let Some(inside) = inside.to_str()
                && let Ok(inside) = RepoPath::new(inside)
            {
                changed.push(inside);
            }
        }
        changed
    }

    fn seen(&self) -> MutexGuard<'_, HashMap<PathBuf, Stamps>> {
        locked(&self.seen)
    }
}

fn stamps(path: &Path) -> Stamps {
    let own = Stamp::of(path);
    if path.is_symlink()
        && let Ok(target) = path.canonicalize()
    {
        return [own, Stamp::of(&target)];
    }
    [own, None]
}

impl Tree for WatchedTree {
    fn entry(&self, path: &RepoPath) -> Entry {
        self.watch(&self.root.join(path.as_str()));
        self.disk.entry(path)
    }

    fn read(&self, path: &RepoPath) -> io::Result<Vec<u8>> {
        self.watch(&self.root.join(path.as_str()));
        self.disk.read(path)
    }

    /// A folder's stamp changes when a file is added to it or removed.
    fn files(&self, under: &str) -> io::Result<Vec<RepoPath>> {
        self.watch(&self.root.join(under));
        for folder in Path::new(under).ancestors() {
            self.watch(&self.root.join(folder).join(".gitignore"));
        }
        let files = self.disk.files(under)?;
        let mut folders = HashSet::new();
        for file in &files {
            folders.extend(Path::new(file.as_str()).ancestors().skip(1));
        }
        for folder in folders {
            if folder.starts_with(under) {
                self.watch(&self.root.join(folder));
            }
        }
        Ok(files)
    }
}
