//! `check --base` is as strict as `run`, and a doubt holds back a commit.

use super::*;
use crate::support::{prd, task};

const CHECK: &str = "check prd.md --base main";

fn on_a_branch(repo: Repo, work: &str) -> Repo {
    repo.sh(&format!(
        "git add -A; git commit -qm Plan; git switch -qc work; {work}"
    ));
    repo
}

#[test]
fn the_completion_command_runs_where_the_base_has_integrity() {
    let gate = "verification.completion_command = 'echo no docs; test -e docs'";
    let repo = on_a_branch(bulk_task("", "").config(gate), FIX);
    repo.zurdo(CHECK)
        .assert_exit(5)
        .assert_stdout("completion gate")
        .assert_stdout("no docs");
    repo.zurdo("check prd.md").assert_exit(0);
    repo.write("docs", "");
    repo.zurdo(CHECK)
        .assert_exit(0)
        .assert_stdout("✓ completion gate");

    let repo = on_a_branch(
        bulk_task("", "")
            .config(gate)
            .config("integrity.enabled = false"),
        FIX,
    );
    repo.zurdo(CHECK).assert_exit(0);
}

#[test]
fn the_bases_frozen_lines_hold_unless_another_task_may_change_the_file() {
    for (other, code) in [("", 5), ("**May-change**: notes", 0)] {
        let tasks = [
            task("task-a", "", "**Frozen**: notes", &[BULK_PASSES]),
            task("task-b", "", other, &[BULK_PASSES]),
        ];
        let repo = shop(&prd(&tasks), "").file("notes", "Agreed\n");
        let work = format!("{FIX}; echo more >>notes; grep -v Frozen prd.md >new; mv new prd.md");
        on_a_branch(repo, &work).zurdo(CHECK).assert_exit(code);
    }
}

#[test]
fn without_a_prd_the_gates_alone_judge_the_branch() {
    let skip = &format!("{FIX_AND_BREAK_SINGLE}; echo 'exit 77' >tests/single_test.sh")[..];
    for (work, code, text) in [
        (FIX, 0, "No gate is red"),
        (FIX_AND_BREAK_SINGLE, 5, "single fails"),
        (skip, 10, "changed-test"),
    ] {
        let repo = on_a_branch(bulk_task("", ""), &format!("rm prd.md; {work}"));
        for format in ["text", "md", "github"] {
            repo.zurdo(&format!("check --base main --format {format}"))
                .assert_exit(code)
                .assert_stdout(text);
        }
        repo.zurdo("check --base main --format junit")
            .assert_exit(code);
    }
    Repo::new()
        .file("a", "")
        .committed()
        .zurdo("check --base main")
        .assert_exit(2)
        .assert_stderr("zurdo init");
}

#[test]
fn unsigned_criteria_are_named_until_they_are_signed() {
    let repo = shop(&one_task("", &[BULK_PASSES, "[manual]"]), FIX);
    repo.zurdo(RUN).assert_exit(0);
    for format in ["text", "md", "github", "json"] {
        repo.zurdo(&format!("{CHECK} --format {format}"))
            .assert_exit(0)
            .assert_stdout("task-a:2");
    }
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(0);
    repo.zurdo(CHECK).assert_never("task-a:2");
}

#[test]
fn an_open_doubt_holds_back_a_commit_and_a_run_names_it() {
    let repo = bulk_task("", WEAKEN);
    repo.zurdo(RUN).assert_exit(10);
    repo.zurdo("report prd.md --format pr")
        .assert_stdout("### Still open\n\n? `task-a:d1` changed-test");
    repo.zurdo("commit prd.md")
        .assert_exit(10)
        .assert_stderr("--sign task-a:d1");
    repo.zurdo("review prd.md --sign task-a:d1").assert_exit(0);
    repo.zurdo("commit prd.md").assert_exit(0);
    assert!(
        repo.sh("git log -1")
            .contains("Accepted doubt d1, changed-test")
    );

    let repo = bulk_task("", WEAKEN);
    repo.zurdo("run prd.md --commit").assert_exit(10);
    assert!(
        repo.sh("git log -1")
            .contains("Open doubt d1, changed-test")
    );
}
