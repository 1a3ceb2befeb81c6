//! A tree-sitter tree, flattened without recursion into a list that is cheap to look around in.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser};

use crate::Language;

/// Error recovery can take quadratic time.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Grammar {
    language: tree_sitter::Language,
    /// Each kind's name, and whether it is more than a keyword or punctuation.
    kinds: Vec<(String, bool)>,
    fields: Vec<String>,
}

impl Grammar {
    pub(super) fn of(language: Language, path: &str) -> &'static Self {
        // One for each language, and a last one for TSX.
        static GRAMMARS: [OnceLock<Grammar>; Language::ALL.len() + 1] =
            [const { OnceLock::new() }; _];
        let place = match language {
            Language::TypeScript if path.ends_with(".tsx") => Language::ALL.len(),
            _ => language as usize,
        };
        GRAMMARS[place].get_or_init(|| Self::new(language.grammar(path)))
    }

    fn new(language: tree_sitter::Language) -> Self {
        let kind = |id| {
            (
                language.node_kind_for_id(id).unwrap_or_default().to_owned(),
                language.node_kind_is_named(id),
            )
        };
        let field = |id| {
            language
                .field_name_for_id(id)
                .unwrap_or_default()
                .to_owned()
        };
        let kinds = (0..language.node_kind_count() as u16).map(kind).collect();
        let fields = (0..=language.field_count() as u16).map(field).collect();
        Self {
            language,
            kinds,
            fields,
        }
    }
}

struct Flat {
    kind: u16,
    field: u16,
    start: u32,
    end: u32,
    /// The place of the first node that is not inside this one.
    next: u32,
}

pub(super) struct Tree<'s> {
    grammar: &'static Grammar,
    source: &'s str,
    nodes: Vec<Flat>,
}

impl<'s> Tree<'s> {
    /// Parses `parsed`, which has the offsets of `source`. `None` if that takes too long.
    pub(super) fn parse(grammar: &'static Grammar, source: &'s str, parsed: &[u8]) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(&grammar.language).ok()?;
        let started = Instant::now();
        let mut go_on = |_: &ParseState| match started.elapsed() < PATIENCE {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let options = ParseOptions::new().progress_callback(&mut go_on);
        let tree = parser.parse_with_options(
            &mut |at, _| parsed.get(at..).unwrap_or_default(),
            None,
            Some(options),
        )?;

        let mut nodes: Vec<Flat> = Vec::with_capacity(tree.root_node().descendant_count());
        let (mut cursor, mut open) = (tree.walk(), Vec::new());
        loop {
            let (node, field) = (cursor.node(), cursor.field_id().map_or(0, |id| id.get()));
            let (start, end) = (node.start_byte() as u32, node.end_byte() as u32);
            nodes.push(Flat {
                kind: node.kind_id(),
                field,
                start,
                end,
                next: nodes.len() as u32 + 1,
            });
            if node.child_count() > 0 && cursor.goto_first_child() {
                open.push(nodes.len() - 1);
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(parent) = open.pop() else {
                    return Some(Self {
                        grammar,
                        source,
                        nodes,
                    });
                };
                nodes[parent].next = nodes.len() as u32;
                cursor.goto_parent();
            }
        }
    }

    pub(super) fn root(&self) -> Node<'_> {
        Node { tree: self, at: 0 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node<'t> {
    tree: &'t Tree<'t>,
    at: u32,
}

impl<'t> Node<'t> {
    fn flat(self) -> &'t Flat {
        &self.tree.nodes[self.at as usize]
    }

    pub(super) fn kind(self) -> &'t str {
        self.tree
            .grammar
            .kinds
            .get(self.flat().kind as usize)
            .map_or("ERROR", |(name, _)| name)
    }

    pub(super) fn is_named(self) -> bool {
        self.tree
            .grammar
            .kinds
            .get(self.flat().kind as usize)
            .is_none_or(|(_, is_named)| *is_named)
    }

    /// The name of its place in its parent, or `""`.
    pub(super) fn place(self) -> &'t str {
        &self.tree.grammar.fields[self.flat().field as usize]
    }

    pub(super) fn start(self) -> u32 {
        self.flat().start
    }

    pub(super) fn end(self) -> u32 {
        self.flat().end
    }

    pub(super) fn text(self) -> &'t str {
        self.tree
            .source
            .get(self.start() as usize..self.end() as usize)
            .unwrap_or_default()
    }

    /// The text of a string literal.
    pub(super) fn unquoted(self) -> &'t str {
        self.text().trim_matches(['"', '\'', '`'])
    }

    /// All children, keywords and punctuation included.
    pub(super) fn tokens(self) -> impl Iterator<Item = Self> {
        let within = move |at: u32| (at < self.flat().next).then_some(Self { at, ..self });
        std::iter::successors(within(self.at + 1), move |child| within(child.flat().next))
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        self.tokens()
            .filter(|child| child.is_named() && !child.kind().ends_with("comment"))
    }

    pub(super) fn descendants(self) -> impl Iterator<Item = Self> {
        (self.at..self.flat().next).map(move |at| Self { at, ..self })
    }

    pub(super) fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub(super) fn field(self, place: &str) -> Option<Self> {
        self.tokens().find(|child| child.place() == place)
    }

    pub(super) fn fields(self, place: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.place() == place)
    }

    /// Its first child of this kind, which may be a keyword.
    pub(super) fn child(self, kind: &str) -> Option<Self> {
        self.tokens().find(|child| child.kind() == kind)
    }

    pub(super) fn has(self, kind: &str) -> bool {
        self.child(kind).is_some()
    }
}
