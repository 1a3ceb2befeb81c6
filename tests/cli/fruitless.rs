//! An agent that cannot work at all stops the run, and its attempts are given back.

use serde_json::{Value, json};

use crate::support::{
    HELLO, Repo, TOUCHES_ITS_FILE, file_tasks, pluck, prints, replay, replay_with_session_log,
};

const RUN: &str = "run prd.md --skip-model-check";

/// A CLI that runs `broken` until the note `mended` exists, and then does its tasks.
fn three_tasks(provider: &str, broken: &str) -> Repo {
    let plan = file_tasks(&[("task-a", ""), ("task-b", ""), ("task-c", "")]);
    let script = format!("if [ -e $NOTES/mended ]; then {TOUCHES_ITS_FILE}; exit; fi\n{broken}");
    Repo::new().prd(&plan).cli(provider, &script)
}

fn attempts(repo: &Repo) -> Value {
    pluck(&repo.report()["tasks"], "attempts_used")
}

fn codex_command(command: &str, output: &str) -> Value {
    json!({"type": "item.completed", "item": {
        "type": "command_execution", "status": "failed", "exit_code": 1,
        "command": format!("/bin/bash -lc '{command}'"), "aggregated_output": output,
    }})
}

fn codex_reply() -> Value {
    json!({"type": "item.completed", "item": {"type": "agent_message", "text": "I give up."}})
}

#[test]
fn calls_for_two_tasks_that_end_alike_stop_the_run_and_use_no_attempt() {
    let novel = r#"echo '{"type":"turn.failed","error":{"message":"No seat (req_'$$')"}}'; exit 1"#;
    let cases = [
        ("codex", novel.to_owned(), "No seat (req_"),
        ("copilot", "exit 0".to_owned(), "printed nothing"),
        ("anthropic", "kill -SEGV $$".to_owned(), "exited with 139"),
        ("anthropic", replay("claude", "denied"), "tool calls: Write"),
        ("script", "echo bad key >&2; exit 1".to_owned(), "bad key"),
    ];
    for (provider, broken, cause) in cases {
        let repo = three_tasks(provider, &broken);
        let ran = repo.zurdo(RUN).assert_exit(3);
        let (_, error) = ran.stderr.split_once("the run stops").unwrap();
        assert!(error.contains("task-a and task-b"), "{error}");
        assert!(error.contains(cause), "{error}");
        assert_eq!(attempts(&repo), json!([0, 0, 0]), "{cause}");
        assert_eq!(repo.calls(), 4, "{cause}");

        repo.sh("touch $NOTES/mended");
        repo.zurdo(RUN).assert_exit(0);
        assert_eq!(attempts(&repo), json!([1, 1, 1]), "{cause}");
    }
}

#[test]
fn calls_that_hang_in_silence_end_alike_too() {
    let repo = three_tasks("codex", "exec sleep 600")
        .config("timeouts.agent_seconds = 1\ndefaults.max_attempts = 1");
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("no answer before its timeout");
    assert_eq!(attempts(&repo), json!([0, 0, 0]));
}

#[test]
fn a_probe_that_ended_alike_stops_the_run_at_its_first_attempt() {
    let repo = three_tasks("copilot", "exit 0");
    repo.zurdo("run prd.md")
        .assert_exit(3)
        .assert_stderr("the model's probe and the call for task-a");
    assert_eq!(attempts(&repo), json!([0, 0, 0]));
    assert_eq!(repo.calls(), 2);
}

#[test]
fn jobs_get_their_attempts_back_too() {
    let repo = three_tasks("codex", &replay("codex", "failed_late"));
    repo.zurdo(&format!("{RUN} --jobs 3")).assert_exit(3);
    assert_eq!(attempts(&repo), json!([0, 0, 0]));
    let uncounted = repo.record()["uncounted_calls"].as_array().unwrap().len();
    assert_eq!(uncounted, repo.calls());

    repo.sh("touch $NOTES/mended");
    repo.zurdo(&format!("{RUN} --jobs 3")).assert_exit(0);
}

