//! Snapshots of a working tree, in a repository of zurdo's own.
//!
//! That repository shares no index, config or object with the user's, so `assume-unchanged`,
//! filters and `git gc` cannot touch what it holds. It stores each file byte for byte.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::{Git, SnapshotStore, TreeId, Trees, fields, push_field};
use crate::files::{self, Stamp};
use crate::{TempFolder, Workspace, locked, names};

/// How often a snapshot starts over because files changed while git read them.
const TRIES: usize = 6;
/// When files of this size in all have been stored anew, their versions are packed.
const PACK_AFTER_BYTES: u64 = 32 << 20;
const ADD: [&str; 6] = [
    "update-index",
    "--add",
    "--remove",
    "--replace",
    "-z",
    "--stdin",
];

pub struct Snapshots {
    /// The user's repository, which says what the files of the working tree are.
    user: Git,
    trees: Trees,
    store: SnapshotStore,
    index: PathBuf,
    left_out: OnceLock<HashSet<PathBuf>>,
    latest: Mutex<Option<Snapshot>>,
    /// The size of the new versions of files since the store was last packed.
    rewritten_bytes: AtomicU64,
}

struct Snapshot {
    tree: TreeId,
    files: Stamps,
}

/// The stamp of each file in a snapshot. It is `None` if the file was too fresh for its stamp to be
/// trusted, so that the next snapshot reads the file again.
type Stamps = HashMap<OsString, Option<Stamp>>;

impl Snapshots {
    /// `index` is a cache, and must be unique among those who use `store` at the same time.
    pub fn new(workspace: &Workspace, store: &Path, index: PathBuf) -> Self {
        let isolated =
            workspace.keeping_vars(|name| matches!(name, "PATH" | "TMPDIR" | "GIT_EXEC_PATH"));
        let mut git = Git::of(&isolated)
            .with_env("GIT_CONFIG_NOSYSTEM", "1")
            .with_env("GIT_DIR", store)
            .with_env("GIT_WORK_TREE", workspace.root())
            .with_env("GIT_INDEX_FILE", &index);
        git.store = Some(store.to_owned());
        Self {
            user: Git::of(workspace),
            store: SnapshotStore::new(git.clone(), store),
            trees: Trees::new(git),
            index,
            left_out: OnceLock::new(),
            latest: Mutex::default(),
            rewritten_bytes: AtomicU64::default(),
        }
    }

    /// Lets the store read the objects of `other`, to which it never writes.
    pub fn borrow_objects(&self, other: &Path) -> io::Result<()> {
        let info = self.store.path().join("objects/info");
        fs::create_dir_all(&info)?;
        fs::write(
            info.join("alternates"),
            other.join("objects").as_os_str().as_bytes(),
        )
    }

