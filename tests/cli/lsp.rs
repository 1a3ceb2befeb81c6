//! `zurdo lsp`

use serde_json::{Value, json};

use crate::support::{Editor, HELLO, Repo, TOUCHES_ITS_FILE, file_tasks, pluck};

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
