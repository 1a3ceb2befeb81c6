//! From a file's bytes to its text.

use std::sync::Arc;

use crate::diagnostic::Finding;
use crate::{CONFIG_PATH, MAX_FILE_BYTES, Source, Span, limits};

/// Why a file has no text, and as much of it as can be shown.
pub(crate) struct Refusal {
    pub(crate) finding: Finding,
    pub(crate) source: Arc<Source>,
}

/// Memory goes by the line, so 32 MiB of very short lines would take gigabytes.
const MAX_LINES: usize = 2_000_000;
/// The grammar keeps tokens for each entry of a metadata line, and for each name in a comment.
const MAX_MARKED_LINE_BYTES: usize = 2 << 20;
/// TOML's parser takes about a hundred times its input.
const MAX_CONFIG_BYTES: usize = 1 << 20;

/// What is too large about the file, if anything.
fn excess(path: &str, bytes: &[u8]) -> Option<&'static str> {
    let has_too_many = |ending| memchr::memchr_iter(ending, bytes).nth(MAX_LINES).is_some();
    if path == CONFIG_PATH && bytes.len() > MAX_CONFIG_BYTES {
        Some("the config is larger than 1 MiB")
    } else if bytes.len() as u64 > MAX_FILE_BYTES {
        Some("the file is larger than 32 MiB")
    } else if bytes.len() <= MAX_LINES {
        None
    } else if has_too_many(b'\n') || has_too_many(b'\r') {
        Some("the file has more than two million lines")
    } else if bytes
        .split(|byte| b"\n\r".contains(byte))
        .any(is_long_and_marked)
    {
        Some("a line of metadata or a comment is longer than 2 MiB")
    } else {
        None
    }
}

fn is_long_and_marked(line: &[u8]) -> bool {
    if line.len() <= MAX_MARKED_LINE_BYTES {
        return false;
    }
    let line = String::from_utf8_lossy(line);
    let start = line.trim_start_matches('\u{feff}').trim_start();
    ["**", "__", "<!--"]
        .iter()
        .any(|mark| start.starts_with(mark))
}

pub(crate) fn decode(path: &str, bytes: &[u8]) -> Result<Arc<str>, Box<Refusal>> {
    let refuse = |finding: Finding, shown: &str| {
        Err(Box::new(Refusal {
            finding,
            source: Source::new(path, shown.into()),
        }))
    };
    if let Some(message) = excess(path, bytes) {
        let help = "check that this is the right file, and shorten or split it";
        return refuse(limits::exceeded(Span::at(0), message, help), "");
    }
    if bytes.contains(&0) {
        let message = "the file is not UTF-8 text: it has NUL bytes, so it is binary or UTF-16";
        let finding = Finding::error("invalid-encoding", Span::at(0), message);
        return refuse(
            finding.help("check that this is the right file, and save it as UTF-8"),
            "",
        );
    }
    match str::from_utf8(bytes) {
        Ok(text) => Ok(text.into()),
        Err(error) => {
            let span =
                Span::new(0, char::REPLACEMENT_CHARACTER.len_utf8()).shifted(error.valid_up_to());
            let finding = Finding::error("invalid-encoding", span, "the file is not UTF-8 text")
                .label(span, "the first byte that is not UTF-8")
                .help("save it as UTF-8");
            refuse(finding, &String::from_utf8_lossy(bytes))
        }
    }
}
