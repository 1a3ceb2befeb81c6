//! The class of each error that the CLIs' sources and manuals name, and that no capture shows.

use serde_json::{Value, json};
use zurdo_providers::FailureClass::{
    self, CallLimit, DidNotStart, NoCredit, NotSignedIn, Other, Transient, UnknownModel, UsageLimit,
};
use zurdo_providers::ProviderKind::{self, Anthropic, Codex, Copilot};
use zurdo_providers::replay;

const NO_RESET: FailureClass = UsageLimit { resets_at: None };

fn class(kind: ProviderKind, events: &[Value]) -> Option<FailureClass> {
    let lines: Vec<String> = events.iter().map(Value::to_string).collect();
    let outcome = replay(kind, lines.join("\n").as_bytes(), &mut |_| {}).unwrap();
    Some(outcome.failure?.class)
}

#[test]
fn codex_s_errors_are_known_by_their_wording() {
    #[rustfmt::skip]
    let cases = [
        ("request timed out", Transient),
        ("Error while reading the server response: closed, request id: r1", Transient),
        ("Policy-restricted capacity is unavailable. Please try again later.", Transient),
        ("internal error; agent loop died unexpectedly", Transient),
        ("timeout waiting for child process to exit", Transient),
        ("exceeded retry limit, last status: 502 Bad Gateway", Transient),
        ("You’ve hit your usage limit. Upgrade to Plus to continue using Codex", NO_RESET),
        ("Your access token could not be refreshed.", NotSignedIn),
        ("The 'm' model requires a newer version of Codex.", UnknownModel),
        ("codex-linux-sandbox was required but not provided", DidNotStart),
        ("sandbox error: seccomp setup error", DidNotStart),
        ("duplicate tool: search", DidNotStart),
        ("shared rollout token budget exhausted", CallLimit),
        ("stream disconnected before completion: Incomplete response returned, \
          reason: content_filter", Other),
        ("Codex ran out of room in the model's context window.", Other),
        ("Fatal error: the folder does not exist", Other),
        ("Image poisoning", Other),
    ];
    for (message, expected) in cases {
        let failed = json!({"type": "turn.failed", "error": {"message": message}});
        assert_eq!(class(Codex, &[failed]), Some(expected), "{message}");
    }
}

#[test]
fn claude_s_errors_are_known_by_their_name_or_their_wording() {
    #[rustfmt::skip]
    let cases = [
        ("oauth_org_not_allowed", "", NotSignedIn),
        ("account_on_hold", "", NotSignedIn),
        ("verification_required", "", NotSignedIn),
        ("cloud_credential_error", "", NotSignedIn),
        ("max_output_tokens", "", CallLimit),
        ("unknown", "Request timed out", Transient),
        ("unknown", "You're out of extra usage", NoCredit),
        ("unknown", "You have reached your specified workspace API usage limits.", NoCredit),
        ("rate_limit", "You've hit your weekly limit", NO_RESET),
        ("rate_limit", "Your org is out of usage · contact your admin", NoCredit),
        ("invalid_request", "Your organization has disabled Claude subscription", NotSignedIn),
        ("invalid_request", "Image was too large", Other),
    ];
    for (name, message, expected) in cases {
        let events = [
            json!({"type": "assistant", "error": name}),
            json!({"type": "result", "is_error": true, "result": message,
                "terminal_reason": "api_error"}),
        ];
        let found = class(Anthropic, &events);
        assert_eq!(found, Some(expected), "{name} {message}");
    }
}

#[test]
fn claude_s_result_subtypes_are_failures() {
    let cases = [
        ("error_max_turns", None, CallLimit),
        ("error_during_execution", None, Other),
        ("error_during_execution", Some("proxy_invalid"), DidNotStart),
    ];
    for (subtype, reason, expected) in cases {
        let result =
            json!({"type": "result", "subtype": subtype, "startup_failure_reason": reason});
        assert_eq!(class(Anthropic, &[result]), Some(expected), "{subtype}");
    }
}

#[test]
fn claude_s_limit_ends_with_the_earlier_reset_or_with_the_next_answer() {
    let rejected = json!({"type": "rate_limit_event", "rate_limit_info": {
        "status": "rejected", "resetsAt": 900, "overageStatus": "rejected", "overageResetsAt": 500,
    }});
    let answer = json!({"type": "assistant", "message": {"content": []}});
    let failed = json!({"type": "result", "is_error": true, "api_error_status": 429});
    let resets_at = jiff::Timestamp::from_second(500).ok();
    assert_eq!(
        class(Anthropic, &[rejected.clone(), failed.clone()]),
        Some(UsageLimit { resets_at })
    );
    assert_eq!(
        class(Anthropic, &[rejected, answer, failed]),
        Some(Transient)
    );
}

#[test]
fn copilot_s_errors_are_known_by_their_type_and_code() {
    let cases = [
        ("authorization", "", NotSignedIn),
        ("quota", "billing_not_configured", NoCredit),
        ("quota", "session_quota_exceeded", NO_RESET),
        ("rate_limit", "user_model_rate_limited", NO_RESET),
        ("rate_limit", "integration_rate_limited", Transient),
        ("context_limit", "", Other),
    ];
    for (kind, code, expected) in cases {
        let error =
            json!({"type": "session.error", "data": {"errorType": kind, "errorCode": code}});
        // Without a reply, the error counts whatever the exit code is.
        for exit_code in [0, 1] {
            let result = json!({"type": "result", "exitCode": exit_code});
            let found = class(Copilot, &[error.clone(), result]);
            assert_eq!(found, Some(expected), "{kind} {code}");
        }
    }
}
