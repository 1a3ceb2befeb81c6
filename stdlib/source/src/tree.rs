//! A syntax tree as a flat list, in which a node's parent and neighbours are cheap to reach.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::iter::successors;
use std::ops::{ControlFlow, Range, RangeInclusive};
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser};
use zurdo_index::Language;

use crate::text::{Text, is_among};

/// Error recovery can take quadratic time.
const PATIENCE: Duration = Duration::from_secs(5);
/// A node this deep is kept as one token, which bounds the cost of every walk up the tree.
const MAX_DEPTH: usize = 150;
/// Python's scanner overruns its state on about 500 levels of indentation. Python allows 100.
const MAX_INDENTS: usize = 300;

struct Flat {
    kind: u16,
    field: u16,
    is_named: bool,
    range: Range<usize>,
    parent: Option<usize>,
    previous: Option<usize>,
    /// The index of the first node that is not inside this one.
    end: usize,
}

pub(crate) struct Tree<'a> {
    pub(crate) path: &'a str,
    pub(crate) language: Language,
    pub(crate) text: Text<'a>,
    /// For each name, the indices of the nodes that bind it and of their values.
    pub(crate) bindings: OnceCell<HashMap<String, Vec<(usize, usize)>>>,
    kinds: Vec<String>,
    fields: Vec<String>,
    nodes: Vec<Flat>,
}

impl<'a> Tree<'a> {
    /// `None` if no grammar reads the file, or if that takes too long.
    pub(crate) fn parse(path: &'a str, text: &'a str) -> Option<Self> {
        let language = Language::of(path)?;
        let text = Text::new(text);
        if language == Language::Python && count_indents(&text.clean) > MAX_INDENTS {
            return None;
        }
        let grammar = language.grammar(path);
        let mut parser = Parser::new();
        parser.set_language(&grammar).ok()?;
        let started = Instant::now();
        let mut go_on = |_: &ParseState| match started.elapsed() < PATIENCE {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let bytes = text.clean.as_bytes();
        let parsed = parser.parse_with_options(
            &mut |at, _| bytes.get(at..).unwrap_or_default(),
            None,
            Some(ParseOptions::new().progress_callback(&mut go_on)),
        )?;
        let mut kinds = Vec::new();
        for id in 0..grammar.node_kind_count() as u16 {
            kinds.push(grammar.node_kind_for_id(id).unwrap_or_default().to_owned());
        }
        let mut fields = Vec::new();
        for id in 0..=grammar.field_count() as u16 {
            fields.push(grammar.field_name_for_id(id).unwrap_or_default().to_owned());
        }
        Some(Self {
            path,
            language,
            text,
            bindings: OnceCell::new(),
            kinds,
            fields,
            nodes: flatten(&parsed),
        })
    }

    pub(crate) fn root(&self) -> Node<'_> {
        self.node(0)
    }

    pub(crate) fn node(&self, index: usize) -> Node<'_> {
        Node { tree: self, index }
    }

    pub(crate) fn is_script(&self) -> bool {
        matches!(self.language, Language::JavaScript | Language::TypeScript)
    }
}

fn count_indents(text: &str) -> usize {
    let mut indents = HashSet::new();
    for line in text.lines() {
        indents.insert(line.strip_suffix(line.trim_start()));
    }
    indents.len()
}

