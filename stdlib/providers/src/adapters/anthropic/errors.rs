//! What each of claude's errors means for a run.

use jiff::Timestamp;
use serde_json::Value;

use crate::adapters::class_by_wording;
use crate::event::{Failure, FailureClass};
use crate::reset_time;

const NO_RESET: FailureClass = FailureClass::UsageLimit { resets_at: None };

/// For errors that the CLI gives no telling name. The first match decides.
const WORDINGS: &[(&str, FailureClass)] = &[
    ("credit balance is too low", FailureClass::NoCredit),
    ("out of extra usage", FailureClass::NoCredit),
    ("out of usage", FailureClass::NoCredit),
    ("requires usage credits", FailureClass::NoCredit),
    ("seat type doesn't include", FailureClass::NoCredit),
    ("usage allocation has been disabled", FailureClass::NoCredit),
    ("usage limit is set to $0", FailureClass::NoCredit),
    ("spend limit", FailureClass::NoCredit),
    ("you've hit your", NO_RESET),
    ("you've reached your", NO_RESET),
    ("disabled organization", FailureClass::NotSignedIn),
    ("organization has been disabled", FailureClass::NotSignedIn),
    ("organization has disabled", FailureClass::NotSignedIn),
    ("disabled for your org", FailureClass::NotSignedIn),
    ("not logged in", FailureClass::NotSignedIn),
    ("invalid api key", FailureClass::NotSignedIn),
    ("oauth token", FailureClass::NotSignedIn),
    ("run /login", FailureClass::NotSignedIn),
    ("issue with the selected model", FailureClass::UnknownModel),
    ("model identifier is invalid", FailureClass::UnknownModel),
    (
        "is not available with the claude",
        FailureClass::UnknownModel,
    ),
    ("request timed out", FailureClass::Transient),
    ("unable to connect", FailureClass::Transient),
    ("connection error", FailureClass::Transient),
    ("temporarily limiting requests", FailureClass::Transient),
    ("overloaded", FailureClass::Transient),
];

/// What the stream said before its result.
#[derive(Default)]
pub(super) struct Signs {
    /// The CLI's name for the error in the latest assistant event.
    pub error: Option<String>,
    /// The usage limit that was hit, unless the model has answered since.
    pub limit: Option<FailureClass>,
}

impl Signs {
    /// Why the call failed, or `None` if `result` reports success.
    pub(super) fn failure(&self, result: &Value) -> Option<Failure> {
        let subtype = result["subtype"].as_str().unwrap_or_default();
        if result["is_error"] != true && !subtype.starts_with("error_") {
            return None;
        }
        let places = [&result["result"], &result["errors"][0], &result["subtype"]];
        let reason = places.into_iter().find_map(Value::as_str);
        let message = reason.unwrap_or("no reason given");
        let class = if subtype.starts_with("error_max_") {
            FailureClass::CallLimit
        } else if result["startup_failure_reason"].is_string() {
            FailureClass::DidNotStart
        } else {
            self.classify(result, message)
        };
        Some(Failure {
            class,
            message: message.to_owned(),
        })
    }

    fn classify(&self, result: &Value, message: &str) -> FailureClass {
        // A monthly spend limit arrives as a 400 if the user set it, and otherwise as a 429.
        if message.contains("API usage limits") {
            return match reset_time::in_utc(message) {
                Some(time) => FailureClass::UsageLimit {
                    resets_at: Some(time),
                },
                None => FailureClass::NoCredit,
            };
        }
        let status = result["api_error_status"].as_u64();
        let by_wording = class_by_wording(message, WORDINGS);
        let name = self.error.as_deref().unwrap_or_default();
        if name == "rate_limit" || status == Some(429) {
            return self.limit.or(by_wording).unwrap_or(FailureClass::Transient);
        }
        if let Some(class) = class_by_name(name).or(by_wording) {
            return class;
        }
        // An API error without a status is a dropped connection.
        if result["terminal_reason"] == "api_error" && status.is_none() && name != "invalid_request"
        {
            return FailureClass::Transient;
        }
        FailureClass::of_status(status)
    }
}

fn class_by_name(name: &str) -> Option<FailureClass> {
    match name {
        "server_error" | "overloaded" => Some(FailureClass::Transient),
        "authentication_failed"
        | "oauth_org_not_allowed"
        | "account_on_hold"
        | "verification_required"
        | "cloud_credential_error" => Some(FailureClass::NotSignedIn),
        "billing_error" => Some(FailureClass::NoCredit),
        "model_not_found" => Some(FailureClass::UnknownModel),
        "max_output_tokens" => Some(FailureClass::CallLimit),
        _ => None,
    }
}

/// The limit that a rate-limit event reports, or `None` if requests are let through.
pub(super) fn usage_limit(info: &Value) -> Option<FailureClass> {
    // On paid extra usage the plan's own window reads as rejected, and work goes on.
    let has_extra_usage = match info["overageStatus"].as_str() {
        Some(status) => status != "rejected",
        None => info["isUsingOverage"] == true,
    };
    if info["status"] != "rejected" || has_extra_usage {
        return None;
    }
    // Work can go on as soon as either the window or the extra usage is back.
    let times = [&info["resetsAt"], &info["overageResetsAt"]];
    let resets_at = match times.into_iter().filter_map(Value::as_i64).min() {
        Some(second) => Timestamp::from_second(second).ok(),
        None => None,
    };
    Some(FailureClass::UsageLimit { resets_at })
}
