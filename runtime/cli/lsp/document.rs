//! An open buffer, and the conversion between its offsets and the protocol's positions.

use std::path::PathBuf;
use std::sync::Arc;

use gen_lsp_types::{
    Location, Position, Range, TextDocumentContentChangeEvent as Change, TextEdit, Uri,
};
use zurdo_compiler::{CONFIG_PATH, Diagnostic, Source, Span, is_prd};

/// The unit in which the editor counts columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf16,
}

impl Encoding {
    fn width(self, c: char) -> usize {
        if self == Self::Utf8 {
            c.len_utf8()
        } else {
            c.len_utf16()
        }
    }

    pub(super) fn range(self, source: &Source, span: Span) -> Range {
        let position = |offset| {
            let line = source.line_index(offset);
            let before = &source.text()[source.line_start(line).unwrap_or(offset)..offset];
            Position::new(
                line as u32,
                before.chars().map(|c| self.width(c)).sum::<usize>() as u32,
            )
        };
        Range::new(position(span.start), position(span.end))
    }

    /// A position past the end of its line, or of the text, means that end.
    fn offset(self, source: &Source, position: Position) -> usize {
        let Some(start) = source.line_start(position.line as usize) else {
            return source.text().len();
        };
        let mut offset = start;
        let mut column = 0;
        for c in source.text()[start..].chars() {
            column += self.width(c);
            if column > position.character as usize || c == '\r' || c == '\n' {
                break;
            }
            offset += c.len_utf8();
        }
        offset
    }
}

pub(super) struct Document {
    pub uri: Uri,
    /// The root of its repository.
    pub root: PathBuf,
    pub version: i32,
    pub text: Arc<str>,
    source: Arc<Source>,
    encoding: Encoding,
    is_markdown: bool,
    /// It has been opened or edited since its diagnostics were last sent.
    pub is_edited: bool,
    pub published: Vec<Diagnostic>,
}

impl Document {
    /// `name` is the path from `root`. The text is empty until [`replace`](Self::replace) is
    /// called.
    pub(super) fn new(
        uri: Uri,
        root: PathBuf,
        name: &str,
        is_markdown: bool,
        encoding: Encoding,
    ) -> Self {
        Self {
            uri,
            root,
            version: 0,
            text: "".into(),
            source: Source::new(name, "".into()),
            encoding,
            is_markdown,
            is_edited: true,
            published: Vec::new(),
        }
    }

    pub(super) fn name(&self) -> &str {
        self.source.path()
    }

    pub(super) fn is_config(&self) -> bool {
        self.name() == CONFIG_PATH
    }

    pub(super) fn is_served(&self) -> bool {
        self.is_config() || self.is_markdown && is_prd(&self.text)
    }

    pub(super) fn replace(&mut self, text: String) {
        self.text = text.into();
        self.source = Source::new(self.name(), Arc::clone(&self.text));
        self.is_edited = true;
    }

    pub(super) fn apply(&mut self, change: Change) {
        let text = match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => whole.text,
            Change::TextDocumentContentChangePartial(part) => {
                let span = self.span(part.range);
                [&self.text[..span.start], &part.text, &self.text[span.end..]].concat()
            }
        };
        self.replace(text);
    }

    pub(super) fn offset(&self, position: Position) -> usize {
        self.encoding.offset(&self.source, position)
    }

    pub(super) fn span(&self, range: Range) -> Span {
        let start = self.offset(range.start);
        let end = self.offset(range.end);
        Span::new(start.min(end), start.max(end))
    }

    pub(super) fn range(&self, span: Span) -> Range {
        self.encoding.range(&self.source, span)
    }

    pub(super) fn location(&self, span: Span) -> Location {
        Location::new(self.uri.clone(), self.range(span))
    }

    pub(super) fn edit(&self, span: Span, new_text: &str) -> TextEdit {
        TextEdit::new(self.range(span), new_text.to_owned())
    }

    /// The edit that turns the text into `new`, and leaves alone the lines that they start and end
    /// with.
    pub(super) fn edit_into(&self, new: &str) -> Option<TextEdit> {
        fn shared<'a>(
            old: impl Iterator<Item = &'a str>,
            new: impl Iterator<Item = &'a str>,
        ) -> usize {
            old.zip(new)
                .take_while(|(old, new)| old == new)
                .map(|(line, _)| line.len())
                .sum()
        }
        let start = shared(self.text.split_inclusive('\n'), new.split_inclusive('\n'));
        let end = shared(
            self.text[start..].split_inclusive('\n').rev(),
            new[start..].split_inclusive('\n').rev(),
        );
        if *self.text == *new {
            return None;
        }
        let span = Span::new(start, self.text.len() - end);
        Some(self.edit(span, &new[start..new.len() - end]))
    }
}