fn flatten(parsed: &tree_sitter::Tree) -> Vec<Flat> {
    let mut nodes: Vec<Flat> = Vec::new();
    let mut cursor = parsed.walk();
    let mut open = Vec::new();
    let mut previous = None;
    loop {
        let node = cursor.node();
        let index = nodes.len();
        nodes.push(Flat {
            kind: node.kind_id(),
            field: cursor.field_id().map_or(0, |id| id.get()),
            is_named: node.is_named(),
            range: node.byte_range(),
            parent: open.last().copied(),
            previous,
            end: index + 1,
        });
        if open.len() < MAX_DEPTH && cursor.goto_first_child() {
            open.push(index);
            previous = None;
            continue;
        }
        previous = Some(index);
        while !cursor.goto_next_sibling() {
            let Some(parent) = open.pop() else {
                return nodes;
            };
            nodes[parent].end = nodes.len();
            previous = Some(parent);
            cursor.goto_parent();
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    pub(crate) tree: &'t Tree<'t>,
    /// Nodes are numbered in the order of the text, a parent before its children.
    pub(crate) index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Node<'t> {
    fn flat(self) -> &'t Flat {
        &self.tree.nodes[self.index]
    }

    pub(crate) fn kind(self) -> &'t str {
        let kind = self.tree.kinds.get(self.flat().kind as usize);
        kind.map_or("ERROR", String::as_str)
    }

    /// Whether its kind is in a list whose entries are separated by spaces.
    pub(crate) fn is(self, kinds: &str) -> bool {
        is_among(self.kind(), kinds)
    }

    /// Whether it is more than a keyword, punctuation or a comment.
    pub(crate) fn is_code(self) -> bool {
        self.flat().is_named && !self.is_comment() && self.kind() != "line_continuation"
    }

    pub(crate) fn is_comment(self) -> bool {
        matches!(self.kind(), "comment" | "line_comment" | "block_comment")
    }

    /// The name of its place in its parent, or `""`.
    pub(crate) fn place(self) -> &'t str {
        let field = self.tree.fields.get(self.flat().field as usize);
        field.map_or("", String::as_str)
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.flat().range.clone()
    }

    pub(crate) fn text(self) -> &'t str {
        self.tree.text.slice(self.range())
    }

    pub(crate) fn line(self) -> u32 {
        self.tree.text.line_at(self.range().start)
    }

    pub(crate) fn lines(self) -> RangeInclusive<u32> {
        let last = self.tree.text.line_at(self.range().end.saturating_sub(1));
        self.line()..=last.max(self.line())
    }

    /// The number of nodes in it, itself included.
    pub(crate) fn size(self) -> usize {
        self.flat().end - self.index
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        (self.index..self.flat().end).contains(&other.index)
    }

    pub(crate) fn parent(self) -> Option<Self> {
        Some(self.tree.node(self.flat().parent?))
    }

    pub(crate) fn is_child_of(self, kinds: &str) -> bool {
        self.parent().is_some_and(|parent| parent.is(kinds))
    }

    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |node| node.parent())
    }

    /// The sibling before it, which may be punctuation or a comment.
    pub(crate) fn previous(self) -> Option<Self> {
        Some(self.tree.node(self.flat().previous?))
    }

    /// The sibling after it, which may be punctuation or a comment.
    pub(crate) fn next(self) -> Option<Self> {
        let next = self.tree.node(self.flat().end);
        self.parent()?.contains(next).then_some(next)
    }

    /// The siblings before it, the nearest first.
    pub(crate) fn earlier(self) -> impl Iterator<Item = Self> {
        successors(self.previous(), |node| node.previous())
    }

    pub(crate) fn later(self) -> impl Iterator<Item = Self> {
        successors(self.next(), |node| node.next())
    }

    /// Its children, with keywords, punctuation and comments.
    pub(crate) fn parts(self) -> impl Iterator<Item = Self> {
        let first = (self.size() > 1).then(|| self.tree.node(self.index + 1));
        successors(first, |node| node.next())
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.parts().filter(|child| child.is_code())
    }

    pub(crate) fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub(crate) fn field(self, place: &str) -> Option<Self> {
        self.parts().find(|child| child.place() == place)
    }

    /// The text of a field, or `""`.
    pub(crate) fn field_text(self, place: &str) -> &'t str {
        self.field(place).map_or("", Self::text)
    }

    /// Itself and all that is in it.
    pub(crate) fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.flat().end).map(move |index| self.tree.node(index))
    }

    /// Like `descendants`, but it does not look inside the nodes for which `is_closed` holds.
    pub(crate) fn walk(self, is_closed: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        successors(Some(self), move |&node| {
            let step = if is_closed(node) { node.size() } else { 1 };
            let next = self.tree.node(node.index + step);
            self.contains(next).then_some(next)
        })
    }
}
