//! New code with the inline tests that it had before the work.

mod doctests;
mod rust;
mod vitest;

use std::collections::HashMap;

use zurdo_index::Language;

use crate::FileChange;
use crate::inline_tests::is_item;
use crate::text::Edit;
use crate::tree::{Node, Tree};

/// The new text with its inline tests as they were in the old one. `None` if there were none, if
/// all of them are still there unchanged, or if no grammar reads the file.
pub fn with_old_tests(change: &FileChange) -> Option<String> {
    let old = Tree::parse(&change.path, &change.old)?;
    let new = Tree::parse(&change.path, &change.new)?;
    let edits: Vec<Edit> = match new.language {
        Language::Rust => {
            let mut edits = rust::restore(&old, &new);
            edits.extend(doctests::restore_rust(&old, &new));
            edits
        }
        Language::Python => doctests::restore_python(&old, &new),
        Language::JavaScript | Language::TypeScript => vitest::restore(&old, &new),
        Language::Go => return None,
    };
    (!edits.is_empty()).then(|| new.text.edited(edits))
}

/// The definitions of a file, each under a path that finds it again after a change.
struct Items<'t> {
    in_order: Vec<(String, Node<'t>)>,
    by_path: HashMap<String, Node<'t>>,
    paths: HashMap<usize, String>,
}

impl<'t> Items<'t> {
    /// The file itself has the empty path.
    fn of(tree: &'t Tree) -> Self {
        let mut in_order = vec![(String::new(), tree.root())];
        let mut paths = HashMap::from([(0, String::new())]);
        let mut counts: HashMap<String, usize> = HashMap::new();
        for node in tree.root().descendants() {
            let Some(label) = label(node) else {
                continue;
            };
            let outer = node.ancestors().find_map(|outer| paths.get(&outer.index));
            let path = format!("{}/{label}", outer.map_or("", String::as_str));
            // A property's getter and setter, or two `impl` blocks, have one name.
            let count = counts.entry(path.clone()).or_default();
            *count += 1;
            let path = format!("{path} {count}");
            paths.insert(node.index, path.clone());
            in_order.push((path, node));
        }
        let by_path = in_order.iter().cloned().collect();
        Self {
            in_order,
            by_path,
            paths,
        }
    }

    /// The item of this file that stands for `node` of the `other` file.
    fn counterpart(&self, other: &Items, node: Node) -> Option<Node<'t>> {
        self.by_path.get(other.paths.get(&node.index)?).copied()
    }
}

fn label(node: Node) -> Option<String> {
    let is_definition = match node.tree.language {
        Language::Python => node.is("function_definition class_definition"),
        _ => {
            is_item(node) && !node.is_child_of("expression_statement")
                || node.is("enum_variant field_declaration")
        }
    };
    if !is_definition {
        return None;
    }
    let name = match node.kind() {
        "impl_item" => format!("{} {}", node.field_text("trait"), node.field_text("type")),
        "use_declaration" => node.field("argument")?.fingerprint(),
        _ if node.bare().is_call() => node.bare().callee().to_owned(),
        _ => node.name().to_owned(),
    };
    Some(format!("{} {name}", node.kind()))
}

/// The texts of tokens, without the commas that a formatter adds at the end of a list.
fn spelling<'t>(tokens: impl Iterator<Item = Node<'t>>) -> Vec<&'t str> {
    let mut texts = Vec::new();
    for token in tokens {
        if token.is(") ] }") {
            texts.pop_if(|last| *last == ",");
        }
        texts.push(token.text());
    }
    texts
}
