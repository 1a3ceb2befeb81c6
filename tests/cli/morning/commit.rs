//! `zurdo commit` and `run --commit`: which work goes into which commit.

use super::{as_user, changed_lines, scripted, subjects};
use crate::support::Repo;

const COMMIT: &str = "commit prd.md";

fn two_tasks_in_one_file() -> Repo {
    scripted(&[
        ("task-a", "", "edit list 1 a"),
        ("task-b", "", "edit list 5 b"),
    ])
    .committed()
}

fn new_subjects(repo: &Repo) -> Vec<String> {
    subjects(repo).split_off(1)
}

#[test]
fn each_task_gets_a_commit_and_the_users_edits_stay_as_they_are() {
    let repo = two_tasks_in_one_file();
    as_user(
        &repo,
        "edit list 3 staged; git add list; edit list 9 unstaged; echo mine >untracked",
    );
    repo.zurdo("run prd.md").assert_exit(0);
    let before = repo.listing();

    let ran = repo.zurdo(COMMIT).assert_exit(0);
    ran.assert_stdout("Made 2 commits on the branch main")
        .assert_stdout("Next: zurdo report prd.md --format pr");
    assert_eq!(changed_lines(&repo, "HEAD~"), "-1 +a +1\n");
    assert_eq!(changed_lines(&repo, "HEAD"), "-5 +b +2\n");
    assert_eq!(
        repo.sh("git log -1 --format=%an:%B"),
        "Test:Do task-b\n\n- point 1\n\nZurdo-Task: task-b\n\n"
    );
    assert_eq!(repo.listing(), before);
    assert_eq!(
        repo.sh("git diff --cached -U0 | grep '^+[a-z]'"),
        "+staged\n"
    );
    assert_eq!(repo.sh("git diff -U0 | grep '^+[a-z]'"), "+unstaged\n");

    repo.zurdo(COMMIT)
        .assert_exit(0)
        .assert_stdout("Nothing was committed");
    assert_eq!(new_subjects(&repo).len(), 2);
}

#[test]
fn without_being_asked_a_run_never_commits() {
    let repo = two_tasks_in_one_file();
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stdout("Next: zurdo diff prd.md --stat");
    assert!(new_subjects(&repo).is_empty());
}

#[test]
fn a_run_commits_each_task_as_it_passes() {
    for (flags, config) in [("--commit", ""), ("--jobs 2", "defaults.commit = true")] {
        let tasks = [
            ("task-a", "", "edit list 1 a"),
            ("task-b", "task-a", "git log -1 --format=%s >$NOTES/seen"),
        ];
        let repo = scripted(&tasks).config(config).committed();
        repo.zurdo(&format!("run prd.md {flags}"))
            .assert_exit(0)
            .assert_stdout("Committed task-b as");
        assert_eq!(repo.note("seen"), "Do task-a\n");
        assert_eq!(new_subjects(&repo), ["Do task-a", "Do task-b"]);
        assert_eq!(repo.sh("git status --porcelain --untracked-files=no"), "");
    }
}

#[test]
fn a_failed_tasks_edits_stay_out() {
    let repo = scripted(&[
        ("task-a", "", "edit list 1 a; false"),
        ("task-b", "", "edit list 5 b"),
    ])
    .committed();
    repo.zurdo("run prd.md").assert_exit(5);
    repo.zurdo(COMMIT)
        .assert_exit(0)
        .assert_stdout("have not passed: task-a");
    assert_eq!(changed_lines(&repo, "HEAD"), "-5 +b +2\n");
    assert!(repo.read("list").starts_with("a\n"));
}

#[test]
fn it_stops_where_a_task_builds_on_the_users_edit() {
    let repo = scripted(&[
        ("task-a", "", "true"),
        ("task-b", "", "edit list 1 b"),
        ("task-c", "", "true"),
    ])
    .committed();
    as_user(&repo, "edit list 1 mine");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo(COMMIT)
        .assert_exit(3)
        .assert_stderr("task-b and the tasks after it")
        .assert_stderr("in list");
    assert_eq!(new_subjects(&repo), ["Do task-a"]);

    repo.sh("git commit -qm Mine list");
    repo.zurdo(COMMIT).assert_exit(0);
    assert_eq!(
        new_subjects(&repo),
        ["Do task-a", "Mine", "Do task-b", "Do task-c"]
    );
}

