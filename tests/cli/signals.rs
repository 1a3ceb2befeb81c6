//! Real signals, to the real binary.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Repo, Running, Server, file_tasks, is_alive, one_task, pluck, wait_until};

/// Has a child, and finishes its task only once `$NOTES/go` exists.
const WAITS: &str = "sleep 600 & echo $! >$NOTES/child; echo $$ >$NOTES/agent
until [ -e $NOTES/go ]; do sleep 0.02; done; touch $ZURDO_TASK_ID.txt";

fn in_mid_attempt(launcher: &str) -> (Repo, Running) {
    let repo = Repo::new()
        .prd(&file_tasks(&[("task-a", ""), ("task-b", "")]))
        .agent(WAITS);
    let run = Running::start(repo.command("sh").args([
        "-c",
        &format!("exec {launcher} \"$ZURDO\" run prd.md >$NOTES/out"),
    ]));
    wait_until("the agent starts", || repo.has_note("agent"));
    (repo, run)
}

fn press_ctrl_c_once(repo: &Repo, run: &Running) {
    run.signal(Signal::INT);
    wait_until("zurdo answers", || {
        repo.note("out").contains("Ctrl-C again")
    });
}

fn nothing_is_left(repo: &Repo) -> bool {
    !is_alive(&repo.note("agent")) && !is_alive(&repo.note("child"))
}

#[test]
fn the_first_ctrl_c_lets_the_attempt_finish() {
    let (repo, run) = in_mid_attempt("");
    press_ctrl_c_once(&repo, &run);
    repo.sh("touch $NOTES/go");
    run.wait().assert_exit(130);
    assert_eq!(
        pluck(&repo.report()["tasks"], "status"),
        json!(["passed", "pending"])
    );
    assert!(nothing_is_left(&repo) && repo.calls() == 1 && !repo.state_path("lock").exists());
}

#[test]
fn a_second_ctrl_c_sigterm_and_sighup_stop_at_once_and_use_no_attempt() {
    for (signal, code) in [(Signal::INT, 130), (Signal::TERM, 143), (Signal::HUP, 143)] {
        let (repo, run) = in_mid_attempt("");
        if signal == Signal::INT {
            press_ctrl_c_once(&repo, &run);
        }
        run.signal(signal);
        run.wait().assert_exit(code);
        assert!(nothing_is_left(&repo) && !repo.state_path("lock").exists());
        assert_eq!(
            json!([
                repo.task("task-a")["attempts"],
                repo.record()["uncounted_calls"][0]["reason"]
            ]),
            json!([0, "interrupted"])
        );

        repo.sh("touch $NOTES/go");
        repo.zurdo("run prd.md")
            .assert_exit(0)
            .assert_never("warning");
        assert_eq!(repo.task("task-a")["attempts"], 1);
        assert!(
            repo.state_path("iterations/task-a-1.uncounted-1.prompt")
                .exists()
        );
    }
}

#[test]
fn under_nohup_a_hangup_changes_nothing() {
    let (repo, run) = in_mid_attempt("nohup");
    run.signal(Signal::HUP);
    repo.sh("sleep 0.3; touch $NOTES/go");
    run.wait().assert_exit(0);
}

#[test]
fn when_zurdo_is_killed_the_agent_stops_and_the_next_run_takes_over() {
    let (repo, run) = in_mid_attempt("");
    let pid = run.pid;
    run.signal(Signal::KILL);
    run.wait();
    wait_until("the agent and its child end", || nothing_is_left(&repo));
    repo.zurdo("doctor --skip-probes")
        .assert_exit(0)
        .assert_stdout("a stale lock");

    repo.sh("touch $NOTES/go");
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stderr(&format!("(pid {pid}) died"));
    assert_eq!(
        (
            repo.events("lock_stale").len(),
            repo.record()["uncounted_calls"][0]["reason"].clone()
        ),
        (1, json!("cut-off"))
    );
}

#[test]
fn a_resume_waits_for_the_killed_run_s_agent_to_end() {
    let stubborn = "if [ $CALL = 1 ]; then trap '' TERM; echo $$ >$NOTES/agent; exec sleep 600; fi
                    kill -0 $(cat $NOTES/agent) || touch a";
    let repo = Repo::new()
        .prd(&one_task("**Max-Attempts**: 1", &["[file-exists: a]"]))
        .agent(stubborn);
    let run = repo.start("run prd.md");
    wait_until("the agent starts", || repo.has_note("agent"));
    run.signal(Signal::KILL);
    repo.zurdo("run prd.md").assert_exit(0);
}

#[test]
fn an_attempt_stopped_during_its_checks_needs_no_new_call() {
    let slow =
        "[shell: test -e a && { test -e $NOTES/hint || { echo $$ >$NOTES/hint; sleep 600; }; }]";
    let repo = Repo::new().prd(&one_task("", &[slow])).agent("touch a");
    let run = repo.start("run prd.md");
    wait_until("the hint starts", || repo.has_note("hint"));
    run.signal(Signal::TERM);
    run.wait().assert_exit(143);
    assert!(!is_alive(&repo.note("hint")));
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(
        (
            repo.calls(),
            repo.report()["tasks"][0]["passed_at_preflight"].clone()
        ),
        (1, json!(false))
    );
}

#[test]
fn check_stops_at_the_first_ctrl_c_even_in_an_http_request() {
    let silent = format!("[http: GET {}/silent -> 200]", Server::start().url);
    let repo = Repo::new().prd(&one_task("", &["[shell: echo >$NOTES/started]", &silent]));
    let check = repo.start("check prd.md");
    wait_until("the checks start", || repo.has_note("started"));
    repo.sh("sleep 0.2");
    check.signal(Signal::INT);
    check.wait().assert_exit(130);
}
