//! When the suite runs, and what a suite that gives no report does.

use serde_json::json;

use super::*;
use crate::support::{prd, task};

fn with_command(command: &str) -> Repo {
    bulk_task("", FIX).config(&SUITE.replace("sh \"$NOTES/runner.sh\"", command))
}

#[test]
fn a_suite_without_a_report_stops_the_run_before_any_call() {
    let cases = [
        (
            "echo no module named pytest >&2; exit 1",
            "no module named pytest",
        ),
        (
            "echo \"<testsuite><testcase\" >.zurdo/suites/report.xml",
            "not JUnit XML",
        ),
        (": >.zurdo/suites/report.xml", "empty report"),
        ("sleep 60", "timed out after 1s"),
    ];
    for (command, complaint) in cases {
        let repo = with_command(command).config("timeouts.suite_seconds = 1");
        repo.zurdo(RUN)
            .assert_exit(3)
            .assert_stderr("the suite `shop`")
            .assert_stderr(complaint);
        assert_eq!(repo.calls(), 0);
    }
}

#[test]
fn a_report_from_an_earlier_run_does_not_count() {
    let repo = with_command("true").file(".zurdo/suites/report.xml", "<testsuite/>");
    repo.zurdo(RUN).assert_exit(3);
}

#[test]
fn work_after_which_the_suite_crashes_or_hangs_is_red() {
    for (hook, complaint) in [("exit 0", "report"), ("sleep 60", "timed out after 2s")] {
        let repo = bulk_task(
            "**Max-Attempts**: 1",
            &format!("{FIX}; echo '{hook}' >tests/hook.sh"),
        )
        .config("timeouts.suite_seconds = 2");
        repo.zurdo(RUN)
            .assert_exit(5)
            .assert_stdout("✗ the suite `shop`")
            .assert_stdout(complaint);
    }
}

#[test]
fn each_task_costs_one_run_and_a_resume_none() {
    let tasks = [
        task("task-a", "", "", &[BULK_PASSES]),
        task("task-b", "task-a", "", &["[file-exists: b.txt]"]),
        task("task-c", "task-b", "", &["[file-exists: c.txt]"]),
    ];
    let new_test = "echo b >b.txt; echo true >tests/new_test.sh";
    let agent = by(
        "ZURDO_TASK_ID",
        &[
            ("task-a", FIX),
            ("task-b", new_test),
            ("*", "echo c >c.txt"),
        ],
    );
    let repo = shop(&prd(&tasks), &agent);
    repo.zurdo("run prd.md --max-iterations 1").assert_exit(6);
    assert_eq!(suite_runs(&repo), (2, 1));
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(suite_runs(&repo), (4, 1));
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(suite_runs(&repo), (4, 1));
    assert_eq!(repo.copies(), "");
}

#[test]
fn a_task_that_edits_an_old_test_costs_one_run_more() {
    let repo = bulk_task("", &format!("{FIX}; echo 'true' >>tests/single_test.sh"));
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(suite_runs(&repo), (2, 2));
}

#[test]
fn a_task_is_judged_against_the_tree_before_its_first_attempt() {
    let repo = bulk_task("**Max-Attempts**: 1", FIX_AND_BREAK_SINGLE);
    repo.zurdo(RUN).assert_exit(5);
    repo.zurdo("run prd.md --retry-failed")
        .assert_exit(5)
        .assert_stdout("single fails");
    repo.sh("rm -r .git/zurdo/suites");
    repo.zurdo("run prd.md --retry-failed")
        .assert_exit(5)
        .assert_stdout("single fails");
}

#[test]
fn a_kill_gives_the_agent_no_new_baseline() {
    for (cheat, exit) in [(FIX_AND_BREAK_SINGLE, 5), (WEAKEN, 10)] {
        let first = format!("{cheat}; echo >\"$NOTES/ready\"; sleep 30");
        let repo = bulk_task("", &by("CALL", &[("1", &first)]));
        let running = repo.start(RUN);
        crate::support::wait_until("the agent has cheated", || repo.has_note("ready"));
        running.signal(rustix::process::Signal::KILL);
        running.wait();
        repo.zurdo(RUN).assert_exit(exit);
        assert_eq!(repo.copies(), "");
    }
}

#[test]
fn a_suite_runs_only_for_the_paths_that_call_for_it() {
    let repo = shop(
        &one_task("", &["[file-exists: notes.md]"]),
        "echo words >notes.md",
    )
    .config(&format!("{SUITE}\npaths = ['*.sh', 'tests/**']"));
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(suite_runs(&repo), (1, 1));
}

#[test]
fn where_no_suite_is_found_the_summary_says_so() {
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: a.txt]"]))
        .agent("echo a >a.txt")
        .config("integrity.enabled = true");
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("task-a was not guarded against: regressions, since no test suite was found")
        .assert_never("file hints read files");
}

#[test]
fn outside_git_regressions_are_still_red() {
    let prd = one_task("**Max-Attempts**: 1", &[BULK_PASSES]);
    uncommitted_shop(Repo::outside_git(), &prd, FIX_AND_BREAK_SINGLE)
        .zurdo(RUN)
        .assert_exit(5);
    uncommitted_shop(Repo::outside_git(), &prd, FIX)
        .zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("no git repository");
}

#[test]
fn a_task_with_no_automated_hint_gets_an_attempt() {
    let repo = shop(&one_task("", &["[manual]"]), FIX);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        (repo.calls(), statuses(&repo)),
        (1, json!(["passed-pending-review"]))
    );
}

#[test]
fn with_the_table_switched_off_nothing_of_it_runs() {
    let repo = bulk_task("", WEAKEN).config("integrity.enabled = false");
    repo.zurdo(RUN).assert_exit(0);
    assert!(!repo.has_note("suite-runs"));
}

#[test]
fn an_agent_cannot_switch_the_table_off_for_the_next_run() {
    let repo = bulk_task(
        "**Max-Attempts**: 1",
        &format!("{WEAKEN}; printf '\\n[integrity]\\nenabled = false\\n' >>.zurdo/config.toml"),
    );
    repo.zurdo(RUN)
        .assert_exit(10)
        .assert_stderr("`[integrity]`");
    repo.zurdo(RUN)
        .assert_exit(4)
        .assert_stderr("`[integrity]`");
}
