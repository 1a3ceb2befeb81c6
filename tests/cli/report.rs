//! `zurdo report`

use serde_json::{Value, json};

use crate::support::{HELLO, Repo, pluck, prd, replay, task};

#[test]
fn a_report_counts_criteria_attempts_and_money() {
    let tasks = [
        task(
            "task-a",
            "",
            "**Category**: Core",
            &[
                "[file-exists: a] [file-exists: prd.md]",
                "[file-exists: prd.md]",
            ],
        ),
        task("task-b", "", "**Max-Attempts**: 2", &["[file-exists: b]"]),
    ];
    let repo = Repo::new().prd(&prd(&tasks)).cli(
        "anthropic",
        &format!("[ $CALL = 2 ] && touch a; {}", replay("claude", "tools")),
    );
    repo.zurdo("run prd.md --skip-model-check").assert_exit(5);
    let report = repo.report();

    // The CLI prices each call in this capture at $0.001196.
    let totals = &report["totals"];
    assert_eq!(
        json!([
            totals["passed"],
            totals["failed"],
            totals["tokens_in"],
            totals["tokens_out"]
        ]),
        json!([1, 1, 2400, 112])
    );
    assert_eq!(
        json!([
            totals["cost_usd_est"],
            totals["partial"],
            totals["tokens_partial"]
        ]),
        json!([0.004784, false, false])
    );
    assert_eq!(totals["breakdown"]["executor"]["tokens_in"], 2400);
    assert_eq!(
        totals["breakdown"]["side_calls"]["cost_usd_est"],
        Value::Null
    );

    let first = &report["tasks"][0];
    assert_eq!(
        json!([
            first["criteria_passed_final"],
            first["criteria_total"],
            first["attempts_used"],
            first["max_attempts"]
        ]),
        json!([2, 2, 2, 3])
    );
    assert_eq!(
        pluck(&first["iterations"], "criteria_passed"),
        json!([1, 2])
    );
    assert_eq!(
        first["iterations"][0]["failed_hints"],
        json!(["file-exists: a"])
    );
    assert_eq!(
        first["iterations"][0]["failed_criteria"][0]["criterion"],
        "point 1"
    );
    assert_eq!(first["green_before_work"], json!(["point 2"]));

    assert_eq!(
        report["hotspots"][0],
        json!({"hint": "file-exists: b", "failure_count": 2, "task_ids": ["task-b"]})
    );
    assert_eq!(pluck(&report["stalled"], "id"), json!(["task-b"]));
    assert_eq!(
        pluck(&report["categories"], "name"),
        json!(["Core", "Uncategorized"])
    );
    let usage = &report["model_usage"][0];
    assert_eq!(
        json!([usage["provider"], usage["model"], usage["iteration_count"]]),
        json!(["anthropic", "claude-haiku-5-5", 4])
    );

    let saved: Value = serde_json::from_str(&repo.sh("cat .zurdo/prd-*/reports/*.json")).unwrap();
    assert_eq!(
        (&saved["tasks"], &saved["totals"]),
        (&report["tasks"], totals)
    );
}

#[test]
fn an_unknown_cost_is_null_and_partial_never_zero() {
    let repo = Repo::new().prd(HELLO).cli(
        "codex",
        &format!("echo hello >hello.txt; {}", replay("codex", "tools")),
    );
    let repo = repo.config("effort_map.codex.low = 'unlisted'");
    repo.zurdo("run prd.md --skip-model-check")
        .assert_exit(0)
        .assert_stdout("cost unknown")
        .assert_never("$0");
    let totals = &repo.report()["totals"];
    assert_eq!(
        json!([
            totals["tokens_in"],
            totals["cost_usd_est"],
            totals["partial"],
            totals["tokens_partial"]
        ]),
        json!([560, null, true, false])
    );
}

#[test]
fn a_report_outlives_the_prd_and_the_config() {
    let repo = Repo::new().prd(HELLO).agent("echo hello >hello.txt");
    assert_eq!(
        repo.zurdo("report prd.md").assert_exit(4).json()["errors"][0]["code"],
        "no-earlier-run"
    );
    repo.zurdo("run prd.md").assert_exit(0);
    repo.sh("rm prd.md; echo '[' >.zurdo/config.toml");
    assert_eq!(repo.report()["tasks"][0]["title"], "Say hello");
}
