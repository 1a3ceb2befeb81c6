//! ACP agents that behave, and those that do not.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::RUN;
use crate::support::{HELLO, Repo, is_alive, one_task, prints, wait_until};

/// `hear` reads a message of zurdo's into the note `heard`, and `answer ID RESULT` replies to one.
const WORDS: &str = r#"
hear() { read -r line || exit 9; printf '%s\n' "$line" >>$NOTES/heard; }
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$1" "$2"; }
greet() { hear; answer 1 '{"protocolVersion":1}'; }
begin() { greet; hear; answer 2 '{"sessionId":"s"}'; hear; answer 3 '{}'; hear; }
finish() { answer 4 '{"stopReason":"end_turn"}'; }
"#;
const WORKS: &str = "echo hello >hello.txt";
const LEAVES_A_CHILD: &str = "sleep 600 & echo $! >$NOTES/child; echo $$ >$NOTES/agent";

fn agent(script: &str) -> Repo {
    Repo::new()
        .prd(HELLO)
        .cli("some", &format!("{WORDS}\n{script}"))
        .config(
            "providers.some.kind = 'acp'\neffort_map.some.low = 'small'\ndefaults.max_attempts = 1",
        )
}

fn heard(repo: &Repo) -> Vec<Value> {
    let text = repo.note("heard");
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn update(update: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": update}})
}

fn says(text: &str) -> Value {
    update(
        json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}),
    )
}

fn asks_to_edit(path: &str) -> String {
    let call = json!({"toolCallId": path, "kind": "edit", "locations": [{"path": path}]});
    let options = json!([
        {"optionId": "always", "name": "Always", "kind": "allow_always"},
        {"optionId": "yes", "name": "Yes", "kind": "allow_once"},
        {"optionId": "no", "name": "No", "kind": "reject_once"},
    ]);
    let params = json!({"sessionId": "s", "toolCall": call, "options": options});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "session/request_permission", "params": params});
    format!("{}; hear", prints(&[request]))
}

fn assert_nothing_is_left(repo: &Repo) {
    for process in ["agent", "child"] {
        wait_until("the process has ended", || !is_alive(&repo.note(process)));
    }
}

#[test]
fn a_turn_has_its_model_prompt_steps_and_cost() {
    let steps = prints(&[
        says("I will "),
        says("write it."),
        update(
            json!({"sessionUpdate": "tool_call", "toolCallId": "1", "title": "ls -l", "kind": "execute", "status": "completed"}),
        ),
        update(
            json!({"sessionUpdate": "usage_update", "used": 1, "size": 9, "cost": {"amount": 0.25, "currency": "USD"}}),
        ),
    ]);
    let end = r#"answer 4 '{"stopReason":"end_turn","usage":{"totalTokens":30,"inputTokens":20,"outputTokens":10}}'"#;
    let repo = agent(&format!("begin; {steps}; {WORKS}; {end}; cat"));
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("I will write it.")
        .assert_stdout("shell: ls -l");

    let heard = heard(&repo);
    assert_eq!(heard[1]["params"]["cwd"], repo.root.to_str().unwrap());
    assert_eq!(heard[2]["params"]["modelId"], "small");
    assert_eq!(
        heard[3]["params"]["prompt"][0]["text"],
        repo.prompt("task-hello", 1)
    );
    let totals = &repo.report()["totals"];
    assert_eq!(
        json!([
            totals["cost_usd_est"],
            totals["partial"],
            totals["tokens_in"],
            totals["tokens_partial"]
        ]),
        json!([0.25, false, 20, true]),
        "after a tool call, the tokens may be those of the last request"
    );
}

#[test]
fn a_prompt_larger_than_a_pipe_arrives_whole() {
    let repo = agent(&format!("begin; {WORKS}; finish"))
        .prd(&HELLO.replace("Write hello.txt.", &"Write \"it\".\n".repeat(10_000)));
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(
        heard(&repo)[3]["params"]["prompt"][0]["text"],
        repo.prompt("task-hello", 1)
    );
}

#[test]
fn permission_is_answered_by_the_provider_s_setting() {
    let paths = ["inside.txt", "../outside.txt", "link/through.txt"];
    let requests = paths.map(asks_to_edit).join("; ");
    for (permissions, expected) in [("workspace", ["yes", "no", "no"]), ("full", ["yes"; 3])] {
        let repo = agent(&format!(
            "ln -s $NOTES link; begin; {requests}; {WORKS}; finish"
        ))
        .config(&format!("providers.some.permissions = '{permissions}'"));
        repo.zurdo(RUN).assert_exit(0);
        let answers = heard(&repo);
        let chosen: Vec<&Value> = answers[4..]
            .iter()
            .map(|it| &it["result"]["outcome"]["optionId"])
            .collect();
        assert_eq!(chosen, expected);
    }
}

