//! The repository that holds the snapshots: making it, mending it, and keeping it small.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{error, fmt};

use super::{Git, TreeId};
use crate::files;

/// No file counts as big, since git would write it to a pack of its own, whole, at each change.
const CONFIG: &str = "[core]
repositoryformatversion = 0
filemode = true
compression = 1
bigFileThreshold = 1024g
fsync = loose-object,pack
fsyncMethod = batch
[pack]
threads = 1
windowMemory = 256m
";
/// These attributes turn off every conversion, and outrank any `.gitattributes` in the tree.
pub(super) const ATTRIBUTES: &str =
    "* -text -eol -crlf -ident -filter !working-tree-encoding !diff\n";
/// A delta takes a few times its file's size in memory.
pub(super) const NO_DELTA_OF_HUGE_FILES: &str = "core.bigFileThreshold=256m";
/// Less waste than this is not worth the time.
const SLACK_BYTES: u64 = 8 << 20;
/// This file has the store's size after it was last pruned.
const PRUNED_SIZE: &str = "pruned-size";
/// How git says that an object is missing or cannot be read.
const SIGNS_OF_DAMAGE: [&str; 8] = [
    "bad object",
    "bad tree object",
    "corrupt",
    "inflate",
    "invalid object",
    "is empty",
    "not a valid",
    "unable to read",
];

pub struct SnapshotStore {
    git: Git,
    path: PathBuf,
    /// Whoever uses the store holds this shared, and whoever prunes it holds it alone.
    in_use: OnceLock<File>,
}

