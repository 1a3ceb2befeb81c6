//! The lenses that check or run a task.

use serde_json::{Value, json};

use super::{CONFIG, PRD, editing, repo};
use crate::support::Editor;

#[test]
fn only_an_editor_that_has_the_commands_is_offered_lenses() {
    for (options, offered) in [
        (json!({"commands": ["zurdo.run", "zurdo.check"]}), json!({})),
        (json!({"commands": ["zurdo.run"]}), Value::Null),
        (json!(7), Value::Null),
    ] {
        let repo = repo();
        let params = json!({"capabilities": {}, "initializationOptions": options});
        let answer = Editor::uninitialized(&repo).request("initialize", params);
        assert_eq!(
            answer["result"]["capabilities"]["codeLensProvider"],
            offered
        );
    }
}

#[test]
fn each_task_and_the_whole_plan_can_be_checked_and_run() {
    let repo = repo();
    let text = format!("{PRD}\n## Every Task\n- [ ] tidy [shell: true]\n");
    let mut editor = editing(&repo, &text);
    let answer = editor.ask("codeLens", "prd.md", json!({}));
    let mut seen = Vec::new();
    for lens in answer["result"].as_array().unwrap() {
        let command = &lens["command"];
        let target = &command["arguments"][0];
        assert_eq!(target["root"], json!(repo.root));
        assert_eq!(target["prd"], "prd.md");
        let line = &lens["range"]["start"]["line"];
        seen.push(json!([
            line,
            command["title"],
            command["command"],
            target["task"]
        ]));
    }
    let expected = json!([
        [0, "Check all tasks", "zurdo.check", null],
        [0, "Run all tasks", "zurdo.run", null],
        [2, "Check", "zurdo.check", "task-store"],
        [2, "Run", "zurdo.run", "task-store"],
        [16, "Check", "zurdo.check", "task-serve"],
        [16, "Run", "zurdo.run", "task-serve"],
    ]);
    assert_eq!(json!(seen), expected);

    editor.open(CONFIG, &repo.read(CONFIG));
    assert_eq!(
        editor.ask("codeLens", CONFIG, json!({}))["result"],
        json!([])
    );
}
