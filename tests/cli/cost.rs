//! What calls cost, and the cap on it.

use serde_json::{Value, json};

use crate::support::{
    HELLO, Repo, TOUCHES_ITS_FILE, file_tasks, prints, replay, replay_with_session_log,
};

const RUN: &str = "run prd.md --skip-model-check";

/// The totals of a run in which one call of `model` runs `script`.
fn totals(provider: &str, model: &str, script: &str, config: &str) -> Value {
    let repo = Repo::new()
        .prd(HELLO)
        .cli(provider, &format!("echo hello >hello.txt; {script}"))
        .config(&format!("effort_map.{provider}.low = '{model}'\n{config}"));
    repo.zurdo(RUN).assert_exit(0);
    repo.report()["totals"].clone()
}

fn two_tasks(provider: &str, script: &str) -> Repo {
    Repo::new()
        .prd(&file_tasks(&[("task-a", ""), ("task-b", "")]))
        .cli(provider, &format!("{TOUCHES_ITS_FILE}; {script}"))
}

/// A message of claude with a million input tokens.
fn message(id: &str, model: &str) -> Value {
    json!({"type": "assistant", "message": {
        "id": id, "model": model, "usage": {"input_tokens": 1_000_000},
    }})
}

/// A copilot that used a million input tokens of `model`, and says that they cost `credits`.
fn copilot(model: &str, credits: u64) -> String {
    let report = json!({
        "totalNanoAiu": credits * 1_000_000_000,
        "modelMetrics": {model: {"usage": {"inputTokens": 1_000_000}}},
    });
    format!(
        "while [ $1 != --usage-output-file ]; do shift; done; {} >$2; {}",
        prints(&[report]),
        replay("copilot", "text")
    )
}

#[test]
fn a_subagent_s_model_has_its_own_price() {
    let result = prints(&[
        json!({"type": "result", "total_cost_usd": 7.5, "modelUsage": {
            "claude-haiku-4-5": {"inputTokens": 1_000_000, "costUSD": 1.5},
            "claude-opus-4-8": {"inputTokens": 1_000_000, "costUSD": 6.0},
        }}),
    ]);
    let cases = [
        ("", 7.5),
        ("pricing.claude-haiku-4-5 = {input = 2, output = 0}", 8.0),
        ("pricing.claude-opus-4-8 = {input = 2, output = 0}", 3.5),
    ];
    for (config, usd) in cases {
        let totals = totals("anthropic", "claude-haiku-4-5", &result, config);
        assert_eq!(totals["cost_usd_est"], usd, "{config}");
    }
}

#[test]
fn a_call_without_a_true_result_is_priced_by_its_messages() {
    let (main, subagent) = (
        message("1", "claude-haiku-4-5-20251001"),
        message("2", "claude-opus-4-8"),
    );
    let messages = prints(&[main.clone(), subagent.clone(), main, subagent]);
    let killed = totals("anthropic", "haiku", &messages, "");
    assert_eq!(killed["cost_usd_est"], 6.0);
    assert_eq!(killed["partial"], true);

    let zeros = prints(&[json!({
        "type": "result", "subtype": "error_during_execution", "total_cost_usd": 0, "usage": {},
    })]);
    let crashed = totals("anthropic", "haiku", &format!("{messages}; {zeros}"), "");
    assert_eq!(crashed["cost_usd_est"], 6.0);
}

#[test]
fn the_table_beats_a_figure_that_the_cli_calls_a_guess() {
    let guess = replay("claude", "unknown_price");
    let unlisted = totals("anthropic", "my-local-model", &guess, "");
    assert_eq!(unlisted["cost_usd_est"], 0.000_598);

    let script = format!("({guess}) | sed s/my-local-model/gpt-5.5/g");
    let listed = totals("anthropic", "gpt-5.5", &script, "");
    assert_eq!(listed["cost_usd_est"], 0.000_78);
}

#[test]
fn a_flawed_line_keeps_its_usage() {
    let cases = [
        ("", r"printf %s 'Done \ud83d, \ude00 and \\ud83d'"),
        ("", r"head -c 2000000 /dev/zero | tr '\0' x"),
        (r"\033[?25h", "printf Done"),
    ];
    for (prefix, text) in cases {
        let script = format!(
            r#"printf '{prefix}{{"type":"result","result":"'; {text}
            echo '","usage":{{"input_tokens":1e5}}}}'"#
        );
        let totals = totals("anthropic", "m", &script, "");
        assert_eq!(totals["tokens_in"], 100_000, "{prefix}{text}");
    }
}