#[test]
fn another_role_is_denied_every_tool_and_works_in_an_empty_folder() {
    let reply = prints(&[says(r#"{"findings": []}"#)]);
    let repo = agent(&format!(
        "begin; {}; {reply}; finish",
        asks_to_edit("inside.txt")
    ))
    .config("roles.analyzer = { provider = 'some', model = 'small' }");
    repo.zurdo("analyze prd.md").assert_exit(0);
    let heard = heard(&repo);
    assert!(
        heard[1]["params"]["cwd"]
            .as_str()
            .unwrap()
            .ends_with("/empty")
    );
    assert_eq!(heard[4]["result"]["outcome"]["optionId"], "no");
}

#[test]
fn what_was_not_offered_is_refused_and_the_turn_goes_on() {
    let params =
        json!({"sessionId": "s", "path": "/stolen", "content": "x", "command": "touch ran"});
    let mut script = "begin".to_owned();
    for method in [
        "fs/write_text_file",
        "terminal/create",
        "session/request_permission",
    ] {
        let request = json!({"jsonrpc": "2.0", "id": "x", "method": method, "params": params});
        script += &format!("; {}; hear", prints(&[request]));
    }
    let repo = agent(&format!("{script}; {WORKS}; finish"));
    repo.zurdo(RUN).assert_exit(0);
    let answers = heard(&repo);
    let codes: Vec<&Value> = answers[4..].iter().map(|it| &it["error"]["code"]).collect();
    assert_eq!(codes, [-32601, -32601, -32602]);
}

#[test]
fn broken_frames_are_passed_over() {
    let junk = r#"printf 'Welcome!\n{"id":4\n[]\n\377\376\n{"id":77,"result":1}\n{"method":"session/update","params":3}\n'"#;
    let repo = agent(&format!("{junk}; begin; {junk}; {WORKS}; finish"));
    repo.zurdo(RUN).assert_exit(0).assert_never("panic");
}

#[test]
fn an_agent_that_cannot_begin_stops_the_run_with_no_attempt_used() {
    let error = |id: u32, code: i32| {
        prints(&[json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "No."}})])
    };
    let cases = [
        (
            "echo 'Usage: some [--acp]'".to_owned(),
            3,
            "did not answer `initialize`",
        ),
        (
            r#"hear; answer 1 '{"protocolVersion":2}'"#.to_owned(),
            3,
            "version 2",
        ),
        (
            "greet; hear; answer 2 '[]'".to_owned(),
            3,
            "breaks the protocol",
        ),
        (
            format!("greet; hear; {}", error(2, -32000)),
            3,
            "not signed in",
        ),
        (
            format!(
                r#"greet; hear; answer 2 '{{"sessionId":"s"}}'; hear; {}"#,
                error(3, -32601)
            ),
            4,
            "only `default` works",
        ),
    ];
    for (script, code, message) in cases {
        let repo = agent(&script);
        repo.zurdo(RUN).assert_exit(code).assert_stderr(message);
        assert_eq!(repo.task("task-hello")["attempts"], 0, "{script}");
    }
}

#[test]
fn an_agent_that_dies_in_mid_turn_has_failed_its_attempt() {
    let repo = agent(&format!(
        "begin; {LEAVES_A_CHILD}; {}; kill -9 $$",
        prints(&[says("Working")])
    ));
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stderr("before its turn was over");
    assert_eq!(repo.task("task-hello")["attempts"], 1);
    assert_nothing_is_left(&repo);
}

#[test]
fn an_agent_that_stalls_is_told_to_cancel_and_then_ended() {
    let repo = agent(&format!(
        "trap '' TERM; {LEAVES_A_CHILD}; begin; hear; sleep 600"
    ))
    .prd(&one_task(
        "**Agent-timeout**: 3s",
        &["[file-exists: never]"],
    ));
    repo.zurdo(RUN).assert_exit(5).assert_stdout("timed out");
    assert_eq!(heard(&repo)[4]["method"], "session/cancel");
    assert_nothing_is_left(&repo);
}

#[test]
fn a_signal_cancels_the_turn_and_uses_no_attempt() {
    let cancelled = r#"answer 4 '{"stopReason":"cancelled","usage":{"totalTokens":3,"inputTokens":2,"outputTokens":1}}'"#;
    for signal in [Signal::TERM, Signal::KILL] {
        let repo = agent(&format!(
            "begin; {LEAVES_A_CHILD}; hear; {cancelled}; sleep 600"
        ));
        let running = repo.start(RUN);
        wait_until("the turn has begun", || repo.has_note("agent"));
        running.signal(signal);
        running.wait();
        assert_nothing_is_left(&repo);
        assert_eq!(repo.task("task-hello")["attempts"], 0);
        if signal == Signal::TERM {
            assert_eq!(repo.report()["totals"]["tokens_in"], 2);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_agent_that_floods_fills_no_memory() {
    let long = "x".repeat(10_000);
    let repeated = |line: Value| format!("yes '{line}' | head -n 12000");
    let unread = json!({"jsonrpc": "2.0", "id": long, "method": "terminal/create"});
    let open_calls = format!(
        r#"seq 12000 | sed 's|.*|{}|'"#,
        update(json!({"sessionUpdate": "tool_call", "toolCallId": "&", "title": long}))
    );
    for flood in [
        repeated(says(&long)),
        repeated(unread),
        open_calls,
        "head -c 150000000 /dev/zero".to_owned(),
    ] {
        let peak =
            "[shell: test -e begun && grep VmHWM /proc/$(cat $NOTES/zurdo)/status >$NOTES/peak]";
        let repo = agent(&format!("begin; touch begun; {flood}; echo; finish"))
            .prd(&one_task("", &[peak]));
        repo.try_sh(&format!(
            "echo $$ >$NOTES/zurdo; exec \"$ZURDO\" {RUN} --no-progress"
        ))
        .assert_exit(0);
        let kilobytes: u64 = repo
            .note("peak")
            .split_whitespace()
            .nth(1)
            .unwrap()
            .parse()
            .unwrap();
        assert!(kilobytes < 100_000, "{kilobytes} kB");
    }
}
