//! The diagnostics that the editor shows, and when they change.

use serde_json::{Value, json};

use super::{CONFIG, PRD, editing, repo, spanned};
use crate::support::Editor;

#[test]
fn diagnostics_are_those_of_validate() {
    let text = PRD
        .replace("[grep:", "[Grep:")
        .replace("make test", "make || true")
        .replace("[task-store]", "[task-stoer]");
    let repo = repo().prd(&text);
    let shown = editing(&repo, &text).await_codes(
        "prd.md",
        &["non-canonical", "masked-exit", "unknown-dependency"],
    );
    let data = &repo.zurdo("validate prd.md --format json").json()["data"];
    let expected = [
        (&data["warnings"][0], "Grep", 2),
        (&data["warnings"][1], "|| true", 2),
        (&data["errors"][0], "task-stoer", 1),
    ];
    for (shown, (finding, word, severity)) in shown.as_array().unwrap().iter().zip(expected) {
        let message = format!(
            "{}\nhelp: {}",
            finding["message"].as_str().unwrap(),
            finding["help"].as_str().unwrap()
        );
        assert_eq!(
            (
                spanned(&text, &shown["range"]),
                &shown["severity"],
                &shown["message"]
            ),
            (word, &json!(severity), &json!(message))
        );
    }
}

#[test]
fn other_files_get_silence_until_they_are_prds() {
    let repo = repo();
    let mut editor = Editor::start(&repo, json!({}));
    editor.open(
        "README.md",
        "# Notes\n```\n## Task: task-example — In a fence\n```\n- [ ] a [shell: true]\n",
    );
    editor.open("Cargo.toml", "# PRD: only a comment\n");
    assert_eq!(
        editor.ask("documentSymbol", "README.md", json!({}))["result"],
        Value::Null
    );
    editor.open("new.md", "# PRD");
    editor.change("new.md", json!([{"text": "# PRD: New"}]));
    editor.await_codes("new.md", &["no-tasks"]);
    editor.change("new.md", json!([{"text": "# New"}]));
    editor.await_codes("new.md", &[]);
    let new = editor.uri("new.md");
    assert_eq!(editor.quit(), [new]);
}

#[test]
fn diagnostics_follow_files_on_disk_with_no_word_from_the_editor() {
    let repo = repo();
    let mut editor = editing(
        &repo,
        &PRD.replace("src/store.rs", "src/**")
            .replace("low\n", "low\n**Skills**: review\n"),
    );
    editor.await_codes("prd.md", &["skill-resolution"]);
    repo.write(".agents/skills/review/SKILL.md", "");
    editor.await_codes("prd.md", &[]);
    repo.write("src/deep/new.rs", "fn save() {}");
    editor.await_codes("prd.md", &["grep-tautology"]);
    repo.write("src/deep/new.rs", "fn load() {}");
    editor.await_codes("prd.md", &[]);
    repo.write(CONFIG, "effort_map.anthropic.low = 'small'\ncolour = true");
    editor.await_codes("prd.md", &["skill-resolution", "unknown-effort"]);
    editor.await_codes(CONFIG, &["unknown-config-key"]);
    editor.close("prd.md");
    editor.await_codes("prd.md", &[]);
    editor.await_codes(CONFIG, &[]);
}

#[test]
fn an_unsaved_config_counts_until_it_is_closed() {
    let repo = repo();
    let mut editor = editing(&repo, PRD);
    editor.open(
        CONFIG,
        "effort_map.anthropic.low = 'small'\ndefaults.jobs = 0",
    );
    editor.await_codes(CONFIG, &["invalid-config"]);
    editor.await_codes("prd.md", &["unknown-effort"]);
    editor.close(CONFIG);
    editor.await_codes("prd.md", &[]);
    editor.await_codes(CONFIG, &[]);
}

#[test]
fn each_file_is_compiled_in_its_own_repository() {
    let repo = repo()
        .file("inner/.git/HEAD", "")
        .file("inner/src/store.rs", "fn save() {}");
    let mut editor = editing(&repo, PRD);
    editor.open("inner/prds/prd.md", PRD);
    editor.await_codes("inner/prds/prd.md", &["grep-tautology"]);
    editor.await_codes("prd.md", &[]);
}
