//! Waiting for a CLI that is being updated. It is gone for a few seconds, or only half there.

use std::io;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use zurdo_compiler::Retry;
use zurdo_host::process::Ending;
use zurdo_providers::{Call, Failure, FailureClass};

use super::{Answer, sleep_until};
use crate::Result;
use crate::model::Halt;

/// A CLI that stays away for longer is not being updated.
const LONGEST_UPDATE: Duration = Duration::from_mins(1);
const PAUSE: Duration = Duration::from_millis(250);

/// `[retry]`, with only as much patience as an update needs.
pub(super) fn retry_settings(retry: &Retry) -> Retry {
    Retry {
        backoff: retry.backoff,
        max_wait: retry.max_wait.min(LONGEST_UPDATE),
    }
}

/// The failed starts of one call.
pub(super) struct Absence {
    patience: Duration,
    since: Instant,
    /// The CLI was there after the last failed start, so that may have just missed its return.
    was_there: bool,
}

impl Absence {
    pub(super) fn new(retry: &Retry) -> Self {
        Self {
            patience: retry_settings(retry).max_wait,
            since: Instant::now(),
            was_there: false,
        }
    }

    /// Pauses if another start may go better than the one that gave `error`, and says whether so.
    pub(super) fn wait(&mut self, call: &Call, error: &io::Error) -> Result<bool> {
        let is_there = call.workspace.find_program(&call.provider.cli).is_some()
            && error.kind() != io::ErrorKind::ExecutableFileBusy;
        if is_there && self.was_there || self.since.elapsed() >= self.patience {
            return Ok(false);
        }
        self.was_there = is_there;
        sleep_until(Timestamp::now() + PAUSE, &Halt::new(call.interrupts))?;
        Ok(true)
    }
}

/// The failure of a launcher that started, but could not load or find the program behind it.
pub(super) fn failed_launch(answer: &Answer) -> Option<Failure> {
    let outcome = &answer.outcome;
    let message = match &outcome.failure {
        Some(failure) if failure.class == FailureClass::DidNotStart => &failure.message,
        // These are a shell's codes for a program that it cannot execute or find.
        None if matches!(answer.ending, Ending::Exited(126 | 127)) && answer.stdout_bytes == 0 => {
            &outcome.stderr_end
        }
        _ => return None,
    };
    Some(Failure {
        class: FailureClass::DidNotStart,
        message: message.clone(),
    })
}
