use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::Span;

/// A file that diagnostics point into.
pub struct Source {
    path: String,
    text: Arc<str>,
    /// Built on first use: a clean file never needs it.
    line_starts: OnceLock<Vec<usize>>,
}

/// A place as people count it: from 1, and in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Source {
    pub fn new(path: &str, text: Arc<str>) -> Arc<Self> {
        Arc::new(Self {
            path: path.to_owned(),
            text,
            line_starts: OnceLock::new(),
        })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let index = self.line_index(offset);
        let start = self.line(index).start.min(offset);
        Position {
            line: index + 1,
            column: self.text[start..offset].chars().count() + 1,
        }
    }

    /// From 0.
    pub fn line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }

    /// That of the first line.
    pub fn line_ending(&self) -> &str {
        self.line_start(1)
            .map_or("\n", |second| &self.text[self.line(0).end..second])
    }

    /// Where a line starts, if the file has that many.
    pub fn line_start(&self, index: usize) -> Option<usize> {
        self.line_starts().get(index).copied()
    }

    /// A line, without its ending or a byte order mark.
    pub fn line(&self, index: usize) -> Span {
        let starts = self.line_starts();
        let next = starts.get(index + 1).copied().unwrap_or(self.text.len());
        let start = if index == 0 && self.text.starts_with('\u{feff}') {
            '\u{feff}'.len_utf8()
        } else {
            starts[index]
        };
        Span::new(
            start,
            start + self.text[start..next].trim_end_matches(['\r', '\n']).len(),
        )
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.text == other.text
    }
}

impl Eq for Source {}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.path).finish()
    }
}
