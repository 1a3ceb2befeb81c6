//! zurdo's side of a supervised command: streams its output and decides when it must end.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionread};
use rustix::process::{Pid, kill_process_group};

use super::Command;
use super::keeper::{KeeperMessage, NAME};
use crate::{Interrupts, Signal, Tail};

const TICK: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};
const CHUNK: usize = 64 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Receives a command's output as it arrives.
pub trait Listener {
    /// An error ends the command.
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()>;

    /// True once the command has done its job and should have exited by itself.
    fn has_overstayed(&self) -> bool {
        false
    }

    /// Called about twenty times a second, whether or not there is output. An error ends the command.
    fn tick(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// The command is about to be ended, for a timeout or a signal. Returns how long it may take to
    /// end by itself.
    fn ask_to_stop(&mut self) -> Duration {
        Duration::ZERO
    }
}

/// A listener that keeps the end of each stream.
#[derive(Debug)]
pub struct Tails {
    pub stdout: Tail,
    pub stderr: Tail,
}

impl Tails {
    pub fn new(limit: usize) -> Self {
        Self {
            stdout: Tail::new(limit),
            stderr: Tail::new(limit),
        }
    }
}

impl Listener for Tails {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        match stream {
            Stream::Stdout => self.stdout.push(bytes),
            Stream::Stderr => self.stderr.push(bytes),
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With the shell's convention: 128 plus the signal for a process that was killed.
    Exited(i32),
    TimedOut,
    /// Ended because the listener said that it had overstayed.
    Dismissed,
    Interrupted(Signal),
}

impl Ending {
    pub fn exit_code(self) -> Option<i32> {
        if let Self::Exited(code) = self {
            Some(code)
        } else {
            None
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    pub duration: Duration,
    pub leftovers: Option<Leftovers>,
}

/// Processes that a command left running. They end when this is dropped.
#[derive(Debug)]
pub struct Leftovers {
    pub(super) keeper: Child,
    pub(super) line: UnixStream,
}

impl Leftovers {
    pub fn are_running(&mut self) -> bool {
        matches!(self.keeper.try_wait(), Ok(None))
    }

    fn end_tree(&self) {
        let _ = self.line.shutdown(Shutdown::Write);
    }

    /// The next report, read a byte at a time so that `poll` still sees the one after it.
    fn report(&self) -> Option<KeeperMessage> {
        let (mut text, mut byte) = (String::new(), [0]);
        while (&self.line).read_exact(&mut byte).is_ok() && byte != [b'\n'] {
            text.push(char::from(byte[0]));
        }
        KeeperMessage::parse(&text)
    }
}

impl Drop for Leftovers {
    fn drop(&mut self) {
        self.end_tree();
        let _ = self.keeper.wait();
    }
}

impl Command<'_> {
    /// Runs the command until it exits, whoever still holds its pipes. A timeout or an urgent interrupt ends its
    /// whole process tree.
    pub fn run(
        &self,
        timeout: Duration,
        interrupts: &Interrupts,
        listener: &mut dyn Listener,
    ) -> io::Result<Finished> {
        let started = Instant::now();
        let (mut tree, leader) = self.start()?;
        let pipe = |stream: Stream, fd: Option<OwnedFd>| fd.map(|fd| (stream, File::from(fd)));
        let mut pipes = Pipes {
            open: [
                pipe(Stream::Stdout, tree.keeper.stdout.take().map(Into::into)),
                pipe(Stream::Stderr, tree.keeper.stderr.take().map(Into::into)),
            ]
            .into_iter()
            .flatten()
            .collect(),
            buffer: vec![0; CHUNK],
        };

        let mut forced = None;
        let mut end_at = None;
        while !pipes.forward_until_readable(&tree.line, listener)? {
            listener.tick()?;
            if forced.is_none() {
                if let Some(signal) = interrupts.urgent() {
                    forced = Some(Ending::Interrupted(signal));
                    end_at = Some(Instant::now() + listener.ask_to_stop());
                } else if listener.has_overstayed() {
                    forced = Some(Ending::Dismissed);
                    let _ = (&tree.line).write_all(b".");
                } else if started.elapsed() >= timeout {
                    forced = Some(Ending::TimedOut);
                    end_at = Some(Instant::now() + listener.ask_to_stop());
                }
            }
            if end_at.take_if(|time| *time <= Instant::now()).is_some() {
                tree.end_tree();
            }
        }
        let (status, alone) = match tree.report() {
            Some(KeeperMessage::Exited { status, alone }) => (status, alone),
            _ => {
                // Someone killed the keeper, so its job falls to us.
                let _ = kill_process_group(leader, rustix::process::Signal::KILL);
                (libc::SIGKILL, true)
            }
        };
        let duration = started.elapsed();
        pipes.forward_what_is_buffered(listener)?;

        let status = ExitStatus::from_raw(status);
        let exited = Ending::Exited(
            status
                .code()
                .unwrap_or_else(|| 128 + status.signal().unwrap_or(0)),
        );
        // A shutdown signals every process at once, and the command may be the first to go.
        let ending = interrupts
            .urgent()
            .map(Ending::Interrupted)
            .or(forced)
            .unwrap_or(exited);
        if !alone {
            pipes.discard_the_rest();
        }
        let may_stay = !alone && matches!(ending, Ending::Exited(_) | Ending::Dismissed);
        Ok(Finished {
            ending,
            duration,
            leftovers: may_stay.then_some(tree),
        })
    }

    pub(super) fn start(&self) -> io::Result<(Leftovers, Pid)> {
        let (line, far_end) = UnixStream::pair()?;
        let mut keeper = self.configure(this_program()?);
        keeper
            .arg0(NAME)
            .args([&self.stdin, &self.workspace.presence]);
        self.confine(&mut keeper)?;
        let child = keeper
            .arg(&self.program)
            .args(&self.args)
            .stdin(OwnedFd::from(far_end))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        // It holds the far end of the line, which must close when the keeper dies.
        drop(keeper);
        let tree = Leftovers {
            keeper: child,
            line,
        };
        match tree.report() {
            Some(KeeperMessage::Started { pid }) if let Some(leader) = Pid::from_raw(pid) => {
                Ok((tree, leader))
            }
            Some(KeeperMessage::NotStarted { errno }) => Err(io::Error::from_raw_os_error(errno)),
            _ => Err(io::Error::other("its supervising process ended at once")),
        }
    }
}

/// On Linux the link still works after the binary was upgraded or deleted in mid-run.
fn this_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}

struct Pipes {
    open: Vec<(Stream, File)>,
    buffer: Vec<u8>,
}

impl Pipes {
    /// Waits one tick at most, passes on any output, and says whether the keeper has something to report.
    fn forward_until_readable(
        &mut self,
        line: &UnixStream,
        listener: &mut dyn Listener,
    ) -> io::Result<bool> {
        let mut fds: Vec<PollFd> = self
            .open
            .iter()
            .map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN))
            .collect();
        fds.push(PollFd::new(line, PollFlags::IN));
        match poll(&mut fds, Some(&TICK)) {
            Err(Errno::INTR) => return Ok(false),
            outcome => outcome?,
        };
        let mut ready: Vec<bool> = fds.iter().map(|fd| !fd.revents().is_empty()).collect();
        let has_report = ready.pop() == Some(true);
        for index in (0..ready.len()).rev().filter(|&index| ready[index]) {
            if self.forward(index, listener)? == 0 {
                self.open.remove(index);
            }
        }
        Ok(has_report)
    }

    /// Reads only what is there now, since a surviving child may write for ever.
    fn forward_what_is_buffered(&mut self, listener: &mut dyn Listener) -> io::Result<()> {
        for index in 0..self.open.len() {
            let mut buffered = ioctl_fionread(&self.open[index].1)? as usize;
            while buffered > 0 {
                buffered = buffered.saturating_sub(self.forward(index, listener)?.max(1));
            }
        }
        Ok(())
    }

    fn forward(&mut self, index: usize, listener: &mut dyn Listener) -> io::Result<usize> {
        let (stream, pipe) = &mut self.open[index];
        let count = pipe.read(&mut self.buffer)?;
        listener.output(*stream, &self.buffer[..count])?;
        Ok(count)
    }

    /// A server that was left running would die of SIGPIPE at its next log line if nobody read it.
    fn discard_the_rest(self) {
        for (_, mut pipe) in self.open {
            thread::spawn(move || io::copy(&mut pipe, &mut io::sink()));
        }
    }
}
