//! The `git` program. The user's repository is only ever read: what zurdo writes goes to places of its own.

mod lending;
mod listing;
mod merge;
mod snapshots;
mod switch;
mod trees;

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

pub use merge::{Merged, OLDEST_MERGING_GIT};
pub use snapshots::Snapshots;
pub use switch::{Modes, Switch};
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
        let is_harmless = |name: &str| {
            !name.starts_with("GIT_") || name.starts_with("GIT_CONFIG_") || name == "GIT_EXEC_PATH"
        };
        Self {
            workspace: workspace.keeping_vars(is_harmless),
            env: vec![("GIT_OPTIONAL_LOCKS", "0".into())],
        }
    }

    /// Whether `folder` is the top of a work tree. An empty `.git`, as sandboxes leave, makes none.
    pub fn is_repository(folder: &Path) -> bool {
        folder.join(".git").is_file() || folder.join(".git/HEAD").exists()
    }

    /// Its stdout. If git fails, the error is what it said.
    pub fn run(&self, args: &[&str], input: &[u8]) -> io::Result<Vec<u8>> {
        self.run_to(args, input, Stdio::piped())
    }

    /// The one line that the command prints.
    pub fn line(&self, args: &[&str]) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args, &[])?)
            .trim_end()
            .to_owned())
    }

    /// The one path that the command prints, made absolute.
    pub fn path(&self, args: &[&str]) -> io::Result<PathBuf> {
        Ok(self.root().join(OsString::from_vec(
            self.run(args, &[])?.trim_ascii_end().to_vec(),
        )))
    }

    fn root(&self) -> &Path {
        self.workspace.root()
    }

    fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.push((name, value.into()));
        self
    }

    fn run_to(&self, args: &[&str], input: &[u8], stdout: Stdio) -> io::Result<Vec<u8>> {
        let output = self.output(args, input, stdout)?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(complaint(args, &output))
        }
    }

    fn output(&self, args: &[&str], input: &[u8], stdout: Stdio) -> io::Result<Output> {
        // An agent can write to the repository's config, and these two settings name programs.
        let command = Command::new("git", &self.workspace)
            .args([
                "-c",
                "core.fsmonitor=false",
                "-c",
                "core.hooksPath=/dev/null",
            ])
            // A split index would keep half of a scratch index in the user's git directory.
            .args(["-c", "core.splitIndex=false"])
            .args(args);
        let command = self
            .env
            .iter()
            .fold(command, |command, (name, value)| command.env(name, value));
        command
            .capture_to(input, stdout)
            .map_err(|error| io::Error::new(error.kind(), format!("cannot start git: {error}")))
    }
}

fn complaint(args: &[&str], output: &Output) -> io::Error {
    io::Error::other(format!(
        "git {}: {}",
        args[0],
        String::from_utf8_lossy(&output.stderr).trim()
    ))
}

/// The fields of `-z` output.
fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
}