#[test]
fn a_failed_call_of_codex_is_priced_from_its_session_log() {
    let script = replay_with_session_log("failed_late");
    let totals = totals("codex", "gpt-6.2-sol", &script, "");
    assert_eq!(totals["cost_usd_est"], 0.000_274);
}

#[test]
fn copilot_is_priced_by_the_config_then_its_credits_then_its_tokens() {
    let cases = [
        ("claude-opus-5.5", 500, "", 5.0),
        ("claude-opus-5.5", 0, "", 4.0),
        ("m", 500, "pricing.auto = {input = 3, output = 0}", 3.0),
        ("m", 500, "pricing.copilot.multipliers.auto = 2", 0.08),
    ];
    for (model, credits, config, usd) in cases {
        let totals = totals("copilot", "auto", &copilot(model, credits), config);
        assert_eq!(totals["cost_usd_est"], usd, "{credits} {config}");
    }
}

#[test]
fn copilot_without_its_usage_file_is_priced_by_its_last_checkpoint() {
    let checkpoint = json!({"type": "session.usage_checkpoint", "data": {"totalNanoAiu": 2e11}});
    let totals = totals("copilot", "auto", &prints(&[checkpoint]), "");
    assert_eq!(totals["cost_usd_est"], 2.0);
    assert_eq!(totals["partial"], true);
}

#[test]
fn the_cap_holds_for_credits() {
    let repo = two_tasks("copilot", &copilot("m", 500));
    repo.zurdo(&format!("{RUN} --max-cost 1")).assert_exit(6);
    assert_eq!(repo.calls(), 1);
}

#[test]
fn the_cap_holds_for_a_model_without_a_price_and_says_how() {
    let tokens = json!({"type": "turn.completed", "usage": {"input_tokens": 1_000_000}});
    let cases = [
        ("codex", prints(&[tokens])),
        ("anthropic", prints(&[message("1", "novel")])),
        ("copilot", copilot("novel", 0)),
    ];
    for (provider, script) in cases {
        let repo =
            two_tasks(provider, &script).config(&format!("effort_map.{provider}.low = 'novel'"));
        repo.zurdo(&format!("{RUN} --max-cost 5"))
            .assert_exit(6)
            .assert_stderr("[pricing.\"novel\"]");
        assert_eq!(repo.calls(), 1, "{provider}");
    }
}

#[test]
fn the_cap_says_once_that_it_cannot_count_calls_without_usage() {
    let cases = [
        ("codex", replay("codex", "failed_late")),
        ("copilot", replay("copilot", "text")),
        ("script", "true".to_owned()),
    ];
    for (provider, script) in cases {
        let ran = two_tasks(provider, &script)
            .zurdo(&format!("{RUN} --max-cost 1"))
            .assert_exit(0);
        let warnings = ran.stderr.matches("the cost budget cannot count it");
        assert_eq!(warnings.count(), 1, "{}", ran.stderr);
    }
}

#[test]
fn claude_is_told_what_is_left_and_a_call_that_reaches_it_uses_no_attempt() {
    let script = format!(
        "echo \"$*\" >>$NOTES/args; if [ $CALL = 2 ]; then {}; fi; {}",
        replay("claude", "budget"),
        replay("claude", "tools")
    );
    let repo = two_tasks("anthropic", &script);
    repo.zurdo(&format!("{RUN} --max-cost 0.002"))
        .assert_exit(6);
    let args = repo.note("args");
    assert!(args.contains("--max-budget-usd 0.002\n"), "{args}");
    assert!(args.ends_with("--max-budget-usd 0.000804\n"), "{args}");
    assert_eq!(repo.task("task-b")["attempts"], 0);

    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.calls(), 2);
}

#[test]
fn claude_is_given_no_limit_where_the_user_has_set_prices_or_a_limit() {
    let cases = [
        ("pricing.m = {input = 0, output = 0}", 0),
        ("providers.anthropic.extra_args = ['--max-budget-usd=9']", 1),
    ];
    for (config, flags) in cases {
        let repo = two_tasks("anthropic", "echo \"$*\" >$NOTES/args")
            .config(&format!("effort_map.anthropic.low = 'm'\n{config}"));
        repo.zurdo(&format!("{RUN} --max-cost 1")).assert_exit(0);
        let args = repo.note("args");
        assert_eq!(args.matches("--max-budget-usd").count(), flags, "{args}");
    }
}
