//! Where commands run, and with which environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::sandbox::{Extras, Sandbox};

/// Whether a path from the root is zurdo's own state, which never counts as part of the tree.
pub fn is_state(path: impl AsRef<Path>) -> bool {
    path.as_ref()
        .strip_prefix(".zurdo")
        .is_ok_and(|rest| rest != "" && rest != "config.toml")
}

/// A tree and the environment of every command that runs in it.
#[derive(Clone, Debug)]
pub struct Workspace {
    root: PathBuf,
    env: BTreeMap<OsString, OsString>,
    /// Empty for none.
    pub(crate) presence: PathBuf,
    /// It confines supervised commands. Git and other trusted helpers stay outside.
    pub(crate) sandbox: Option<Arc<Sandbox>>,
    pub(crate) extras: Extras,
}

impl Workspace {
    /// `root`, with this process's environment.
    pub fn inheriting(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            env: std::env::vars_os().collect(),
            presence: PathBuf::new(),
            sandbox: None,
            extras: Extras::default(),
        }
    }

    /// Each supervised command will hold a shared lock on `file` while any of its processes lives, even past
    /// zurdo's own death. The next run can wait for that.
    pub fn with_presence(self, file: &Path) -> Self {
        Self {
            presence: file.to_owned(),
            ..self
        }
    }

    /// The same tree, and every copy of it, with its commands confined or, for `None`, free.
    pub fn with_sandbox(&self, sandbox: Option<Sandbox>) -> Self {
        Self {
            sandbox: sandbox.map(Arc::new),
            ..self.clone()
        }
    }

    pub fn is_sandboxed(&self) -> bool {
        self.sandbox.is_some()
    }

    /// The same tree, whose sandbox may write `paths` too.
    pub fn may_write(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.extras.writable.extend(paths);
        self
    }

    /// The same tree, in whose sandbox no process outlives the command that started it.
    pub fn leaving_nothing(mut self) -> Self {
        self.extras.leaves_nothing = true;
        self
    }

    /// From now on the sandbox cannot write these paths from the root, in place of earlier ones.
    pub fn freeze(&self, paths: Vec<PathBuf>) {
        if let Some(sandbox) = &self.sandbox {
            sandbox.freeze(&self.root, paths);
        }
    }

    /// The path that a config names: absolute, from `~`, or from the root. `None` for one under
    /// `~` when `HOME` is not set.
    pub fn locate(&self, path: &str) -> Option<PathBuf> {
        let under_home = match path.strip_prefix("~/") {
            Some(rest) => rest,
            None if path == "~" => "",
            None => return Some(self.root.join(path)),
        };
        Some(Path::new(self.var("HOME")?).join(under_home))
    }

    /// Another tree, with the same environment.
    pub fn moved_to(&self, root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            ..self.clone()
        }
    }

    /// The same tree, with only some of the variables.
    pub fn keeping_vars(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        let mut workspace = self.clone();
        workspace
            .env
            .retain(|name, _| is_kept(&name.to_string_lossy()));
        workspace
    }

    /// The same tree, with one variable set.
    pub fn with_var(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut workspace = self.clone();
        workspace.env.insert(name.into(), value.into());
        workspace
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.env
            .get(OsStr::new(name))
            .map(OsString::as_os_str)
            .filter(|value| !value.is_empty())
    }

    /// The executable that `program` names: on `PATH`, or relative to the root if it has a slash.
    pub fn find_program(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.var("PATH"), &self.root).ok()
    }

    pub(crate) fn env(&self) -> &BTreeMap<OsString, OsString> {
        &self.env
    }
}
