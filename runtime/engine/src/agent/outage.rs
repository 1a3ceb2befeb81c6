//! Waiting for a provider that is unavailable.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use zurdo_compiler::{Provider, Retry};
use zurdo_host::locked;
use zurdo_providers::{Failure, FailureClass};

use crate::model::Halt;
use crate::{Cause, Error, Result, WaitReason};

const LONGEST_BACKOFF: Duration = Duration::from_mins(5);

/// An unbroken series of calls that failed for the provider's reasons.
#[derive(Default)]
pub(crate) struct Outage {
    waited: Duration,
    failures: u32,
}

impl Outage {
    /// When to call again, unless that is too long to wait.
    pub(crate) fn next_try(
        &mut self,
        retry: &Retry,
        provider: &Provider,
        failure: &Failure,
    ) -> Result<(WaitReason, Timestamp)> {
        let now = Timestamp::now();
        let (reason, resets_at) = match failure.class {
            FailureClass::UsageLimit { resets_at } => {
                (WaitReason::UsageLimit, resets_at.filter(|&time| time > now))
            }
            _ => (WaitReason::Transient, None),
        };
        let patience = retry.max_wait.saturating_sub(self.waited);
        let delay = match resets_at {
            Some(time) => now.duration_until(time).unsigned_abs(),
            // A first delay of zero still has to grow, or the limit would never be reached.
            None if retry.backoff.is_zero() => {
                backoff(Duration::from_millis(50), self.failures).min(patience)
            }
            None => backoff(retry.backoff, self.failures).min(patience),
        };
        if patience.is_zero() || delay > patience {
            return Err(gave_up(
                &provider.cli,
                retry.max_wait.as_secs(),
                reason,
                resets_at,
                failure,
            ));
        }
        self.waited += delay;
        self.failures += 1;
        Ok((reason, now.saturating_add(delay).unwrap_or(now)))
    }
}

/// An outage that one job has met, and that every job sits out.
#[derive(Default)]
pub(crate) struct Pause {
    end: Mutex<Timestamp>,
    /// A CLI that has worked in this run and then fails to start is most likely being updated.
    has_cli_worked: AtomicBool,
}

impl Pause {
    pub(super) fn extend_to(&self, time: Timestamp) {
        let mut end = locked(&self.end);
        *end = time.max(*end);
    }

    pub(super) fn end(&self) -> Timestamp {
        *locked(&self.end)
    }

    pub(super) fn note_working_cli(&self) {
        self.has_cli_worked.store(true, Ordering::Relaxed);
    }

    pub(super) fn has_cli_worked(&self) -> bool {
        self.has_cli_worked.load(Ordering::Relaxed)
    }
}

/// Sleeps by the wall clock, which goes on while a laptop sleeps too.
pub(crate) fn sleep_until(time: Timestamp, halt: &Halt) -> Result<()> {
    while Timestamp::now() < time {
        halt.check()?;
        thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

fn gave_up(
    cli: &str,
    limit: u64,
    reason: WaitReason,
    resets_at: Option<Timestamp>,
    failure: &Failure,
) -> Error {
    let problem = match reason {
        WaitReason::UsageLimit => {
            format!("is at its usage limit for longer than the {limit}s that zurdo waits")
        }
        WaitReason::Transient => format!("is still unavailable after {limit}s of waiting"),
    };
    let when = match resets_at {
        Some(time) => {
            let local = time.to_zoned_datetime(TimeZone::system());
            format!("after {}", local.strftime("%H:%M %Z on %Y-%m-%d"))
        }
        None => "later".to_owned(),
    };
    let help = format!("come back {when}, or raise `retry.max_wait_seconds`");
    Error::new(
        Cause::ProviderUnavailable,
        format!("`{cli}` {problem}: {}", failure.message),
        help,
    )
}

fn backoff(first: Duration, failures: u32) -> Duration {
    first
        .saturating_mul(2u32.saturating_pow(failures))
        .min(LONGEST_BACKOFF.max(first))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_doubles_up_to_five_minutes() {
        let delays = [0, 1, 2, 4, 5, 1000]
            .map(|failures| backoff(Duration::from_secs(10), failures).as_secs());
        assert_eq!(delays, [10, 20, 40, 160, 300, 300]);
    }
}
