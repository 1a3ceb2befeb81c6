//! Providers that are unavailable, and the model probe.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{HELLO, Repo, one_task, pluck, prints, replay, wait_until};

const CLIS: [(&str, &str); 3] = [
    ("anthropic", "claude"),
    ("codex", "codex"),
    ("copilot", "copilot"),
];
const RUN: &str = "run prd.md --skip-model-check";

/// A CLI whose first `times` calls run `failing`, and whose later ones do the work.
fn failing_at_first((provider, cli): (&str, &str), times: usize, failing: &str) -> Repo {
    let script = format!(
        "if [ $CALL -le {times} ]; then {failing}; exit 1; fi; echo hello >hello.txt; {}",
        replay(cli, "text")
    );
    Repo::new()
        .prd(HELLO)
        .cli(provider, &script)
        .config("retry.backoff_seconds = 0\ndefaults.max_attempts = 1")
}

fn claude_limit_ending_in(seconds: u32) -> String {
    format!(
        "({}) | sed \"s/1798219389/$(($(date +%s) + {seconds}))/\"",
        replay("claude", "usage_limit")
    )
}

#[test]
fn transient_failures_are_retried_and_use_no_attempt() {
    for cli in CLIS {
        let repo = failing_at_first(cli, 2, &replay(cli.1, "rate_limit"));
        repo.zurdo(&format!("{RUN} --max-iterations 1"))
            .assert_exit(0)
            .assert_stdout("This uses no attempt");
        assert_eq!(
            (
                repo.task("task-hello")["attempts"].clone(),
                repo.events("transient_retry").len()
            ),
            (json!(1), 2)
        );
        let transcripts = pluck(&repo.record()["uncounted_calls"], "transcript");
        assert_eq!(
            transcripts,
            json!([
                "iterations/task-hello-1.uncounted-1",
                "iterations/task-hello-1.uncounted-2"
            ])
        );
        assert!(
            repo.state_file("iterations/task-hello-1.uncounted-2.out")
                .contains("429")
        );
    }
}

#[test]
fn what_a_failed_call_used_is_in_the_totals_once() {
    let worked_then_failed = format!(
        "({}) | sed '$d'; ({}) | tail -n 2 | head -n 1; echo '{{\"type\":\"result\",\"is_error\":true}}'",
        replay("claude", "tools"),
        replay("claude", "overloaded")
    );
    let repo = failing_at_first(CLIS[0], 1, &worked_then_failed);
    repo.zurdo(RUN).assert_exit(0);
    let totals = &repo.report()["totals"];
    assert_eq!(
        json!([
            totals["breakdown"]["transient"]["tokens_in"],
            totals["breakdown"]["executor"]["tokens_in"],
            totals["tokens_in"]
        ]),
        json!([600, 150, 750])
    );
}

#[test]
fn an_outage_past_the_longest_wait_stops_with_a_resumable_exit_3() {
    let repo = failing_at_first(CLIS[1], 3, &replay("codex", "overloaded"))
        .config("retry = {backoff_seconds = 1, max_wait_seconds = 2}");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("at capacity")
        .assert_stderr("retry.max_wait_seconds");
    assert_eq!(
        (repo.task("task-hello")["attempts"].clone(), repo.calls()),
        (json!(0), 3)
    );
    repo.zurdo(RUN).assert_exit(0);
}

#[test]
fn a_usage_limit_is_waited_out_until_its_reset() {
    let repo = failing_at_first(CLIS[0], 1, &claude_limit_ending_in(4));
    repo.zurdo(RUN).assert_exit(0).assert_stdout("Usage limit");
    let time =
        |value: &serde_json::Value| value.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let (until, second_call) = (
        time(&repo.events("usage_limit_wait")[0]["until"]),
        time(&repo.events("agent_invoked")[1]["ts"]),
    );
    assert!(
        until <= second_call && until.subsec_nanosecond() == 0,
        "{until} {second_call}"
    );
    assert_eq!(repo.task("task-hello")["attempts"], 1);
}

