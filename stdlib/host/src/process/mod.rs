//! The one module that starts processes.
//!
//! A supervised command runs under a *keeper*: this same program, started again, which adopts every descendant of
//! the command and ends them all when its line to zurdo closes. A timeout closes the line, and so does zurdo's death.

mod duplex;
mod input;
mod keeper;
mod supervise;

use std::ffi::{OsStr, OsString};
use std::io::{self, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Output, Stdio};

pub use duplex::Duplex;
pub use input::InputPipe;
pub use keeper::become_keeper_if_asked;
pub use supervise::{Ending, Finished, Leftovers, Listener, Stream, Tails};

use crate::{Workspace, sandbox};

/// A program to run in a workspace. Its stdin is empty unless set.
#[derive(Debug)]
pub struct Command<'a> {
    workspace: &'a Workspace,
    program: OsString,
    args: Vec<OsString>,
    env: Vec<(OsString, Option<OsString>)>,
    stdin: PathBuf,
    may_ask: bool,
    writable: Vec<PathBuf>,
}

impl<'a> Command<'a> {
    pub fn new(program: impl AsRef<OsStr>, workspace: &'a Workspace) -> Self {
        let (program, stdin) = (program.as_ref().to_owned(), "/dev/null".into());
        Self {
            workspace,
            program,
            args: Vec::new(),
            env: Vec::new(),
            stdin,
            may_ask: false,
            writable: Vec::new(),
        }
    }

    pub fn shell(script: &str, workspace: &'a Workspace) -> Self {
        Self::new("/bin/sh", workspace).args(["-c", script])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args
            .extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env
            .push((name.into(), Some(value.as_ref().to_owned())));
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.env.push((name.into(), None));
        self
    }

    /// A file as stdin: unlike a pipe, it cannot block us when the program does not read it.
    pub fn stdin(mut self, file: &Path) -> Self {
        self.stdin = file.to_owned();
        self
    }

    /// Lets it write `folder`, even in a sandbox.
    pub fn may_write(mut self, folder: &Path) -> Self {
        self.writable.push(folder.to_owned());
        self
    }

    /// Only a program in the terminal's own process group can ask for a passphrase there.
    pub(crate) fn may_ask(mut self, may_ask: bool) -> Self {
        self.may_ask = may_ask;
        self
    }

    /// Starts a program that outlives this one, with `log` for its output.
    pub fn detach(&self, log: std::fs::File) -> io::Result<process::Child> {
        self.configure(&self.program)
            .args(&self.args)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
    }

    /// Runs a trusted helper that ends by itself, such as git.
    pub(crate) fn capture_to(&self, input: &[u8], stdout: Stdio) -> io::Result<Output> {
        let stdin = if input.is_empty() {
            Stdio::null()
        } else {
            let mut file = tempfile::tempfile()?;
            file.write_all(input)?;
            file.rewind()?;
            file.into()
        };
        self.configure(&self.program)
            .args(&self.args)
            .stdin(stdin)
            .stdout(stdout)
            .output()
    }

    /// Gives `keeper` the words that start this command inside the sandbox, if there is one.
    fn confine(&self, keeper: &mut process::Command) -> io::Result<()> {
        let workspace = self.workspace;
        let Some(sandbox) = &workspace.sandbox else {
            return Ok(());
        };
        // Bubblewrap would report this as if the program had failed.
        let program = workspace.find_program(&self.program.to_string_lossy());
        let program = program.ok_or(rustix::io::Errno::NOENT)?;
        let real_program = program.canonicalize()?;
        let mut named = vec![program.as_os_str(), real_program.as_os_str()];
        named.extend(self.args.iter().map(OsString::as_os_str));
        let mut extras = workspace.extras.clone();
        extras.writable.extend_from_slice(&self.writable);
        keeper.args(sandbox.prefix(workspace, &extras, &named)?);
        keeper.env(sandbox::SANDBOX_VARIABLE, "1");
        keeper.env("TMPDIR", sandbox::TMP);
        for name in sandbox::DROPPED_VARIABLES {
            keeper.env_remove(name);
        }
        Ok(())
    }

    fn configure(&self, program: impl AsRef<OsStr>) -> process::Command {
        tracing::debug!(program = ?self.program, args = ?self.args, "starting a process");
        let mut command = process::Command::new(program);
        // Its own group keeps the terminal's Ctrl-C from reaching it: zurdo decides what that means.
        if !self.may_ask {
            command.process_group(0);
        }
        command
            .current_dir(self.workspace.root())
            .env_clear()
            .envs(self.workspace.env());
        command.env("PWD", self.workspace.root());
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}
