//! Waiting for a provider that is unavailable.

use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use zurdo_compiler::{Provider, Retry};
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
        let reason = wait_reason(failure);
        let resets_at = reset_after(now, failure);
        let patience = retry.max_wait.saturating_sub(self.waited);
        let delay = match resets_at {
            Some(time) => now.duration_until(time).unsigned_abs(),
            None => delay_after(self.failures, retry).min(patience),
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

pub(super) fn wait_reason(failure: &Failure) -> WaitReason {
    match failure.class {
        FailureClass::UsageLimit { .. } => WaitReason::UsageLimit,
        _ => WaitReason::Transient,
    }
}

/// When the provider says that its limit ends, if that is still to come.
pub(super) fn reset_after(now: Timestamp, failure: &Failure) -> Option<Timestamp> {
    match failure.class {
        FailureClass::UsageLimit { resets_at } => resets_at.filter(|&time| time > now),
        _ => None,
    }
}

/// How long to leave a provider alone that has failed so often before, and names no time.
pub(super) fn delay_after(failures: u32, retry: &Retry) -> Duration {
    // A first delay of zero still has to grow, or the limit would never be reached.
    backoff(retry.backoff.max(Duration::from_millis(50)), failures)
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
