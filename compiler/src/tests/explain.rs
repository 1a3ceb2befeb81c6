//! The explanations are true, and the reference page is made of them.

use super::{adviser, assert_generated, codes};
use crate::{Explanation, explanations};

const INTRODUCTION: &str = "\
# Lints and errors

<!-- Generated from compiler/src/lints/ and compiler/src/explain/errors.md: UPDATE_DOCS=1 cargo test -p zurdo-compiler -->

`zurdo explain CODE` prints any entry of this page. [The language](language.md#lints) says how to set a lint's level or
silence it in one place.
";

/// The code block of this language in `example`.
fn block<'a>(example: &'a str, language: &str) -> Option<&'a str> {
    example
        .split(&format!("```{language}\n"))
        .nth(1)?
        .split("```")
        .next()
}

/// An example shows only the lines that matter.
fn completed(fragment: &str) -> String {
    let start = "# PRD: A\n## Task: task-a — A\n**Effort**: low\n**Depends-on**: []\n";
    let sections = "### Description\nText.\n### Acceptance Criteria\n";
    match fragment.split(' ').next() {
        Some("#" | "##") => fragment.to_owned(),
        Some("-" | "<!--") => format!("{start}{sections}{fragment}"),
        _ if fragment.contains("### Description") => format!("{start}{fragment}"),
        _ => format!(
            "{start}{}",
            fragment.replace("### Acceptance Criteria\n", sections)
        ),
    }
}

#[test]
fn each_wrong_example_gives_its_code_and_no_right_one_does() {
    for Explanation { code, text, .. } in explanations() {
        let (wrong, right) = text
            .split_once("\nWrong:\n")
            .and_then(|(_, rest)| rest.split_once("\nRight:\n"))
            .expect(code);
        for (example, is_wrong) in [(wrong, true), (right, false)] {
            if block(example, "text").is_some() {
                continue;
            }
            let prd = completed(block(example, "markdown").unwrap_or_default());
            let found = adviser(block(example, "toml").unwrap_or_default())
                .compile("prd.md", prd.as_bytes());
            assert_eq!(
                codes(&found.diagnostics).contains(&code),
                is_wrong,
                "{code}:\n{prd}"
            );
        }
    }
}

#[test]
fn the_reference_page_is_current() {
    let (lints, errors): (Vec<_>, Vec<_>) = explanations()
        .into_iter()
        .partition(|it| it.level.is_some());
    let row = |it: &Explanation| {
        format!(
            "| [`{0}`](#{0}) | {1} | {2} |\n",
            it.code,
            it.summary().replace('|', "\\|"),
            it.level.unwrap_or_default()
        )
    };
    let entry = |it: &Explanation| format!("\n### {}\n\n{}\n", it.code, it.text);
    let page = format!(
        "{INTRODUCTION}\n## Lints\n\n| Lint | Fires on | Level |\n|---|---|---|\n{}{}\n## Errors\n{}",
        lints.iter().map(row).collect::<String>(),
        lints.iter().map(entry).collect::<String>(),
        errors.iter().map(entry).collect::<String>(),
    );
    assert_generated("lints.md", &page);
}
