//! Where zurdo keeps a project's things outside its working tree.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use sha1::{Digest, Sha1};
use zurdo_host::git::Git;
use zurdo_host::{Workspace, files};

use super::{Project, entries};

/// Its name in a git directory.
const PRIVATE_FOLDER: &str = "zurdo";

impl Project {
    /// Whether the root is a git work tree, or a package in one.
    pub fn is_in_git(&self) -> bool {
        Git::of(&self.workspace).location().is_some()
    }

    /// The git directory, if the root is the top of a work tree.
    fn git_dir(&self) -> Option<PathBuf> {
        let marker = self.root().join(".git");
        if !marker.is_file() {
            return Git::is_repository(self.root()).then_some(marker);
        }
        let git = Git::of(&self.workspace);
        git.path(&["rev-parse", "--absolute-git-dir"]).ok()
    }

    pub(crate) fn snapshot_store(&self) -> PathBuf {
        self.private_folder().join("store")
    }

    /// A folder outside the working tree, for what must survive `git clean -fdx`.
    pub(crate) fn private_folder(&self) -> PathBuf {
        let name = hex::encode(Sha1::digest(self.root().as_os_str().as_bytes()));
        let outside_git = self.state_home().join(name);
        match self.git_dir() {
            // Once the folder outside git is in use it stays in use. Otherwise an agent's
            // `git init` would leave the locks and the guards behind.
            Some(git_dir) if !outside_git.exists() => git_dir.join(PRIVATE_FOLDER),
            _ => outside_git,
        }
    }

    /// This working tree's private folder, and those of the repository's other working trees.
    pub(crate) fn private_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        if self.git_dir().is_some()
            && let Ok(common) = Git::of(&self.workspace).path(&["rev-parse", "--git-common-dir"])
        {
            for linked in entries(&common.join("worktrees")) {
                folders.push(linked.join(PRIVATE_FOLDER));
            }
            folders.push(common.join(PRIVATE_FOLDER));
        }
        folders.push(self.private_folder());
        folders
    }

    /// Where a run's copies of the tree go. They hold work for hours, and a cleaner of temporary
    /// folders would take their old files for rubbish.
    pub(crate) fn home_of_copies(&self) -> PathBuf {
        let folder = self.state_home().join("copies");
        if !folder.starts_with(self.top()) && files::create_private_dir(&folder).is_ok() {
            return folder;
        }
        self.temporary_folder()
    }

    /// A folder for temporary files that is not inside the repository.
    pub(crate) fn temporary_folder(&self) -> PathBuf {
        let folder = std::env::temp_dir();
        match folder.canonicalize() {
            Ok(real) if real.starts_with(self.top()) => PathBuf::from("/tmp"),
            _ => folder,
        }
    }

    /// The command, to give in the root, that applies one of zurdo's patches byte for byte.
    pub fn apply_command(&self, patch: &str) -> String {
        self.apply_command_in(&self.workspace, patch)
    }

    /// `tree` is the user's, or a copy of it.
    pub(crate) fn apply_command_in(&self, tree: &Workspace, patch: &str) -> String {
        let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
        let store = self.snapshot_store();
        let store = store.strip_prefix(tree.root()).unwrap_or(&store);
        let store = quoted(&store.to_string_lossy());
        let is_exact = Git::of(tree).applies_exactly(&tree.root().join(patch));
        let patch = quoted(patch);
        if is_exact {
            return format!("git apply {patch}");
        }
        // The store's settings turn off every conversion.
        format!("git --git-dir {store} --work-tree . apply --whitespace=nowarn {patch}")
    }

    pub(super) fn top(&self) -> PathBuf {
        match Git::of(&self.workspace).location() {
            Some(location) => location.top,
            None => self.root().to_owned(),
        }
    }

    fn state_home(&self) -> PathBuf {
        let folder = match (
            self.workspace.var("XDG_STATE_HOME"),
            self.workspace.var("HOME"),
        ) {
            (Some(folder), _) => PathBuf::from(folder),
            (None, Some(home)) => Path::new(home).join(".local/state"),
            (None, None) => std::env::temp_dir(),
        };
        folder.join("zurdo")
    }
}
