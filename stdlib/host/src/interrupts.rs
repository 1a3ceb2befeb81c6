//! Signals, turned into a state that long-running work looks at.

use std::io;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Interrupt,
    /// SIGTERM, SIGQUIT or SIGHUP.
    Terminate,
}

/// Whether the user has asked to stop, and how urgently. The default never fires.
#[derive(Clone, Debug, Default)]
pub struct Interrupts {
    soon: Arc<OnceLock<Signal>>,
    now: Arc<OnceLock<Signal>>,
}

impl Interrupts {
    /// Any signal stops the work at once.
    pub fn immediate() -> io::Result<Self> {
        Self::listen(None)
    }

    /// The first Ctrl-C only calls `on_first` and asks to stop at the next safe point.
    pub fn graceful(on_first: impl FnOnce() + Send + 'static) -> io::Result<Self> {
        Self::listen(Some(Box::new(on_first)))
    }

    /// The signal that asks to stop at the next safe point, or sooner.
    pub fn asked(&self) -> Option<Signal> {
        self.urgent().or(self.soon.get().copied())
    }

    /// The signal that asks to stop at once.
    pub fn urgent(&self) -> Option<Signal> {
        self.now.get().copied()
    }

    /// Asks to stop at the next safe point, as a first Ctrl-C does.
    pub fn stop_soon(&self) {
        self.soon.get_or_init(|| Signal::Interrupt);
    }

    /// Asks to stop at once, as SIGTERM does, but sets no limit on the time to clean up.
    pub fn stop_now(&self) {
        self.now.get_or_init(|| Signal::Terminate);
    }

    fn listen(mut on_first: Option<Box<dyn FnOnce() + Send>>) -> io::Result<Self> {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGQUIT])?;
        if !hangup_is_ignored() {
            signals.add_signal(SIGHUP)?;
        }
        let interrupts = Self::default();
        let shared = interrupts.clone();
        thread::spawn(move || {
            for number in signals.forever() {
                let signal = if number == SIGINT {
                    Signal::Interrupt
                } else {
                    Signal::Terminate
                };
                match on_first.take().filter(|_| signal == Signal::Interrupt) {
                    Some(on_first) => {
                        shared.soon.get_or_init(|| signal);
                        // On its own thread: it prints, and a stalled terminal must not hold up the second Ctrl-C.
                        thread::spawn(on_first);
                    }
                    None => {
                        shared.now.get_or_init(|| signal);
                        thread::spawn(move || exit_if_stuck(number));
                    }
                }
            }
        });
        Ok(interrupts)
    }
}

/// The work may be blocked where it cannot look, as on a pipe that nobody reads. Keepers clean up after any exit.
fn exit_if_stuck(number: i32) {
    thread::sleep(Duration::from_secs(15));
    signal_hook::low_level::exit(128 + if number == SIGINT { SIGINT } else { SIGTERM });
}

/// True under `nohup`, whose choice a handler of ours would undo.
fn hangup_is_ignored() -> bool {
    // SAFETY: `sigaction` is plain data, and with a null new action the call only fills in the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
