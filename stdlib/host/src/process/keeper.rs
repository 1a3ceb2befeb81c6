//! The keeper process: starts one command, reports its exit, and ends its whole tree on request.
//!
//! Its arguments are `STDIN PRESENCE PROGRAM ARG…`, and its own stdin is a socket to zurdo.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};
use std::thread;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitOptions, kill_process, kill_process_group, test_kill_process_group, wait,
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// The `argv[0]` that makes this program a keeper.
pub(super) const NAME: &str = "zurdo-keeper";
/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
const RECHECK: Duration = Duration::from_millis(20);

/// A line from the keeper to zurdo. The other way, any byte ends the command's group, and hanging up ends its tree.
#[derive(Debug)]
pub(super) enum KeeperMessage {
    Started { pid: i32 },
    NotStarted { errno: i32 },
    Exited { status: i32, alone: bool },
}

impl KeeperMessage {
    fn send(&self, mut line: &UnixStream) {
        let text = match self {
            Self::Started { pid } => format!("started {pid}\n"),
            Self::NotStarted { errno } => format!("failed {errno}\n"),
            Self::Exited {
                status,
                alone: true,
            } => format!("alone {status}\n"),
            Self::Exited {
                status,
                alone: false,
            } => format!("survived {status}\n"),
        };
        // If zurdo is gone, the listening thread is already ending the tree.
        let _ = line.write_all(text.as_bytes());
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let (word, number) = text.trim_end().split_once(' ')?;
        let number = number.parse().ok()?;
        Some(match word {
            "started" => Self::Started { pid: number },
            "failed" => Self::NotStarted { errno: number },
            _ => Self::Exited {
                status: number,
                alone: word == "alone",
            },
        })
    }
}

/// Call first in `main`. Does not return in a process that was started as a keeper.
pub fn become_keeper_if_asked() {
    let mut args = std::env::args_os();
    if args.next().is_some_and(|name| name == NAME) {
        process::exit(i32::from(keep(&args.collect::<Vec<_>>()).is_err()));
    }
}

fn keep(args: &[OsString]) -> io::Result<()> {
    let [stdin, presence, program, args @ ..] = args else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let line = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    let _presence = File::open(presence).inspect(|file| drop(file.lock_shared()));
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;

    let leader = start(stdin, program, args).inspect_err(|error| {
        KeeperMessage::NotStarted {
            errno: error.raw_os_error().unwrap_or(Errno::INVAL.raw_os_error()),
        }
        .send(&line);
    })?;
    KeeperMessage::Started {
        pid: leader.as_raw_pid(),
    }
    .send(&line);

    let mut requests = line.try_clone()?;
    thread::spawn(move || {
        while requests.read_exact(&mut [0]).is_ok() {
            thread::spawn(move || end_group(leader));
        }
        end_tree(leader)
    });
    thread::spawn(move || signals.forever().next().map(|_| end_tree(leader)));

    while let Some((pid, status)) = reap(WaitOptions::empty()).flatten() {
        if pid == leader {
            KeeperMessage::Exited {
                status,
                alone: nothing_is_left(leader),
            }
            .send(&line);
        }
    }
    // Only Linux hands orphans to the keeper; elsewhere the group is all that there is to watch.
    while test_kill_process_group(leader).is_ok() {
        thread::sleep(RECHECK);
    }
    Ok(())
}

fn start(stdin: &OsString, program: &OsString, args: &[OsString]) -> io::Result<Pid> {
    let mut command = Command::new(program);
    command.args(args).stdin(open_input(stdin)?);
    // SAFETY: the closure makes only plain system calls, which are safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // With no controlling terminal, a password prompt fails instead of waiting all night.
            rustix::process::setsid()?;
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?;
            Ok(())
        });
    }
    command.spawn().map(|child| Pid::from_child(&child))
}

/// Opening a named pipe would wait for ever if zurdo, its writer, has just died.
fn open_input(path: &OsString) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)?;
    rustix::fs::fcntl_setfl(&file, rustix::fs::OFlags::empty())?;
    Ok(file)
}

/// `None` when there are no children; `Some(None)` when, under `NOHANG`, none has ended yet.
fn reap(options: WaitOptions) -> Option<Option<(Pid, i32)>> {
    let ended = rustix::io::retry_on_intr(|| wait(options)).ok()?;
    Some(ended.map(|(pid, status)| (pid, status.as_raw())))
}

fn nothing_is_left(leader: Pid) -> bool {
    loop {
        match reap(WaitOptions::NOHANG) {
            Some(Some(_)) => {}
            Some(None) => return false,
            None => return test_kill_process_group(leader).is_err(),
        }
    }
}

fn end_group(leader: Pid) {
    let _ = kill_process_group(leader, Signal::TERM);
    thread::sleep(GRACE);
    let _ = kill_process_group(leader, Signal::KILL);
}

/// Keeps signalling until the main thread has reaped everything and exits.
fn end_tree(leader: Pid) -> ! {
    signal_tree(leader, Signal::TERM);
    thread::sleep(GRACE);
    for _ in 0..250 {
        signal_tree(leader, Signal::KILL);
        thread::sleep(RECHECK);
    }
    // What is left belongs to another user or is stuck in the kernel; waiting would only hang the run.
    process::exit(1)
}

fn signal_tree(leader: Pid, signal: Signal) {
    match descendants() {
        Some(descendants) => descendants
            .into_iter()
            .for_each(|pid| _ = kill_process(pid, signal)),
        None => _ = kill_process_group(leader, signal),
    }
}

/// Every process below this one, parents first. `None` on a system without `/proc`.
fn descendants() -> Option<Vec<Pid>> {
    let parent_of = |pid: i32| -> Option<i32> {
        // The name in the second field is any bytes, parentheses included.
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        String::from_utf8_lossy(&stat)
            .rsplit_once(')')?
            .1
            .split_whitespace()
            .nth(1)?
            .parse()
            .ok()
    };
    let mut others: Vec<(i32, i32)> = std::fs::read_dir("/proc")
        .ok()?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter_map(|pid| Some((pid, parent_of(pid)?)))
        .collect();
    let mut family = vec![rustix::process::getpid().as_raw_pid()];
    let mut next = 0;
    while let Some(&member) = family.get(next) {
        family.extend(
            others
                .extract_if(.., |(_, parent)| *parent == member)
                .map(|(pid, _)| pid),
        );
        next += 1;
    }
    Some(
        family
            .into_iter()
            .skip(1)
            .filter_map(Pid::from_raw)
            .collect(),
    )
}