#[test]
fn a_usage_limit_with_no_reset_time_backs_off() {
    let repo = failing_at_first(CLIS[2], 2, &replay("copilot", "usage_limit"));
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.events("usage_limit_wait").len(), 2);
}

#[test]
fn a_reset_too_far_off_says_when_to_come_back() {
    let limit = format!(
        "({}) | sed 's/5:23 PM/Dec 30th, 2099 3:06 AM/'",
        replay("codex", "usage_limit")
    );
    let repo = failing_at_first(CLIS[1], 1, &limit);
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("come back after 03:07 UTC on 2099-12-30");
    assert_eq!(
        (repo.task("task-hello")["attempts"].clone(), repo.calls()),
        (json!(0), 1)
    );
}

#[test]
fn a_monthly_spend_limit_says_when_to_come_back() {
    for case in ["spend_limit", "tier_cap"] {
        let repo = failing_at_first(CLIS[0], 9, &replay("claude", case));
        repo.zurdo(RUN)
            .assert_exit(3)
            .assert_stderr("come back after 00:00 UTC on 2099-01-01");
        assert_eq!(repo.task("task-hello")["attempts"], 0);
        assert_eq!(repo.calls(), 1);
    }
}

#[test]
fn on_paid_extra_usage_a_429_is_no_reason_to_wait_for_the_plan_s_reset() {
    let event = prints(&[json!({"type": "rate_limit_event", "rate_limit_info": {
        "status": "rejected", "resetsAt": 4_000_000_000_u64,
        "overageStatus": "allowed", "isUsingOverage": true,
    }})]);
    let on_extra_usage = format!("{event}; {}", replay("claude", "rate_limit"));
    let repo = failing_at_first(CLIS[0], 1, &on_extra_usage);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.events("transient_retry").len(), 1);
}

#[test]
fn a_cli_that_dies_after_an_error_and_before_its_verdict_has_that_error() {
    for cli in [CLIS[1], CLIS[2]] {
        let broken_off = format!("({}) | sed '$d'", replay(cli.1, "auth"));
        let repo = failing_at_first(cli, 9, &broken_off);
        repo.zurdo(RUN)
            .assert_exit(3)
            .assert_stderr("is not signed in");
        assert_eq!(repo.calls(), 1);
    }
}

#[test]
fn one_ctrl_c_ends_a_wait() {
    let repo = failing_at_first(CLIS[0], 1, &claude_limit_ending_in(3600));
    let run = repo.start(RUN);
    wait_until("it waits", || {
        repo.calls() == 1 && repo.state_file("progress.log").contains("usage_limit_wait")
    });
    run.signal(Signal::INT);
    run.wait().assert_exit(130);
}

#[test]
fn an_agent_that_quotes_an_error_causes_no_wait() {
    let quote = "You have hit your usage limit. 429 Too Many Requests";
    for (provider, cli) in [CLIS[0], CLIS[1], CLIS[2], ("script", "codex")] {
        let script = format!(
            "({}) | sed 's/Hello from the mock./{quote}/'; exit 1",
            replay(cli, "text")
        );
        let repo = Repo::new()
            .prd(HELLO)
            .cli(provider, &script)
            .config("retry.max_wait_seconds = 0");
        repo.zurdo(RUN).assert_exit(5).assert_stdout(quote);
        assert_eq!(repo.calls(), 3);
    }
}

