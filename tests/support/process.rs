//! A process under test, and what it printed.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Output};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

/// Only turns a hang into a failure; no test measures speed.
pub(super) const PATIENCE: Duration = Duration::from_secs(240);

pub(crate) fn wait_until(what: &str, mut is_true: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_true() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(3));
    }
}

/// Zombies do not count: in a container nobody may be there to reap them.
pub(crate) fn is_alive(pid: &str) -> bool {
    let pid: u32 = pid.trim().parse().unwrap();
    let state = match std::fs::read_to_string(format!("/proc/{pid}/stat")) {
        _ if !cfg!(target_os = "linux") => {
            Command::new("ps")
                .args(["-o", "stat=", "-p", &pid.to_string()])
                .output()
                .unwrap()
                .stdout
        }
        stat => stat.unwrap_or_default().rsplit(") ").next().unwrap().into(),
    };
    state
        .trim_ascii()
        .first()
        .is_some_and(|&state| state != b'Z')
}

pub(crate) struct Running {
    pub pid: u32,
    output: Option<JoinHandle<Output>>,
}

impl Running {
    pub(crate) fn start(command: &mut Command) -> Self {
        Self::of(command.process_group(0).spawn().unwrap())
    }

    /// `child` must lead a process group.
    pub(super) fn of(child: Child) -> Self {
        Self {
            pid: child.id(),
            output: Some(thread::spawn(|| child.wait_with_output().unwrap())),
        }
    }

    /// To its whole group, as a terminal would.
    pub(crate) fn signal(&self, signal: Signal) {
        let _ = kill_process_group(Pid::from_raw(self.pid as i32).unwrap(), signal);
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.output.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub(crate) fn wait(mut self) -> Ran {
        wait_until("the process ends", || self.has_ended());
        let Output {
            status,
            stdout,
            stderr,
        } = self.output.take().unwrap().join().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Ran {
            code: status.code().unwrap_or_else(|| -status.signal().unwrap()),
            stdout: text(stdout),
            stderr: text(stderr),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.has_ended() {
            self.signal(Signal::KILL);
        }
    }
}

pub(crate) struct Ran {
    /// Minus the signal, if one killed it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub(crate) fn assert_exit(self, code: i32) -> Self {
        self.require(self.code == code, &format!("exit {code}"));
        self
    }

    #[track_caller]
    pub(crate) fn assert_stdout(self, text: &str) -> Self {
        self.require(self.stdout.contains(text), &format!("{text:?} on stdout"));
        self
    }

    #[track_caller]
    pub(crate) fn assert_stderr(self, text: &str) -> Self {
        self.require(self.stderr.contains(text), &format!("{text:?} on stderr"));
        self
    }

    #[track_caller]
    pub(crate) fn assert_never(self, text: &str) -> Self {
        self.require(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            &format!("no {text:?}"),
        );
        self
    }

    /// Stdout, which must be exactly one document.
    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        let parsed = serde_json::from_str(&self.stdout);
        self.require(parsed.is_ok(), "one JSON document");
        parsed.unwrap()
    }

    #[track_caller]
    fn require(&self, holds: bool, expected: &str) {
        assert!(
            holds,
            "expected {expected}\n── exit {}\n── stdout\n{}\n── stderr\n{}",
            self.code, self.stdout, self.stderr
        );
    }
}
