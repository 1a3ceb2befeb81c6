use serde_json::json;

use super::{CLEAN, compile, rendered, with_hints};

#[test]
fn a_diagnostic_shows_its_line() {
    let diagnostics = compile(&CLEAN.replace("[task-limiter]", "[task-limter]")).diagnostics;
    let expected = "\
error[unknown-dependency]: no task is called `task-limter`
   ┌─ prd.md:28:18
   │
28 │ **Depends-on**: [task-limter]
   │                  ^^^^^^^^^^^ not defined in this PRD
   │
   = help: did you mean `task-limiter`?

";
    assert_eq!(rendered(&diagnostics), expected);
    assert!(diagnostics[0].render(true).contains('\u{1b}'));
}

#[test]
fn json_counts_characters_from_one() {
    let diagnostics = compile(&with_hints("🚀 [Manual]").replace('\n', "\r\n")).diagnostics;
    let expected = json!([{
        "severity": "warning", "code": "non-canonical", "family": "non-canonical", "message": "a hint's kind is in lower case",
        "file": "prd.md", "line": 8, "column": 13, "end_line": 8, "end_column": 19, "help": "write `manual`",
        "fix": { "line": 8, "column": 13, "end_line": 8, "end_column": 19, "replacement": "manual" },
    }]);
    assert_eq!(serde_json::to_value(diagnostics).unwrap(), expected);
}

#[test]
fn a_long_line_is_cut_around_the_span() {
    let output = rendered(
        &compile(&with_hints(&format!(
            "{} [nope: \u{1b}x]",
            "é".repeat(30_000)
        )))
        .diagnostics,
    );
    assert!(
        output.len() < 1000
            && output.contains("prd.md:8:30012")
            && output.contains("é [nope: \u{fffd}x]"),
        "{output}"
    );
}

#[test]
fn the_example_in_the_docs_compiles_cleanly() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/language.md"))
        .unwrap();
    let example = page
        .split("```markdown\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    assert_eq!(rendered(&compile(example).diagnostics), "");
}
