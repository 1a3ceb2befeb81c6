//! `zurdo undo`

use super::{as_user, scripted};
use crate::support::{Repo, one_task, pluck, prd, task};

const UNDO_A: &str = "undo prd.md task-a";

#[test]
fn it_takes_out_one_task_and_leaves_other_work_in_the_same_file() {
    for jobs in [1, 2] {
        let repo = scripted(&[
            (
                "task-a",
                "",
                "edit list 1 a; rm old; mkdir new; touch new/file",
            ),
            ("task-b", "", "edit list 5 b"),
        ]);
        let repo = repo.file("old", "old\n").committed();
        repo.zurdo(&format!("run prd.md --jobs {jobs}"))
            .assert_exit(0);
        as_user(&repo, "edit list 9 mine; git add list");
        let (before, index) = (repo.listing(), repo.sh("git ls-files --stage"));

        let ran = repo.zurdo(UNDO_A).assert_exit(0);
        let ran = ran.assert_stdout(
            "  revert  list\n  delete  new/file\n  restore old\n  delete  task-a.txt\n",
        );
        assert_eq!(repo.read("list"), "1\n2\n3\n4\nb\n6\n7\n8\nmine\n");
        assert!(repo.has("old") && !repo.has("new"));
        assert_eq!(repo.sh("git ls-files --stage"), index);
        assert_eq!(
            pluck(&repo.report()["tasks"], "status"),
            serde_json::json!(["pending", "passed"])
        );

        repo.sh(ran
            .stdout
            .lines()
            .find(|it| it.contains("git apply"))
            .unwrap());
        assert_eq!(repo.listing(), before);
    }
}

#[test]
fn the_next_run_does_it_again_from_a_first_prompt() {
    let repo = scripted(&[("task-a", "", "true")]);
    repo.zurdo("run prd.md").assert_exit(0);
    let first = repo.prompt("task-a", 1);
    repo.zurdo(UNDO_A).assert_exit(0);
    repo.zurdo(UNDO_A)
        .assert_exit(3)
        .assert_stderr("task-a is pending");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!((repo.calls(), repo.prompt("task-a", 1)), (2, first));
}

#[test]
fn an_overlap_changes_nothing_and_keep_gets_past_it() {
    let repo = scripted(&[("task-a", "", "edit list 1 a")]);
    repo.zurdo("run prd.md").assert_exit(0);
    as_user(&repo, "edit list 1 mine");
    let before = (repo.listing(), repo.record());
    repo.zurdo(UNDO_A)
        .assert_exit(3)
        .assert_stderr("overlap those of task-a in list")
        .assert_stderr("nothing was changed");
    assert_eq!((repo.listing(), repo.record()), before);

    repo.zurdo("undo prd.md task-a --keep list --keep task-a.text")
        .assert_exit(2)
        .assert_stderr("`--keep task-a.text` names no file");
    assert_eq!((repo.listing(), repo.record()), before);

    repo.zurdo("undo prd.md task-a --keep ./list")
        .assert_exit(0);
    assert!(repo.read("list").starts_with("mine") && !repo.has("task-a.txt"));
}

#[test]
fn dependents_go_only_when_asked_for() {
    let repo = scripted(&[
        ("task-a", "", "edit list 1 a"),
        ("task-b", "task-a", "edit list 1 b"),
        ("task-c", "task-b", "edit list 1 c"),
    ]);
    let before = repo.listing();
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo(UNDO_A)
        .assert_exit(3)
        .assert_stderr("depend on task-a: task-b, task-c");
    repo.zurdo("undo prd.md task-a --with-dependents")
        .assert_exit(0);
    assert_eq!(repo.listing(), before);
}

#[test]
fn it_restores_the_bytes_whatever_git_would_convert() {
    let shapes = [
        "git config core.autocrlf true",
        "echo '* text=auto' >.gitattributes",
        "echo '* ident eol=crlf' >.gitattributes",
        "echo 'lib/* filter=up' >.gitattributes; git config filter.up.clean 'tr a-z A-Z'",
        "git config apply.whitespace fix",
        "cd lib; git init -q; git add -A; git commit -qm inner",
    ];
    for shape in shapes {
        let repo = scripted(&[("task-a", "", "printf 'agent \\r\\n' >>lib/f; false")]);
        let repo = repo.file("lib/f", "$Id: x$\r\ntwo\n");
        repo.sh(shape);
        let repo = repo.committed();
        let before = repo.listing();
        repo.zurdo("run prd.md")
            .assert_exit(5)
            .assert_stdout("  zurdo undo prd.md task-a\n");
        let with_the_work = repo.listing();
        let ran = repo.zurdo(UNDO_A).assert_exit(0);
        assert_eq!(repo.listing(), before, "{shape}");
        repo.sh(ran
            .stdout
            .lines()
            .find(|it| it.contains(" apply "))
            .unwrap());
        assert_eq!(repo.listing(), with_the_work, "{shape}");
    }
}

#[test]
fn a_failed_retry_is_undone_without_the_work_that_passed() {
    let tasks = [
        task(
            "task-a",
            "",
            "**Max-Attempts**: 1",
            &["[shell: test -e good -a ! -e b]"],
        ),
        task("task-b", "task-a", "", &["[file-exists: b]"]),
    ];
    for (retry, is_offered) in [("true", false), ("touch junk", true)] {
        let agent = format!("case $CALL in 1) touch good;; 2) touch b;; *) {retry};; esac");
        let repo = Repo::new().prd(&prd(&tasks)).agent(&agent);
        repo.zurdo("run prd.md").assert_exit(9);
        let ran = repo.zurdo("run prd.md --retry-failed").assert_exit(5);
        assert_eq!(ran.stdout.contains("zurdo undo"), is_offered);
        if is_offered {
            repo.zurdo(UNDO_A)
                .assert_exit(0)
                .assert_stdout("passed earlier stays");
        }
        assert!(repo.has("good") && repo.has("b") && !repo.has("junk"));
    }
}

#[test]
fn it_voids_the_sign_offs() {
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: a] [manual]"]))
        .agent("touch a");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("review prd.md --sign task-a:1").assert_exit(0);
    repo.zurdo(UNDO_A).assert_exit(0);
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(repo.task("task-a")["status"], "passed-pending-review");
    repo.zurdo("review prd.md --sign task-a:1").assert_exit(0);
}

#[test]
fn what_it_cannot_do_is_explained() {
    let repo = scripted(&[("task-a", "", "true")]);
    repo.zurdo(UNDO_A)
        .assert_exit(4)
        .assert_stderr("has not been run");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("undo prd.md a")
        .assert_exit(2)
        .assert_stderr("did you mean `task-a`?");
    repo.sh("rm -rf .git/zurdo/store");
    repo.zurdo(UNDO_A)
        .assert_exit(3)
        .assert_stderr("snapshots of what task-a changed are gone");
    repo.sh("rm -rf .git");
    repo.zurdo(UNDO_A)
        .assert_exit(3)
        .assert_stderr("only in a git work tree");
}