#[test]
fn what_waiting_cannot_mend_stops_at_once_with_no_attempt_used() {
    let cases = [
        (CLIS[0], "auth", 3, "claude auth login"),
        (CLIS[0], "not_logged_in", 3, "claude auth login"),
        (CLIS[0], "no_credit", 3, "no credit"),
        (CLIS[0], "org_disabled", 3, "disabled organization"),
        (CLIS[1], "out_of_credits", 3, "out of credits"),
        (CLIS[1], "spend_cap", 3, "hit your spend cap"),
        (CLIS[1], "not_in_plan", 3, "upgrade to Plus"),
        (CLIS[0], "root", 3, "cannot be used with root"),
        (CLIS[0], "unknown_model", 4, "[effort_map.anthropic]"),
        (CLIS[1], "auth", 3, "codex login"),
        (CLIS[1], "no_credit", 3, "no credit"),
        (CLIS[1], "outside_git", 3, "refused to start"),
        (
            CLIS[1],
            "unknown_model_subscription",
            4,
            "rejects the model",
        ),
        (CLIS[2], "auth", 3, "copilot login"),
        (CLIS[2], "unknown_model", 4, "rejects the model"),
    ];
    for (cli, case, code, says) in cases {
        for command in [RUN, "run prd.md"] {
            let repo = failing_at_first(cli, 9, &replay(cli.1, case));
            repo.zurdo(command).assert_exit(code).assert_stderr(says);
            assert_eq!(
                (repo.task("task-hello")["attempts"].clone(), repo.calls()),
                (json!(0), 1),
                "{cli:?} {case}"
            );
        }
    }
}

fn probed_claude(probe: &str) -> Repo {
    let script = format!(
        "if [ -z \"$ZURDO_TASK_ID\" ]; then echo \"$*\" >>$NOTES/probes; {probe}; fi; {}",
        replay("claude", "text")
    );
    let repo = Repo::new()
        .prd(&one_task("**Always-run**: true", &["[manual]"]))
        .cli("anthropic", &script);
    repo.config("effort_map.anthropic = {low = 'one', medium = 'two', high = 'two'}")
}

#[test]
fn each_distinct_model_is_probed_once_without_tools_and_trusted_for_a_day() {
    let repo = probed_claude(":");
    repo.zurdo("run prd.md").assert_exit(0);
    let probe = |model: &str| {
        format!(
            "-p --output-format stream-json --verbose --tools  --strict-mcp-config --model {model}\n"
        )
    };
    assert_eq!(repo.note("probes"), probe("one") + &probe("two"));
    assert_eq!(
        pluck(&repo.record()["side_calls"], "role"),
        json!(["probe", "probe"])
    );
    assert_eq!(repo.report()["totals"]["tokens_in"], 450);
    assert!(
        repo.state_file("side-calls/probe.call-2.out")
            .contains("Hello from the mock")
    );

    repo.zurdo("run prd.md --reset").assert_exit(0);
    assert_eq!(repo.note("probes").lines().count(), 2);
    repo.write(
        ".git/zurdo/probes.json",
        repo.read(".git/zurdo/probes.json")
            .replace(": \"20", ": \"19"),
    );
    repo.zurdo("run prd.md --reset").assert_exit(0);
    assert_eq!(repo.note("probes").lines().count(), 4);
}

#[test]
fn a_transient_probe_error_only_warns_and_is_not_cached() {
    let repo = probed_claude(&replay("claude", "overloaded"));
    for _ in 0..2 {
        repo.zurdo("run prd.md --reset")
            .assert_exit(0)
            .assert_stderr("could not check the model `one`");
    }
    assert_eq!(repo.note("probes").lines().count(), 4);
}

#[test]
fn a_stream_with_no_assistant_text_warns_from_the_probe_and_once_from_attempts() {
    let repo = Repo::new().prd(HELLO).cli(
        "codex",
        "echo '{\"type\":\"thread.started\"}'; echo '{\"type\":\"new.reply\",\"text\":\"hi\"}'",
    );
    let ran = repo.zurdo("run prd.md").assert_exit(5);
    let canary = "no assistant text in 2 events (unknown types: new.reply; bookkeeping types: thread.started)";
    assert_eq!(ran.stderr.matches(canary).count(), 2, "{}", ran.stderr);
}
