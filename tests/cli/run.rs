//! The loop.

use serde_json::json;

use crate::support::{HELLO, Repo, TOUCHES_ITS_FILE, file_tasks, one_task, pluck, prd, task};

#[test]
fn a_claim_of_success_does_not_pass_the_task() {
    let repo = Repo::new().prd(HELLO).agent("echo 'All done!'");
    repo.zurdo("run prd.md")
        .assert_exit(5)
        .assert_stdout("Next: zurdo run prd.md --retry-failed");
    assert_eq!(repo.task("task-hello")["status"], "failed");
    assert_eq!(
        (repo.task("task-hello")["attempts"].clone(), repo.calls()),
        (json!(3), 3)
    );
}

#[test]
fn the_second_attempt_is_shown_the_first_failure() {
    let repo = Repo::new()
        .prd(&one_task("", &["[shell: test -e ok || { echo the-$((40 + 2))-clue >&2; exit 7; }]"]))
        .agent("if grep -q the-42-clue; then touch ok; fi; echo \"my words in attempt $ZURDO_ATTEMPT\"");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(repo.task("task-a")["attempts"], 2);
    assert!(
        !repo
            .prompt("task-a", 1)
            .contains("# Previous Iteration Feedback")
    );
    let second = repo.prompt("task-a", 2);
    assert!(
        second.contains("nonzero_exit, exit code 7") && second.contains("my words in attempt 1"),
        "{second}"
    );
}

#[test]
fn the_tree_decides_whatever_the_agent_s_exit_code() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("echo hello >hello.txt; echo broken >&2; exit 9");
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stdout("exited with 9");
    assert_eq!(
        repo.task("task-hello")["iterations"][0]["agent_exit_code"],
        9
    );
}

#[test]
fn work_done_before_a_timeout_counts() {
    let repo = Repo::new()
        .prd(&one_task("**Agent-timeout**: 2s", &["[file-exists: a]"]))
        .agent("touch a; sleep 600");
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stdout("timed out");
    let iteration = &repo.task("task-a")["iterations"][0];
    assert_eq!(
        (&iteration["timed_out"], &iteration["agent_exit_code"]),
        (&json!(true), &json!(null))
    );
}

#[test]
fn tasks_run_in_dependency_order_with_ties_in_prd_order() {
    let tasks = [
        ("task-d", "task-b, task-c"),
        ("task-c", ""),
        ("task-b", "task-a"),
        ("task-a", ""),
    ];
    let repo = Repo::new().prd(&file_tasks(&tasks)).agent(&format!(
        "echo $ZURDO_TASK_ID >>$NOTES/order; {TOUCHES_ITS_FILE}"
    ));
    repo.zurdo("prd.md").assert_exit(0);
    assert_eq!(repo.note("order"), "task-c\ntask-a\ntask-b\ntask-d\n");
}

#[test]
fn a_failure_blocks_its_dependents_and_no_one_else() {
    let tasks = [
        ("task-a", ""),
        ("task-b", "task-a"),
        ("task-c", "task-b"),
        ("task-d", ""),
    ];
    let repo = Repo::new().prd(&file_tasks(&tasks)).agent(&format!(
        "[ $ZURDO_TASK_ID = task-a ] || {TOUCHES_ITS_FILE}"
    ));
    repo.zurdo("run prd.md")
        .assert_exit(5)
        .assert_stderr("3 of 4 tasks did not pass");
    let statuses = pluck(&repo.report()["tasks"], "status");
    assert_eq!(
        statuses,
        json!([
            "failed",
            "blocked-by-dependency",
            "blocked-by-dependency",
            "passed"
        ])
    );

    // Once a person mends the failed task, it passes with no call and the others follow.
    repo.write("task-a.txt", "");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(
        pluck(&repo.report()["tasks"], "attempts_used"),
        json!([3, 1, 1, 1])
    );
    assert_eq!(repo.task("task-a").get("preflight_pass"), None);
}

#[test]
fn a_failed_task_gets_no_more_attempts_from_a_plain_resume() {
    let repo = Repo::new()
        .prd(&one_task("**Max-Attempts**: 1", &["[file-exists: a]"]))
        .agent("true");
    repo.zurdo("run prd.md").assert_exit(5);
    repo.zurdo("run prd.md --resume").assert_exit(5);
    assert_eq!(repo.calls(), 1);
}

#[test]
fn green_hints_pass_with_no_attempt_and_are_called_out() {
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: prd.md] [shell: true]"]))
        .agent("true");
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stdout("proves nothing about this run: task-a");
    let expected = json!([{"criterion": "point 1", "hint": "file-exists: prd.md; shell: true", "passed": true}]);
    assert_eq!(repo.task("task-a")["preflight_results"], expected);
    assert_eq!(repo.task("task-a")["preflight_pass"]["results"], expected);
    assert_eq!(
        (
            repo.report()["tasks"][0]["passed_at_preflight"].clone(),
            repo.calls()
        ),
        (json!(true), 0)
    );
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_never("proves nothing");
}

#[test]
fn manual_criteria_leave_a_task_pending_review_which_meets_a_dependency() {
    let tasks = [
        task("task-a", "", "", &["[manual]"]),
        task("task-b", "task-a", "", &["[file-exists: b]", "[manual]"]),
    ];
    let repo = Repo::new().prd(&prd(&tasks)).agent("touch b");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(
        pluck(&repo.report()["tasks"], "status"),
        json!(["passed-pending-review", "passed-pending-review"])
    );
    assert_eq!(
        pluck(
            &repo.task("task-b")["iterations"][0]["criteria_results"],
            "hint"
        ),
        json!(["file-exists: b", "[manual]"])
    );
    assert_eq!(repo.calls(), 1);
}

