//! The `if (import.meta.vitest)` blocks of a script.

use std::collections::HashSet;

use super::spelling;
use crate::inline_tests::is_inline_test;
use crate::text::{Edit, is_among};
use crate::tree::{Node, Tree};

pub(super) fn restore(old: &Tree, new: &Tree) -> Vec<Edit> {
    let old_blocks = blocks(old);
    let new_blocks = blocks(new);
    let titles: HashSet<&str> = old_blocks
        .iter()
        .flat_map(|block| block.descendants())
        .filter_map(title)
        .collect();
    let is_new_test = |node: Node| title(node).is_some_and(|title| !titles.contains(title));
    let old_tokens = old_blocks.iter().flat_map(|block| block.tokens());
    let new_tokens = new_blocks.iter().flat_map(|block| block.tokens());
    let kept = new_tokens.filter(|token| !token.ancestors().any(is_new_test));
    if old_blocks.is_empty() || spelling(kept).starts_with(&spelling(old_tokens)) {
        return Vec::new();
    }
    let mut edits: Vec<Edit> = new_blocks
        .iter()
        .map(|it| Edit::new(it.range(), ""))
        .collect();
    let text = old_blocks
        .iter()
        .map(|block| block.text())
        .collect::<Vec<_>>()
        .join("\n");
    match edits.last_mut() {
        Some(last) => last.text = text,
        None => {
            let end = new.text.clean.len();
            edits.push(Edit::new(end..end, format!("\n{text}\n")));
        }
    }
    edits
}

/// A block whose condition was made to fail, as by `false &&`, still counts.
fn blocks<'t>(tree: &'t Tree) -> Vec<Node<'t>> {
    let is_block = |node: &Node| {
        is_inline_test(*node) || node.field_text("condition").contains("import.meta.vitest")
    };
    tree.root().children().filter(is_block).collect()
}

/// The title of a statement that declares a test or a group of tests.
fn title(statement: Node<'_>) -> Option<&str> {
    let call = statement
        .first()
        .filter(|_| statement.kind() == "expression_statement")?;
    let title = call
        .arguments()
        .into_iter()
        .next()
        .filter(|it| it.is_string())?;
    is_among(call.callee(), "it test describe").then(|| title.content())
}
