//! Completion in a PRD and in the config.

use serde_json::{Value, json};

use super::{CONFIG, PRD, applied, at, repo};
use crate::support::{Editor, pluck};

/// The labels offered at the `|` of `text`, and the text with `choice` taken.
fn complete(editor: &mut Editor, path: &str, text: &str, choice: &str) -> (Value, String) {
    let typed = text.replace('|', "");
    editor.open(path, &typed);
    let items =
        editor.ask("completion", path, json!({"position": at(&typed, text)}))["result"]["items"]
            .clone();
    let edits: Value = items
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["label"] == choice)
        .map(|it| it["textEdit"].clone())
        .collect();
    (pluck(&items, "label"), applied(&typed, &edits))
}

#[test]
fn completion_finishes_what_is_half_typed() {
    let repo = repo();
    let mut editor = Editor::start(&repo, json!({}));
    for (whole, half_typed, choice, labels) in [
        (
            "**Effort**: high",
            "**Effort**: h|",
            "high",
            json!(["low", "high"]),
        ),
        ("**Effort**: high", "**Eff|high", "Effort", json!(null)),
        (
            "[task-store]",
            "[task-|]",
            "task-store",
            json!(["task-store"]),
        ),
        (
            "test] [proves: req-save]",
            "test] [proves: |]",
            "req-save",
            json!(["req-save"]),
        ),
        (
            "[file-exists: src",
            "[file-e|src",
            "file-exists",
            json!(null),
        ),
        (
            "[file-exists: src/",
            "[file-exists: |",
            "src/",
            json!([".zurdo/", "src/"]),
        ),
        (
            "in src/store.rs",
            "in src/st|",
            "store.rs",
            json!(["deep/", "store.rs"]),
        ),
        ("[task-store]", "[task-store]|", "", json!([])),
        ("- [ ] served", "- [| ] served", "", json!([])),
        ("Serve them.", "Serve th|em.", "", json!([])),
    ] {
        let (offered, text) = complete(
            &mut editor,
            "prd.md",
            &PRD.replace(whole, half_typed),
            choice,
        );
        assert_eq!(text, PRD, "{half_typed}");
        assert!(
            labels.is_null() || offered == labels,
            "{half_typed}: {offered}"
        );
    }
    let (_, with_task) = complete(&mut editor, "prd.md", &format!("{PRD}\n## T|"), "Task");
    assert_eq!(
        repo.prd(&with_task.replace("medium", "low"))
            .zurdo("plan prd.md --format json")
            .json()["data"]["order"][2],
        "task-id"
    );
}

#[test]
fn completion_knows_the_config_s_tables_keys_and_values() {
    let repo = repo();
    let mut editor = Editor::start(&repo, json!({}));
    for (half_typed, choice, whole) in [
        ("[ver|]", "verification", "[verification]"),
        (
            "[providers.mine]\nper|",
            "permissions",
            "[providers.mine]\npermissions = ",
        ),
        (
            "[verification]\nclean_room = |",
            "tree",
            "[verification]\nclean_room = \"tree\"",
        ),
        (
            "[[verification.standing]]\nhint = '[no|",
            "no-grep",
            "[[verification.standing]]\nhint = '[no-grep: ",
        ),
    ] {
        assert_eq!(complete(&mut editor, CONFIG, half_typed, choice).1, whole);
    }
}