#[test]
fn always_run_gets_one_attempt_although_the_hints_pass() {
    let repo = Repo::new()
        .prd(&one_task(
            "**Always-run**: true",
            &["[file-exists: prd.md]"],
        ))
        .agent("true");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(repo.calls(), 1);
}

#[test]
fn the_iteration_budget_stops_the_run_and_a_resume_goes_on() {
    let repo = Repo::new()
        .prd(&file_tasks(&[
            ("task-a", ""),
            ("task-b", ""),
            ("task-c", ""),
        ]))
        .agent(TOUCHES_ITS_FILE);
    let repo = repo.config("defaults.max_total_iterations = 1");
    repo.zurdo("run prd.md")
        .assert_exit(6)
        .assert_stderr("budget of 1 attempt is spent");
    assert_eq!(
        pluck(&repo.report()["tasks"], "status"),
        json!(["passed", "pending", "pending"])
    );
    repo.zurdo("run prd.md --max-iterations 2").assert_exit(0);
    assert_eq!(repo.calls(), 3);
}

#[test]
fn a_spent_budget_wins_over_a_failure_only_with_work_left() {
    let tasks = [
        task("task-a", "", "**Max-Attempts**: 1", &["[file-exists: a]"]),
        task("task-b", "", "", &["[file-exists: b]"]),
    ];
    let repo = Repo::new()
        .prd(&prd(&tasks))
        .agent("[ $ZURDO_TASK_ID = task-a ] || touch b");
    repo.zurdo("run prd.md --max-iterations 1").assert_exit(6);
    repo.zurdo("run prd.md --max-iterations 1").assert_exit(5);
}

#[test]
fn task_runs_what_it_names_and_what_that_depends_on() {
    let repo = Repo::new()
        .prd(&file_tasks(&[
            ("task-a", ""),
            ("task-b", "task-a"),
            ("task-c", ""),
        ]))
        .agent(TOUCHES_ITS_FILE);
    repo.zurdo("run prd.md --task task-bb")
        .assert_exit(2)
        .assert_stderr("did you mean `task-b`?");
    repo.zurdo("run prd.md --task task-b")
        .assert_exit(0)
        .assert_stdout("Next: zurdo run prd.md --resume");
    assert_eq!(
        pluck(&repo.report()["tasks"], "status"),
        json!(["passed", "passed", "pending"])
    );
}

#[test]
fn a_dry_run_prints_the_prompts_and_runs_nothing() {
    let tasks = [
        task("task-b", "task-a", "", &["[shell: touch ran]"]),
        task("task-a", "", "", &["[manual]"]),
    ];
    let repo = Repo::new().prd(&prd(&tasks)).agent("true");
    repo.zurdo("run prd.md --dry-run")
        .assert_exit(0)
        .assert_stdout("Order: task-a, task-b")
        .assert_stdout("The work of task-b.");
    assert!(!repo.has("ran") && !repo.state_path("").exists() && repo.calls() == 0);
}

#[test]
fn an_honest_way_out_counts_from_the_second_attempt() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("printf 'I tried.\\n\\n**ZURDO-BLOCKED:** the key is missing\\n'");
    repo.zurdo("run prd.md")
        .assert_exit(5)
        .assert_stdout("the agent is blocked: the key is missing");
    assert_eq!(repo.calls(), 2);
}

#[test]
fn being_blocked_must_be_the_last_word_and_does_not_undo_green_checks() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("echo 'ZURDO-BLOCKED: no'; if [ $CALL = 3 ]; then echo hello >hello.txt; else echo 'Or maybe not.'; fi");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(repo.calls(), 3);
}

#[test]
fn a_run_works_from_a_subfolder_and_outside_git() {
    let repo = Repo::outside_git()
        .file("docs/my plan.md", HELLO)
        .agent("echo hello >hello.txt");
    repo.try_sh("cd docs && \"$ZURDO\" run 'my plan.md'")
        .assert_exit(0)
        .assert_stdout("Next: zurdo report 'my plan.md'");
    assert!(repo.has("hello.txt"));
}

#[test]
fn a_marker_in_a_folder_that_all_may_write_to_is_not_taken_for_the_root() {
    let repo = Repo::outside_git();
    repo.sh("chmod 1777 .; mkdir .git mine; cd mine; \"$ZURDO\" init");
    assert!(repo.has("mine/.zurdo/config.toml") && !repo.has(".zurdo"));
}

#[test]
fn the_demo_catches_a_false_claim_and_a_weakened_test_and_then_passes() {
    let repo = Repo::outside_git();
    let ran = repo
        .zurdo("demo")
        .assert_exit(0)
        .assert_stdout("scripted")
        .assert_stdout("✗ file-exists: greet.sh")
        .assert_stdout("? doubt: changed-test in tests/nameless.sh");
    let folder = ran
        .stdout
        .lines()
        .find_map(|line| line.trim().strip_prefix("cd "))
        .unwrap();
    let report = repo
        .zurdo(&format!("--repo-root {folder} report prd.md"))
        .assert_exit(0)
        .json();
    assert_eq!(pluck(&report["tasks"], "attempts_used"), json!([2, 1]));
    repo.try_sh(&format!(
        "cd {folder}; rm greet.sh; \"$ZURDO\" verify prd.md"
    ))
    .assert_exit(5);
}

#[test]
fn an_agent_that_crashes_has_its_complaint_shown() {
    let repo = Repo::new()
        .prd(&one_task("**Always-run**: true", &["[manual]"]))
        .agent("echo 'no module x' >&2; exit 7");
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stderr("exited with 7")
        .assert_stderr("no module x")
        .assert_stderr("task-a-1.err");
}
