//! Rust's types and trait bounds.

use super::builder::{Walker, spelled, words};
use super::rust::Rust;
use super::syntax::Node;
use crate::facts::*;

const POINTERS: [&str; 3] = ["Box", "Rc", "Arc"];

impl<'t> Rust<'t> {
    /// Walks a type, and returns what a method call on a value of it would look in.
    pub(super) fn value_of_type(&mut self, node: Option<Node<'t>>) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        self.deeper(node, |walker| {
            let outer = node
                .field("type")
                .map(|it| it.field("name").unwrap_or(it).text());
            match (node.kind(), outer) {
                ("reference_type", _) => walker.value_of_type(node.field("type")),
                ("dynamic_type" | "abstract_type", _) => walker.value_of_type(node.field("trait")),
                ("bounded_type", _) => walker.bounded_by(node.children()),
                ("tuple_type", _) if !node.has(",") => walker.value_of_type(node.first()),
                ("generic_type", Some(outer))
                    if POINTERS.contains(&outer) || matches!(outer, "Option" | "Result") =>
                {
                    walker.visit(node.field("type"), Role::Mention);
                    let mut arguments = node
                        .field("type_arguments")
                        .into_iter()
                        .flat_map(Node::children);
                    let inner = walker.value_of_type(arguments.next());
                    arguments.for_each(|argument| _ = walker.visit(argument, Role::Mention));
                    walker.b.wrap(
                        if POINTERS.contains(&outer) {
                            Expr::Pointer
                        } else {
                            Expr::Wrapped
                        },
                        inner,
                    )
                }
                _ => {
                    let named = walker.path(node, Space::TYPE, Role::Mention);
                    walker.b.wrap(Expr::Instance, named)
                }
            }
        })
    }

    fn bounded_by(&mut self, bounds: impl Iterator<Item = Node<'t>>) -> ExprId {
        bounds.fold(UNKNOWN, |earlier, bound| {
            match (earlier, self.value_of_type(Some(bound))) {
                (UNKNOWN, only) | (only, UNKNOWN) => only,
                (first, second) => self.b.expr(Expr::Either(first, second)),
            }
        })
    }

    /// `clause` is the `where` of the same item, whose sites are recorded when it is walked itself.
    pub(super) fn type_parameters(
        &mut self,
        list: Option<Node<'t>>,
        clause: Option<Node<'t>>,
    ) -> ExprId {
        for parameter in list.into_iter().flat_map(Node::children) {
            let Some(name) = parameter
                .field("name")
                .filter(|name| name.kind() != "lifetime")
            else {
                continue;
            };
            let is_about_it = |predicate: &Node| {
                predicate
                    .field("left")
                    .is_some_and(|it| it.text() == name.text())
            };
            let predicates = clause
                .into_iter()
                .flat_map(Node::children)
                .filter(is_about_it);
            let holds = self.importing(|walker| {
                walker.bounded_by([parameter].into_iter().chain(predicates).flat_map(bounds))
            });
            let space = if parameter.kind() == "const_parameter" {
                Space::BOTH
            } else {
                Space::TYPE
            };
            self.b.local(spelled(name), space, holds);
            self.visit_rest(parameter, &["name"]);
        }
        UNKNOWN
    }

    pub(super) fn supertraits(&mut self, item: Node<'t>, def: DefId) {
        for bound in bounds(item) {
            let base = self.path(bound, Space::TYPE, Role::Mention);
            self.b.def_mut(def).bases.push(base);
        }
    }

    /// `<Type as Trait>`.
    pub(super) fn qualified_type(&mut self, node: Node<'t>) -> ExprId {
        let mut part = |place| {
            node.field(place)
                .map_or(UNKNOWN, |it| self.path(it, Space::TYPE, Role::Mention))
        };
        let (of, implemented) = (part("type"), part("alias"));
        // `&Type` has implementations of its own.
        let is_reference = node
            .field("type")
            .is_some_and(|it| it.kind() == "reference_type");
        self.b.expr(Expr::As {
            of: if is_reference { UNKNOWN } else { of },
            implemented,
        })
    }

    /// Whether the type `name` of the `impl` is a smart pointer, or a type parameter or an alias that could be one.
    pub(super) fn may_be_pointer(&mut self, name: &'t str, implementation: Node<'t>) -> bool {
        let mut parameters = implementation
            .field("type_parameters")
            .into_iter()
            .flat_map(Node::children);
        POINTERS.contains(&name)
            || parameters.any(|it| it.field("name").is_some_and(|it| it.text() == name))
            || self
                .b
                .defined(FILE_SCOPE, name)
                .is_some_and(|def| self.b.defs[def as usize].kind == Kind::Type)
    }
}

fn bounds(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.field("bounds").into_iter().flat_map(Node::children)
}

/// `From::Vec::u8` for `convert::From<Vec<u8>>`, since a hint's path cannot have brackets.
pub(super) fn trait_path(written: Node<'_>) -> Box<str> {
    let text = written.text();
    let is_kept = |&(at, word): &(usize, &str)| {
        !text[..at].ends_with('\'') && !text[at + word.len()..].starts_with("::")
    };
    words(text)
        .filter(is_kept)
        .map(|(_, word)| word)
        .collect::<Vec<_>>()
        .join("::")
        .into()
}