#[test]
fn an_attempt_that_did_work_stays_used_and_every_call_stays_in_the_totals() {
    let broken = format!(
        "[ $CALL = 1 ] && touch begun; {}",
        replay_with_session_log("failed_late")
    );
    let repo = three_tasks("codex", &broken);
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stdout("task-a gets 2 attempts back");
    assert_eq!(attempts(&repo), json!([1, 0, 0]));
    assert_eq!(repo.report()["totals"]["tokens_in"], 4 * 140);
    assert_eq!(
        pluck(&repo.record()["uncounted_calls"], "reason"),
        json!(["given-back", "given-back", "given-back"])
    );
    let transcript = repo.state_file("iterations/task-a-3.uncounted-1.out");
    assert!(transcript.contains("teapot"), "{transcript}");
}

#[test]
fn an_agent_that_cannot_run_any_command_stops_the_run_at_once() {
    let denials = json!({"type": "result", "result": "I may not.", "permission_denials": [
        {"tool_name": "Bash", "tool_input": {"command": "ls"}},
        {"tool_name": "Bash", "tool_input": {"command": "make"}},
    ]});
    let no_namespace = codex_command("ls", "bwrap: No permissions to create a new namespace\n");
    let cases = [
        (
            "codex",
            replay_with_session_log("no_sandbox"),
            "bwrap: loopback",
        ),
        ("codex", prints(&[no_namespace]), "bwrap: No permissions"),
        ("anthropic", replay("claude", "no_shell"), "/bin/bash"),
        ("anthropic", prints(&[denials]), "the permission"),
    ];
    for (provider, broken, cause) in cases {
        let repo = Repo::new().prd(HELLO).cli(provider, &broken);
        repo.zurdo(RUN)
            .assert_exit(3)
            .assert_stderr(&format!("cannot run any command: {cause}"));
        assert_eq!(attempts(&repo), json!([0]), "{cause}");
        assert_eq!(repo.calls(), 1, "{cause}");
    }
}

#[test]
fn an_agent_that_does_its_task_without_commands_is_only_warned_of() {
    let script = format!("echo hello >hello.txt; {}", replay("claude", "no_shell"));
    let repo = Repo::new().prd(HELLO).cli("anthropic", &script);
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stderr("could not run any of the agent's commands");
}

#[test]
fn an_agent_that_merely_fails_uses_its_attempts() {
    let red_build = prints(&[
        codex_command("cargo build", "error: no main"),
        codex_command("cargo test", "error: no main"),
        codex_reply(),
    ]);
    let out_of_turns = prints(&[json!({"type": "result", "subtype": "error_max_turns"})]);
    let cases = [
        ("script", "true".to_owned()),
        ("script", "false".to_owned()),
        ("script", "echo I give up".to_owned()),
        ("script", "echo $ZURDO_TASK_ID is hard; exit 2".to_owned()),
        ("script", "echo $$ >tried; echo no >&2; exit 2".to_owned()),
        ("anthropic", replay("claude", "text")),
        ("anthropic", out_of_turns),
        ("codex", red_build),
    ];
    for (provider, script) in cases {
        let repo = three_tasks(provider, &script).config("defaults.max_attempts = 1");
        repo.zurdo(RUN).assert_exit(5);
        assert_eq!(attempts(&repo), json!([1, 1, 1]), "{script}");
    }
}

#[test]
fn a_call_that_works_between_two_failures_shows_that_the_agent_can_work() {
    let script = "[ $ZURDO_TASK_ID = task-b ] && exec touch task-b.txt; echo no >&2; exit 2";
    let repo = three_tasks("script", script).config("defaults.max_attempts = 1");
    repo.zurdo(RUN).assert_exit(5);
    assert_eq!(attempts(&repo), json!([1, 1, 1]));
}
