//! `review --reject`, and `r` on the screen.

use serde_json::Value;

use super::scripted;
use crate::support::{Repo, one_task};

const REJECT: &str = "review prd.md --reject task-a --note 'Say it in French'";

#[test]
fn the_next_run_shows_the_note_and_the_diff_although_the_hints_are_green() {
    for jobs in [1, 2] {
        let repo = scripted(&[
            ("task-a", "", "edit list 1 call-$CALL"),
            ("task-b", "task-a", "true"),
        ]);
        let run = format!("run prd.md --jobs {jobs}");
        repo.zurdo(&run).assert_exit(0);
        repo.zurdo(REJECT)
            .assert_exit(0)
            .assert_stdout("Next: zurdo run prd.md --resume");
        assert_eq!(repo.report()["tasks"][0]["rejection"], "Say it in French");
        repo.zurdo("run prd.md --dry-run")
            .assert_stdout("Say it in French");

        repo.zurdo(&run).assert_exit(0).assert_stdout("1 + 1/1");
        let prompt = repo.prompt("task-a", 1);
        assert!(
            prompt.contains("Say it in French") && prompt.contains("-1\n+call-1\n"),
            "{prompt}"
        );
        assert_eq!(
            (repo.calls(), repo.task("task-a")["status"].clone()),
            (3, "passed".into())
        );
        repo.zurdo("diff prd.md task-a")
            .assert_stdout("-1\n+call-3\n");
    }
}

#[test]
fn an_attempt_that_changes_nothing_does_not_answer_it() {
    for jobs in [1, 2] {
        let repo = Repo::new().prd(&one_task("**Max-Attempts**: 2", &["[file-exists: a]"]));
        let repo = repo.agent("touch a; [ $CALL -lt 4 ] || echo oui >a");
        let run = format!("run prd.md --jobs {jobs}");
        repo.zurdo(&run).assert_exit(0);
        repo.zurdo(REJECT).assert_exit(0);
        repo.zurdo(&run)
            .assert_exit(5)
            .assert_stdout("nothing has changed since the task was sent back");
        assert!(repo.prompt("task-a", 2).contains("Say it in French"));
        repo.zurdo(&run).assert_exit(5);
        repo.zurdo(&format!("{run} --retry-failed")).assert_exit(0);
        assert_eq!(repo.calls(), 4);
    }
}

#[test]
fn it_voids_the_sign_offs_and_both_are_in_one_log_with_a_name() {
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: a]", "[manual]"]))
        .agent("echo $CALL >a");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("review prd.md --sign task-a:2")
        .assert_stdout("Next: zurdo commit prd.md");
    let rejected = repo.zurdo(&format!("{REJECT} --format json")).json();
    assert_eq!(rejected["data"]["rejected"]["note"], "Say it in French");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(repo.task("task-a")["status"], "passed-pending-review");

    let log = repo.state_file("review-log.jsonl");
    let records: Vec<Value> = log.lines().map(|it| it.parse().unwrap()).collect();
    assert_eq!(
        [&records[0]["by"], &records[1]["by"], &records[1]["action"]],
        ["Test", "Test", "reject"]
    );
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(0);
}

#[test]
fn it_needs_a_note_and_a_finished_task() {
    let repo = scripted(&[("task-a", "", "true"), ("task-b", "", "true")]);
    repo.zurdo("run prd.md --task task-a").assert_exit(0);
    let before = repo.record();
    for (flags, reason) in [
        ("--reject task-a", "--note"),
        ("--reject task-a --note ' '", "only with a note"),
        ("--reject task-b --note No", "task-b is pending"),
        ("--reject task-aa --note No", "did you mean `task-a`?"),
    ] {
        repo.zurdo(&format!("review prd.md {flags}"))
            .assert_exit(2)
            .assert_stderr(reason);
    }
    assert_eq!(repo.record(), before);
}

#[test]
fn a_task_that_was_sent_back_can_be_undone_instead() {
    let repo = scripted(&[("task-a", "", "true")]);
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo(REJECT).assert_exit(0);
    repo.zurdo("undo prd.md task-a").assert_exit(0);
    assert!(!repo.has("task-a.txt"));
}

#[test]
fn the_screen_asks_for_the_note_and_confirms() {
    let repo = scripted(&[("task-a", "", "true")]);
    repo.zurdo("run prd.md").assert_exit(0);
    let terminal = repo.open_terminal("review prd.md", 24, 80);
    terminal
        .shows("r reject")
        .press("r")
        .shows("Tell the agent what is wrong");
    terminal
        .press("\rToo long\r")
        .shows("Send task-a back?")
        .press("y");
    terminal.shows("sent back").press("q");
    terminal
        .wait()
        .assert_exit(0)
        .assert_stdout("zurdo run prd.md --resume");
    assert_eq!(repo.report()["tasks"][0]["rejection"], "Too long");
}
