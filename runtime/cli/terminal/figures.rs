//! Times, counts and money, as people read them.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use zurdo_engine::report::Sum;
pub(crate) use zurdo_host::counted;

pub(crate) fn duration(time: Duration) -> String {
    if time.as_secs() < 10 {
        format!("{:.1}s", time.as_secs_f64())
    } else {
        whole_seconds(time)
    }
}

pub(crate) fn milliseconds(count: u64) -> String {
    duration(Duration::from_millis(count))
}

pub(crate) fn whole_seconds(time: Duration) -> String {
    match time.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

pub(crate) fn local_time(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(TimeZone::system())
        .strftime(format)
        .to_string()
}

pub(crate) fn dollars(usd: f64) -> String {
    match usd {
        0.1.. | 0.0 => format!("${usd:.2}"),
        0.0001.. => format!("${usd:.4}"),
        _ => "<$0.0001".to_owned(),
    }
}

/// For a table: `+` marks a sum that lacks a part, `?` one that is unknown, and `-` that nothing
/// was called.
pub(crate) fn cost(sum: &Sum) -> String {
    match sum.cost_usd_est {
        Some(usd) if sum.partial => format!("{}+", dollars(usd)),
        Some(usd) => dollars(usd),
        None if sum.partial => "?".to_owned(),
        None => "-".to_owned(),
    }
}

/// Tokens and cost, in words.
pub(crate) fn spending(sum: &Sum) -> Vec<String> {
    let mut parts = usage(sum.tokens_in, sum.tokens_out, sum.premium_requests);
    match sum.cost_usd_est {
        Some(usd) if sum.partial => parts.push(format!("at least {}", dollars(usd))),
        Some(usd) => parts.push(dollars(usd)),
        None if sum.partial => parts.push("cost unknown".to_owned()),
        None => {}
    }
    parts
}

/// `1,234 tokens in, 56 out`, and premium requests if there are any.
pub(crate) fn usage(
    tokens_in: Option<u64>,
    tokens_out: Option<u64>,
    premium_requests: Option<f64>,
) -> Vec<String> {
    let mut parts = Vec::new();
    if let (Some(input), Some(output)) = (tokens_in, tokens_out) {
        parts.push(format!(
            "{} tokens in, {} out",
            grouped(input),
            grouped(output)
        ));
    }
    if let Some(count) = premium_requests {
        let noun = if count == 1.0 { "request" } else { "requests" };
        parts.push(format!("{count} premium {noun}"));
    }
    parts
}

/// The first few, and how many more there are.
pub(crate) fn some_of(items: &[String]) -> String {
    const SHOWN: usize = 5;
    if items.len() <= SHOWN {
        return items.join(", ");
    }
    let more = items.len() - SHOWN;
    format!("{} and {more} more", items[..SHOWN].join(", "))
}

pub(crate) fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