impl SnapshotStore {
    pub(super) fn new(git: Git, path: &Path) -> Self {
        Self {
            git: git.with_setting(NO_DELTA_OF_HUGE_FILES),
            path: path.to_owned(),
            in_use: OnceLock::new(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Creates the store without `git init`, which would copy the user's templates, and would race
    /// with another `git init` in the same place.
    pub fn open(&self) -> io::Result<()> {
        files::create_private_dir(&self.path)?;
        for folder in ["objects/pack", "refs", "info"] {
            fs::create_dir_all(self.path.join(folder))?;
        }
        if self.in_use.get().is_none() {
            let path = self.path.join("in-use");
            let file = files::private_options().create(true).open(path)?;
            file.lock_shared()?;
            let _ = self.in_use.set(file);
        }
        self.write_if_different("config", CONFIG)?;
        self.write_if_different("info/attributes", ATTRIBUTES)?;
        self.write_if_different("HEAD", "ref: refs/heads/none\n")
    }

    /// Another run may be writing the same file, so the draft has a name of its own.
    fn write_if_different(&self, name: &str, text: &str) -> io::Result<()> {
        let path = self.path.join(name);
        if fs::read(&path).is_ok_and(|present| present == text.as_bytes()) {
            return Ok(());
        }
        let mut draft = tempfile::NamedTempFile::new_in(&self.path)?;
        draft.write_all(text.as_bytes())?;
        draft.persist(path)?;
        Ok(())
    }

    /// Deletes the empty files that a power cut can leave. Git would never write those objects
    /// again.
    pub fn remove_empty_objects(&self) {
        let mut is_damaged = false;
        for (path, size) in self.object_files() {
            if size == 0 && !is_draft(&path) {
                is_damaged = true;
                let _ = fs::remove_file(path);
            }
        }
        if is_damaged {
            self.remove_indexes(None);
        }
    }

    /// Stores the versions of each file as deltas. Nothing is dropped, so this is safe at any time.
    pub(super) fn pack(&self) -> io::Result<()> {
        let args = ["repack", "-a", "-d", "-n", "-q", "--keep-unreachable"];
        self.git.run(&args, &[]).map(drop)
    }

    /// Whether the store has grown well past `latest`, the snapshot of the tree as it is now.
    pub fn is_worth_pruning(&self, latest: &TreeId) -> bool {
        let size = self.size();
        let pruned = fs::read_to_string(self.path.join(PRUNED_SIZE)).unwrap_or_default();
        let has_outgrown = |base: &str| {
            let base: u64 = base.parse().unwrap_or(0);
            size > base + base / 2 + SLACK_BYTES
        };
        let args = ["rev-list", "--objects", "--disk-usage", latest.as_str()];
        has_outgrown(&pruned) && has_outgrown(&self.git.line(&args).unwrap_or_default())
    }

    /// For when snapshots have been let go, so that pruning may pay although nothing has grown.
    pub fn forget_pruning(&self) {
        let _ = fs::remove_file(self.path.join(PRUNED_SIZE));
    }

    /// Drops all but the trees that `find_wanted` names, and all indexes but `own_index`. It does
    /// nothing while anyone else uses the store.
    pub(super) fn prune(
        &self,
        own_index: &Path,
        find_wanted: impl FnOnce() -> Vec<TreeId>,
    ) -> io::Result<()> {
        let Some(lock) = self.in_use.get() else {
            return Ok(());
        };
        let mut pruned = Ok(());
        if lock.try_lock().is_ok() {
            pruned = self.keep_only(&find_wanted());
            self.remove_indexes(Some(own_index));
        }
        lock.lock_shared()?;
        pruned
    }

    fn keep_only(&self, wanted: &[TreeId]) -> io::Result<()> {
        let ids: String = wanted.iter().map(|id| format!("{id}\n")).collect();
        let args = ["cat-file", "--batch-check=%(objectname) %(objecttype)"];
        let kinds = self.git.run(&args, ids.as_bytes())?;
        let mut trees = String::new();
        for line in String::from_utf8_lossy(&kinds).lines() {
            if let Some(id) = line.strip_suffix(" tree") {
                trees += &format!("{id}\n");
            }
        }

        let old_files = self.object_files();
        // Git reads a relative path from the top of its work tree.
        let packer = self.git.clone().with_env("GIT_WORK_TREE", &self.path);
        let packer = packer.in_folder(&self.path);
        let args = ["pack-objects", "--quiet", "--revs", "objects/pack/pack"];
        let name = packer.run(&args, trees.as_bytes())?;
        let name = format!("pack-{}", String::from_utf8_lossy(name.trim_ascii()));
        for (path, _) in old_files {
            if path.file_stem() != Some(name.as_ref()) {
                fs::remove_file(path)?;
            }
        }
        fs::write(self.path.join(PRUNED_SIZE), self.size().to_string())
    }

    /// An index is only a cache, and must not name objects that are gone.
    fn remove_indexes(&self, except: Option<&Path>) {
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let path = entry.path();
            if path.extension() == Some("index".as_ref()) && Some(&*path) != except {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn size(&self) -> u64 {
        self.object_files().iter().map(|(_, size)| size).sum()
    }

    /// The loose objects, the packs and the drafts of both, each with its size.
    fn object_files(&self) -> Vec<(PathBuf, u64)> {
        let objects = self.path.join("objects");
        let mut found = Vec::new();
        let mut folders = vec![objects.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                match entry.metadata() {
                    Ok(it) if it.is_file() => found.push((entry.path(), it.len())),
                    Ok(_) if entry.file_name() != "info" => folders.push(entry.path()),
                    _ => {}
                }
            }
        }
        found
    }
}

fn is_draft(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.contains("tmp")
}

/// The cause of an [`io::Error`] from a store that lacks an object, or cannot read one.
#[derive(Debug)]
pub struct DamagedStore {
    pub path: PathBuf,
    message: String,
}

impl DamagedStore {
    pub fn behind(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }

    /// The error for a git command that failed in the store at `path`.
    pub(super) fn if_shown_by(message: String, path: &Path) -> io::Error {
        let lowercase = message.to_lowercase();
        if !SIGNS_OF_DAMAGE.iter().any(|sign| lowercase.contains(sign)) {
            return io::Error::other(message);
        }
        let path = path.to_owned();
        io::Error::other(Self { path, message })
    }
}

impl fmt::Display for DamagedStore {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl error::Error for DamagedStore {}
