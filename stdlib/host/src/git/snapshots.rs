//! Snapshots of a working tree, in a repository of zurdo's own.
//!
//! It shares no index, config or object with the user's, so `assume-unchanged`, filters and `git gc` cannot touch
//! what it holds. It stores each file byte for byte.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};

use super::{Git, TreeId, Trees, fields};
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
/// These outrank any `.gitattributes` in the tree.
const ATTRIBUTES: &str = "* -text -eol -crlf -ident -filter !working-tree-encoding !diff\n";

pub struct Snapshots {
    user: Git,
    trees: Trees,
    store: PathBuf,
    index: PathBuf,
    left_out: OnceLock<HashSet<PathBuf>>,
    latest: Mutex<Option<Snapshot>>,
}

struct Snapshot {
    tree: TreeId,
    /// `None` for a file that was too fresh for its stamp to be trusted.
    files: HashMap<OsString, Option<Stamp>>,
}

impl Snapshots {
    /// `index` is a cache, and must be unique among those who use `store` at the same time.
    pub fn new(workspace: &Workspace, store: &Path, index: PathBuf) -> Self {
        let git = Git::of(
            &workspace.keeping_vars(|name| matches!(name, "PATH" | "TMPDIR" | "GIT_EXEC_PATH")),
        )
        .with("GIT_CONFIG_NOSYSTEM", "1")
        .with("GIT_DIR", store)
        .with("GIT_WORK_TREE", workspace.root())
        .with("GIT_INDEX_FILE", &index);
        let (user, trees) = (Git::of(workspace), Trees::new(git));
        Self {
            user,
            trees,
            store: store.into(),
            index,
            left_out: OnceLock::new(),
            latest: Mutex::default(),
        }
    }

    /// Keeps these files and folders out of every snapshot, ignored or not. Only the first call counts.
    pub fn leave_out<'a>(&self, paths: impl IntoIterator<Item = &'a String>) {
        self.left_out
            .get_or_init(|| paths.into_iter().map(PathBuf::from).collect());
    }

    pub fn trees(&self) -> &Trees {
        &self.trees
    }

    pub fn take(&self) -> io::Result<TreeId> {
        let mut latest = self.locked();
        let snapshot = self.update(latest.take()).or_else(|_| {
            // A crash may have left the index locked or torn. It is only a cache.
            let _ = fs::remove_file(self.index.with_added_extension("lock"));
            let _ = fs::remove_file(&self.index);
            self.update(None)
        })?;
        Ok(latest.insert(snapshot).tree.clone())
    }

    pub fn latest(&self) -> Option<TreeId> {
        self.locked().as_ref().map(|snapshot| snapshot.tree.clone())
    }

    /// Whether the latest snapshot has this file.
    pub fn holds(&self, path: &str) -> bool {
        self.locked()
            .as_ref()
            .is_some_and(|snapshot| snapshot.files.contains_key(OsStr::new(path)))
    }

    /// Whether `tree` is in the store, after fetching it from the user's repository if only that has it.
    pub fn recover(&self, tree: &TreeId) -> bool {
        let import = || {
            let pack = self.user.run(
                &["pack-objects", "--quiet", "--revs", "--stdout"],
                format!("{tree}\n").as_bytes(),
            )?;
            self.trees.git.run(&["index-pack", "--stdin"], &pack)
        };
        self.trees
            .git
            .run(&["cat-file", "-e", tree.as_str()], &[])
            .is_ok()
            || import().is_ok()
    }

    fn locked(&self) -> MutexGuard<'_, Option<Snapshot>> {
        locked(&self.latest)
    }

    fn update(&self, earlier: Option<Snapshot>) -> io::Result<Snapshot> {
        let git = &self.trees.git;
        let (tree, before) = match earlier {
            Some(Snapshot { tree, files }) => (Some(tree), files),
            None => {
                self.create_store()?;
                let indexed = git.run(&["ls-files", "-z"], &[])?;
                (
                    None,
                    fields(&indexed)
                        .map(|path| (OsStr::from_bytes(path).to_owned(), None))
                        .collect(),
                )
            }
        };
        let mut now = self.user.files()?;
        let is_known = |path: &OsString, stamp: &Stamp| before.get(path) == Some(&Some(*stamp));
        let is_readable = |path: &Path| path.is_symlink() || File::open(path).is_ok();
        let is_left_out = |path: &Path| {
            self.left_out
                .get()
                .is_some_and(|set| path.ancestors().any(|it| set.contains(it)))
        };
        now.retain(|path, stamp| {
            is_known(path, stamp)
                || !is_left_out(path.as_ref()) && is_readable(&git.root().join(path))
        });
        let files = now
            .iter()
            .map(|(path, stamp)| (path.clone(), stamp.is_settled().then_some(*stamp)))
            .collect();

        let gone = joined(before.keys().filter(|path| !now.contains_key(*path)));
        let changed = joined(
            now.iter()
                .filter(|(path, stamp)| !is_known(path, stamp))
                .map(|(path, _)| path),
        );
        if let Some(tree) = tree.filter(|_| gone.is_empty() && changed.is_empty()) {
            return Ok(Snapshot { tree, files });
        }
        if !gone.is_empty() {
            git.run(&["update-index", "--force-remove", "-z", "--stdin"], &gone)?;
        }
        git.run(
            &[
                "update-index",
                "--add",
                "--remove",
                "--replace",
                "-z",
                "--stdin",
            ],
            &changed,
        )?;
        Ok(Snapshot {
            tree: git.line(&["write-tree"])?.try_into()?,
            files,
        })
    }

    /// By hand, since `git init` would copy the user's templates and two of them at once would race.
    fn create_store(&self) -> io::Result<()> {
        files::create_private_dir(&self.store)?;
        ["objects", "refs", "info"]
            .iter()
            .try_for_each(|name| fs::create_dir_all(self.store.join(name)))?;
        for (name, text) in [
            ("config", CONFIG),
            ("info/attributes", ATTRIBUTES),
            ("HEAD", "ref: refs/heads/none\n"),
        ] {
            let path = self.store.join(name);
            if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
                files::replace(&path, text.as_bytes())?;
            }
        }
        Ok(())
    }
}

/// Sorted, because git inserts each path into a sorted list.
fn joined<'a>(paths: impl Iterator<Item = &'a OsString>) -> Vec<u8> {
    let mut paths: Vec<&[u8]> = paths.map(|path| path.as_bytes()).collect();
    paths.sort_unstable();
    paths
        .iter()
        .flat_map(|path| path.iter().chain(b"\0"))
        .copied()
        .collect()
}
