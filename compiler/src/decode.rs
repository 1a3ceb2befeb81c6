//! From a file's bytes to its text.

use std::sync::Arc;

use crate::diagnostic::Finding;
use crate::{MAX_FILE_BYTES, Source, Span};

/// Why a file has no text, and as much of it as can be shown.
pub(crate) struct Refusal {
    pub(crate) finding: Finding,
    pub(crate) source: Arc<Source>,
}

/// Memory goes by the line, so 32 MiB of very short lines would take gigabytes.
const MAX_LINES: usize = 2_000_000;

pub(crate) fn decode(path: &str, bytes: &[u8]) -> Result<Arc<str>, Box<Refusal>> {
    let refuse = |finding: Finding, shown: &str| {
        Err(Box::new(Refusal {
            finding,
            source: Source::new(path, shown.into()),
        }))
    };
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let finding = Finding::error(
            "limit-exceeded",
            Span::at(0),
            "the file is larger than 32 MiB",
        );
        return refuse(
            finding.help("check that this is the right file, or split it"),
            "",
        );
    }
    let has_too_many = |ending| {
        bytes.len() > MAX_LINES && bytes.iter().filter(|&&byte| byte == ending).count() > MAX_LINES
    };
    if has_too_many(b'\n') || has_too_many(b'\r') {
        let finding = Finding::error(
            "limit-exceeded",
            Span::at(0),
            "the file has more than two million lines",
        );
        return refuse(
            finding.help("check that this is the right file, or split it"),
            "",
        );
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
