//! A supervised command that zurdo talks with for a long time.

use std::fs::File;
use std::io::{self, Read};
use std::net::Shutdown;
use std::process::{ChildStderr, ChildStdout};
use std::thread;

use super::{Command, InputPipe, Leftovers};
use crate::TempFolder;

/// The three streams of a command that is running. Each blocks.
pub struct Duplex {
    pub stdin: File,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
    /// The command and all that it starts, which end when this is dropped.
    pub processes: Leftovers,
}

impl Command<'_> {
    pub fn start_duplex(self) -> io::Result<Duplex> {
        let folder = TempFolder::new("pipe")?;
        let path = folder.path().join("stdin");
        // It holds both ends open until the command and zurdo have one each.
        let _pipe = InputPipe::create(&path)?;
        let stdin = File::options().write(true).open(&path)?;
        let (mut processes, _) = self.stdin(&path).start()?;

        // What outlived the command would keep its stdout open, and so hide that it has ended.
        let mut line = processes.line.try_clone()?;
        thread::spawn(move || {
            let _ = line.read_exact(&mut [0]);
            let _ = line.shutdown(Shutdown::Write);
        });
        let keeper = &mut processes.keeper;
        Ok(Duplex {
            stdin,
            stdout: keeper.stdout.take().expect("it is piped"),
            stderr: keeper.stderr.take().expect("it is piped"),
            processes,
        })
    }
}
