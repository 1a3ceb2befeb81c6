//! Small helpers for the user's words.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const EXCERPT_CHARS: usize = 120;
const MAX_LISTED: usize = 20;
// Edit distance is quadratic, so suggestions look at only so much.
const MAX_NAME_BYTES: usize = 100;
const MAX_CANDIDATES: usize = 100;

/// `text` cut to a length that fits in a message, and safe to print.
pub(crate) fn excerpt(text: &str) -> String {
    let mut shown: String = text.chars().take(EXCERPT_CHARS).map(printable).collect();
    if text.chars().nth(EXCERPT_CHARS).is_some() {
        shown.push('…');
    }
    shown
}

/// Replaces a character that could drive a terminal or reorder the text around it.
pub(crate) fn printable(c: char) -> char {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if reorders || (c.is_control() && c != '\t') {
        char::REPLACEMENT_CHARACTER
    } else {
        c
    }
}

/// A name or one line of prose, the same however it was typed: composed accents and plain spaces.
pub(crate) fn tidy(text: &str) -> String {
    composed(text).replace(|c: char| c != ' ' && c.is_whitespace(), " ")
}

/// A block of markdown, the same however it was saved: composed accents, LF, and no trailing spaces.
pub(crate) fn tidy_block(text: &str) -> String {
    let text = composed(text);
    let lines = text
        .lines()
        .flat_map(|line| line.split('\r'))
        .map(str::trim_end);
    lines
        .collect::<Vec<_>>()
        .join("\n")
        .trim_matches('\n')
        .to_owned()
}

pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.nfc().collect())
    }
}

/// The candidate that `written` most likely misspells.
pub(crate) fn closest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if written.len() > MAX_NAME_BYTES {
        return None;
    }
    let written = written.to_lowercase();
    // A shared `task-` says nothing about how alike two ids are.
    let distinctive = written
        .trim_start_matches("task-")
        .trim_start_matches("req-")
        .chars()
        .count();
    let tolerance = (distinctive / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(written.len()) <= tolerance * 2)
        .map(|candidate| {
            (
                strsim::osa_distance(&written, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Help for a name that is not among `known`: the one that was meant, or else the choices.
pub(crate) fn suggest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().take(MAX_CANDIDATES).collect();
    match closest(written, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use {}", one_of(known)),
    }
}

/// `` `a`, `b` or `c` ``
pub(crate) fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut quoted: Vec<_> = names
        .into_iter()
        .take(MAX_LISTED + 1)
        .map(|name| format!("`{}`", excerpt(name)))
        .collect();
    if let Some(extra) = quoted.get_mut(MAX_LISTED) {
        "another".clone_into(extra);
    }
    match quoted.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => String::new(),
    }
}

/// The valid id nearest to what was written: `Task_Add Login` gives `task-add-login`.
pub(crate) fn slug(prefix: &str, written: &str) -> String {
    let plain: String = written
        .nfd()
        .filter(|&c| !is_combining_mark(c))
        .take(MAX_NAME_BYTES)
        .collect();
    let words: Vec<_> = plain
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let joined = words.join("-").to_ascii_lowercase();
    let name = joined.strip_prefix(prefix).unwrap_or(&joined);
    format!("{prefix}{}", if name.is_empty() { "name" } else { name })
}
