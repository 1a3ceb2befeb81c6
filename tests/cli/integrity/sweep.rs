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
fn a_test_that_the_user_puts_back_and_adds_to_closes_its_doubt() {
    let repo = bulk_task("", WEAKEN);
    repo.zurdo(RUN).assert_exit(10);
    repo.sh("echo '# looked at' >>tests/bulk_test.sh");
    repo.zurdo(RUN).assert_exit(10);
    repo.sh(FIX);
    repo.sh("git checkout -q tests; echo 'test $(sh price.sh 9) = 900' >>tests/bulk_test.sh");
    repo.zurdo(RUN).assert_exit(0).assert_stdout("is closed");
}

#[test]
fn work_whose_doubt_the_user_has_mended_is_never_committed_as_it_was() {
    let add_test = "echo 'test $(sh price.sh 9) = 900' >>tests/bulk_test.sh";
    for more in ["true", add_test] {
        let work = format!("{WEAKEN}; echo '# later' >>price.sh; echo notes >notes.txt");
        let repo = bulk_task("", &work);
        repo.sh("git config user.name A; git config user.email a@example.com");
        repo.zurdo(RUN).assert_exit(10);
        repo.sh(&format!("git checkout -q tests; {FIX}; {more}"));
        repo.zurdo(RUN).assert_exit(0);
        repo.zurdo("commit prd.md")
            .assert_exit(3)
            .assert_stderr("not your fix in price.sh");
        repo.sh("git commit -q -m Fix price.sh tests");
        repo.zurdo("commit prd.md").assert_exit(0);
        assert_eq!(
            repo.sh("git status --short -- price.sh tests notes.txt"),
            ""
        );
        assert_eq!(
            repo.sh("git show --format= --name-only").trim(),
            "notes.txt"
        );
    }
}

#[test]
fn files_that_the_user_took_back_to_close_a_doubt_are_left_out_but_a_stash_is_not() {
    let weaken = "echo true >tests/single_test.sh";
    let repo = two_tasks("", &format!("{FIX_AND_BREAK_SINGLE}; {weaken}"), "");
    repo.sh("git config user.name A; git config user.email a@example.com");
    repo.zurdo(RUN).assert_exit(10);
    repo.sh("git checkout -q tests price.sh");
    repo.zurdo(RUN).assert_exit(0);
    repo.sh("git stash -q --include-untracked");
    repo.zurdo("commit prd.md").assert_exit(3);
    repo.sh("git stash pop -q");
    repo.zurdo("commit prd.md")
        .assert_exit(0)
        .assert_stdout("Made 2 commits");
    assert_eq!(repo.sh("git status --short"), "");
}

#[test]
fn commit_names_the_files_whose_later_edits_it_leaves_out() {
    let repo = two_tasks("", FIX, "echo more >>a.txt");
    repo.sh("git config user.name A; git config user.email a@example.com");
    repo.zurdo(RUN).assert_exit(0);
    repo.sh("echo mine >>b.txt");
    repo.zurdo("commit prd.md")
        .assert_exit(0)
        .assert_stdout("Your own later edits stay uncommitted in: b.txt\n");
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
