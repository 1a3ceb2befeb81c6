//! The user's working tree as `git status` sees it, to compare with a commit.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::replacing::is_executable;
use super::trees::Blob;
use super::{Git, TreeId, Trees, fields, push_field, text};
use crate::{Workspace, names};

/// These outrank any setting under which `git add` would pass over a change, or refuse a file.
const SETTINGS: [&str; 6] = [
    "core.sparseCheckout=false",
    "index.sparse=false",
    "core.safecrlf=false",
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
];
/// Git gives up on a file that changes while it is read.
const TRIES: usize = 5;

#[derive(Clone)]
pub(super) struct WorkingTree {
    /// It has a scratch index, and writes its objects to a scratch folder.
    git: Git,
    user_index: PathBuf,
    index: PathBuf,
}

impl Trees {
    /// The trees of the user's repository. New objects and the index go to `scratch`.
    pub fn of_repository(workspace: &Workspace, scratch: &Path) -> io::Result<Self> {
        let user = Git::of(workspace);
        let objects = user.path(&["rev-parse", "--git-path", "objects"])?;
        fs::create_dir_all(scratch.join("objects/info"))?;
        let alternates = scratch.join("objects/info/alternates");
        fs::write(alternates, objects.as_os_str().as_bytes())?;

        let index = scratch.join("index");
        let mut git = user
            .clone()
            .with_env("GIT_OBJECT_DIRECTORY", scratch.join("objects"))
            .with_env("GIT_INDEX_FILE", &index);
        for setting in SETTINGS {
            git = git.with_setting(setting);
        }
        // To this git the root is the top, so its trees can be those of one package.
        let rooted = git
            .clone()
            .with_env("GIT_DIR", user.path(&["rev-parse", "--git-dir"])?)
            .with_env("GIT_WORK_TREE", workspace.root());
        let working_tree = WorkingTree {
            git,
            user_index: user.path(&["rev-parse", "--git-path", "index"])?,
            index,
        };
        Ok(Self {
            git: rooted,
            working_tree: Some(Box::new(working_tree)),
        })
    }

    /// The tree that committing everything under the root would record, even files that the user's
    /// index claims to be unchanged.
    pub fn of_working_tree(&self) -> io::Result<TreeId> {
        let working_tree = self.working_tree()?;
        let mut stored = working_tree.store(&[]);
        for _ in 1..TRIES {
            stored = stored.or_else(|_| working_tree.store(&working_tree.fresh_files()?));
        }
        self.part_under_root(stored?.as_str())
    }

    /// What a commit, or a tree of the whole repository, has under the root.
    pub fn part_under_root(&self, revision: &str) -> io::Result<TreeId> {
        let git = &self.working_tree()?.git;
        let name = format!("{revision}:./");
        match git.line(&["rev-parse", "--verify", "--quiet", &name]) {
            Ok(id) => id.try_into(),
            Err(_) => git.line(&["mktree"])?.try_into(),
        }
    }

    /// The files inside submodules that differ from the commits which `tree` has for them.
    pub fn changed_in_submodules(&self, tree: &TreeId) -> io::Result<Vec<String>> {
        let listing = self.git.run(&["ls-tree", "-r", "-z", tree.as_str()], &[])?;
        let mut changed = Vec::new();
        for entry in fields(&listing) {
            let entry = text(entry);
            let Some(entry) = entry.strip_prefix("160000 commit ") else {
                continue;
            };
            let (commit, folder) = entry.split_once('\t').unwrap_or_default();
            let root = self.git.root().join(names::to_path(folder));
            if !Git::is_repository(&root) {
                continue;
            }
            for path in changed_since(&self.git.at(&root), commit)? {
                changed.push(format!("{folder}/{path}"));
            }
        }
        Ok(changed)
    }

    fn working_tree(&self) -> io::Result<&WorkingTree> {
        let missing = || io::Error::other("a snapshot store has no index of the user's");
        self.working_tree.as_deref().ok_or_else(missing)
    }
}

/// Every file counts as changed if the repository lacks `commit`.
fn changed_since(git: &Git, commit: &str) -> io::Result<Vec<String>> {
    let diff = ["diff", "--name-only", "--no-renames", "-z", commit, "--"];
    let mut listing = match git.run(&diff, &[]) {
        Ok(listing) => listing,
        Err(_) => git.run(&["ls-files", "-z"], &[])?,
    };
    listing.extend(git.run(&["ls-files", "-z", "--others", "--exclude-standard"], &[])?);
    Ok(fields(&listing).map(text).collect())
}

impl WorkingTree {
    /// Returns the tree of the whole repository. Git is not let near the `busy` files.
    fn store(&self, busy: &[String]) -> io::Result<TreeId> {
        self.copy_index()?;
        let mut outside_the_cone = Vec::new();
        let mut assumed_unchanged = Vec::new();
        for entry in self.git.index_entries()? {
            let path: &OsStr = entry.path.as_ref();
            // What a sparse checkout leaves out has not been deleted.
            let is_there = || self.git.root().join(path).symlink_metadata().is_ok();
            if entry.skips_worktree && is_there() {
                push_field(&mut outside_the_cone, path.as_bytes());
            }
            if entry.is_assumed_unchanged {
                push_field(&mut assumed_unchanged, path.as_bytes());
            }
        }
        let git = &self.git;
        git.set_index_flag("--no-skip-worktree", &outside_the_cone)?;
        git.set_index_flag("--no-assume-unchanged", &assumed_unchanged)?;
        let mut pathspecs = Vec::new();
        push_field(&mut pathspecs, b".");
        for path in busy {
            if self.add_as_it_comes(path).is_ok() {
                push_field(
                    &mut pathspecs,
                    format!(":(exclude,literal){path}").as_bytes(),
                );
            }
        }
        let args = [
            "add",
            "--all",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ];
        git.run(&args, &pathspecs)?;
        git.write_tree()
    }

    /// The regular files that have only just been written.
    fn fresh_files(&self) -> io::Result<Vec<String>> {
        let mut fresh = Vec::new();
        for (path, stamp) in self.git.files()? {
            if !stamp.is_settled() && !self.git.root().join(&path).is_symlink() {
                fresh.extend(path.into_string());
            }
        }
        Ok(fresh)
    }

    fn add_as_it_comes(&self, path: &str) -> io::Result<()> {
        let git = &self.git;
        let file = git.root().join(path);
        let mode = if is_executable(file.metadata()?.mode()) {
            "100755"
        } else {
            "100644"
        };
        let args = ["hash-object", "-w", "--stdin", "--path", path];
        let id = git.run(&args, &fs::read(file)?)?;
        let prefix = git.location().map(|it| it.prefix).unwrap_or_default();
        let entry = Blob::new(mode, &text(id.trim_ascii())).index_entry(&prefix.join(path));
        git.run(&["update-index", "-z", "--index-info"], &entry)
            .map(drop)
    }

    /// The copy keeps the time, by which git tells whether an entry is too fresh to trust.
    fn copy_index(&self) -> io::Result<()> {
        let _ = fs::remove_file(&self.index);
        let _ = fs::remove_file(self.index.with_added_extension("lock"));
        let Ok(mut original) = File::open(&self.user_index) else {
            return Ok(());
        };
        let mut copy = File::create_new(&self.index)?;
        io::copy(&mut original, &mut copy)?;
        copy.set_modified(original.metadata()?.modified()?)
    }
}
