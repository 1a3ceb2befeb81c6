//! The edits that the server offers: fixes, formatting and renames.

use serde_json::{Value, json};

use super::{PRD, applied, at, editing, repo, spanned};

#[test]
fn fixes_come_one_at_a_time_all_at_once_or_as_formatting() {
    let typo = |text: &str| text.replace("[task-store]", "[task-stoer]");
    let text = typo(PRD).replace(" — ", " - ").replace("high", "High");
    let repo = repo();
    let mut editor = editing(&repo, &text);
    let uri = editor.uri("prd.md");
    let mut actions = |marked: &str, only: Value| {
        let params = json!({"range": {"start": at(&text, marked), "end": at(&text, marked)}, "context": {"diagnostics": [], "only": only}});
        let found = editor.ask("codeAction", "prd.md", params)["result"].clone();
        found
            .as_array()
            .unwrap()
            .iter()
            .map(|it| applied(&text, &it["edit"]["changes"][&uri]))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        actions("Hi|gh", json!(null)),
        [text.replace("High", "high"), typo(PRD)]
    );
    assert_eq!(
        actions("task-sto|er", json!(["quickfix"])),
        [text.replace("task-stoer", "task-store")]
    );
    assert_eq!(actions("|# PRD", json!(["source.fixAll"])), [typo(PRD)]);
    assert_eq!(actions("|# PRD", json!(null)), [""; 0]);
    let edits = editor.ask(
        "formatting",
        "prd.md",
        json!({"options": {"tabSize": 4, "insertSpaces": true}}),
    );
    assert_eq!(
        applied(&text, &edits["result"]),
        typo(PRD).replace("high", "High")
    );
}

#[test]
fn rename_changes_every_use_and_refuses_a_bad_or_taken_name() {
    let text = PRD.replace("[task-store]", "[task-store, task-store]");
    let repo = repo();
    let mut editor = editing(&repo, &text);
    let uri = editor.uri("prd.md");
    let prepared = editor.ask(
        "prepareRename",
        "prd.md",
        json!({"position": at(&text, "[task-store|,")}),
    );
    assert_eq!(spanned(&text, &prepared["result"]), "task-store");
    let mut rename = |marked, name: &str| {
        editor.ask(
            "rename",
            "prd.md",
            json!({"position": at(&text, marked), "newName": name}),
        )
    };
    for (marked, old, new) in [
        ("task-|store —", "task-store", "task-db"),
        ("proves: req-|save", "req-save", "req-keep"),
    ] {
        assert_eq!(
            applied(&text, &rename(marked, new)["result"]["changes"][&uri]),
            text.replace(old, new)
        );
    }
    assert_eq!(
        rename("task-|store —", "task-serve")["error"]["message"],
        "`task-serve` is taken"
    );
    assert!(
        rename("task-|store —", "My Store")["error"]["message"]
            .as_str()
            .unwrap()
            .contains("`task-my-store`")
    );
}
