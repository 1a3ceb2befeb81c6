//! The protocol itself: positions, bad frames, half-typed text and the life cycle.

use serde_json::json;

use super::{PRD, at, editing, repo};
use crate::support::{Editor, HELLO};

#[test]
fn edits_and_columns_count_in_the_agreed_unit() {
    let repo = repo();
    // `- [ ] 🚀 saved [` is 15 characters, of which the rocket is 2 UTF-16 units or 4 bytes.
    for (offered, column) in [
        (json!(null), 16),
        (json!(["utf-32", "utf-16"]), 16),
        (json!(["utf-8", "utf-16"]), 18),
    ] {
        let mut editor = Editor::start(&repo, json!({"general": {"positionEncodings": offered}}));
        editor.open("my plans/prd.md", &PRD.replace('\n', "\r\n"));
        editor.await_codes("my plans/prd.md", &[]);
        let range = |from, to| json!({"start": {"line": 13, "character": from}, "end": {"line": 13, "character": to}});
        let changes = json!([{"range": range(column, column + 1), "text": ""}, {"range": range(column, column), "text": "G"}]);
        editor.change("my plans/prd.md", changes);
        assert_eq!(
            editor.await_codes("my plans/prd.md", &["non-canonical"])[0]["range"],
            range(column, column + 4)
        );
    }
}

#[test]
fn bad_frames_are_answered_and_the_server_goes_on() {
    let repo = repo();
    let mut editor = editing(&repo, HELLO);
    let ping = Editor::frame(&json!({"id": "ping", "method": "zurdo/unknown"}));
    for (frame, code) in [
        (&b"Content-Length: 5\r\n\r\n{nope"[..], -32700),
        (b"Content-Length: 2\r\n\r\n\xff\xfe", -32700),
        (b"Content-Length: many\r\n\r\n{}", -32700),
        (b"Content-Length: 99999999999\r\n\r\n", -32700),
        (b"Content-Length: 9000\r\n\r\n{\"cut\": ", -32700),
        (b"Content-Length: 2\r\n\r\n{\"too\": \"long\"}", -32700),
        (b"noise\n\x00content-length: 2\n\n[]", -32600),
        (
            b"Content-Length: 23\r\n\r\n{\"id\":1.5,\"method\":\"a\"}",
            -32600,
        ),
    ] {
        editor.write([frame, ping.as_bytes()].concat());
        assert_eq!(
            editor.response()["error"]["code"],
            code,
            "{}",
            frame.escape_ascii()
        );
        assert_eq!(editor.response()["error"]["code"], -32601);
    }
    assert_eq!(
        editor.ask("hover", "prd.md", json!({"position": "here"}))["error"]["code"],
        -32602
    );
    editor.notify("textDocument/didChange", json!(7));
    editor.change("never-opened.md", json!([{"text": ""}]));
    let far = json!({"line": 9999, "character": 9999});
    editor.change(
        "prd.md",
        json!([{"range": {"start": far, "end": far}, "text": "- [ ] more"}]),
    );
    editor.await_codes("prd.md", &["missing-hint"]);
    editor.quit();
}

#[test]
fn every_request_is_answered_at_every_keystroke() {
    let repo = repo();
    let mut editor = editing(&repo, "");
    for (end, c) in PRD.char_indices() {
        let position = at(PRD, &format!("{}|", &PRD[..end]));
        editor.change(
            "prd.md",
            json!([{"range": {"start": position, "end": position}, "text": c}]),
        );
        let range = json!({"start": position, "end": position});
        let params = json!({"position": position, "range": range, "newName": "task-x", "context": {"diagnostics": [], "includeDeclaration": true}});
        for method in [
            "completion",
            "hover",
            "definition",
            "references",
            "documentSymbol",
            "codeAction",
            "formatting",
        ] {
            let response = editor.ask(method, "prd.md", params.clone());
            assert!(
                response["error"].is_null(),
                "{method} after {:?}: {response}",
                &PRD[..end]
            );
        }
    }
    editor.await_codes("prd.md", &[]);
}

#[test]
fn the_life_cycle_is_kept_and_a_cancelled_request_is_not_computed() {
    let repo = repo();
    let mut editor = Editor::uninitialized(&repo);
    assert_eq!(
        editor.ask("hover", "prd.md", json!({}))["error"]["code"],
        -32002
    );
    assert_eq!(
        editor.request("initialize", json!({}))["result"]["capabilities"]["textDocumentSync"]["change"],
        2
    );
    let request = Editor::frame(&json!({"id": 9, "method": "textDocument/hover"}));
    editor.write(
        request + &Editor::frame(&json!({"method": "$/cancelRequest", "params": {"id": 9}})),
    );
    assert_eq!(editor.response()["error"]["code"], -32800);
    assert_eq!(editor.exit(), Some(1));
    repo.zurdo("lsp --stdio").assert_exit(0);
}
