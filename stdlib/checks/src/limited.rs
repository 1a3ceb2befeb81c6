//! A time limit for the checks that run inside zurdo, where there is no process to end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use zurdo_compiler::FailureReason;
use zurdo_host::{Interrupts, Signal};

use crate::HintResult;

const POLL: Duration = Duration::from_millis(50);
/// As much as the main thread has.
const STACK_BYTES: usize = 8 * 1024 * 1024;

/// Runs `check` on a thread of its own, and waits for it until `timeout` or a signal. A thread
/// cannot be ended, so `check` is given a flag that says when nobody waits for it any more.
/// `advice` says how to make it faster.
pub(crate) fn run(
    timeout: Duration,
    advice: &str,
    interrupts: &Interrupts,
    check: impl FnOnce(&AtomicBool) -> Result<HintResult, Signal> + Send + 'static,
) -> Result<HintResult, Signal> {
    let started = Instant::now();
    let (sender, receiver) = mpsc::channel();
    let is_abandoned = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&is_abandoned);
    let builder = thread::Builder::new().stack_size(STACK_BYTES);
    if let Err(error) = builder.spawn(move || _ = sender.send(check(&flag))) {
        let message = format!("cannot start a thread: {error}; raise the limit on processes");
        return Ok(HintResult::red(FailureReason::SpawnFailed, &message));
    }
    let outcome = loop {
        match receiver.recv_timeout(POLL) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                let message = "the check crashed; please report this as a fault of zurdo";
                return Ok(HintResult::red(FailureReason::SpawnFailed, message));
            }
        }
        if let Some(signal) = interrupts.urgent() {
            break Err(signal);
        }
        if started.elapsed() >= timeout {
            let message = format!(
                "stopped at its time limit of {}s; {advice}, or raise `timeouts.criterion_seconds`",
                timeout.as_secs()
            );
            break Ok(HintResult::red(FailureReason::Timeout, &message));
        }
    };
    is_abandoned.store(true, Ordering::Relaxed);
    outcome
}
