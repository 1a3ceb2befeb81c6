//! A switch of branch, a stash or a rebase during a run.

use rustix::process::Signal;

use super::{WAITS, meanwhile, with_agent};
use crate::support::{Repo, wait_until};

const RUNS: [&str; 2] = ["run prd.md", "run prd.md --jobs 2"];

/// Only the branch `feature` has the PRD and the config.
fn on_a_feature_branch() -> Repo {
    let repo = with_agent(WAITS).file("app.txt", "one\n");
    repo.sh("git add app.txt; git commit -qm base; git switch -qc feature");
    repo.committed()
}

#[test]
fn a_switch_stops_the_run_and_nothing_is_in_the_way_back() {
    for run in RUNS {
        let repo = on_a_feature_branch();
        meanwhile(&repo, run, "git switch -q main")
            .assert_exit(3)
            .assert_stderr("from the branch `feature` to the branch `main`")
            .assert_stderr("git switch feature");
        assert!(!repo.has("prd.md") && !repo.has(".zurdo/config.toml"));
        assert_eq!(repo.has("task-a.txt"), run == RUNS[0]);
        assert_eq!(repo.task("task-a")["attempts"], 0);

        repo.sh("git switch -q feature");
        repo.zurdo(run).assert_exit(0);
        assert_eq!(repo.calls(), 1);
        assert_eq!(repo.sh("git status --porcelain"), "?? task-a.txt\n");
    }
}

#[test]
fn a_stash_a_rebase_and_a_detached_head_are_named() {
    let moves = [
        ("echo two >app.txt; git stash -q", "git stash pop"),
        (
            "git rebase -q --force-rebase --committer-date-is-author-date --signoff main",
            "a rebase has rewritten",
        ),
        (
            "git rebase -q --exec false main || true",
            "a `git rebase` is under way",
        ),
        ("git switch -q --detach", "to a detached HEAD"),
    ];
    for run in RUNS {
        for (script, cause) in moves {
            meanwhile(&on_a_feature_branch(), run, script)
                .assert_exit(3)
                .assert_stderr(cause);
        }
    }
}

#[test]
fn a_stashed_prd_is_not_written_again_so_the_stash_can_be_popped() {
    for run in RUNS {
        let repo = with_agent(WAITS).file("app.txt", "");
        repo.sh("git add app.txt; git commit -qm base");
        meanwhile(&repo, run, "git stash -qu").assert_exit(3);
        repo.sh("git stash pop -q");
        repo.zurdo(run).assert_exit(0);
    }
}

#[test]
fn commits_and_another_work_tree_do_not_stop_it() {
    let script = "echo two >app.txt; git commit -qam two; git commit -q --amend -m three
        git worktree add -q ../other main; cd ../other; echo x >app.txt; git stash -q";
    for run in RUNS {
        meanwhile(&on_a_feature_branch(), run, script).assert_exit(0);
    }
}

#[test]
fn an_agent_may_start_a_branch_and_pop_its_own_stash() {
    let script = "git switch -qc mine; echo 2 >app.txt; git stash -q; git stash pop -q";
    let repo = with_agent(script).file("app.txt", "1").committed();
    repo.zurdo("run prd.md").assert_exit(0);
}

#[test]
fn after_a_kill_the_prd_is_not_written_into_another_branch() {
    let repo = on_a_feature_branch();
    let run = repo.start("run prd.md");
    wait_until("the agent works", || repo.has_note("started"));
    run.signal(Signal::KILL);
    run.wait();
    repo.sh("git switch -q main");
    repo.zurdo("run prd.md").assert_exit(2);
    repo.sh("git switch -q feature");
}

#[test]
fn after_a_switch_at_the_first_question_the_prd_is_not_written_into_that_branch() {
    let repo = on_a_feature_branch();
    repo.sh("touch $NOTES/go");
    repo.zurdo("run prd.md").assert_exit(0);
    let run = repo.open_terminal("run prd.md", 30, 120);
    run.shows("What now?");
    repo.sh("git switch -q main");
    run.press("\r");
    run.wait().assert_exit(3);
    assert!(!repo.has("prd.md") && !repo.has(".zurdo/config.toml"));
}

#[test]
fn resuming_on_another_branch_warns() {
    let repo = with_agent("").committed();
    repo.zurdo("run prd.md").assert_exit(0);
    repo.sh("git switch -qc other");
    repo.zurdo("run prd.md")
        .assert_stderr("was on the branch `main`, and this one is on `other`");
}

#[test]
fn an_agents_commit_stays_in_its_copy_when_git_started_zurdo() {
    let repo = with_agent("touch x; git add -A; git commit -qm 'from the copy'").committed();
    let variables = "GIT_DIR=$PWD/.git GIT_WORK_TREE=$PWD GIT_INDEX_FILE=$PWD/.git/index";
    repo.sh(&format!("{variables} $ZURDO run prd.md --jobs 2"));
    assert_eq!(
        repo.sh("git log --format=%s; git diff --cached"),
        "A commit\n"
    );
}
