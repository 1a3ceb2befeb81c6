//! The VS Code extension, in the code-server that `tests/real-tools/with-vscode.sh` provides.

use serde_json::{Value, json};

use crate::support::{Editor, OFFLINE, Repo, TOUCHES_ITS_FILE, prd, task};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// The first task's hint is misspelt.
fn repo() -> Repo {
    let tasks = [
        task("task-a", "", "", &["[file-exist: task-a.txt]"]),
        task("task-b", "", "", &["[shell: test -e b.txt]"]),
    ];
    Repo::new().prd(&prd(&tasks)).agent(TOUCHES_ITS_FILE)
}

/// Gives the project a zurdo of its own, which notes that it was started.
fn install(repo: &Repo, path: &str) {
    repo.write(
        "../wrapper",
        "#!/bin/sh\necho \"$@\" >>$NOTES/started; exec $ZURDO \"$@\"\n",
    );
    repo.sh(&format!(
        "mkdir -p $(dirname {path}); cp ../wrapper {path}; chmod +x {path}"
    ));
}

fn drive(mut repo: Repo, scenario: &str) -> Repo {
    for name in ["PATH", "CODE_SERVER", "EXTENSION", "SCREENSHOTS"] {
        repo = repo.env(name, &std::env::var(name).unwrap_or_default());
    }
    let script = format!("'{PROJECT}/tests/real-tools/drive_vscode.py' {scenario}");
    repo.sh(&format!("{OFFLINE} python3 {script}"));
    repo
}

#[test]
#[ignore = "needs code-server and chromium"]
fn it_shows_a_diagnostic_applies_its_fix_and_runs_a_lens() {
    let repo = repo();
    install(&repo, ".venv/bin/zurdo");
    let repo = drive(repo, "working");
    assert!(repo.read("prd.md").contains("[file-exists: task-a.txt]"));
    assert_eq!(repo.task("task-a")["status"], "passed");
    assert_eq!(repo.task("task-b")["status"], "pending");
}

#[test]
#[ignore = "needs code-server and chromium"]
fn it_starts_nothing_until_the_workspace_is_trusted() {
    let repo = repo().file(".vscode/settings.json", r#"{"zurdo.path": "tools/zurdo"}"#);
    install(&repo, "tools/zurdo");
    install(&repo, "node_modules/.bin/zurdo");
    assert!(
        drive(repo, "untrusted")
            .note("started")
            .starts_with("lsp\n")
    );
}

#[test]
#[ignore = "needs code-server and chromium"]
fn it_says_how_to_get_zurdo_and_then_finds_it() {
    drive(repo(), "missing");
}

#[test]
fn its_grammar_colours_every_kind_of_hint_that_the_server_offers() {
    let grammar = std::fs::read_to_string(format!("{PROJECT}/runtime/vscode/syntaxes/hints.json"));
    let grammar: Value = serde_json::from_str(&grammar.unwrap()).unwrap();
    let alternatives = regex::Regex::new(r"\(([a-z|-]+)\)").unwrap();
    let patterns = grammar["patterns"].to_string();
    let mut coloured = Vec::new();
    for found in alternatives.captures_iter(&patterns) {
        coloured.extend(found.extract::<1>().1[0].split('|'));
    }
    coloured.sort_unstable();

    let repo = Repo::new();
    let text = prd(&[task("task-a", "", "", &["["])]);
    let mut editor = Editor::start(&repo, json!({}));
    editor.open("prd.md", &text);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    let position = json!({"line": lines.len() - 1, "character": lines[lines.len() - 1].len()});
    let answer = editor.ask("completion", "prd.md", json!({"position": position}));
    let items = answer["result"]["items"].as_array().unwrap();
    let mut offered: Vec<&str> = items
        .iter()
        .map(|it| it["label"].as_str().unwrap())
        .collect();
    offered.sort_unstable();
    assert_eq!(coloured, offered);
}
