//! `zurdo status`, from a second terminal.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::scripted;
use crate::support::{Repo, Running, one_task, pluck, prints, wait_until};

/// Waits for the note `go-NAME`.
fn pause(name: &str) -> String {
    format!("echo >$NOTES/{name}; until test -e $NOTES/go-{name}; do sleep 0.02; done")
}

fn status(repo: &Repo) -> Value {
    repo.zurdo("status --format json").assert_exit(0).json()["data"].clone()
}

/// `task-a` has failed, and the agent of `task-b` waits.
fn at_work(flags: &str) -> (Repo, Running) {
    let repo = scripted(&[
        ("task-a", "", "false"),
        ("task-b", "", &pause("agent")),
        ("task-c", "task-b", "true"),
    ]);
    let run = repo.start(&format!("run prd.md {flags}"));
    wait_until("task-b is left", || {
        repo.has_note("agent")
            && pluck(&status(&repo)["tasks"], "phase") == json!([null, "agent", null])
            && status(&repo)["tasks"][0]["status"] == "failed"
    });
    (repo, run)
}

#[test]
fn it_shows_a_live_run_and_what_needs_a_person() {
    for flags in ["", "--jobs 2"] {
        let (repo, run) = at_work(flags);
        let now = status(&repo);
        assert_eq!(now["running"], true);
        assert_eq!(
            pluck(&now["tasks"], "status"),
            json!(["failed", "in-progress", "pending"])
        );
        repo.zurdo("status prd.md")
            .assert_stdout("prd.md is running (pid")
            .assert_stdout("task-b  in-progress, attempt 1 of 1\n      the agent is working, for ")
            .assert_stdout("! task-a failed: still red")
            .assert_stdout("Next: zurdo status prd.md --follow");

        repo.sh("touch $NOTES/go-agent");
        run.wait().assert_exit(5);
        let after = status(&repo);
        assert_eq!(
            json!([after["running"], after["died"], after["exit_code"]]),
            json!([false, false, 5])
        );
        repo.zurdo("status --follow").assert_exit(5);
    }
}

#[test]
fn it_names_the_step_the_check_and_the_gate() {
    let step = json!({"type": "assistant", "message": {"id": "m", "content": [
        {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make it"}}
    ]}});
    let hint = format!(
        "[shell: test -e a && {{ {}; test -n \"$NOTES\" || {{ {}; }}; }}]",
        pause("hint"),
        pause("room")
    );
    let repo = Repo::new();
    let hint = hint.replace("$NOTES/", &format!("{}/", repo.notes.display()));
    let repo = repo
        .prd(&one_task("", &[&hint]))
        .config("verification.clean_room = 'env'");
    let repo = repo.cli(
        "anthropic",
        &format!("{}\ntouch a; {}", prints(&[step]), pause("agent")),
    );
    let run = repo.start("run prd.md --skip-model-check");
    for (name, phase, field, text) in [
        ("agent", "agent", "step", "make it"),
        ("hint", "check", "detail", "shell: test -e a"),
        ("room", "gate", "detail", "clean room"),
    ] {
        wait_until(name, || {
            repo.has_note(name)
                && status(&repo)["tasks"][0][field]
                    .as_str()
                    .is_some_and(|it| it.contains(text))
        });
        assert_eq!(status(&repo)["tasks"][0]["phase"], phase);
        repo.sh(&format!("touch $NOTES/go-{name}"));
    }
    run.wait().assert_exit(0);
}

#[test]
fn it_says_until_when_a_run_waits() {
    let repo = Repo::new().prd(&one_task("", &["[file-exists: a]"]));
    let result = json!({"type": "result", "is_error": true, "api_error_status": 529, "result": "API Error: 529 Overloaded"});
    let repo = repo.cli("anthropic", &format!("{}\nexit 1", prints(&[result])));
    let repo = repo.config("retry = { backoff_seconds = 200, max_wait_seconds = 600 }");
    let run = repo.start("run prd.md --skip-model-check");
    wait_until("it waits", || {
        repo.has_note("calls") && status(&repo)["tasks"][0]["phase"] == "waiting"
    });
    repo.zurdo("status")
        .assert_stdout("waiting until ")
        .assert_stdout("Overloaded");
    run.signal(Signal::TERM);
    run.wait();
}

#[test]
fn following_prints_what_the_run_prints_and_ends_as_it_does() {
    for flags in ["", "--jobs 2"] {
        let (repo, run) = at_work(flags);
        let follower = repo.open_terminal("status --follow", 60, 100);
        follower.shows("Do task-b");
        let piped = crate::support::Running::start(
            repo.command("sh")
                .args(["-c", "exec $ZURDO status --follow >$NOTES/followed"]),
        );
        wait_until("it follows", || repo.has_note("followed"));
        repo.sh("touch $NOTES/go-agent");
        let ran = run.wait().assert_exit(5);
        follower
            .wait()
            .assert_exit(5)
            .assert_stdout("2 of 3 tasks passed");
        piped.wait().assert_exit(5);
        assert_eq!(repo.note("followed"), ran.stdout.replace(" --jobs 2", ""));
    }
}

#[test]
fn a_dead_run_is_told_from_a_live_one() {
    let (repo, run) = at_work("");
    let follower = repo.open_terminal("status --follow", 60, 100);
    follower.shows("Do task-b");
    run.signal(Signal::KILL);
    run.wait();
    follower.wait().assert_exit(1).assert_stdout("the run died");
    let now = status(&repo);
    assert_eq!(
        json!([now["running"], now["died"], now["tasks"][1]["phase"]]),
        json!([false, true, null])
    );
    repo.zurdo("status")
        .assert_stdout("its run died")
        .assert_stdout("Next: zurdo run prd.md --resume");
}

#[test]
fn review_opens_during_a_run_and_only_looks() {
    let (repo, run) = at_work("");
    let terminal = repo.open_terminal("review prd.md", 24, 80);
    terminal.shows("Read-only").offers("j/k task");
    assert!(!terminal.screen().contains("reject"));
    repo.zurdo("review prd.md --reject task-a --note No")
        .assert_exit(3);
    repo.sh("touch $NOTES/go-agent");
    run.wait().assert_exit(5);
    terminal.shows("2 of 3 tasks passed").press("q");
    terminal.wait().assert_exit(0);
}

#[test]
fn without_a_run_or_with_damaged_state_it_says_so() {
    let repo = scripted(&[("task-a", "", "true")]);
    repo.zurdo("status")
        .assert_exit(4)
        .assert_stderr("there has been no run here");
    assert_eq!(
        repo.zurdo("status prd.md --format json")
            .assert_exit(4)
            .json()["data"]["ok"],
        false
    );
    repo.zurdo("run prd.md").assert_exit(0);
    std::fs::write(repo.state_path("prd.json"), "{").unwrap();
    repo.zurdo("status")
        .assert_exit(4)
        .assert_stderr("cannot read the state");
}

#[test]
fn a_task_that_was_sent_back_shows_its_note() {
    let repo = super::scripted(&[("task-a", "", "true")]);
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("review prd.md --reject task-a --note Shorter")
        .assert_exit(0);
    repo.zurdo("status")
        .assert_stdout("pending, sent back: Shorter");
}
