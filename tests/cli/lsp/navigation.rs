//! Hovers, definitions, references and the outline.

use serde_json::{Value, json};

use super::{PRD, at, editing, repo};
use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, pluck};

#[test]
fn hover_says_what_a_hint_checks_and_whether_it_holds() {
    let repo = repo();
    let mut editor = editing(&repo, PRD);
    let mut hover = |marked| {
        editor.ask("hover", "prd.md", json!({"position": at(PRD, marked)}))["result"]["contents"]["value"].clone()
    };
    assert_eq!(
        hover("[file-|exists"),
        "Passes when there is a file or folder at src/serve.rs.\nIt does not hold now: src/serve.rs does not exist."
    );
    repo.write("src/serve.rs", "");
    assert_eq!(
        hover("[file-|exists"),
        "Passes when there is a file or folder at src/serve.rs.\nIt holds now."
    );
    assert_eq!(
        hover("make| test"),
        "Passes when `make test` exits 0 within 300 s, run by sh in the repository's root."
    );
    assert_eq!(
        hover("proves: req-|save"),
        "req-save: Links are saved.\nProved by: 🚀 saved\nProved by: tested"
    );
    assert_eq!(hover("Serve| them"), Value::Null);
}

#[test]
fn hover_gives_a_task_s_model_dependents_and_last_status() {
    let text = file_tasks(&[("task-a", ""), ("task-b", "task-a")]);
    let repo = Repo::new().prd(&text).agent(TOUCHES_ITS_FILE);
    let mut editor = editing(&repo, &text);
    let mut hover = || {
        editor.ask(
            "hover",
            "prd.md",
            json!({"position": at(&text, "[task|-a]")}),
        )["result"]["contents"]["value"]
            .clone()
    };
    let facts = "task-a — Do task-a\nModel: small (effort low)\nDependents: task-b\nLast status:";
    assert_eq!(hover(), format!("{facts} not run"));
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(hover(), format!("{facts} passed"));
}

#[test]
fn ids_and_files_can_be_followed() {
    let repo = repo();
    let mut editor = editing(&repo, PRD);
    let mut ask = |method, marked| {
        editor.ask(
            method,
            "prd.md",
            json!({"position": at(PRD, marked), "context": {"includeDeclaration": true}}),
        )["result"]
            .clone()
    };
    assert_eq!(
        ask("definition", "[task-st|ore]")["range"]["start"],
        at(PRD, "Task: |task-store")
    );
    assert_eq!(
        ask("definition", "proves: req|-save")["range"]["start"],
        at(PRD, "- |req-save")
    );
    assert!(
        ask("definition", "fn sa|ve")["uri"]
            .as_str()
            .unwrap()
            .ends_with("/repo/src/store.rs")
    );
    assert_eq!(ask("definition", "src/ser|ve.rs"), Value::Null);
    let places = pluck(&pluck(&ask("references", "- req|-save"), "range"), "start");
    assert_eq!(
        places,
        json!([
            at(PRD, "- |req-save"),
            at(PRD, "rs] [proves: |req"),
            at(PRD, "test] [proves: |req")
        ])
    );
    let outline = ask("documentSymbol", "|#");
    assert_eq!(pluck(&outline, "name"), json!(["task-store", "task-serve"]));
    assert_eq!(
        pluck(&outline[0]["children"], "name"),
        json!(["req-save", "🚀 saved", "tested"])
    );
}
