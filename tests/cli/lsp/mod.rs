//! `zurdo lsp`

mod completion;
mod diagnostics;
mod edits;
mod lenses;
mod navigation;
mod protocol;

use serde_json::{Value, json};

use crate::support::{Editor, Repo};

const CONFIG: &str = ".zurdo/config.toml";

const PRD: &str = "# PRD: Store

## Task: task-store — Store links
**Effort**: low
**Depends-on**: []

### Requirements
- req-save: Links are saved.

### Description
Keep  *this*   text - as it is.

### Acceptance Criteria
- [ ] 🚀 saved [grep: fn save in src/store.rs] [proves: req-save]
- [ ] tested [shell: make test] [proves: req-save]

## Task: task-serve — Serve links
**Effort**: high
**Depends-on**: [task-store]

### Description
Serve them.

### Acceptance Criteria
- [ ] served [file-exists: src/serve.rs]
";

fn repo() -> Repo {
    Repo::new()
        .agent("true")
        .file("src/store.rs", "// empty\n")
        .file("src/deep/mod.rs", "")
}

fn editing(repo: &Repo, text: &str) -> Editor {
    let mut editor = Editor::start(repo, json!({}));
    editor.open("prd.md", text);
    editor
}

/// The UTF-16 position of the `|` in `marked`, which without it is a piece of `text`.
fn at(text: &str, marked: &str) -> Value {
    let before =
        &text[..text.find(&marked.replace('|', "")).expect(marked) + marked.find('|').unwrap()];
    json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count()})
}

fn offset(text: &str, position: &Value) -> usize {
    let number = |field: &str| position[field].as_u64().unwrap() as usize;
    let start: usize = text
        .split_inclusive('\n')
        .take(number("line"))
        .map(str::len)
        .sum();
    let before: Vec<u16> = text[start..]
        .encode_utf16()
        .take(number("character"))
        .collect();
    start + String::from_utf16(&before).unwrap().len()
}

fn spanned<'a>(text: &'a str, range: &Value) -> &'a str {
    &text[offset(text, &range["start"])..offset(text, &range["end"])]
}

fn applied(text: &str, edits: &Value) -> String {
    let mut edits: Vec<_> = edits.as_array().unwrap().iter().collect();
    edits.sort_by_key(|edit| offset(text, &edit["range"]["start"]));
    edits
        .iter()
        .rev()
        .fold(text.to_owned(), |mut edited, edit| {
            let range = offset(text, &edit["range"]["start"])..offset(text, &edit["range"]["end"]);
            edited.replace_range(range, edit["newText"].as_str().unwrap());
            edited
        })
}
