//! Examples in documentation that run as tests.

use super::Items;
use super::rust::is_test_item;
use crate::rust_cfg::preamble;
use crate::text::Edit;
use crate::tree::{Node, Tree};

pub(super) fn restore_rust(old: &Tree, new: &Tree) -> Vec<Edit> {
    let new_items = Items::of(new);
    let mut edits = Vec::new();
    for (path, item) in Items::of(old).in_order {
        let Some(&current) = new_items.by_path.get(&path) else {
            continue;
        };
        for side in ["outer", "inner"] {
            let old_comments = doc_comments(item, side);
            let new_comments = doc_comments(current, side);
            if is_subset(
                &fenced_examples(&old_comments),
                &fenced_examples(&new_comments),
            ) {
                continue;
            }
            // Test items are put back whole, with their documentation.
            if is_test_item(item) || item.ancestors().any(is_test_item) {
                continue;
            }
            let start = match (new_comments.first(), side) {
                (Some(first), _) => first.range().start,
                (None, "outer") => current.range().start,
                (None, _) if current.index == 0 => 0,
                (None, _) => match current.field("body") {
                    Some(body) => body.range().start + 1,
                    None => continue,
                },
            };
            let indent = indent_before(new, start);
            let mut text = String::new();
            for comment in old_comments {
                text.push_str(&format!("{}\n{indent}", comment.text().trim_end()));
            }
            edits.push(Edit::new(start..start, text));
            for comment in new_comments {
                let range = comment.range();
                let rest = new.text.after(range.end);
                let space = rest.len() - rest.trim_start().len();
                edits.push(Edit::new(range.start..range.end + space, ""));
            }
        }
    }
    edits
}

/// `side` is `outer` for the comments above an item, and `inner` for those at its start.
fn doc_comments<'t>(item: Node<'t>, side: &str) -> Vec<Node<'t>> {
    let mut comments: Vec<Node> = match side {
        "outer" => preamble(item).collect(),
        _ => item.field("body").unwrap_or(item).parts().collect(),
    };
    comments.retain(|node| node.is_comment() && node.field(side).is_some());
    comments.sort_by_key(|node| node.index);
    comments
}

/// Each block of code with its opening fence, which says whether the block is run.
fn fenced_examples(comments: &[Node]) -> Vec<String> {
    let mut examples: Vec<String> = Vec::new();
    let mut is_open = false;
    for line in comments
        .iter()
        .flat_map(|comment| comment.field_text("doc").lines())
    {
        let line = line.trim().trim_start_matches("* ");
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        if is_fence && !is_open {
            examples.push(String::new());
        }
        is_open ^= is_fence;
        if let Some(example) = examples.last_mut().filter(|_| is_open) {
            example.push_str(line);
            example.push('\n');
        }
    }
    examples.retain(|example| !example.starts_with("```text"));
    examples
}

pub(super) fn restore_python(old: &Tree, new: &Tree) -> Vec<Edit> {
    let new_items = Items::of(new);
    let mut edits = Vec::new();
    for (path, item) in Items::of(old).in_order {
        let Some(docstring) = first_statement(item).filter(|it| it.is_docstring()) else {
            continue;
        };
        let Some(&current) = new_items.by_path.get(&path) else {
            continue;
        };
        let first = first_statement(current);
        let new_docstring = first.filter(|it| it.is_docstring());
        if is_subset(&sessions(Some(docstring)), &sessions(new_docstring)) {
            continue;
        }
        let text = docstring.text();
        match (new_docstring, first) {
            (Some(replaced), _) => edits.push(Edit::new(replaced.range(), text)),
            (None, Some(first)) => {
                let start = first.range().start;
                let before = new.text.before(start);
                let separator = match before.trim().is_empty() {
                    true => format!("\n{before}"),
                    false => "; ".to_owned(),
                };
                edits.push(Edit::new(start..start, format!("{text}{separator}")));
            }
            (None, None) if current.index == 0 => edits.push(Edit::new(0..0, format!("{text}\n"))),
            (None, None) => {}
        }
    }
    edits
}

fn first_statement(item: Node) -> Option<Node> {
    item.field("body").unwrap_or(item).first()
}

/// Each `>>>` line of a docstring, with the output that it expects.
fn sessions(docstring: Option<Node>) -> Vec<String> {
    let text = docstring.and_then(Node::first).map_or("", Node::content);
    let mut examples: Vec<String> = Vec::new();
    let mut is_open = false;
    for line in text.lines().map(str::trim) {
        if line.starts_with(">>>") {
            examples.push(String::new());
            is_open = true;
        }
        is_open &= !line.is_empty();
        if let Some(example) = examples.last_mut().filter(|_| is_open) {
            example.push_str(line);
            example.push('\n');
        }
    }
    examples
}

/// Whether all the old examples are among the new ones, in the same order.
fn is_subset(old: &[String], new: &[String]) -> bool {
    let mut new = new.iter();
    old.iter().all(|example| new.any(|other| other == example))
}

fn indent_before<'t>(tree: &'t Tree, offset: usize) -> &'t str {
    let before = tree.text.before(offset);
    if before.trim().is_empty() { before } else { "" }
}
