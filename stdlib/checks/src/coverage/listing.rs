//! A report's content under the paths that its tool wrote, and what the formats share in reading it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{BufRead, Read};

use super::ReportError;

/// No path or symbol is this long, so a longer line means that the file is something else.
const MAX_LINE_BYTES: u64 = 16 * 1024 * 1024;

pub(super) type Lines = BTreeMap<u32, bool>;

/// What a report says of one path. `K` is a line, or a block of them.
pub(super) struct Listed<K> {
    pub covered: BTreeMap<K, bool>,
    /// More than one record had this path. They may be of one file, or of several projects.
    pub is_repeated: bool,
}

pub(super) struct Listing<K> {
    /// Folders that the paths may start in. Empty if the report names none.
    pub folders: Vec<String>,
    pub files: BTreeMap<String, Listed<K>>,
}

impl<K: Ord> Listing<K> {
    pub(super) fn new() -> Self {
        Self {
            folders: Vec::new(),
            files: BTreeMap::new(),
        }
    }

    pub(super) fn add(&mut self, path: String, covered: BTreeMap<K, bool>) {
        if let Some(listed) = self.files.get_mut(&path) {
            listed.is_repeated = true;
            covered
                .into_iter()
                .for_each(|(key, is_covered)| mark(&mut listed.covered, key, is_covered));
        } else {
            self.files.insert(
                path,
                Listed {
                    covered,
                    is_repeated: false,
                },
            );
        }
    }
}

/// What ran in any record is covered.
pub(super) fn mark<K: Ord>(covered: &mut BTreeMap<K, bool>, key: K, is_covered: bool) {
    *covered.entry(key).or_default() |= is_covered;
}

pub(super) fn malformed(line: u64, problem: impl Display) -> ReportError {
    ReportError::Unreadable(format!("line {line}: {problem}"))
}

/// The start of `text`, in backticks, for a message.
pub(super) fn quote(text: &str) -> String {
    format!("`{}`", text[..text.floor_char_boundary(60)].escape_debug())
}

pub(super) fn line_number(text: &str) -> Result<u32, String> {
    text.trim()
        .parse()
        .map_err(|_| format!("{} is not a line number", quote(text)))
}

/// Counts can pass 64 bits, and some tools write them as floats. A negative one is a counter that went wrong.
pub(super) fn was_hit(count: &str) -> Result<bool, String> {
    let number = count
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite());
    number
        .map(|number| number > 0.0)
        .ok_or_else(|| format!("{} is not a count", quote(count)))
}

/// Calls `read` with each line that is not blank, and returns the number of the last.
pub(super) fn each_line(
    mut input: impl BufRead,
    mut read: impl FnMut(&str) -> Result<(), String>,
) -> Result<u64, ReportError> {
    let (mut bytes, mut number) = (Vec::new(), 0);
    loop {
        bytes.clear();
        let length = input
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut bytes);
        match length.map_err(|error| malformed(number + 1, error))? as u64 {
            0 => return Ok(number),
            MAX_LINE_BYTES => return Err(malformed(number + 1, "it is longer than 16 MiB")),
            _ => number += 1,
        }
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() {
            read(text).map_err(|problem| malformed(number, problem))?;
        }
    }
}
