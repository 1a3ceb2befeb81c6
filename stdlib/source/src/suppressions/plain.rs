//! Suppressions in other languages, found by their text alone.

use super::directives::{Form, Suppression};
use crate::pattern;
use crate::text::{Text, is_among};

/// Files that only talk about suppressions.
const PROSE: &str = "txt rst adoc json jsonl lock snap csv diff patch log";

pub(super) fn find(path: &str, text: &Text) -> Vec<Suppression> {
    let extension = path.rsplit('.').next().unwrap_or_default();
    let mut found = Vec::new();
    if is_among(extension, PROSE) {
        return found;
    }
    let is_markdown = is_among(extension, "md mdx markdown");
    let mut is_fenced = false;
    for number in 1..=text.line_count() {
        let line = text.line(number);
        let start = text.line_range(number).start;
        is_fenced ^= is_markdown && line.trim_start().starts_with("```");
        let suppression = match is_markdown {
            true if is_fenced || !line.contains("<!--") => None,
            true => comment(text, line, start),
            false => comment(text, line, start).or_else(|| annotation(text, line, start)),
        };
        found.extend(suppression);
    }
    found
}

fn comment(text: &Text, line: &str, start: usize) -> Option<Suppression> {
    let directive = pattern!(
        r"(#|//|/\*+|<!--|--|^\s*\*)\s*(shellcheck\s+disable|(?:rubocop|standard):(?:disable|todo)",
        r"|NOLINT(?:NEXTLINE|BEGIN|END)?|phpcs:(?:ignore(?:File)?|disable)|@phpstan-ignore[\w-]*",
        r"|@psalm-suppress|(?:markdownlint|stylelint|eslint)-disable[\w-]*|prettier-ignore",
        r"|@ts-(?:ignore|expect-error|nocheck)|swiftlint:disable|yamllint\s+disable[\w-]*",
        r"|hadolint\s+ignore|clang-format\s+off|cppcheck-suppress|CHECKSTYLE:OFF|NOSONAR|NOPMD",
        r"|noqa|nosemgrep|pragma\s+warning\s+disable)\b",
    );
    let parts = directive.captures(line)?;
    let opening = parts.get(1)?;
    let tool = parts.get(2)?;
    if is_quoted(&line[..opening.start()]) {
        return None;
    }
    let rest = &line[tool.end()..];
    let closing = match opening.as_str().trim_start() {
        "<!--" => Some("-->"),
        opening if opening.ends_with('*') => Some("*/"),
        _ => None,
    };
    let closed = closing.and_then(|closing| Some((rest.find(closing)?, closing.len())));
    let continues = opening.as_str().trim_start() == "*";
    let (form, range) = match (closing, closed) {
        (None, _) => (Form::LineComment, opening.start()..line.len()),
        (_, Some((at, width))) if !continues => {
            (Form::BlockComment, opening.start()..tool.end() + at + width)
        }
        // The comment goes on over other lines, so its delimiters have to stay.
        (_, Some((at, _))) => (Form::Part, tool.start()..tool.end() + at),
        (_, None) => (Form::Part, tool.start()..line.len()),
    };
    let rules = text.slice(start + tool.end()..start + range.end);
    Some(Suppression::new(
        start + range.start..start + range.end,
        form,
        tool.as_str(),
        rules,
    ))
}

fn annotation(text: &Text, line: &str, start: usize) -> Option<Suppression> {
    let name =
        pattern!(r"(@(?:file:)?Suppress(?:Warnings|FBWarnings|Lint)?)\s*\(").captures(line)?;
    let whole = name.get_match();
    let before = &line[..whole.start()];
    if is_quoted(before)
        || before.contains("//")
        || before.trim_start().starts_with(['*', '#', '/'])
    {
        return None;
    }
    let rest = text.slice(start + whole.end()..text.clean.len());
    let rest = &rest[..rest.floor_char_boundary(2000)];
    let arguments = pattern!(r#"^(?:"[^"]*"|[^"()])*\)"#).find(rest)?;
    let range = start + whole.start()..start + whole.end() + arguments.end();
    Some(Suppression::new(
        range,
        Form::Attribute,
        &name[1],
        arguments.as_str(),
    ))
}

/// Whether a string is still open at the end of `text`.
fn is_quoted(text: &str) -> bool {
    let mut open = None;
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            _ if open == Some(letter) => open = None,
            '"' | '\'' | '`' if open.is_none() => open = Some(letter),
            _ => {}
        }
    }
    open.is_some()
}
