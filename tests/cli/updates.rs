//! A CLI that is updated in the middle of a run.

use serde_json::json;

use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, pluck, replay};

const RUN: &str = "run prd.md --skip-model-check";

fn two_tasks(provider: &str, script: &str) -> Repo {
    let plan = file_tasks(&[("task-a", ""), ("task-b", "")]);
    Repo::new().prd(&plan).cli(provider, script)
}

#[test]
fn a_cli_that_is_gone_for_a_moment_is_waited_for() {
    let update = r#"mv "$0" "$0.new"; (sleep 2; mv "$0.new" "$0") >/dev/null 2>&1 &"#;
    let script = format!("{TOUCHES_ITS_FILE}; if [ $CALL = 1 ]; then {update}\nfi");
    let repo = two_tasks("script", &script);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.calls(), 2);
}

#[test]
fn a_cli_that_stays_away_stops_the_run_with_no_attempt_used() {
    let repo = two_tasks("script", &format!(r#"{TOUCHES_ITS_FILE}; rm "$0""#))
        .config("retry.max_wait_seconds = 1");
    repo.zurdo(RUN).assert_exit(3).assert_stderr("cannot start");
    assert_eq!(repo.task("task-b")["attempts"], 0);
}

#[test]
fn a_launcher_that_has_lost_its_program_for_a_moment_is_waited_for() {
    let cases = [
        ("codex", "echo Cannot find module >&2; exit 1"),
        ("script", "exec no-such-program"),
    ];
    for (provider, half_installed) in cases {
        let script = format!(
            "case $CALL in 2|3) {half_installed};; esac; {TOUCHES_ITS_FILE}; {}",
            replay("codex", "text")
        );
        let repo = two_tasks(provider, &script).config("retry.backoff_seconds = 0");
        repo.zurdo(RUN).assert_exit(0);
        let attempts = pluck(&repo.report()["tasks"], "attempts_used");
        assert_eq!(attempts, json!([1, 1]), "{provider}");
    }
}

#[test]
fn a_launcher_that_stays_broken_stops_the_run() {
    let script = format!(
        "[ $CALL = 1 ] || {{ echo Cannot find module >&2; exit 1; }}; {TOUCHES_ITS_FILE}; {}",
        replay("codex", "text")
    );
    let repo = two_tasks("codex", &script).config("retry.max_wait_seconds = 1");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("refused to start: Cannot find module");
    assert_eq!(repo.task("task-b")["attempts"], 0);
}
