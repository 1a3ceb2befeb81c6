//! `zurdo diff`, and each task's diff on the screen and on the page.

use super::{as_user, scripted};
use crate::support::Repo;

fn finished(jobs: usize) -> Repo {
    let repo = scripted(&[
        (
            "task-a",
            "",
            r"edit list 1 a; printf '\0\1' >binary; echo 'I left out <the docs>.'",
        ),
        ("task-b", "task-a", r"edit list 9 b; printf '\033[2Jx' >odd"),
    ]);
    let repo = repo.committed();
    repo.zurdo(&format!("run prd.md --jobs {jobs} --task task-a"))
        .assert_exit(0);
    as_user(&repo, "echo mine >mine");
    repo.zurdo(&format!("run prd.md --jobs {jobs}"))
        .assert_exit(0);
    repo
}

#[test]
fn git_applies_the_patches_of_the_tasks_and_that_of_the_run() {
    for jobs in [1, 2] {
        let repo = finished(jobs);
        let all = repo.listing();
        repo.sh("for it in task-a task-b ''; do $ZURDO diff prd.md $it >$NOTES/$it.patch; done");
        repo.sh("git apply -R $NOTES/.patch");
        assert_eq!(repo.sh("git status --porcelain"), "?? mine\n");
        repo.sh("git apply $NOTES/task-a.patch");
        assert!(repo.has("binary") && !repo.has("odd"));
        repo.sh("git apply $NOTES/task-b.patch");
        assert_eq!(repo.listing(), all);
    }
}

#[test]
fn the_statistics_go_by_task_and_add_up() {
    let ran = finished(1).zurdo("diff prd.md --stat").assert_exit(0);
    let words = Vec::from_iter(ran.stdout.split_whitespace()).join(" ");
    assert_eq!(
        words,
        "task-a binary added, binary +0 -0 list modified +1 -1 task-a.txt added +1 -0 \
         task-b list modified +1 -1 odd added +1 -0 task-b.txt added +1 -0 \
         5 files changed in all, +5 -2"
    );
}

#[test]
fn a_terminal_gets_no_control_character_and_the_next_steps() {
    let ran = finished(1).on_a_terminal("diff prd.md task-b", "");
    ran.assert_exit(0)
        .assert_never("\x1b[2J")
        .assert_stdout(r"\u{1b}[2Jx")
        .assert_stdout("--reject task-b");
}

#[test]
fn work_that_was_never_merged_is_shown_as_such() {
    let repo = scripted(&[("task-a", "", "edit list 1 a; false")]).committed();
    repo.zurdo("run prd.md --jobs 2").assert_exit(5);
    repo.zurdo("diff prd.md task-a")
        .assert_stdout("+a\n")
        .assert_stderr("not in your tree");
    assert_eq!(repo.zurdo("diff prd.md").assert_exit(0).stdout, "");
}

#[test]
fn what_it_cannot_show_is_explained() {
    let repo = scripted(&[("task-a", "", "true")]);
    repo.zurdo("diff prd.md").assert_exit(4);
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("diff prd.md a")
        .assert_exit(2)
        .assert_stderr("did you mean `task-a`?");
    repo.sh("rm -rf .git/zurdo/store");
    repo.zurdo("diff prd.md task-a")
        .assert_exit(3)
        .assert_stderr("snapshots of what task-a changed are gone");
}

#[test]
fn the_screen_and_the_page_show_each_tasks_diff_under_its_claim() {
    let repo = finished(1);
    let page = repo.zurdo("report prd.md --format html").stdout;
    let changes = page.split("id=\"changes\"").nth(1).unwrap();
    let marks = [
        "task-a",
        "The agent claims",
        "I left out &lt;the docs&gt;.",
        "binary",
        ">task-b<",
        "odd",
    ];
    assert!(marks.map(|mark| changes.find(mark).unwrap()).is_sorted());

    let terminal = repo.open_terminal("review prd.md", 30, 100);
    terminal.offers("j/k task").press("c").offers("j/k file");
    terminal
        .shows("The agent claims")
        .shows("I left out <the docs>.")
        .shows("binary");
    assert!(!terminal.screen().contains("odd"));
    terminal
        .press("t")
        .offers("j/k task")
        .press("d")
        .shows("odd")
        .shows("mine")
        .press("q");
    terminal.wait().assert_exit(0);
}
