//! Work that the record has and the tree has lost.

use super::{changed_lines, scripted, subjects};
use crate::support::{Repo, wait_until};

const COMMIT: &str = "commit prd.md";

fn after_a_run() -> Repo {
    let repo = scripted(&[
        ("task-a", "", "edit list 1 a; touch junk"),
        ("task-b", "", "edit list 5 b"),
    ])
    .committed();
    repo.zurdo("run prd.md").assert_exit(0);
    repo
}

#[test]
fn what_is_stashed_or_thrown_away_is_not_committed() {
    let losses = [
        ("git stash -qu", "task-b.txt"),
        ("git stash -q", "list"),
        ("git stash -qu; git switch -qc hotfix", "task-a.txt"),
        ("git checkout -q list", "list"),
        ("rm junk", "junk"),
    ];
    for (script, file) in losses {
        let repo = after_a_run();
        repo.sh(script);
        repo.zurdo("commit prd.md --branch new")
            .assert_exit(3)
            .assert_stderr("no longer has what the tasks changed")
            .assert_stderr(file);
        assert_eq!(subjects(&repo).len(), 1);
        assert_eq!(repo.sh("git branch --list new"), "");
    }
}

#[test]
fn it_is_committed_once_it_is_back_or_left_out_when_asked() {
    let repo = after_a_run();
    repo.sh("git stash -qu");
    repo.zurdo(COMMIT).assert_exit(3);
    repo.sh("git stash pop -q; rm junk");
    repo.zurdo("commit prd.md --allow-missing")
        .assert_exit(0)
        .assert_stdout("no longer has their changes: junk");
    assert_eq!(changed_lines(&repo, "HEAD~"), "-1 +a +1\n");
    assert_eq!(repo.sh("git status --porcelain; git ls-files junk"), "");
    repo.zurdo(COMMIT).assert_exit(0);
}

#[test]
fn what_a_failed_task_took_out_is_still_committed() {
    let repo = scripted(&[
        ("task-a", "", "touch made"),
        ("task-b", "", "rm made; false"),
    ])
    .committed();
    repo.zurdo("run prd.md").assert_exit(5);
    repo.zurdo(COMMIT).assert_exit(0);
    assert_eq!(repo.sh("git ls-files made"), "made\n");
}

#[test]
fn undo_does_not_forget_work_that_is_in_a_stash() {
    let repo = after_a_run();
    repo.sh("git stash -qu");
    let before = repo.record();
    repo.zurdo("undo prd.md task-b")
        .assert_exit(3)
        .assert_stderr("has none of the changes of task-b");
    assert_eq!(repo.record(), before);
    repo.zurdo("undo prd.md task-b --allow-missing")
        .assert_exit(0);
    assert_eq!(repo.task("task-b")["status"], "pending");
}

#[test]
fn a_task_that_passed_on_work_that_was_put_back_by_hand_is_named() {
    let repo = after_a_run();
    let ran = repo.zurdo("undo prd.md task-b").assert_exit(0);
    repo.sh(ran
        .stdout
        .lines()
        .find(|it| it.contains("git apply"))
        .unwrap());
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo(COMMIT)
        .assert_exit(0)
        .assert_stdout("passed without an agent's work: task-b");
}

#[test]
fn after_a_stash_in_mid_run_no_agent_is_called_until_the_finished_work_is_back() {
    for jobs in [1, 2] {
        let waits = "echo >$NOTES/started; until [ -e $NOTES/go ]; do sleep 0.02; done";
        let repo = scripted(&[("task-a", "", "true"), ("task-b", "task-a", waits)]).committed();
        let command = format!("run prd.md --jobs {jobs}");
        let run = repo.start(&command);
        wait_until("the agent works", || repo.has_note("started"));
        repo.sh("git stash -qu; touch $NOTES/go");
        run.wait().assert_exit(3);
        repo.zurdo("status").assert_stdout("git stash pop");

        repo.zurdo(&command)
            .assert_exit(3)
            .assert_stderr("what finished tasks changed in task-a.txt");
        assert_eq!(repo.calls(), 2);
        repo.sh("git stash pop -q");
        repo.zurdo(&command).assert_exit(0);
        let ran = repo.zurdo(COMMIT).assert_exit(0);
        assert_eq!(ran.stderr.contains("cut off during task-b"), jobs == 1);
    }
}
