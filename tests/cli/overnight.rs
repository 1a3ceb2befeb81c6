//! Cost budgets, stalls, hooks and skills: what an unattended run limits and tells.

use serde_json::{Value, json};

use crate::support::{HELLO, Repo, TOUCHES_ITS_FILE, file_tasks, one_task, pluck, replay};

#[test]
fn the_cost_budget_is_checked_before_each_call_probes_included() {
    let repo = Repo::new().prd(&file_tasks(&[
        ("task-a", ""),
        ("task-b", ""),
        ("task-c", ""),
        ("task-d", ""),
    ]));
    // Each call has 7 output tokens, and so costs 70 cents.
    let repo = repo.cli(
        "codex",
        &format!("{TOUCHES_ITS_FILE}; {}", replay("codex", "text")),
    );
    let repo = repo
        .config("effort_map.codex.low = 'm'\npricing.m = {input = 0, output = 100000}\ndefaults.max_cost_usd = 1.4");
    repo.zurdo("run prd.md")
        .assert_exit(6)
        .assert_stderr("budget of $1.4 is spent");
    assert_eq!(
        json!([
            repo.report()["totals"]["passed"],
            repo.report()["totals"]["cost_usd_est"]
        ]),
        json!([1, 1.4])
    );
    repo.zurdo("run prd.md --max-cost 0.5").assert_exit(6);
    assert_eq!(repo.report()["totals"]["passed"], 2);
    repo.zurdo("run prd.md --max-cost 0").assert_exit(0);
    repo.zurdo("run prd.md --max-cost NaN").assert_exit(2);
}

#[test]
fn a_cost_budget_that_cannot_count_says_so() {
    let repo = Repo::new().prd(HELLO).agent("echo hello >hello.txt");
    repo.zurdo("run prd.md --max-cost 1")
        .assert_exit(0)
        .assert_stderr("the cost budget cannot count it");
}

#[test]
fn equal_failures_are_a_stall_whatever_the_times_and_temporary_paths() {
    let fails = "[shell: echo \"took 0.$$s at $(date +%T) in /tmp/t$$/f after $$ ms\"; exit 1]";
    let repo = Repo::new().prd(&one_task("", &[fails])).agent("true");
    repo.zurdo("run prd.md")
        .assert_exit(5)
        .assert_stdout("the same failure 2 times in a row")
        .assert_stdout("Stalled on one failure");
    assert_eq!(
        pluck(&repo.events("task_stalled").into(), "repeat_count"),
        json!([2, 3])
    );
    assert_eq!(
        repo.report()["fingerprint_stalls"][0]["fingerprint"],
        repo.task("task-a")["iterations"][0]["failure_fingerprint"]
    );

    let repo = repo.config("reason.stall_attempts = 4");
    repo.zurdo("run prd.md --reset")
        .assert_exit(5)
        .assert_never("Stalled");
}

#[test]
fn different_failures_are_no_stall() {
    let repo = Repo::new()
        .prd(&one_task("", &["[shell: cat left; exit 1]"]))
        .agent("echo \"$((9 - CALL)) tests failed\" >left");
    repo.zurdo("run prd.md")
        .assert_exit(5)
        .assert_never("Stalled");
}

#[test]
fn the_hook_gets_its_four_events_as_json() {
    let script = format!(
        "if [ $CALL = 1 ]; then {}; fi; {}",
        replay("copilot", "usage_limit"),
        replay("copilot", "text")
    );
    let repo = Repo::new().prd(HELLO).cli("copilot", &script);
    let repo =
        repo.config("hooks.on_event = 'cat >>$NOTES/events'\nretry.backoff_seconds = 0\ndefaults.max_attempts = 2");
    repo.zurdo("run prd.md --skip-model-check").assert_exit(5);
    let events: Value = repo
        .note("events")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect();
    assert_eq!(
        pluck(&events, "event"),
        json!([
            "usage_limit_wait",
            "task_stalled",
            "task_status",
            "run_complete"
        ])
    );
    assert_eq!(
        json!([
            events[2]["status"],
            events[3]["tasks_failed"],
            events[3]["prd_path"]
        ]),
        json!(["failed", 1, "prd.md"])
    );
}

#[test]
fn a_failing_hook_only_warns() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("echo hello >hello.txt")
        .config("hooks.on_event = 'echo no network >&2; exit 4'");
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stderr("exited with 4")
        .assert_stderr("no network");
}

#[test]
fn a_missing_skill_warns() {
    let repo = Repo::new()
        .prd(&one_task("**Skills**: here, there, nowhere", &["[manual]"]))
        .cli("anthropic", "true");
    let repo = repo
        .file(".claude/skills/here/SKILL.md", "")
        .file("../home/team/there/SKILL.md", "")
        .config("skills.search_paths = ['~/team']");
    repo.zurdo("run prd.md --skip-model-check")
        .assert_exit(0)
        .assert_stderr("`nowhere`")
        .assert_never("`here`")
        .assert_never("`there`");
}
