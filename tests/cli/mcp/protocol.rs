use serde_json::{Value, json};

use super::{Client, hello, request, served};
use crate::support::{Repo, pluck};

#[test]
fn it_writes_no_frame_without_lumen_or_a_config() {
    let script = format!(
        "echo '{}' | $ZURDO mcp serve",
        request(1, "initialize", hello("2025-06-18"))
    );
    for (repo, help) in [
        (Repo::new(), "zurdo init"),
        (served().config("lumen.enabled = false"), "under `[lumen]`"),
    ] {
        assert_eq!(
            repo.try_sh(&script)
                .assert_exit(2)
                .assert_stderr(help)
                .stdout,
            ""
        );
    }
}

#[test]
fn it_calls_itself_zurdo_and_offers_only_tools() {
    for (asked, agreed) in [
        ("2025-06-18", "2025-06-18"),
        ("2024-11-05", "2024-11-05"),
        ("2025-11-25", "2025-11-25"),
        ("2026-07-28", "2025-11-25"),
        ("2099-01-01", "2025-11-25"),
    ] {
        let repo = served();
        let result = &Client::start(&repo, "").ask("initialize", hello(asked))["result"];
        let seen = json!([
            result["protocolVersion"],
            result["serverInfo"]["name"],
            result["capabilities"]
        ]);
        assert_eq!(seen, json!([agreed, "zurdo", {"tools": {}}]));
    }
}

#[test]
fn a_broken_request_is_refused_and_the_server_goes_on() {
    let call = |arguments: Value| {
        request(
            1,
            "tools/call",
            json!({"name": "search_symbols", "arguments": arguments}),
        )
    };
    let cases: Vec<(Vec<u8>, i32, Value)> = vec![
        ("{not json".into(), -32700, json!(null)),
        (b"\xff\xfe\0".into(), -32700, json!(null)),
        ("[".repeat(100_000).into(), -32700, json!(null)),
        ("x".repeat(3 << 20).into(), -32600, json!(null)),
        ("[]".into(), -32600, json!(null)),
        (r#"{"id":"a","method":"ping"}"#.into(), -32600, json!("a")),
        (
            r#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#.into(),
            -32600,
            json!(null),
        ),
        (
            request(1, "server/discover", json!({})).into(),
            -32602,
            json!(1),
        ),
        (
            request(1, "resources/list", json!({})).into(),
            -32601,
            json!(1),
        ),
        (request(1, "no/such", json!({})).into(), -32601, json!(1)),
        (request(1, "tools/call", json!({})).into(), -32602, json!(1)),
        (
            request(1, "tools/call", json!({"name": "no_such"})).into(),
            -32602,
            json!(1),
        ),
        (call(json!({})).into(), -32602, json!(1)),
        (call(json!({"name": ""})).into(), -32602, json!(1)),
        (
            call(json!({"name": "load", "limit": -1})).into(),
            -32602,
            json!(1),
        ),
        (
            call(json!({"name": "load", "limt": 1})).into(),
            -32602,
            json!(1),
        ),
    ];
    let repo = served();
    let mut client = Client::start(&repo, "");
    // Before the handshake, and after it.
    for _ in 0..2 {
        for (frame, code, id) in &cases {
            client.send("\r\n{\"jsonrpc\":\"2.0\",\"method\":\"notifications/unheard_of\"}\r");
            client.send(frame);
            let reply = client.receive();
            assert_eq!(
                (&reply["error"]["code"], reply.get("id")),
                (&json!(code), Some(id)),
                "{reply}"
            );
        }
        client = client.greeted();
        assert!(
            client
                .call("search_symbols", json!({"name": "load"}))
                .unwrap()
                .contains("src/lib.rs:2:")
        );
    }
}

#[test]
fn every_request_is_answered_in_order_before_it_exits() {
    let call = |id| {
        request(
            id,
            "tools/call",
            json!({"name": "find_callers", "arguments": {"name": "load"}}),
        )
    };
    let frames: Vec<String> = [request(0, "initialize", hello("2025-06-18"))]
        .into_iter()
        .chain((1..40).map(call))
        .collect();
    let repo = served().file("frames", frames.join("\n"));
    let replies: Value = repo
        .sh("$ZURDO mcp serve <frames")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect();
    assert_eq!(pluck(&replies, "id"), (0..40).collect::<Value>());
    assert_eq!(
        replies[39]["result"]["content"][0]["text"],
        "load\tstart\tsrc/lib.rs:5:5"
    );
}

#[test]
fn a_cancelled_request_and_a_closed_stdout_do_not_keep_it_alive() {
    let call = request(
        1,
        "tools/call",
        json!({"name": "find_callers", "arguments": {"name": "load"}}),
    );
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    let repo = served().file(
        "frames",
        format!(
            "{}\n{call}\n{cancel}\n",
            request(0, "initialize", hello("2025-06-18"))
        ),
    );
    repo.try_sh("$ZURDO mcp serve <frames")
        .assert_exit(0)
        .assert_stdout("serverInfo")
        .assert_never("WARN");
    if cfg!(target_os = "linux") {
        repo.try_sh("$ZURDO mcp serve <frames >/dev/full")
            .assert_exit(0)
            .assert_never("panicked");
    }
}