#[test]
fn what_the_agent_or_the_user_has_committed_is_not_committed_twice() {
    let agent = "edit list 1 a; git commit -qam Agent; edit list 1 aa";
    let repo = scripted(&[("task-a", "", agent)]).committed();
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo(COMMIT).assert_exit(0);
    assert_eq!(changed_lines(&repo, "HEAD"), "-a +aa +1\n");

    let repo = scripted(&[
        ("task-a", "", "edit list 1 a"),
        ("task-b", "", "edit list 1 b"),
    ])
    .committed();
    repo.zurdo("run prd.md").assert_exit(0);
    repo.sh("git add -A; git commit -qm Mine");
    repo.zurdo(COMMIT).assert_exit(0);
    assert_eq!(new_subjects(&repo), ["Mine"]);
}

#[test]
fn a_redone_task_gets_a_further_commit_only_if_it_has_one() {
    for is_committed_first in [false, true] {
        let repo = scripted(&[
            ("task-a", "", "edit list 1 a$CALL"),
            ("task-b", "", "edit list 5 b"),
        ])
        .committed();
        repo.zurdo("run prd.md").assert_exit(0);
        let mut expected = vec!["Do task-a", "Do task-b"];
        if is_committed_first {
            repo.zurdo(COMMIT).assert_exit(0);
            expected.push("Do task-a");
        }
        repo.zurdo("review prd.md --reject task-a --note Again")
            .assert_exit(0);
        repo.zurdo("run prd.md").assert_exit(0);
        repo.zurdo(COMMIT).assert_exit(0);
        assert_eq!(new_subjects(&repo), expected);
        assert_eq!(repo.sh("git status --porcelain"), "");
    }
}

#[test]
fn undoing_a_committed_task_gives_a_revert() {
    let repo = two_tasks_in_one_file();
    repo.zurdo("run prd.md --commit").assert_exit(0);
    repo.zurdo("undo prd.md task-a").assert_exit(0);
    repo.zurdo(COMMIT).assert_exit(0);
    assert_eq!(new_subjects(&repo)[2], "Revert \"Do task-a\"");
    assert_eq!(repo.sh("git status --porcelain"), "");
}

#[test]
fn commits_are_known_after_a_rebase_and_made_again_after_a_reset() {
    let repo = two_tasks_in_one_file();
    repo.zurdo("run prd.md --commit").assert_exit(0);
    repo.sh("GIT_COMMITTER_NAME=Other git rebase -q --force-rebase HEAD~2");
    repo.zurdo(COMMIT).assert_stdout("Nothing was committed");
    repo.sh("git reset -q HEAD~2");
    repo.zurdo(COMMIT).assert_stdout("Made 2 commits");
}

#[test]
fn a_task_that_the_sweep_found_red_is_held_back() {
    let repo = scripted(&[("task-a", "", "true"), ("task-b", "", "rm task-a.txt")]).committed();
    repo.zurdo("run prd.md")
        .assert_exit(9)
        .assert_stdout("task-a  regressed")
        .assert_stdout("1 of 2 tasks passed");
    repo.zurdo(COMMIT)
        .assert_exit(9)
        .assert_stderr("the final sweep found it red");
    assert!(new_subjects(&repo).is_empty());
}

#[test]
fn a_new_branch_takes_the_commits() {
    let repo = two_tasks_in_one_file();
    repo.sh("git branch taken $(git commit-tree -m Other HEAD^{tree})");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("commit prd.md --branch taken")
        .assert_exit(3)
        .assert_stderr("nothing was changed");
    repo.zurdo("commit prd.md --branch 'a b'").assert_exit(2);
    for _ in 0..2 {
        repo.zurdo("commit prd.md --branch feature/x")
            .assert_exit(0);
    }
    assert_eq!(
        repo.sh("git branch --show-current; git rev-list --count main..HEAD"),
        "feature/x\n2\n"
    );
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_never("warning");
}

#[test]
fn commits_on_a_detached_head_are_put_on_a_branch_afterwards() {
    let repo = two_tasks_in_one_file();
    repo.sh("git switch -q --detach");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo(COMMIT)
        .assert_stdout("Next: zurdo commit prd.md --branch NAME");
    repo.zurdo("commit prd.md --branch kept").assert_exit(0);
    assert_eq!(repo.sh("git branch --show-current"), "kept\n");
    assert_eq!(new_subjects(&repo).len(), 2);
}
