//! Tests that live in a file of code.

use zurdo_index::Language;

use crate::rust_cfg::{attribute_name, attributes, needs_test};
use crate::text::is_among;
use crate::tree::{Node, Tree};

/// Whether this item exists only for tests. A statement does not count, since it changes what
/// the function around it does.
pub(crate) fn is_inline_test(node: Node) -> bool {
    if node.tree.is_script() {
        return node.kind() == "if_statement"
            && node.parent().is_some_and(|parent| parent.index == 0)
            && node
                .field("condition")
                .is_some_and(|it| it.fingerprint() == "import.meta.vitest");
    }
    if node.tree.language != Language::Rust || !is_item(node) && node.index != 0 {
        return false;
    }
    let body = if node.kind() == "mod_item" {
        node.field("body")
    } else {
        Some(node)
    };
    let mut inner = body
        .into_iter()
        .flat_map(Node::children)
        .take_while(|it| !is_item(*it));
    is_test_function(node)
        || attributes(node).any(|attribute| needs_test(attribute, true))
        || inner.any(|it| it.kind() == "inner_attribute_item" && needs_test(it, true))
}

pub(crate) fn is_test_function(node: Node) -> bool {
    let names = "test rstest test_case bench quickcheck proptest wasm_bindgen_test";
    node.kind() == "function_item" && attributes(node).any(|it| is_among(attribute_name(it), names))
}

/// Whether it is one of Rust's items.
pub(crate) fn is_item(node: Node) -> bool {
    match node.kind() {
        "attribute_item" | "inner_attribute_item" => false,
        "use_declaration" | "extern_crate_declaration" | "macro_definition" => true,
        "macro_invocation" | "expression_statement" => {
            node.is_child_of("source_file declaration_list")
        }
        kind => kind.ends_with("_item"),
    }
}

/// The outermost inline tests.
pub(crate) fn inline_tests<'t>(tree: &'t Tree) -> Vec<Node<'t>> {
    tree.root()
        .walk(is_inline_test)
        .filter(|node| is_inline_test(*node))
        .collect()
}

/// The names of the modules in other files that this Rust file declares only for tests.
pub fn test_modules(path: &str, text: &str) -> Vec<String> {
    let Some(tree) = Tree::parse(path, text) else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for item in tree.root().children() {
        if item.is("mod_item") && item.field("body").is_none() && is_inline_test(item) {
            names.push(item.field_text("name").to_owned());
        }
    }
    names
}

/// Every node that is outside the inline tests.
pub(crate) fn code_nodes<'t>(tree: &'t Tree) -> Vec<Node<'t>> {
    let nodes = tree
        .root()
        .walk(|node| node.is_comment() || is_inline_test(node));
    nodes.filter(|node| !is_inline_test(*node)).collect()
}
