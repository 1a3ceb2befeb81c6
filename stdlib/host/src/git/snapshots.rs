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
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::{Git, TreeId, Trees, fields, push_field};
use crate::files::{self, Stamp};
use crate::{Workspace, locked};

const CONFIG: &str = "[core]
repositoryformatversion = 0
filemode = true
compression = 1
bigFileThreshold = 16m
fsync = loose-object,pack
fsyncMethod = batch
";
/// These attributes turn off every conversion, and outrank any `.gitattributes` in the tree.
const ATTRIBUTES: &str = "* -text -eol -crlf -ident -filter !working-tree-encoding !diff\n";

pub struct Snapshots {
    /// The user's repository, which says what the files of the working tree are.
    user: Git,
    trees: Trees,
    store: PathBuf,
    index: PathBuf,
    left_out: OnceLock<HashSet<PathBuf>>,
    latest: Mutex<Option<Snapshot>>,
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
        let git = Git::of(&isolated)
            .with_env("GIT_CONFIG_NOSYSTEM", "1")
            .with_env("GIT_DIR", store)
            .with_env("GIT_WORK_TREE", workspace.root())
            .with_env("GIT_INDEX_FILE", &index);
        Self {
            user: Git::of(workspace),
            trees: Trees::new(git),
            store: store.into(),
            index,
            left_out: OnceLock::new(),
            latest: Mutex::default(),
        }
    }

    /// Lets the store read the objects of `other`, to which it never writes.
    pub fn borrow_objects(&self, other: &Path) -> io::Result<()> {
        let info = self.store.join("objects/info");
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
            .get_or_init(|| paths.into_iter().map(PathBuf::from).collect());
    }

    pub fn trees(&self) -> &Trees {
        &self.trees
    }

    /// Stores the working tree as it is now.
    pub fn take(&self) -> io::Result<TreeId> {
        let mut latest = self.locked();
        let snapshot = match self.update(latest.take()) {
            Ok(snapshot) => snapshot,
            Err(_) => {
                // A crash may have left the index locked or torn. It is only a cache.
                let _ = fs::remove_file(self.index.with_added_extension("lock"));
                let _ = fs::remove_file(&self.index);
                self.update(None)?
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
            Some(snapshot) => snapshot.files.contains_key(OsStr::new(path)),
            None => false,
        }
    }

    /// Whether `tree` is in the store. If only the user's repository has it, it is fetched first.
    pub fn recover(&self, tree: &TreeId) -> bool {
        let lookup = self.trees.git.run(&["cat-file", "-e", tree.as_str()], &[]);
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
    fn update(&self, earlier: Option<Snapshot>) -> io::Result<Snapshot> {
        let (earlier_tree, before) = match earlier {
            Some(Snapshot { tree, files }) => (Some(tree), files),
            None => {
                self.create_store()?;
                (None, self.indexed_files()?)
            }
        };

        let now = self.user.files()?;
        let mut files = Stamps::with_capacity(now.len());
        let mut changed = Vec::new();
        for (path, stamp) in now {
            let is_unchanged = before.get(&path) == Some(&Some(stamp));
            if !is_unchanged {
                if self.is_left_out(path.as_ref()) || !self.is_readable(path.as_ref()) {
                    continue;
                }
                changed.push(path.clone());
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
        let add = [
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ];
        git.run(&add, &sorted_fields(changed))?;
        let tree = git.write_tree()?;
        Ok(Snapshot { tree, files })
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

    /// Creates the store without `git init`, which would copy the user's templates, and would race
    /// with another `git init` in the same place.
    fn create_store(&self) -> io::Result<()> {
        files::create_private_dir(&self.store)?;
        for folder in ["objects", "refs", "info"] {
            fs::create_dir_all(self.store.join(folder))?;
        }
        self.write_if_different("config", CONFIG)?;
        self.write_if_different("info/attributes", ATTRIBUTES)?;
        self.write_if_different("HEAD", "ref: refs/heads/none\n")
    }

    fn write_if_different(&self, name: &str, text: &str) -> io::Result<()> {
        let path = self.store.join(name);
        match fs::read(&path) {
            Ok(present) if present == text.as_bytes() => Ok(()),
            _ => files::replace(&path, text.as_bytes()),
        }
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