    /// Keeps these files and folders out of every snapshot, whether or not they are ignored. Only
    /// the first call counts.
    pub fn leave_out<'a>(&self, paths: impl IntoIterator<Item = &'a String>) {
        self.left_out
            .get_or_init(|| paths.into_iter().map(|it| names::to_path(it)).collect());
    }

    pub fn trees(&self) -> &Trees {
        &self.trees
    }

    pub fn store(&self) -> &SnapshotStore {
        &self.store
    }

    /// Packs the store if large files have been stored again and again.
    pub fn pack_if_grown(&self) -> io::Result<()> {
        if self.rewritten_bytes.load(Ordering::Relaxed) < PACK_AFTER_BYTES {
            return Ok(());
        }
        self.rewritten_bytes.store(0, Ordering::Relaxed);
        self.store.pack()
    }

    /// Drops every snapshot but the latest and those that `find_wanted` names. It does nothing
    /// while anyone else uses the store.
    pub fn prune(&self, find_wanted: impl FnOnce() -> Vec<TreeId>) -> io::Result<()> {
        self.store.prune(&self.index, || {
            let mut wanted = find_wanted();
            wanted.extend(self.latest());
            wanted
        })
    }

    /// Stores the working tree as it is now.
    pub fn take(&self) -> io::Result<TreeId> {
        self.take_listed(None)
    }

    /// The same, for a caller that may just have got what [`Git::files`] would give.
    pub fn take_listed(&self, files: Option<HashMap<OsString, Stamp>>) -> io::Result<TreeId> {
        let mut latest = self.locked();
        let snapshot = match self.update(latest.take(), files) {
            Ok(snapshot) => snapshot,
            Err(_) => {
                // A crash may have left the index locked or torn. It is only a cache.
                let _ = fs::remove_file(self.index.with_added_extension("lock"));
                let _ = fs::remove_file(&self.index);
                self.update(None, None)?
            }
        };
        let tree = snapshot.tree.clone();
        *latest = Some(snapshot);
        Ok(tree)
    }

    pub fn latest(&self) -> Option<TreeId> {
        self.locked().as_ref().map(|snapshot| snapshot.tree.clone())
    }

    /// Whether the latest snapshot has this file.
    pub fn holds(&self, path: &str) -> bool {
        match &*self.locked() {
            Some(snapshot) => snapshot
                .files
                .contains_key(names::to_path(path).as_os_str()),
            None => false,
        }
    }

    /// Whether all of `tree` is in the store. If only the user's repository has it, it is fetched first.
    pub fn recover(&self, tree: &TreeId) -> bool {
        let args = ["rev-list", "--objects", "--quiet", tree.as_str()];
        let lookup = self.store.open().and(self.trees.git.run(&args, &[]));
        lookup.is_ok() || self.fetch(tree).is_ok()
    }

    /// Copies `tree` and all that it holds from the user's repository to the store.
    fn fetch(&self, tree: &TreeId) -> io::Result<()> {
        let args = ["pack-objects", "--quiet", "--revs", "--stdout"];
        let pack = self.user.run(&args, format!("{tree}\n").as_bytes())?;
        self.trees.git.run(&["index-pack", "--stdin"], &pack)?;
        Ok(())
    }

    fn locked(&self) -> MutexGuard<'_, Option<Snapshot>> {
        locked(&self.latest)
    }

    /// Takes a snapshot. Git reads only the files whose stamps differ from those in `earlier`.
    fn update(
        &self,
        earlier: Option<Snapshot>,
        listed: Option<HashMap<OsString, Stamp>>,
    ) -> io::Result<Snapshot> {
        let (earlier_tree, before) = match earlier {
            Some(Snapshot { tree, files }) => (Some(tree), files),
            None => {
                self.store.open()?;
                (None, self.indexed_files()?)
            }
        };

        let now = match listed {
            Some(files) => files,
            None => self.user.files()?,
        };
        let mut files = Stamps::with_capacity(now.len());
        let mut changed = Vec::new();
        for (path, stamp) in now {
            let is_unchanged = before.get(&path) == Some(&Some(stamp));
            if !is_unchanged {
                if self.is_left_out(path.as_ref()) || !self.is_readable(path.as_ref()) {
                    continue;
                }
                if earlier_tree.is_some() && before.contains_key(&path) {
                    self.rewritten_bytes
                        .fetch_add(stamp.size(), Ordering::Relaxed);
                }
                changed.push((path.clone(), stamp));
            }
            files.insert(path, stamp.is_settled().then_some(stamp));
        }
        let mut gone = Vec::new();
        for path in before.into_keys() {
            if !files.contains_key(&path) {
                gone.push(path);
            }
        }
        if let Some(tree) = earlier_tree
            && gone.is_empty()
            && changed.is_empty()
        {
            return Ok(Snapshot { tree, files });
        }

        let git = &self.trees.git;
        if !gone.is_empty() {
            let remove = ["update-index", "--force-remove", "-z", "--stdin"];
            git.run(&remove, &sorted_fields(gone))?;
        }
        self.add(changed)?;
        let tree = git.write_tree()?;
        Ok(Snapshot { tree, files })
    }

    /// Git gives up on a file that changes while it is read. Such a file is copied as it comes, and
    /// stored from the copy.
    fn add(&self, mut files: Vec<(OsString, Stamp)>) -> io::Result<()> {
        let git = &self.trees.git;
        let mut tries_left = TRIES;
        loop {
            let paths = files.iter().map(|(path, _)| path.clone()).collect();
            let Err(error) = git.run(&ADD, &sorted_fields(paths)) else {
                return Ok(());
            };
            let is_busy = |(path, stamp): &mut (OsString, Stamp)| {
                Stamp::of(&git.root().join(path)) != Some(*stamp)
            };
            let busy: Vec<_> = files.extract_if(.., is_busy).map(|it| it.0).collect();
            tries_left -= 1;
            if busy.is_empty() || tries_left == 0 {
                return Err(error);
            }
            // Git crashes, and leaves its lock, if a file that it has mapped gets shorter.
            let _ = fs::remove_file(self.index.with_added_extension("lock"));
            self.add_copies(busy)?;
        }
    }

    fn add_copies(&self, paths: Vec<OsString>) -> io::Result<()> {
        let git = &self.trees.git;
        let copies = TempFolder::new("snapshot")?;
        for path in &paths {
            match files::copy_entry(&git.root().join(path), &copies.path().join(path)) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        let git = git.clone().with_env("GIT_WORK_TREE", copies.path());
        let git = git.in_folder(copies.path());
        git.run(&ADD, &sorted_fields(paths)).map(drop)
    }

    /// The files that an earlier process left in the index. Their stamps are not known.
    fn indexed_files(&self) -> io::Result<Stamps> {
        let listing = self.trees.git.run(&["ls-files", "-z"], &[])?;
        let mut files = Stamps::new();
        for path in fields(&listing) {
            files.insert(OsStr::from_bytes(path).to_owned(), None);
        }
        Ok(files)
    }

    fn is_left_out(&self, path: &Path) -> bool {
        let Some(left_out) = self.left_out.get() else {
            return false;
        };
        path.ancestors().any(|ancestor| left_out.contains(ancestor))
    }

    fn is_readable(&self, path: &Path) -> bool {
        let on_disk = self.trees.git.root().join(path);
        on_disk.is_symlink() || File::open(on_disk).is_ok()
    }
}

/// The input for `git update-index -z --stdin`. Git inserts each path into a sorted list, which is
/// fastest when the paths come in order.
fn sorted_fields(mut paths: Vec<OsString>) -> Vec<u8> {
    paths.sort_unstable();
    let mut input = Vec::new();
    for path in paths {
        push_field(&mut input, path.as_bytes());
    }
    input
}
