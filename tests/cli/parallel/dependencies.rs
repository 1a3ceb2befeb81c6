//! `isolation.sync`, and copies that lack what the checks need.

use rustix::process::Signal;

use super::RUN;
use crate::support::{Repo, one_task, prd, task, wait_until};

/// `installed` is ignored, and stands for the dependencies that `package.json` names.
fn project(prd: &str, agent: &str) -> Repo {
    Repo::new()
        .prd(prd)
        .agent(agent)
        .file(".gitignore", "installed\n")
        .file("package.json", "old\n")
        .file("installed", "old\n")
        .config("isolation = { copy = ['installed'], sync = 'echo >>$NOTES/syncs; ! grep bad package.json && cp package.json installed' }")
}

const ADDS_ONE: &str = "echo new >>package.json; cp package.json installed";

#[test]
fn a_dependency_that_a_task_adds_is_installed_here_and_in_the_next_copy() {
    let tasks = [
        task("task-a", "", "", &["[grep: new in installed]"]),
        task("task-b", "task-a", "", &["[grep: new in seen]"]),
    ];
    let repo = project(
        &prd(&tasks),
        &format!("case $CALL in 1) {ADDS_ONE};; *) cp installed seen;; esac"),
    );
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!((repo.calls(), repo.note("syncs").len()), (2, 1));
    repo.zurdo("undo prd.md task-a --with-dependents --yes")
        .assert_exit(0)
        .assert_stdout("cp package.json installed");
}

#[test]
fn it_runs_again_when_the_merge_is_taken_out() {
    let hints = ["[grep: new in installed]", "[shell: test $PWD != $REPO]"];
    let repo = project(&one_task("**Max-Attempts**: 1", &hints), ADDS_ONE);
    repo.zurdo(RUN).assert_exit(5);
    assert_eq!(repo.read("installed"), "old\n");
    assert_eq!(repo.note("syncs").len(), 4);
}

#[test]
fn work_that_it_fails_on_is_refused_and_the_agent_is_told() {
    let agent = format!("{ADDS_ONE}; [ $CALL = 2 ] || echo bad >>package.json");
    let repo = project(&one_task("", &["[grep: new in installed]"]), &agent);
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("isolation.sync");
    assert!(repo.prompt("task-a", 1).contains("isolation.sync"));
}

#[test]
fn after_a_kill_in_the_merge_the_next_run_syncs_the_tree_and_the_resumed_copy() {
    let hang =
        "[shell: test $PWD != $REPO -o -e $NOTES/hung || { echo >$NOTES/hung; sleep 1000; }]";
    let repo = project(&one_task("", &["[grep: new in installed]", hang]), ADDS_ONE);
    let run = repo.start(RUN);
    wait_until("the merge is judged", || repo.has_note("hung"));
    run.signal(Signal::KILL);
    run.wait();
    assert_eq!(repo.read("installed"), "old\nnew\n");
    let repo = repo.config("verification.standing = [{ why = 'in step', hint = '[shell: cmp installed package.json]' }]");
    repo.zurdo(&format!("{RUN} --accept-changes"))
        .assert_exit(0);
    assert_eq!(repo.calls(), 1);
}

#[test]
fn without_the_integrity_gates_a_missing_tool_is_found_before_any_call() {
    let repo = Repo::new().prd(&one_task("", &["[shell: tools/bin/check && test -e done]"]));
    let repo = repo.agent("touch done").file(".gitignore", "tools\n");
    repo.sh("mkdir -p tools/bin; cp /usr/bin/true tools/bin/check");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("copy = [\"tools\"]");
    assert_eq!(repo.calls(), 0);
}
