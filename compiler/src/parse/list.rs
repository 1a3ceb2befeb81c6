//! Lists of criteria and requirements, whose items may wrap over several lines.

use zurdo_grammar::{Item, Line, LineKind};

use crate::Span;
use crate::lower::{leaves_hint_open, mentions_hint};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ListItem {
    pub(crate) bullet: Span,
    pub(crate) checkbox: Option<Span>,
    /// The item's text on each of its lines. Never empty.
    pub(crate) pieces: Vec<Span>,
    /// Pieces on lines that lack their indentation.
    pub(crate) unindented: Vec<Span>,
    /// Nested bullets and paragraphs.
    pub(crate) asides: Vec<Span>,
}

#[derive(Default)]
pub(super) struct List {
    pub(super) items: Vec<ListItem>,
    /// Lines that belong to no item.
    pub(super) prose: Vec<Span>,
}

/// What the next line can still be added to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    Nothing,
    Text,
    /// The item's text is over, but indented lines still belong to it.
    Item,
    Aside,
}

impl ListItem {
    pub(crate) fn span(&self) -> Span {
        self.bullet.to(self.last_piece())
    }

    fn last_piece(&self) -> Span {
        self.pieces.last().copied().unwrap_or(self.bullet)
    }
}

impl List {
    pub(super) fn new(text: &str, lines: &[Line]) -> Self {
        let mut list = Self::default();
        let (mut open, mut margin) = (Open::Nothing, 0);
        for line in lines {
            let content = line.span.trimmed(text);
            let indent = width(&text[line.span.start..content.start]);
            open = match &line.kind {
                LineKind::Comment(_) => open,
                LineKind::Blank | LineKind::Fence(_) if open == Open::Text => Open::Item,
                LineKind::Blank | LineKind::Fence(_) => open,
                LineKind::Rule => Open::Nothing,
                LineKind::Item(item) => {
                    let nested = open != Open::Nothing && indent > margin + 1;
                    margin = if nested { margin } else { indent };
                    list.add_item(
                        text,
                        item,
                        content,
                        if nested { open } else { Open::Nothing },
                    )
                }
                LineKind::Heading(_) if indent == 0 => {
                    list.add_text(text, content, false, Open::Nothing)
                }
                _ => list.add_text(text, content, indent > 0, open),
            };
        }
        list
    }

    fn add_item(&mut self, text: &str, item: &Item, content: Span, parent: Open) -> Open {
        match self
            .items
            .last_mut()
            .filter(|_| parent != Open::Nothing && item.checkbox.is_none())
        {
            // A wrapped command can put `-v` or `- 1` at the start of a line.
            Some(last)
                if parent == Open::Text
                    && (item.bullet.end == item.text.start
                        || leaves_hint_open(last.last_piece().of(text))) =>
            {
                last.pieces.push(content);
                Open::Text
            }
            Some(last) => {
                last.asides.push(item.text);
                Open::Aside
            }
            None => {
                let Item {
                    bullet,
                    checkbox,
                    text,
                } = *item;
                self.items.push(ListItem {
                    bullet,
                    checkbox,
                    pieces: vec![text],
                    unindented: vec![],
                    asides: vec![],
                });
                Open::Text
            }
        }
    }

    fn add_text(&mut self, text: &str, content: Span, indented: bool, open: Open) -> Open {
        let has_hint = || mentions_hint(content.of(text));
        match (self.items.last_mut(), open) {
            (Some(last), Open::Text) if indented => last.pieces.push(content),
            (Some(last), Open::Item) if indented && has_hint() => last.pieces.push(content),
            // Markdown's lazy continuation, unless the item already looks complete.
            (Some(last), Open::Text)
                if has_hint()
                    || !last
                        .last_piece()
                        .of(text)
                        .trim_end_matches('`')
                        .ends_with(']') =>
            {
                last.pieces.push(content);
                last.unindented.push(content);
            }
            (Some(last), Open::Item | Open::Aside) if indented => {
                last.asides.push(content);
                return open;
            }
            _ => {
                self.prose.push(content);
                return Open::Nothing;
            }
        }
        Open::Text
    }
}

pub(super) fn is_criterion(text: &str, item: &ListItem) -> bool {
    item.checkbox.is_some()
        && item
            .pieces
            .iter()
            .any(|piece| mentions_hint(piece.of(text)))
}

fn width(indentation: &str) -> usize {
    indentation
        .chars()
        .map(|c| if c == '\t' { 4 } else { 1 })
        .sum()
}

/// The pieces of a wrapped item as one line, with a way back to their places.
pub(crate) struct Joined {
    pub(crate) text: String,
    /// Each piece, and where it starts in `text`.
    pieces: Vec<(usize, Span)>,
}

impl Joined {
    /// `pieces` must not be empty.
    pub(crate) fn new(source: &str, pieces: &[Span]) -> Self {
        let mut joined = Self {
            text: String::new(),
            pieces: Vec::with_capacity(pieces.len()),
        };
        for &piece in pieces {
            if !joined.text.is_empty() {
                joined.text.push(' ');
            }
            joined.pieces.push((joined.text.len(), piece));
            joined.text.push_str(piece.of(source));
        }
        joined
    }

    /// Where a span of the joined text lies in the source.
    pub(crate) fn place(&self, span: Span) -> Span {
        let offset = |at: usize| {
            let (start, piece) =
                self.pieces[self.pieces.partition_point(|(start, _)| *start <= at) - 1];
            piece.start + (at - start)
        };
        Span::new(offset(span.start), offset(span.end))
    }
}
