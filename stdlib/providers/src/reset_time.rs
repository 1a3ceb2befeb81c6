//! When a usage limit ends, read from a CLI's prose.

use std::sync::LazyLock;

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(?:([A-Z][a-z]{2}) ([0-9]{1,2})(?:st|nd|rd|th)?, ([0-9]{4}) )?";
    Regex::new(&format!(
        r"[Tt]ry again at {date}([0-9]{{1,2}}:[0-9]{{2}} [AP]M)"
    ))
    .expect("a valid regex")
});
static AMOUNT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([0-9]{1,5}) (day|hour|minute|second)").expect("a valid regex"));

/// The CLI prints minutes only, so the limit may last until the end of the minute named.
const ROUNDING: SignedDuration = SignedDuration::from_mins(1);

/// Reads `try again at 5:15 PM`, `at Dec 30th, 2026 3:06 AM` and `in 2 hours 5 minutes`. A time of
/// day is taken to be in `zone`.
pub(crate) fn find(message: &str, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    by_the_clock(message, now, zone).or_else(|| after_a_while(message, now))
}

/// Reads `regain access on 2027-01-01 at 00:00 UTC`.
pub(crate) fn in_utc(message: &str) -> Option<Timestamp> {
    let (_, rest) = message.split_once("regain access on ")?;
    let (text, _) = rest.split_once(" UTC")?;
    let moment = DateTime::strptime("%Y-%m-%d at %H:%M", text).ok()?;
    TimeZone::UTC.to_timestamp(moment).ok()
}

fn by_the_clock(message: &str, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let found = CLOCK.captures(message)?;
    let has_date = found.get(1).is_some();
    let moment = if has_date {
        let text = format!("{} {} {} {}", &found[1], &found[2], &found[3], &found[4]);
        DateTime::strptime("%b %d %Y %I:%M %p", text).ok()?
    } else {
        // The CLI leaves the date out only when it is today's.
        let today = zone.to_datetime(now).date();
        let time = Time::strptime("%I:%M %p", &found[4]).ok()?;
        today.to_datetime(time)
    };
    let start_of_minute = zone.to_timestamp(moment).ok()?;
    start_of_minute.checked_add(ROUNDING).ok()
}

fn after_a_while(message: &str, now: Timestamp) -> Option<Timestamp> {
    // The first phrase lacks its `t`, so that it matches both `Try` and `try`.
    let phrases = ["ry again in ", "reset in ", "resets in "];
    let (_, rest) = phrases
        .iter()
        .find_map(|phrase| message.split_once(phrase))?;
    let sentence = rest.split('.').next()?;
    if !AMOUNT.is_match(sentence) {
        return None;
    }
    let mut seconds = 0;
    for found in AMOUNT.captures_iter(sentence).take(4) {
        let amount: i64 = found[1].parse().unwrap_or(0);
        let unit = match &found[2] {
            "day" => 86_400,
            "hour" => 3600,
            "minute" => 60,
            _ => 1,
        };
        seconds += amount * unit;
    }
    now.checked_add(SignedDuration::from_secs(seconds)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_way_of_saying_when() {
        let now: Timestamp = "2026-12-25T14:00:00Z".parse().unwrap();
        let zone = TimeZone::fixed(jiff::tz::offset(2));
        let read = |message| find(message, now, &zone).map(|time| time.to_string());
        assert_eq!(
            read("or try again at 5:23 PM.").unwrap(),
            "2026-12-25T15:24:00Z"
        );
        assert_eq!(
            read("Try again at Dec 30th, 2026 3:06 AM.").unwrap(),
            "2026-12-30T01:07:00Z"
        );
        assert_eq!(
            read("try again at Jan 1st, 2027 12:00 AM").unwrap(),
            "2026-12-31T22:01:00Z"
        );
        assert_eq!(
            read("Please try again in 58 hours.").unwrap(),
            "2026-12-28T00:00:00Z"
        );
        assert_eq!(
            read("try again in 1 hour 30 minutes. It took 9 seconds").unwrap(),
            "2026-12-25T15:30:00Z"
        );
        assert_eq!(read("try again later"), None);
        assert_eq!(read("try again at 25:99 PM"), None);
    }
}
