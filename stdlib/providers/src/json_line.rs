//! Reads one line of a CLI's stream as JSON, with the flaws that such lines are known to have.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// An escaped backslash, a whole surrogate pair, or half of one. The first two are matched only so
/// that no part of them is taken for the third.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pair = r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}";
    let half = r"\\ud[89a-f][0-9a-f]{2}";
    Regex::new(&format!(r"(?i)\\\\|{pair}|({half})")).expect("a valid regex")
});

/// `None` if the line is no JSON object.
pub(crate) fn parse(line: &[u8]) -> Option<Value> {
    let line = String::from_utf8_lossy(line);
    let object = without_prefix(&line)?;
    if let Ok(value) = serde_json::from_str(object) {
        return Some(value);
    }
    // JavaScript writes half of a pair when it cuts a string in the middle of an emoji.
    let mended = ESCAPE.replace_all(object, |found: &Captures| match found.get(1) {
        Some(_) => "\u{fffd}".to_owned(),
        None => found[0].to_owned(),
    });
    serde_json::from_str(&mended).ok()
}

/// A wrapper script may write a byte order mark or a terminal's escape sequence first.
fn without_prefix(line: &str) -> Option<&str> {
    if !line.starts_with(['{', '\u{feff}', '\x1b']) {
        return None;
    }
    Some(&line[line.find('{')?..])
}
