//! What the index adds to the language server.

use serde_json::{Value, json};

use super::indexed;
use crate::support::{Editor, Repo, one_task, pluck};

fn project() -> Repo {
    indexed()
        .file(
            "store.py",
            "class Store:\n    def save(self): pass\n\ndef setup(store: Store): store.save()\n",
        )
        .file("backup.py", "def setup(): pass\n")
}

/// The result of a request at the `|` in a hint.
fn ask(repo: &Repo, method: &str, marked: &str) -> Value {
    let text = one_task("", &[marked]);
    let (line, character) = text
        .lines()
        .enumerate()
        .find_map(|(at, line)| Some((at, line.find('|')?)))
        .unwrap();
    let mut editor = Editor::start(repo, json!({}));
    editor.open("prd.md", &text.replace('|', ""));
    editor.ask(
        method,
        "prd.md",
        json!({"position": {"line": line, "character": character}}),
    )["result"]
        .clone()
}

#[test]
fn symbols_are_completed_with_their_file_or_as_a_path_that_names_only_them() {
    let repo = project();
    let inserted = |marked| {
        pluck(
            &pluck(&ask(&repo, "completion", marked)["items"], "textEdit"),
            "newText",
        )
    };
    assert_eq!(
        inserted("[symbol: method sa|"),
        json!(["Store::save in store.py"])
    );
    assert_eq!(inserted("[symbol: class | in store.py]"), json!(["Store"]));
    assert_eq!(
        inserted("[callers: method save in store.py within function se|]"),
        json!(["setup in backup.py", "setup in store.py"])
    );
    assert!(
        inserted("[callers: set|")
            .as_array()
            .unwrap()
            .ends_with(&[json!("backup::setup"), json!("store::setup")])
    );
    assert!(
        inserted("[callers: back|")
            .as_array()
            .unwrap()
            .ends_with(&[json!("backup::setup")])
    );
    assert!(
        inserted("[references: store::Store::|")
            .as_array()
            .unwrap()
            .ends_with(&[json!("store::Store::save")])
    );
}

#[test]
fn hover_says_what_was_found_and_definition_goes_there() {
    let repo = project();
    let hover = |marked| {
        ask(&repo, "hover", marked)["contents"]["value"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let found =
        "Found: method `Store::save` at store.py:2:5\nIt holds now.\nUsed at: store.py:4:32";
    assert!(hover("[callers: Store::sa|ve == 1]").ends_with(found));
    assert!(
        hover("[symbol: class Sto|ry in store.py]")
            .contains("It does not hold now:\nstore.py has no class `Story`; near")
    );
    let target = ask(
        &repo,
        "definition",
        "[callers: method save in store.py within function set|up in store.py]",
    );
    assert_eq!(target["range"]["start"]["line"], 3);
}

#[test]
fn with_lumen_off_the_editor_builds_no_index() {
    let repo = project().config("lumen.enabled = false");
    assert_eq!(
        ask(&repo, "completion", "[symbol: method sa|")["items"],
        json!([])
    );
    assert!(!repo.has(".zurdo/lumen"));
}
