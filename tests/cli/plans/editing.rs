//! The language server on `## Every Task`, requests and ports.

use serde_json::json;

use crate::support::{Editor, Repo, pluck, task};

#[test]
fn the_language_server_knows_the_section_and_the_parts_of_a_request() {
    let service = "{name = 'api', command = 'serve ${PORT}', ready = 'tcp://localhost:${PORT}'}";
    let repo = Repo::new().config(&format!("verification.service = [{service}]"));
    let mut editor = Editor::start(&repo, json!({}));
    let tasks = task("task-a", "", "**Services**: api", &["[manual]"]);
    let mut ask = |method: &str, line: &str, after: &str| {
        editor.open(
            "prd.md",
            &format!("# PRD: A\n## Every Task\n{line}{after}\n{tasks}"),
        );
        let position = json!({"line": 2, "character": line.len()});
        editor.ask(method, "prd.md", json!({"position": position}))["result"].clone()
    };
    for (line, labels) in [
        ("## Ev", json!(["## Every Task"])),
        (
            "- [ ] a [http: POST http://localhost:${",
            json!(["PORT:api"]),
        ),
        ("- [ ] a [http: POST http://a/ ", json!(["header", "body"])),
        ("- [ ] a [http: POST http://a/ body \"a -> b", json!([])),
        ("- [ ] a [http: POST http://a/ -> 200 ", json!(["contains"])),
    ] {
        assert_eq!(
            pluck(&ask("completion", line, "")["items"], "label"),
            labels,
            "{line}"
        );
    }
    let hover = ask(
        "hover",
        "- [ ] a [http: ",
        "GET http://a/ header \"K: ${KEY}\" -> 200]",
    );
    assert!(
        hover.to_string().contains("from the environment"),
        "{hover}"
    );
    assert!(
        ask("documentSymbol", "- [ ] a [manual]", "")
            .to_string()
            .contains("Every Task")
    );
}
