//! The final sweep and the completion gate.

use serde_json::json;

use super::{RUN, assert_says};
use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, one_task, pluck, prd, task};

/// The second task deletes the first one's file.
fn undoing(first: &str, depends_on: &str, second: &str) -> Repo {
    let tasks = [
        task("task-a", "", "", &[first]),
        task("task-b", depends_on, "", &["[file-exists: b]", second]),
    ];
    Repo::new()
        .prd(&prd(&tasks))
        .agent("if [ $ZURDO_TASK_ID = task-a ]; then echo x >a; else touch b; rm a; fi")
}

#[test]
fn a_regression_is_exit_9_and_retry_failed_reopens_its_task() {
    let repo = undoing("[file-exists: a]", "task-a", "[manual]");
    repo.zurdo(RUN)
        .assert_exit(9)
        .assert_stderr("--retry-failed")
        .assert_stderr("[temporary]")
        .assert_stdout("file-exists: a");
    let sweep = &repo.report()["final_sweep"];
    assert_eq!(
        json!([sweep["status"], sweep["failures"][0]["task_id"]]),
        json!(["failed", "task-a"])
    );
    assert_eq!(
        repo.zurdo("state list --format json").json()["data"]["entries"][0]["status"],
        "failed"
    );
    repo.zurdo(RUN).assert_exit(9);

    repo.zurdo(&format!("{RUN} --retry-failed")).assert_exit(0);
    assert_says(
        &repo.prompt("task-a", 1),
        &["passed once, but no longer does"],
    );
    assert_eq!(
        (repo.calls(), repo.record()["final_sweep"]["status"].clone()),
        (3, json!("passed"))
    );
}

#[test]
fn what_a_later_task_is_meant_to_undo_is_left_out() {
    for first in ["[file-exists: a]", "[grep: x in a]"] {
        undoing(first, "task-a", "[file-absent: a]")
            .zurdo(RUN)
            .assert_exit(0);
        undoing(first, "", "[file-absent: a]")
            .zurdo(RUN)
            .assert_exit(9);
    }
    let repo = undoing("[shell: test -e a] [temporary]", "task-a", "[manual]");
    repo.zurdo(RUN).assert_exit(0);
    repo.zurdo("check prd.md")
        .assert_exit(0)
        .assert_stdout("left out: shell: test -e a");
}

#[test]
fn the_sweep_can_be_made_to_warn_or_switched_off() {
    let with = |mode: &str| {
        undoing("[file-exists: a]", "", "[manual]")
            .config(&format!("verification.final_sweep = '{mode}'"))
    };
    with("warn")
        .zurdo(RUN)
        .assert_exit(0)
        .assert_stderr("warning: the final sweep");
    with("off").zurdo(RUN).assert_exit(0).assert_never("sweep");
}

#[test]
fn a_hint_is_run_again_once_unless_this_process_saw_it_pass_on_this_tree() {
    let counted = |name: &str| format!("[shell: echo >>$NOTES/{name}]");
    let tasks = [
        task(
            "task-a",
            "",
            "",
            &["[file-exists: task-a.txt]", &counted("early")],
        ),
        task(
            "task-b",
            "",
            "",
            &["[file-exists: task-b.txt]", &counted("early")],
        ),
        task(
            "task-c",
            "",
            "",
            &["[file-exists: task-c.txt]", &counted("last")],
        ),
    ];
    let repo = Repo::new().prd(&prd(&tasks)).agent(TOUCHES_ITS_FILE);
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!((repo.note("early").len(), repo.note("last").len()), (5, 2));
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!((repo.note("early").len(), repo.note("last").len()), (6, 3));
}

#[test]
fn a_hint_that_a_later_hint_undoes_is_not_taken_on_trust() {
    let prd = one_task("", &["[file-exists: a]", "[shell: rm a]"]);
    Repo::new()
        .prd(&prd)
        .agent("touch a")
        .zurdo(RUN)
        .assert_exit(9);
}

#[test]
fn the_completion_gate_runs_once_when_all_tasks_have_passed_and_again_on_resume() {
    let repo = Repo::new()
        .prd(&file_tasks(&[("task-a", ""), ("task-b", "")]))
        .agent(TOUCHES_ITS_FILE);
    let repo = repo.config(
        "verification.completion_command = 'echo >>$NOTES/gate; echo 3 lints; test -e clean'",
    );
    repo.zurdo(&format!("{RUN} --task task-a")).assert_exit(0);
    assert!(!repo.has_note("gate"));

    repo.zurdo(RUN).assert_exit(9).assert_stdout("3 lints");
    let report = repo.report();
    let gate = &report["completion_gate"];
    assert_eq!(
        json!([gate["status"], gate["exit_code"], gate["stdout_truncated"]]),
        json!(["failed", 1, "3 lints\n"])
    );
    assert_eq!(
        pluck(&report["tasks"], "status"),
        json!(["passed", "passed"])
    );

    repo.write("clean", "");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!((repo.note("gate").len(), repo.calls()), (2, 2));
    assert_eq!(
        repo.zurdo("state list --format json").json()["data"]["entries"][0]["gate"],
        "passed"
    );
}

#[test]
fn a_completion_gate_that_hangs_times_out() {
    let repo = Repo::new().prd(&one_task("", &["[manual]"])).agent("true");
    let repo = repo
        .config("verification.completion_command = 'sleep 600'\ntimeouts.completion_seconds = 1");
    repo.zurdo(RUN)
        .assert_exit(9)
        .assert_stderr("timeouts.completion_seconds");
    assert_eq!(repo.record()["completion_gate"]["status"], "timed-out");
}

#[test]
fn marking_the_criterion_temporary_is_a_way_on_that_reopens_nothing() {
    let repo = undoing("[shell: test -e a]", "task-a", "[manual]");
    repo.zurdo(RUN)
        .assert_exit(9)
        .assert_stderr("--accept-changes");
    repo.write(
        "prd.md",
        repo.read("prd.md")
            .replace("test -e a]", "test -e a] [temporary]"),
    );
    repo.zurdo(RUN)
        .assert_exit(4)
        .assert_stderr("changed only in `[temporary]`: task-a");
    repo.zurdo(&format!("{RUN} --accept-changes"))
        .assert_exit(0);
    assert_eq!(repo.calls(), 2);
}

#[test]
fn a_pass_that_owes_nothing_to_a_failed_agent_is_pointed_out() {
    let with = |agent: &str| {
        Repo::new()
            .prd(&one_task("**Always-run**: true", &["[manual]"]))
            .agent(agent)
            .zurdo(RUN)
    };
    with("exit 1")
        .assert_exit(0)
        .assert_stdout("task-a passed, but its checks were green before the attempt");
    with("echo ZURDO-BLOCKED: no key")
        .assert_exit(0)
        .assert_stdout("the agent is blocked: no key");
    with("true").assert_exit(0).assert_never("passed, but");
}
