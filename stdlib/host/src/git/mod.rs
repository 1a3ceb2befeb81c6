//! Runs the `git` program. Only `committer` writes to the user's repository. All else that zurdo
//! writes goes to places of its own.

mod applying;
mod clone;
mod clone_state;
mod committer;
mod listing;
mod location;
mod merge;
mod packs;
mod patches;
mod position;
mod received;
mod replacing;
mod snapshots;
mod store;
mod switch;
mod tree_files;
mod trees;
mod working_tree;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

pub use clone_state::CloneState;
pub use committer::{Committer, SnapshotChange, Trailed};
pub use location::Location;
pub use merge::{Merged, OLDEST_MERGING_GIT};
pub use position::{Move, Operation, Position};
pub use snapshots::Snapshots;
pub use store::{DamagedStore, SnapshotStore};
pub use switch::{Modes, Switch};
pub use tree_files::TreeFiles;
pub use trees::{Change, ChangeKind, Hunk, TreeId, Trees};

use crate::process::Command;
use crate::{Workspace, names};

const REPOSITORY_VARIABLES: [&str; 12] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

#[derive(Clone, Debug)]
pub struct Git {
    workspace: Workspace,
    env: Vec<(&'static str, OsString)>,
    /// Each is `key=value`, for `git -c`.
    settings: Vec<String>,
    /// Set if the repository is a snapshot store.
    store: Option<PathBuf>,
    may_ask: bool,
}

impl Git {
    /// The repository at the workspace's root, even if zurdo was started by a hook of another.
    pub fn of(workspace: &Workspace) -> Self {
        Self {
            workspace: workspace.keeping_vars(is_harmless_variable),
            env: vec![("GIT_OPTIONAL_LOCKS", "0".into())],
            settings: Vec::new(),
            store: None,
            may_ask: false,
        }
    }

    /// `workspace` without the variables that would lead a command's git out of its tree. Git sets
    /// them for its hooks and aliases.
    pub fn unbound(workspace: &Workspace) -> Workspace {
        workspace.keeping_vars(|name| !REPOSITORY_VARIABLES.contains(&name))
    }

    /// Whether `folder` is the top of a work tree. An empty `.git`, as sandboxes leave, makes none.
    pub fn is_repository(folder: &Path) -> bool {
        folder.join(".git").is_file() || folder.join(".git/HEAD").exists()
    }

    /// Runs git and returns its stdout. If git fails, the error holds its stderr.
    pub fn run(&self, args: &[&str], input: &[u8]) -> io::Result<Vec<u8>> {
        self.run_to(args, input, Stdio::piped())
    }

    /// The one line that the command prints.
    pub fn line(&self, args: &[&str]) -> io::Result<String> {
        let output = self.run(args, &[])?;
        Ok(String::from_utf8_lossy(&output).trim_end().to_owned())
    }

    /// The one path that the command prints, made absolute.
    pub fn path(&self, args: &[&str]) -> io::Result<PathBuf> {
        let output = self.run(args, &[])?;
        let path = OsStr::from_bytes(output.trim_ascii_end());
        Ok(self.root().join(path))
    }

    /// The repository at `folder`, with the same environment variables as this one's workspace.
    fn at(&self, folder: &Path) -> Self {
        Self::of(&self.workspace.moved_to(folder))
    }

    fn root(&self) -> &Path {
        self.workspace.root()
    }

    fn with_env(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.push((name, value.into()));
        self
    }

    /// The same git, started in another folder.
    fn in_folder(mut self, folder: &Path) -> Self {
        self.workspace = self.workspace.moved_to(folder);
        self
    }

    fn with_setting(mut self, setting: impl Into<String>) -> Self {
        self.settings.push(setting.into());
        self
    }

    fn run_to(&self, args: &[&str], input: &[u8], stdout: Stdio) -> io::Result<Vec<u8>> {
        let output = self.output(args, input, stdout)?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(self.failure(args, &output))
        }
    }

    /// The error for a command that failed.
    fn failure(&self, args: &[&str], output: &Output) -> io::Error {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let message = format!("git {}: {}", args[0], stderr.trim());
        match &self.store {
            Some(store) => DamagedStore::if_shown_by(message, store),
            None => io::Error::other(message),
        }
    }

    fn output(&self, args: &[&str], input: &[u8], stdout: Stdio) -> io::Result<Output> {
        let mut command = Command::new("git", &self.workspace)
            .may_ask(self.may_ask)
            // An agent can write to the repository's config, and these two settings name programs.
            .args(["-c", "core.fsmonitor=false"])
            .args(["-c", "core.hooksPath=/dev/null"])
            // A split index would keep half of a scratch index in the user's git directory.
            .args(["-c", "core.splitIndex=false"]);
        for setting in &self.settings {
            command = command.args(["-c", setting]);
        }
        command = command.args(args);
        for (name, value) in &self.env {
            command = command.env(name, value);
        }
        command
            .capture_to(input, stdout)
            .map_err(|error| io::Error::new(error.kind(), format!("cannot start git: {error}")))
    }
}

/// Whether git may inherit this environment variable. Most of git's own could point it at another
/// repository.
fn is_harmless_variable(name: &str) -> bool {
    let harmless = [
        "GIT_AUTHOR_",
        "GIT_COMMITTER_",
        "GIT_CONFIG_",
        "GIT_EXEC_PATH",
    ];
    !name.starts_with("GIT_") || harmless.iter().any(|start| name.starts_with(start))
}

/// Splits the output of a command that was given `-z`.
fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
}

/// Appends `field` to the input of a command that is given `-z`.
fn push_field(input: &mut Vec<u8>, field: &[u8]) {
    input.extend_from_slice(field);
    input.push(0);
}

/// A field as text, from which [`names::to_path`] gets its bytes back.
fn text(field: &[u8]) -> String {
    names::to_text(OsStr::from_bytes(field))
}

/// The folders that lead to a relative `path`, from the innermost to the outermost.
fn folders_above(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|folder| *folder != "")
}
