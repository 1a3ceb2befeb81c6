//! Confining a command with bubblewrap: it may write its working tree and little else.

mod mounts;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, io};

use self::mounts::{Mount, Mounts};
use crate::{TempFolder, Workspace, files, locked};

/// It is set for every command inside.
pub const SANDBOX_VARIABLE: &str = "ZURDO_SANDBOX";
/// They lead to sockets through which a command could act outside.
pub(crate) const DROPPED_VARIABLES: [&str; 2] = ["SSH_AUTH_SOCK", "TMUX"];
pub(crate) const TMP: &str = "/tmp";
/// Without the first two, root could unmount what hides a folder.
const NAMESPACES: &str = "--unshare-user --cap-drop ALL --unshare-pid";
const SYSTEM: &str = "--ro-bind / / --dev /dev --proc /proc";

/// Paths are absolute unless they are said to start at the root.
#[derive(Debug, Default)]
pub struct SandboxRules {
    /// The top of the user's work tree.
    pub original: PathBuf,
    /// How many folders the root lies below the top, there and in every copy.
    pub depth: usize,
    pub writable: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    pub unreadable: Vec<PathBuf>,
    /// From the root, in whichever tree a command runs.
    pub read_only_in_tree: Vec<PathBuf>,
    /// Folders from the root that stay writable inside those. They are made if they are missing.
    pub outputs_in_tree: Vec<PathBuf>,
    /// Folders from the root of which the sandbox has its own, at first empty.
    pub private_in_tree: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct Sandbox {
    bubblewrap: PathBuf,
    rules: SandboxRules,
    /// It holds the `/tmp` of each tree.
    temporary: TempFolder,
    /// For the root of each tree, more paths from there that are read-only for now.
    frozen: Mutex<HashMap<PathBuf, Vec<PathBuf>>>,
}

/// What one workspace may do beyond the rules.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extras {
    pub writable: Vec<PathBuf>,
    /// Whether all that a command starts ends with it.
    pub leaves_nothing: bool,
}

impl Sandbox {
    pub fn new(bubblewrap: PathBuf, rules: SandboxRules, temporary: TempFolder) -> Self {
        Self {
            bubblewrap,
            rules,
            temporary,
            frozen: Mutex::default(),
        }
    }

    pub(crate) fn freeze(&self, root: &Path, paths: Vec<PathBuf>) {
        locked(&self.frozen).insert(root.to_owned(), paths);
    }

    /// The words to put before a command. `named` are its program, and the paths that it is given.
    pub(crate) fn prefix(
        &self,
        workspace: &Workspace,
        extras: &Extras,
        named: &[&OsStr],
    ) -> io::Result<Vec<OsString>> {
        let mut words = vec![self.bubblewrap.clone().into_os_string()];
        words.extend(NAMESPACES.split(' ').map(OsString::from));
        words.extend(SYSTEM.split(' ').map(OsString::from));
        if extras.leaves_nothing {
            words.push("--die-with-parent".into());
        }
        words.extend(self.mounts(workspace, extras, named)?.arguments());
        words.extend(["--chdir".into(), workspace.root().into(), "--".into()]);
        Ok(words)
    }

    /// Of two rules for one path, the later one holds.
    fn mounts(
        &self,
        workspace: &Workspace,
        extras: &Extras,
        named: &[&OsStr],
    ) -> io::Result<Mounts> {
        let rules = &self.rules;
        let root = workspace.root();
        let top = root.ancestors().nth(rules.depth).unwrap_or(root);
        let mut mounts = Mounts::default();
        mounts.add(
            Path::new(TMP),
            Mount::Replaced(self.temporary_folder_of(root)?),
        );
        for folder in self.needed_in_tmp(workspace, named) {
            mounts.add(&folder, Mount::Visible);
        }
        for path in rules.writable.iter().chain(&extras.writable) {
            mounts.add(path, Mount::Writable);
        }
        mounts.add(&rules.original, Mount::ReadOnly);
        mounts.add(top, Mount::Writable);

        let mut read_only = vec![top.join(".git"), top.join(".zurdo")];
        read_only.extend_from_slice(&rules.read_only);
        let frozen = locked(&self.frozen).get(root).cloned().unwrap_or_default();
        for path in rules.read_only_in_tree.iter().chain(&frozen) {
            read_only.push(root.join(path));
        }
        for folder in &rules.outputs_in_tree {
            let folder = root.join(folder);
            files::create_ignored_dir(&folder)?;
            mounts.add(&folder, Mount::Writable);
        }
        for folder in &rules.private_in_tree {
            let folder = root.join(folder);
            files::create_ignored_dir(&folder)?;
            mounts.add(&folder, Mount::Replaced(self.temporary_folder_of(&folder)?));
        }
        for path in &read_only {
            mounts.add(path, Mount::ReadOnly);
        }
        mounts.add(self.temporary.path(), Mount::Unreadable);
        for path in &rules.unreadable {
            mounts.add(path, Mount::Unreadable);
        }
        Ok(mounts)
    }

    fn temporary_folder_of(&self, owner: &Path) -> io::Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        owner.hash(&mut hasher);
        let folder = self.temporary.path().join(hasher.finish().to_string());
        fs::create_dir_all(&folder)?;
        Ok(folder)
    }

    /// The entries of the real `/tmp` that a tree, a program or a variable lies in.
    fn needed_in_tmp(&self, workspace: &Workspace, named: &[&OsStr]) -> Vec<PathBuf> {
        let mut paths = vec![self.rules.original.clone(), workspace.root().to_owned()];
        paths.extend(env::current_exe());
        paths.extend_from_slice(&self.rules.read_only);
        paths.extend(named.iter().map(PathBuf::from));
        for (name, value) in workspace.env() {
            if !DROPPED_VARIABLES.iter().any(|it| name == it) {
                paths.extend(env::split_paths(value));
            }
        }
        let mut entries = Vec::new();
        for path in paths {
            let mut ancestors = path.ancestors();
            let entry = ancestors.find(|it| it.parent() == Some(Path::new(TMP)));
            entries.extend(entry.map(Path::to_owned));
        }
        entries
    }
}
