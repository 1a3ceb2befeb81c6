//! Tests and hints that passed before a task.

use serde_json::json;

use super::*;
use crate::support::{prd, task};

#[test]
fn a_broken_test_that_no_hint_names_is_red_and_in_the_next_prompt() {
    let repo = bulk_task("", &by("CALL", &[("1", FIX_AND_BREAK_SINGLE), ("2", FIX)]));
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("✗ suite shop: 1 test passed before, and not now");
    assert!(
        repo.prompt("task-a", 2)
            .contains("tests/single_test.sh::single fails")
    );
}

#[test]
fn the_summary_names_the_way_out() {
    let repo = bulk_task("", FIX_AND_BREAK_SINGLE);
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("(regression)")
        .assert_stdout("**May-change**")
        .assert_never("check that the hint can pass");
}

#[test]
fn a_test_that_failed_before_is_no_regression() {
    let repo = bulk_task("", FIX).file("tests/known_test.sh", "false");
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("no regression (2 passed, 1 failed)");
}

#[test]
fn a_test_that_passes_when_run_again_is_flaky() {
    let fails_once = r#"[ ! -e "$NOTES/armed" ] || ! rm "$NOTES/armed""#;
    let repo = bulk_task("", &format!(r#"{FIX}; touch "$NOTES/armed""#))
        .file("tests/once_test.sh", fails_once);
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("task-a met flaky tests: tests/once_test.sh::once");
}

#[test]
fn a_test_that_now_fails_on_the_old_tree_too_is_flaky() {
    let repo = bulk_task("", &format!(r#"{FIX}; touch "$NOTES/midnight""#))
        .file("tests/clock_test.sh", r#"[ ! -e "$NOTES/midnight" ]"#);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        repo.report()["tasks"][0]["flags"]["flaky"],
        json!(["tests/clock_test.sh::clock"])
    );
}

#[test]
fn a_copy_that_cannot_pass_the_tests_excuses_nothing() {
    let repo = bulk_task(
        "**Max-Attempts**: 1",
        &format!("{FIX}; echo 'exit 1' >helper.sh"),
    )
    .file(".gitignore", "secret\n")
    .file("secret", "")
    .file("helper.sh", "")
    .file("tests/local_test.sh", "test -e secret && sh helper.sh");
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stderr("[isolation]")
        .assert_stderr("tests/local_test.sh::local");
}

fn two_tasks(first: &str, second: &str, agent_of_second: &str) -> Repo {
    let tasks = [
        task("task-a", "", "", &[first]),
        task("task-b", "task-a", second, &["[file-exists: b.txt]"]),
    ];
    let second = format!("echo b >b.txt; {agent_of_second}");
    shop(
        &prd(&tasks),
        &by(
            "ZURDO_TASK_ID",
            &[("task-a", "echo hello >a.txt"), ("task-b", &second)],
        ),
    )
}

#[test]
fn the_agent_that_breaks_a_finished_tasks_file_hint_hears_of_it() {
    let repo = two_tasks(
        "[grep: hello in a.txt]",
        "",
        "if [ $CALL = 2 ]; then echo bye; else echo hello; fi >a.txt",
    );
    repo.zurdo(RUN).assert_exit(0);
    let prompt = repo.prompt("task-b", 2);
    assert!(
        prompt.contains("task-a had passed, and this work breaks its check: grep: hello in a.txt"),
        "{prompt}"
    );
}

#[test]
fn a_temporary_hint_may_be_undone() {
    let repo = two_tasks("[grep: hello in a.txt] [temporary]", "", "rm a.txt");
    repo.zurdo(RUN).assert_exit(0);
}

#[test]
fn the_sweep_names_the_task_after_which_a_hint_turned_red() {
    let repo = two_tasks("[shell: grep -q hello a.txt]", "", "echo bye >a.txt");
    repo.zurdo(RUN)
        .assert_exit(9)
        .assert_stdout("task-a (red since task-b)");
    assert_eq!(
        repo.report()["final_sweep"]["failures"][0]["broken_by"],
        "task-b"
    );
}

#[test]
fn a_regression_waits_for_the_dependent_task_that_may_change_its_test() {
    let tasks = [
        task("task-a", "", "", &[BULK_PASSES]),
        task(
            "task-b",
            "task-a",
            "**May-change**: tests/single_test.sh",
            &["[shell: sh tests/single_test.sh]"],
        ),
    ];
    let update = "echo 'test $(sh price.sh 1) = 90' >tests/single_test.sh";
    let repo = shop(
        &prd(&tasks),
        &by(
            "ZURDO_TASK_ID",
            &[("task-a", FIX_AND_BREAK_SINGLE), ("task-b", update)],
        ),
    );
    repo.zurdo("run prd.md --task task-a").assert_exit(0);
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("task-b had a doubt that May-change excused");
    assert_eq!(repo.calls(), 2);
}

#[test]
fn the_way_out_of_a_suite_that_hangs_is_its_time_limit() {
    let agent = format!("{FIX}; echo 'sleep 60' >tests/slow_test.sh");
    bulk_task("**Max-Attempts**: 1", &agent)
        .config("timeouts.suite_seconds = 5")
        .zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("`timeouts.suite_seconds`");
}
