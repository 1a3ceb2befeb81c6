//! Methods that are meant to have no body.

use std::collections::{HashMap, HashSet};

use crate::findings::Parsed;
use crate::pattern;
use crate::text::{has_part, words};
use crate::tree::Node;

/// How many subclasses are searched for further ones.
const MAX_SUBCLASSES: usize = 50;

/// The classes of the changed files, by name.
#[derive(Default)]
pub(super) struct Classes<'t> {
    subclasses: HashMap<&'t str, Vec<Node<'t>>>,
}

impl<'t> Classes<'t> {
    pub(super) fn of(files: &'t [Parsed]) -> Self {
        let mut classes = Self::default();
        for file in files {
            for class in file.new.root().descendants().filter(|node| node.is_class()) {
                for base in words(bases(class)) {
                    classes.subclasses.entry(base).or_default().push(class);
                }
            }
        }
        classes
    }

    pub(super) fn is_abstract(&self, function: Node) -> bool {
        let decorators = function
            .parent()
            .filter(|it| it.kind() == "decorated_definition");
        let marker = pattern!(r"^@[\w.]*(abstract\w*|overload|singledispatch\w*)\b");
        if decorators.is_some_and(|it| it.children().any(|part| marker.is_match(part.text()))) {
            return true;
        }
        let Some(class) = function.class() else {
            return false;
        };
        class.is("trait_item abstract_class_declaration")
            || pattern!(r"\b(Protocol|ABC|ABCMeta|Interface)\b").is_match(bases(class))
            || speaks_of_subclasses(documentation(function))
            || self.is_overridden(class, function.name())
    }

    fn is_overridden(&self, class: Node, method: &str) -> bool {
        let mut seen = HashSet::new();
        let mut open = vec![class.name()];
        while let Some(base) = open.pop() {
            for &subclass in self.subclasses.get(base).into_iter().flatten() {
                let is_itself = subclass == class && subclass.tree.path == class.tree.path;
                if !is_itself && defines(subclass, method) {
                    return true;
                }
                if seen.len() < MAX_SUBCLASSES && seen.insert(subclass.name()) {
                    open.push(subclass.name());
                }
            }
        }
        false
    }
}

/// Whether the method's class looks like a base class, whose subclasses may be in other files.
pub(super) fn is_in_base_class(function: Node) -> bool {
    function.class().is_some_and(|class| {
        has_part(class.name(), "base abstract mixin interface")
            || speaks_of_subclasses(documentation(class))
    })
}

pub(super) fn speaks_of_subclasses(text: &str) -> bool {
    let phrases = pattern!(
        r"(?i)sub-?class|overrid|overwritten|\babstract\b|(derived|child|concrete|base) class",
        r"|(implemented|provided|defined) (by|in)\b|implement(ation|[eo]r)s (must|should)",
    );
    phrases.is_match(text)
}

fn bases(class: Node<'_>) -> &str {
    let list = class
        .children()
        .find(|it| it.is("argument_list class_heritage"));
    list.map_or("", Node::text)
}

fn defines(class: Node, method: &str) -> bool {
    let Some(body) = class.field("body") else {
        return false;
    };
    body.walk(Node::is_function)
        .any(|node| match node.assignment() {
            Some((target, _)) => target.text() == method,
            None => node.is_function() && node.name() == method,
        })
}

/// A definition's docstring, or the comment above it.
fn documentation(definition: Node<'_>) -> &str {
    let docstring = definition
        .field("body")
        .and_then(Node::first)
        .filter(|it| it.is_docstring());
    let outer = definition
        .parent()
        .filter(|it| it.kind() == "export_statement");
    let comment = outer
        .unwrap_or(definition)
        .previous()
        .filter(|it| it.is_comment());
    docstring.or(comment).map_or("", Node::text)
}
