//! What each diagnostic code means. A lint's text is in its own file; the others are in `errors.md`.

use crate::lints::{LINTS, Level};
use crate::text::closest;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    pub code: &'static str,
    /// For a lint, its default level in words.
    pub level: Option<&'static str>,
    /// Markdown, which ends in a wrong and a right example.
    pub text: String,
}

impl Explanation {
    /// The first paragraph, on one line.
    pub fn summary(&self) -> String {
        self.text
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .replace('\n', " ")
    }
}

/// The lints, and then the other codes.
pub fn explanations() -> Vec<Explanation> {
    let lints = LINTS.iter().map(|lint| {
        let level = match lint.level {
            Level::Strict => "warning; error with `--strict`",
            Level::Warn => "warning",
            Level::Info => "info; only in `analyze` and editors",
        };
        let lines: Vec<_> = lint
            .doc
            .iter()
            .map(|line| line.strip_prefix(' ').unwrap_or(line))
            .collect();
        Explanation {
            code: lint.name,
            level: Some(level),
            text: lines.join("\n"),
        }
    });
    let errors = include_str!("errors.md")
        .split("\n## `")
        .skip(1)
        .filter_map(|section| {
            let (code, text) = section.split_once('`')?;
            Some(Explanation {
                code,
                level: None,
                text: text.trim().to_owned(),
            })
        });
    lints.chain(errors).collect()
}

/// The explanation of `code`, or else the code that it may misspell.
pub fn explain(code: &str) -> Result<Explanation, Option<&'static str>> {
    let all = explanations();
    let found = all
        .iter()
        .find(|explanation| explanation.code.eq_ignore_ascii_case(code));
    found
        .cloned()
        .ok_or_else(|| closest(code, all.iter().map(|explanation| explanation.code)))
}
