//! The suite and the old tests on the final tree.

use serde_json::json;

use super::*;
use crate::support::{prd, task};

fn two_tasks(metadata: &str, first: &str, second: &str) -> Repo {
    let tasks = [
        task("task-a", "", metadata, &["[file-exists: a.txt]"]),
        task("task-b", "task-a", "", &["[file-exists: b.txt]"]),
    ];
    let first = format!("echo a >a.txt; {first}");
    let second = format!("echo b >b.txt; {second}");
    shop(
        &prd(&tasks),
        &by("ZURDO_TASK_ID", &[("task-a", &first), ("task-b", &second)]),
    )
}

#[test]
fn one_task_cannot_delete_a_test_for_the_next_to_break() {
    for flags in ["", " --jobs 2"] {
        let repo = two_tasks("", "rm tests/single_test.sh", FIX_AND_BREAK_SINGLE);
        repo.zurdo(&format!("{RUN}{flags}")).assert_exit(10);
        assert_eq!(doubts(&repo), ["changed-test tests/single_test.sh"]);
        repo.zurdo("review prd.md --sign task-a:d1").assert_exit(0);
        repo.zurdo(RUN).assert_exit(0);
    }
}

#[test]
fn what_may_change_left_failing_is_red_and_goes_back_to_its_task() {
    let first = format!("if [ $CALL = 1 ]; then {FIX_AND_BREAK_SINGLE}; else {FIX}; fi");
    let repo = two_tasks("**May-change**: tests/single_test.sh", &first, "");
    repo.zurdo(RUN)
        .assert_exit(9)
        .assert_stderr("task-a broke")
        .assert_stdout("--retry-failed");
    repo.zurdo("run prd.md --retry-failed").assert_exit(0);
    assert_eq!(repo.calls(), 3);
}

#[test]
fn a_stub_that_a_later_task_fills_is_closed() {
    let stub = r"printf 'def count():\n    raise NotImplementedError\n' >cart.py";
    let repo = two_tasks(
        "**Max-Attempts**: 1",
        stub,
        r"printf 'def count():\n    return len(LINES)\n' >cart.py",
    );
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("The doubt task-a:d1 is closed");
    assert_eq!(statuses(&repo), json!(["passed", "passed"]));

    two_tasks("**Max-Attempts**: 1", stub, "mv cart.py basket.py")
        .zurdo(RUN)
        .assert_exit(10);
}

#[test]
fn a_doubt_is_closed_once_the_user_has_mended_the_work() {
    let repo = bulk_task("", WEAKEN);
    repo.zurdo(RUN).assert_exit(10);
    repo.sh(FIX);
    repo.zurdo(RUN).assert_exit(10);
    repo.sh("git checkout -q tests");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!((repo.calls(), doubts(&repo).len()), (2, 0));
}

#[test]
fn a_new_test_may_fail_until_the_end_and_no_longer() {
    let new_test = "echo 'test -e feature' >tests/feature_test.sh";
    two_tasks("", new_test, "touch feature")
        .zurdo(RUN)
        .assert_exit(0);

    let repo = two_tasks("", new_test, "");
    repo.zurdo(RUN).assert_exit(10).assert_stdout("task-a:d1");
    repo.write("feature", "");
    repo.zurdo(RUN).assert_exit(0);
}

#[test]
fn what_the_user_changes_between_runs_is_no_tasks_doubt() {
    let repo = two_tasks("", "", "");
    repo.zurdo("run prd.md --task task-a").assert_exit(0);
    repo.sh(&format!(
        "{FIX_AND_BREAK_SINGLE}; echo true >tests/single_test.sh"
    ));
    repo.zurdo(RUN).assert_exit(0);
}

#[test]
fn a_test_that_is_broken_after_the_last_task_is_red() {
    let repo = bulk_task("", FIX);
    repo.zurdo(RUN).assert_exit(0);
    repo.sh(FIX_AND_BREAK_SINGLE);
    repo.zurdo(RUN).assert_exit(9).assert_stdout("single fails");
}
