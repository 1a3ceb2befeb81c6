//! Python's annotations, and the other places where a string stands for a name.

use super::builder::{Walker, is_word_part, words};
use super::python::{Python, last_name};
use super::syntax::Node;
use crate::facts::*;

/// A method call on a value of `Wrapper[T]` looks in `T`.
const WRAPPERS: [&str; 4] = ["Optional", "Union", "Final", "ClassVar"];
const BUILT_IN_GENERICS: [&str; 6] = ["dict", "frozenset", "list", "set", "tuple", "type"];

impl<'t> Python<'t> {
    /// Walks an annotation, and returns a value of that type.
    pub(super) fn annotation(&mut self, node: Option<Node<'t>>) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        let first_site = self.b.body.sites.len();
        // First, since of two sites in one place the first counts.
        self.quoted_types(node);
        let mut named = self.visit(node, Role::Mention);
        if named == UNKNOWN {
            // Nothing can call the `A` of `A | B`, but `Annotated[A, f]` hands `f` on.
            if !node.text().contains('(') && !node.text().contains("Annotated") {
                let values = self.b.body.sites[first_site..]
                    .iter_mut()
                    .filter(|site| site.role == Role::Value);
                values.for_each(|site| site.role = Role::Mention);
            }
            if let Some(path) = only_class(node.text()) {
                named = self.importing(|walker| walker.dotted_names(path, node.start()));
            }
        }
        self.b.wrap(Expr::Instance, named)
    }

    /// Outside an annotation, `List["A"]` cannot surely be told from `table["A"]`.
    pub(super) fn subscript(&mut self, node: Node<'t>) {
        self.visit_all(node);
        let name = node
            .field("value")
            .filter(|it| matches!(it.kind(), "identifier" | "attribute"))
            .map_or("", last_name);
        let is_class = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        if is_class && !matches!(name, "Literal" | "Annotated") || BUILT_IN_GENERICS.contains(&name)
        {
            self.maybe_named(node.fields("subscript"), Role::Mention);
        }
    }

    pub(super) fn quoted_arguments(
        &mut self,
        function: &str,
        arguments: impl Iterator<Item = Node<'t>>,
    ) {
        match function.rsplit('.').next() {
            Some("cast" | "ForwardRef") => self.maybe_named(arguments.take(1), Role::Mention),
            Some("TypeVar" | "NewType") => {
                self.maybe_named(
                    arguments.skip(1).map(|it| it.field("value").unwrap_or(it)),
                    Role::Mention,
                );
            }
            Some("getattr") => self.maybe_named(arguments.skip(1).take(1), Role::Value),
            _ => {}
        }
    }

    fn maybe_named(&mut self, nodes: impl Iterator<Item = Node<'t>>, role: Role) {
        for content in nodes
            .filter(|it| !it.has("interpolation"))
            .filter_map(|it| it.child("string_content"))
        {
            self.b.unbound_words(content, role);
        }
    }

    /// The forward references in the type `node`.
    pub(super) fn quoted_types(&mut self, node: Node<'t>) {
        // The strings of `Literal["a"]`, of `Annotated[A, "a"]` and of a call are data.
        let mut data: Vec<std::ops::Range<u32>> = Vec::new();
        for part in node.descendants() {
            data.retain(|range| range.end > part.start());
            match part.kind() {
                _ if data.iter().any(|range| range.contains(&part.start())) => {}
                "call" => data.push(part.start()..part.end()),
                "subscript" | "generic_type" if last_name(part) == "Literal" => {
                    data.push(part.start()..part.end())
                }
                "subscript" | "generic_type" if last_name(part) == "Annotated" => {
                    let comma = part.child("type_parameter").unwrap_or(part).child(",");
                    data.extend(comma.map(|comma| comma.start()..part.end()));
                }
                "string_content" if is_type(part.text()) => {
                    _ = self.dotted_names(part.text(), part.start())
                }
                "string_content" => self.b.unbound_words(part, Role::Mention),
                _ => {}
            }
        }
    }

    /// Records the paths in `text`, which starts at the byte `start`, and returns the last.
    fn dotted_names(&mut self, text: &'t str, start: u32) -> ExprId {
        words(text).fold(UNKNOWN, |before, (offset, word)| {
            let at = start + offset as u32;
            let is_member = text[..offset].ends_with('.');
            let expr = if is_member {
                self.b.select(before, word)
            } else {
                self.b.lookup(word, at, Space::BOTH)
            };
            let name = self.b.intern(word);
            self.b.site(name, expr, at, Role::Mention);
            expr
        })
    }
}

/// As opposed to prose, or a type with strings of its own.
fn is_type(text: &str) -> bool {
    let is_path = |part: &str| part.trim().chars().all(|it| is_word_part(it) || it == '.');
    text.split(['[', ']', ',', '|']).all(is_path)
}

/// The `a.B` of `"a.B"`, `Optional[a.B]` and `a.B | None`.
fn only_class(text: &str) -> Option<&str> {
    let mut found = None;
    for piece in text.split_inclusive(['[', ']', ',', '|']) {
        let path = piece.trim_matches(|it: char| it.is_whitespace() || "[],|\"'".contains(it));
        if piece.ends_with('[') {
            WRAPPERS.contains(&path.rsplit('.').next()?).then_some(())?;
        } else if !matches!(path, "" | "None") && found.replace(path).is_some() {
            return None;
        }
    }
    found.filter(|path| is_type(path))
}
