//! What each of codex's errors means for a run. It gives them no codes, so their wording decides.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use regex::Regex;

use crate::adapters::class_by_wording;
use crate::event::{Failure, FailureClass};
use crate::reset_time;

/// The first match decides.
const WORDINGS: &[(&str, FailureClass)] = &[
    ("quota exceeded", FailureClass::NoCredit),
    ("exceeded your current quota", FailureClass::NoCredit),
    ("out of credits", FailureClass::NoCredit),
    ("hit your spend cap", FailureClass::NoCredit),
    ("upgrade to plus", FailureClass::NoCredit),
    ("401 unauthorized", FailureClass::NotSignedIn),
    ("sign in again", FailureClass::NotSignedIn),
    ("could not be refreshed", FailureClass::NotSignedIn),
    ("not logged in", FailureClass::NotSignedIn),
    ("missing environment variable", FailureClass::NotSignedIn),
    ("model is not supported", FailureClass::UnknownModel),
    ("requires a newer version", FailureClass::UnknownModel),
    ("codex-linux-sandbox", FailureClass::DidNotStart),
    ("seccomp setup error", FailureClass::DidNotStart),
    ("seccomp backend error", FailureClass::DidNotStart),
    ("landlock was not able", FailureClass::DidNotStart),
    ("duplicate tool", FailureClass::DidNotStart),
    ("budget reached", FailureClass::CallLimit),
    ("token budget exhausted", FailureClass::CallLimit),
    ("reason: max_output_tokens", FailureClass::CallLimit),
    // These two can follow "stream disconnected". Each retry would be paid for, and end alike.
    ("reason: content_filter", FailureClass::Other),
    ("context window", FailureClass::Other),
    ("429 too many requests", FailureClass::Transient),
    ("rate limit", FailureClass::Transient),
    ("at capacity", FailureClass::Transient),
    ("capacity is unavailable", FailureClass::Transient),
    ("high demand", FailureClass::Transient),
    ("stream disconnected", FailureClass::Transient),
    ("connection failed", FailureClass::Transient),
    ("request timed out", FailureClass::Transient),
    ("reading the server response", FailureClass::Transient),
    ("timeout waiting for child", FailureClass::Transient),
    ("agent loop died", FailureClass::Transient),
];

pub(super) fn failure(message: String) -> Failure {
    Failure {
        class: classify(&message),
        message,
    }
}

fn classify(message: &str) -> FailureClass {
    // This comes first, since the message may go on to offer an upgrade or more credits.
    if message.contains("hit your usage limit") {
        let resets_at = reset_time::find(message, Timestamp::now(), &TimeZone::system());
        return FailureClass::UsageLimit { resets_at };
    }
    if message.contains("model") && message.contains("does not exist") {
        return FailureClass::UnknownModel;
    }
    match class_by_wording(message, WORDINGS) {
        Some(class) => class,
        None => FailureClass::of_status(http_status(message)),
    }
}

fn http_status(message: &str) -> Option<u64> {
    static STATUS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"status:? ([0-9]{3})").expect("a valid regex"));
    let found = STATUS.captures(message)?;
    found[1].parse().ok()
}
