//! Classifies the errors of agents that pass on any vendor's own words.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use regex::Regex;
use zurdo_host::first_bytes;

use super::class_by_wording;
use crate::FailureClass::{NoCredit, NotSignedIn, Transient};
use crate::{Failure, FailureClass, reset_time};

const MESSAGE_BYTES: usize = 2000;
const LIMIT: FailureClass = FailureClass::UsageLimit { resets_at: None };

/// The order matters: Google words a limit of one minute like OpenAI words an empty account.
const WORDINGS: &[(&str, FailureClass)] = &[
    ("api key not valid", NotSignedIn),
    ("api key expired", NotSignedIn),
    ("api key is missing", NotSignedIn),
    ("incorrect api key", NotSignedIn),
    ("invalid api key", NotSignedIn),
    ("invalid x-api-key", NotSignedIn),
    ("authentication required", NotSignedIn),
    ("unauthorized", NotSignedIn),
    ("please retry in", Transient),
    ("usage limit", LIMIT),
    ("daily quota", LIMIT),
    ("quota will reset", LIMIT),
    ("credit balance", NoCredit),
    ("insufficient balance", NoCredit),
    ("insufficient credit", NoCredit),
    ("check your plan and billing", NoCredit),
    ("rate limit", Transient),
    ("too many requests", Transient),
    ("overloaded", Transient),
    ("service unavailable", Transient),
    ("internal server error", Transient),
    ("internal error has occurred", Transient),
    ("server had an error", Transient),
    ("fetch failed", Transient),
    ("cannot connect", Transient),
    ("unable to connect", Transient),
    ("connection reset", Transient),
    ("econnrefused", Transient),
    ("econnreset", Transient),
    ("socket connection was closed", Transient),
];

static UNKNOWN_MODEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\bmodels?\b.{0,120}(not found|does not exist)").expect("a valid regex")
});

/// The words come first, since one HTTP status has several causes.
pub(super) fn failure(message: &str, status: Option<u64>) -> Failure {
    let message = first_bytes(message.trim(), MESSAGE_BYTES);
    let class = match class_by_wording(message, WORDINGS) {
        Some(LIMIT) => FailureClass::UsageLimit {
            resets_at: reset_time::find(message, Timestamp::now(), &TimeZone::system()),
        },
        Some(class) => class,
        None if UNKNOWN_MODEL.is_match(message) => FailureClass::UnknownModel,
        None => FailureClass::of_status(status),
    };
    Failure {
        class,
        message: message.to_owned(),
    }
}
