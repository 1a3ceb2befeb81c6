//! The comments that document a definition, or a whole file.

use rustc_hash::FxHashMap;

use crate::Language;

/// The comments of a file, without their markers.
#[derive(Default)]
pub(super) struct Comments {
    /// By the line that they stand above, from 1. Attributes and decorators may come between.
    pub above: FxHashMap<u32, String>,
    /// Rust's `//!`, or what stands above Go's `package`.
    pub of_file: String,
}

impl Comments {
    pub(super) fn of<'a>(language: Language, lines: impl Iterator<Item = &'a str>) -> Self {
        let marker = marker(language);
        let (mut comments, mut pending) = (Self::default(), String::new());
        let (mut is_in_block, mut open_brackets) = (false, 0);
        // The parsers differ on whether a definition starts at its first decorator.
        let mut first_attribute = None;
        for (number, line) in (1..).zip(lines.map(str::trim)) {
            if is_in_block || marker == "//" && line.starts_with("/*") {
                let (inside, after) = line
                    .split_once("*/")
                    .map_or((line, None), |(it, after)| (it, Some(after)));
                add_line(&mut pending, inside.trim_start_matches(['/', '*', '!']));
                is_in_block = after.is_none();
                if after.is_none_or(str::is_empty) {
                    continue;
                }
            } else if let Some(text) = line
                .strip_prefix("//!")
                .filter(|_| language == Language::Rust)
            {
                add_line(&mut comments.of_file, text);
                continue;
            } else if let Some(text) = line.strip_prefix(marker) {
                add_line(&mut pending, text.trim_start_matches(['/', '#', ':']));
                continue;
            } else if !line.is_empty()
                && (open_brackets > 0 || line.starts_with("#[") || line.starts_with('@'))
            {
                open_brackets += line.matches(['(', '[']).count() as i64
                    - line.matches([')', ']']).count() as i64;
                first_attribute.get_or_insert(number);
                // Otherwise the definition is on the same line.
                if open_brackets > 0 || !line.ends_with([';', ',', '{', '}']) {
                    continue;
                }
            }
            if language == Language::Go && line.starts_with("package ") {
                comments.of_file += &std::mem::take(&mut pending);
            } else if !pending.is_empty() {
                comments
                    .above
                    .extend(first_attribute.map(|line| (line, pending.clone())));
                comments.above.insert(number, std::mem::take(&mut pending));
            }
            (open_brackets, first_attribute) = (0, None);
        }
        comments
    }
}

/// What documents a field or a constant from behind: a comment on its line, or in Python a docstring below it.
pub(super) fn trailing(language: Language, after: &str) -> Option<&str> {
    match after
        .trim_start_matches([',', ';', ' ', '\t'])
        .strip_prefix(marker(language))
    {
        Some(comment) => comment.lines().next(),
        None if language == Language::Python => {
            split_docstring(after, false).map(|[_, docstring, _]| docstring)
        }
        None => None,
    }
}

fn marker(language: Language) -> &'static str {
    if language == Language::Python {
        "#"
    } else {
        "//"
    }
}

fn add_line(comment: &mut String, line: &str) {
    comment.extend([line.trim(), "\n"]);
}

/// Takes the docstring out of the text of a Python definition or module: the code before it, it, and the code after.
pub(super) fn split_docstring(text: &str, has_signature: bool) -> Option<[&str; 3]> {
    let (at, quotes) = ["\"\"\"", "'''"]
        .into_iter()
        .filter_map(|it| Some((text.find(it)?, it)))
        .min()?;
    let before = text[..at].trim_end_matches(['r', 'u', 'R', 'U']);
    let mut code = before
        .lines()
        .map(|line| line.split('#').next().unwrap_or(line).trim())
        .filter(|it| !it.is_empty());
    let is_first = match has_signature {
        false => code.next().is_none(),
        // Only the signature may come before it, or it belongs to something inside.
        true => code.find(|line| line.ends_with(':')).is_some() && code.next().is_none(),
    };
    let rest = &text[at + quotes.len()..];
    let (docstring, after) = rest.split_once(quotes).unwrap_or((rest, ""));
    is_first.then_some([before, docstring, after])
}
