//! Terminal output. codespan-reporting never sees the file, only the labelled lines, cut and made printable.

use std::collections::BTreeMap;
use std::ops::Range;

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::{self, Files};
use codespan_reporting::term::{self, termcolor::Buffer};

use super::{Diagnostic, Severity, Source};
use crate::Span;
use crate::text::printable;

/// Lines up to this long are shown whole.
const MAX_LINE_BYTES: usize = 240;
const BYTES_BEFORE_SPAN: usize = 60;
/// A cycle can have thousands of edges.
const MAX_LABELS: usize = 12;

impl Diagnostic {
    /// The diagnostic with its source lines, ending in a blank line.
    pub fn render(&self, color: bool) -> String {
        let own_label = self.labels.iter().find(|label| label.span == self.span);
        let related = || self.labels.iter().filter(|label| label.span != self.span);
        let mut excerpt = Excerpt::new(
            &self.source,
            self.span,
            related().take(MAX_LABELS).map(|label| label.span),
        );
        excerpt.column = self.source.position(self.span.start).column;

        let mut labels = vec![
            codespan::Label::primary((), excerpt.locate(self.span))
                .with_message(own_label.map_or(String::new(), |label| clean(&label.message))),
        ];
        labels.extend(related().take(MAX_LABELS).map(|label| {
            codespan::Label::secondary((), excerpt.locate(label.span))
                .with_message(clean(&label.message))
        }));
        let hidden = related().skip(MAX_LABELS).count();
        let notes = (hidden > 0)
            .then(|| format!("and {hidden} more"))
            .into_iter();
        let help = self
            .help
            .iter()
            .map(|help| format!("help: {}", clean(help)));

        let severity = match self.severity {
            Severity::Error => codespan::Severity::Error,
            Severity::Warning => codespan::Severity::Warning,
            Severity::Info => codespan::Severity::Note,
        };
        let report = codespan::Diagnostic::new(severity)
            .with_code(self.code)
            .with_message(clean(&self.message))
            .with_labels(labels)
            .with_notes(notes.chain(help).collect());
        let mut out = if color {
            Buffer::ansi()
        } else {
            Buffer::no_color()
        };
        match term::emit_to_write_style(&mut out, &term::Config::default(), &excerpt, &report) {
            Ok(()) => String::from_utf8_lossy(out.as_slice()).into_owned(),
            Err(_) => format!("{}[{}]: {}\n\n", excerpt.path, self.code, report.message),
        }
    }
}

fn clean(text: &str) -> String {
    text.chars().map(printable).collect()
}

/// The lines that a diagnostic points at, as a small file that keeps their numbers.
struct Excerpt<'a> {
    source: &'a Source,
    path: String,
    text: String,
    lines: Vec<Line>,
    /// Of the primary span in the real line, which may have been cut.
    column: usize,
}

struct Line {
    index: usize,
    /// The part of the source that is shown.
    shown: Span,
    /// Where that part starts in the excerpt: after the `…` of a cut line.
    shown_at: usize,
    range: Range<usize>,
}

impl<'a> Excerpt<'a> {
    fn new(source: &'a Source, primary: Span, related: impl Iterator<Item = Span>) -> Self {
        let mut focus = BTreeMap::new();
        for span in std::iter::once(primary).chain(related) {
            focus
                .entry(source.line_index(span.start))
                .or_insert(span.start);
        }
        let mut excerpt = Self {
            source,
            path: clean(source.path()),
            text: String::new(),
            lines: vec![],
            column: 1,
        };
        let mut previous = None;
        for (index, offset) in focus {
            // codespan draws a lone line between two labelled ones, and a break mark for more.
            if let Some(previous) = previous {
                (previous + 1..index)
                    .take(2)
                    .for_each(|between| excerpt.push(between, 0));
            }
            excerpt.push(index, offset);
            previous = Some(index);
        }
        excerpt
    }

    fn push(&mut self, index: usize, focus: usize) {
        let (text, line) = (self.source.text(), self.source.line(index));
        let mut shown = line;
        if line.len() > MAX_LINE_BYTES {
            shown.start = text.floor_char_boundary(
                focus
                    .saturating_sub(BYTES_BEFORE_SPAN)
                    .clamp(line.start, line.end),
            );
            shown.end = text.floor_char_boundary((shown.start + MAX_LINE_BYTES).min(line.end));
        }
        let start = self.text.len();
        self.text.extend((shown.start > line.start).then_some('…'));
        let shown_at = self.text.len();
        self.text.extend(shown.of(text).chars().map(printable));
        self.text.extend((shown.end < line.end).then_some('…'));
        self.text.push('\n');
        self.lines.push(Line {
            index,
            shown,
            shown_at,
            range: start..self.text.len(),
        });
    }

    /// The place of `span` in the excerpt. A span over several lines is marked on its first.
    fn locate(&self, span: Span) -> Range<usize> {
        let index = self.source.line_index(span.start);
        let Some(line) = self.lines.iter().find(|line| line.index == index) else {
            return 0..0;
        };
        let moved = |offset: usize| {
            let before = self.source.text()[line.shown.range()].char_indices();
            let before = before.take_while(|(at, _)| line.shown.start + at < offset);
            line.shown_at + before.map(|(_, c)| printable(c).len_utf8()).sum::<usize>()
        };
        moved(span.start)..moved(span.end)
    }
}

impl<'a> Files<'a> for Excerpt<'_> {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(&self.path)
    }

    fn source(&'a self, (): ()) -> Result<&'a str, files::Error> {
        Ok(&self.text)
    }

    fn line_index(&'a self, (): (), byte_index: usize) -> Result<usize, files::Error> {
        Ok(self
            .lines
            .partition_point(|line| line.range.start <= byte_index)
            .saturating_sub(1))
    }

    fn line_number(&'a self, (): (), line_index: usize) -> Result<usize, files::Error> {
        self.line_at(line_index).map(|line| line.index + 1)
    }

    fn column_number(
        &'a self,
        (): (),
        _line_index: usize,
        _byte_index: usize,
    ) -> Result<usize, files::Error> {
        Ok(self.column)
    }

    fn line_range(&'a self, (): (), line_index: usize) -> Result<Range<usize>, files::Error> {
        self.line_at(line_index).map(|line| line.range.clone())
    }
}

impl Excerpt<'_> {
    fn line_at(&self, given: usize) -> Result<&Line, files::Error> {
        self.lines.get(given).ok_or(files::Error::LineTooLarge {
            given,
            max: self.lines.len(),
        })
    }
}
