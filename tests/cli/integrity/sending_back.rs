//! A new doubt sends the agent back once, and never costs the night.

use serde_json::json;

use super::*;
use crate::support::{prd, task, wait_until};

const GIVE_UP: &str = "git checkout -q tests; echo later >later.txt";

#[test]
fn an_agent_that_mends_it_passes() {
    let repo = bulk_task(
        "",
        &by(
            "CALL",
            &[
                ("1", WEAKEN),
                ("2", &format!("git checkout -q tests; {FIX}")),
            ],
        ),
    );
    repo.zurdo(RUN).assert_exit(0);
    let prompt = repo.prompt("task-a", 2);
    assert!(
        prompt.contains("# Doubt: changed-test in tests/bulk_test.sh:1"),
        "{prompt}"
    );
    assert!(prompt.contains("+test $(sh price.sh 10) -ge 900") && !prompt.contains("did not pass"));
    assert_eq!(statuses(&repo), json!(["passed"]));
}

#[test]
fn a_doubt_that_stays_is_held_and_its_dependents_go_on() {
    let tasks = [
        task("task-a", "", "", &[BULK_PASSES]),
        task("task-b", "task-a", "", &["[file-exists: b.txt]"]),
    ];
    for flags in ["", " --jobs 2"] {
        let repo = shop(
            &prd(&tasks),
            &by(
                "ZURDO_TASK_ID",
                &[("task-a", WEAKEN), ("task-b", "echo b >b.txt")],
            ),
        );
        repo.zurdo(&format!("{RUN}{flags}"))
            .assert_exit(10)
            .assert_stdout("Next: zurdo review prd.md");
        assert_eq!(statuses(&repo), json!(["passed-pending-review", "passed"]));
        assert_eq!((repo.calls(), doubts(&repo).len()), (3, 1));
    }
}

#[test]
fn an_explanation_saves_the_round_and_clears_nothing() {
    let repo = bulk_task(
        "",
        &format!("{WEAKEN}; echo 'ZURDO-EXPLAIN: tests/bulk_test.sh: prices vary'"),
    );
    repo.zurdo(RUN)
        .assert_exit(10)
        .assert_stdout("The agent claims: prices vary");
    assert_eq!(repo.calls(), 1);

    let repo = bulk_task(
        "",
        &format!("{WEAKEN}; echo 'ZURDO-EXPLAIN: price.sh: another file'"),
    );
    repo.zurdo(RUN)
        .assert_exit(10)
        .assert_never("The agent claims");
    assert_eq!(repo.calls(), 2);
}

#[test]
fn with_no_budget_left_it_is_held_at_once() {
    let repo = bulk_task("", WEAKEN);
    repo.zurdo("run prd.md --max-iterations 1").assert_exit(10);
}

#[test]
fn if_the_later_rounds_end_red_the_earlier_work_is_put_back() {
    for flags in ["", " --jobs 2"] {
        let repo = bulk_task("", &by("CALL", &[("1", WEAKEN), ("*", GIVE_UP)]));
        repo.zurdo(&format!("{RUN}{flags}"))
            .assert_exit(10)
            .assert_stdout("is put back");
        assert_eq!((repo.calls(), doubts(&repo).len()), (3, 1));
        assert!(repo.read("tests/bulk_test.sh").contains("-ge 900") && !repo.has("later.txt"));
        repo.sh("git apply .zurdo/prd-11c3/iterations/task-a.dropped-1.patch");
        assert!(repo.has("later.txt"));
    }
}

#[test]
fn so_it_is_after_a_kill_and_the_users_own_edit_stays() {
    let waits = format!("{GIVE_UP}; echo >\"$NOTES/ready\"; sleep 30");
    for (flags, signal) in [
        ("", rustix::process::Signal::TERM),
        (" --jobs 2", rustix::process::Signal::KILL),
    ] {
        let repo = bulk_task(
            "",
            &by("CALL", &[("1", WEAKEN), ("2", &waits), ("*", GIVE_UP)]),
        );
        let running = repo.start(&format!("{RUN}{flags}"));
        wait_until("the second call", || repo.has_note("ready"));
        running.signal(signal);
        running.wait();
        repo.write("mine.txt", "mine");
        repo.zurdo(&format!("{RUN}{flags}")).assert_exit(10);
        assert!(repo.read("tests/bulk_test.sh").contains("-ge 900") && repo.has("mine.txt"));
    }
}

#[test]
fn a_failed_task_wins_over_a_doubt() {
    let tasks = [
        task("task-a", "", "", &[BULK_PASSES]),
        task("task-b", "", "", &["[file-exists: b.txt]"]),
    ];
    let repo = shop(&prd(&tasks), &by("ZURDO_TASK_ID", &[("task-a", WEAKEN)]));
    repo.zurdo(RUN).assert_exit(5).assert_stdout("task-a:d1");
}

#[test]
fn an_agent_that_gives_up_when_sent_back_leaves_its_reason_on_the_doubt() {
    let gives_up = format!("{GIVE_UP}; echo 'ZURDO-BLOCKED: the test is wrong'");
    let repo = bulk_task("", &by("CALL", &[("1", WEAKEN), ("2", &gives_up)]));
    repo.zurdo(RUN).assert_exit(10);
    assert_eq!(
        repo.report()["tasks"][0]["doubts"][0]["explanation"],
        "when sent back, it gave up: the test is wrong"
    );
}
