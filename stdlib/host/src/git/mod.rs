//! Runs the `git` program. The user's repository is only ever read, and what zurdo writes goes to
//! places of its own.

mod clone;
mod listing;
mod merge;
mod snapshots;
mod switch;
mod tree_files;
mod trees;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

pub use merge::{Merged, OLDEST_MERGING_GIT};
pub use snapshots::Snapshots;
pub use switch::{Modes, Switch};
pub use tree_files::TreeFiles;
pub use trees::{Change, ChangeKind, Hunk, TreeId, Trees};

use crate::Workspace;
use crate::process::Command;

#[derive(Clone, Debug)]
pub struct Git {
    workspace: Workspace,
    env: Vec<(&'static str, OsString)>,
}

impl Git {
    /// The repository at the workspace's root, even if zurdo was started by a hook of another.
    pub fn of(workspace: &Workspace) -> Self {
        Self {
            workspace: workspace.keeping_vars(is_harmless_variable),
            env: vec![("GIT_OPTIONAL_LOCKS", "0".into())],
        }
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

    fn run_to(&self, args: &[&str], input: &[u8], stdout: Stdio) -> io::Result<Vec<u8>> {
        let output = self.output(args, input, stdout)?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(failure(args, &output))
        }
    }

    fn output(&self, args: &[&str], input: &[u8], stdout: Stdio) -> io::Result<Output> {
        let mut command = Command::new("git", &self.workspace)
            // An agent can write to the repository's config, and these two settings name programs.
            .args(["-c", "core.fsmonitor=false"])
            .args(["-c", "core.hooksPath=/dev/null"])
            // A split index would keep half of a scratch index in the user's git directory.
            .args(["-c", "core.splitIndex=false"])
            .args(args);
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
    !name.starts_with("GIT_") || name.starts_with("GIT_CONFIG_") || name == "GIT_EXEC_PATH"
}

/// The error for a git command that failed.
fn failure(args: &[&str], output: &Output) -> io::Error {
    let stderr = String::from_utf8_lossy(&output.stderr);
    io::Error::other(format!("git {}: {}", args[0], stderr.trim()))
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

/// A field as text. Bytes that are not UTF-8 are replaced.
fn text(field: &[u8]) -> String {
    String::from_utf8_lossy(field).into_owned()
}

/// The folders that lead to a relative `path`, from the innermost to the outermost.
fn folders_above(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|folder| *folder != "")
}
