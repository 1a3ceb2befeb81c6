//! A file's text without its byte order mark and carriage returns, and edits that keep both.

use std::ops::Range;

const BYTE_ORDER_MARK: char = '\u{feff}';

pub(crate) struct Text<'a> {
    original: &'a str,
    pub(crate) clean: String,
    line_starts: Vec<usize>,
    /// The offsets in `clean` of the line feeds that had a carriage return before them.
    returns: Vec<usize>,
}

/// Replaces a range of the clean text.
pub(crate) struct Edit {
    pub(crate) range: Range<usize>,
    pub(crate) text: String,
}

impl Edit {
    pub(crate) fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { range, text }
    }
}

impl<'a> Text<'a> {
    pub(crate) fn new(original: &'a str) -> Self {
        let body = original.strip_prefix(BYTE_ORDER_MARK).unwrap_or(original);
        let mut clean = String::with_capacity(body.len());
        let mut line_starts = vec![0];
        let mut returns = Vec::new();
        for line in body.split_inclusive('\n') {
            if let Some(line) = line.strip_suffix("\r\n") {
                clean.push_str(line);
                returns.push(clean.len());
                clean.push('\n');
            } else {
                clean.push_str(line);
            }
            if line.ends_with('\n') {
                line_starts.push(clean.len());
            }
        }
        Self {
            original,
            clean,
            line_starts,
            returns,
        }
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> &str {
        self.clean.get(range).unwrap_or_default()
    }

    pub(crate) fn line_count(&self) -> u32 {
        self.line_starts
            .partition_point(|&start| start < self.clean.len()) as u32
    }

    /// Lines count from 1.
    pub(crate) fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The range of a line, without its line feed.
    pub(crate) fn line_range(&self, line: u32) -> Range<usize> {
        let length = self.clean.len();
        let index = (line as usize).saturating_sub(1);
        let start = self.line_starts.get(index).map_or(length, |start| *start);
        let end = self
            .line_starts
            .get(index + 1)
            .map_or(length, |next| next - 1);
        start..end
    }

    pub(crate) fn line(&self, line: u32) -> &str {
        self.slice(self.line_range(line))
    }

    /// What stands on the same line before `offset`.
    pub(crate) fn before(&self, offset: usize) -> &str {
        self.slice(self.line_range(self.line_at(offset)).start..offset)
    }

    /// What stands on the same line after `offset`.
    pub(crate) fn after(&self, offset: usize) -> &str {
        self.slice(offset..self.line_range(self.line_at(offset)).end)
    }

    /// Takes a range out with the space that it would leave, which a formatter would object to.
    pub(crate) fn removal(&self, range: Range<usize>) -> Edit {
        let before = self.before(range.start);
        let after = self.after(range.end);
        let space_before = before.len() - before.trim_end().len();
        let space_after = after.len() - after.trim_start().len();
        let start = range.start - space_before;
        let end = range.end + space_after;
        let is_first = space_before == before.len();
        let is_last = space_after == after.len();
        match (is_first, is_last) {
            (true, true) => Edit::new(start..self.clean.len().min(end + 1), ""),
            (true, false) => Edit::new(range.start..end, ""),
            (false, true) => Edit::new(start..end, ""),
            (false, false) if space_before > 0 => Edit::new(range.start..end, ""),
            (false, false) if space_after > 0 || after.starts_with([')', ',']) => {
                Edit::new(range, "")
            }
            (false, false) => Edit::new(range, " "),
        }
    }

    /// The original text with these edits. Where two overlap, the first takes the overlap.
    pub(crate) fn edited(&self, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let mut result = String::with_capacity(self.original.len());
        let mut done = 0;
        for edit in edits {
            let start = self.original_offset(edit.range.start);
            result.push_str(self.original.get(done..start).unwrap_or_default());
            if self.returns.is_empty() {
                result.push_str(&edit.text);
            } else {
                result.push_str(&edit.text.replace('\n', "\r\n"));
            }
            done = done.max(self.original_offset(edit.range.end));
        }
        result.push_str(self.original.get(done..).unwrap_or_default());
        result
    }

    fn original_offset(&self, offset: usize) -> usize {
        let mark = self.original.len() - self.clean.len() - self.returns.len();
        mark + offset + self.returns.partition_point(|&at| at < offset)
    }
}

/// The runs of letters, digits and underscores in `text`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// Whether `word` is in a list whose words are separated by spaces.
pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// The words of a name in snake case or camel case, in lower case.
pub(crate) fn name_parts(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if letter == '_' || letter.is_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        if letter != '_' {
            spaced.extend(letter.to_lowercase());
        }
        follows_lower_case = letter.is_lowercase();
    }
    words(&spaced).map(str::to_owned).collect()
}

/// Whether one of the words of a name is in `list`.
pub(crate) fn has_part(name: &str, list: &str) -> bool {
    name_parts(name).iter().any(|part| is_among(part, list))
}

/// `text` without what a formatter may change.
pub(crate) fn squeezed(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_whitespace() || "'\"(),;\\".contains(letter),
        "",
    )
}
