//! A file apart from its comments.

use crate::FileChange;
use crate::text::Edit;
use crate::tree::{Node, Tree};

/// The new text with the comments and Python docstrings on added lines blanked. Lines keep their
/// numbers. `None` if no grammar reads the file.
pub fn without_new_comments(change: &FileChange) -> Option<String> {
    let tree = Tree::parse(&change.path, &change.new)?;
    let mut edits = Vec::new();
    for node in tree.root().walk(is_prose) {
        // These two are written as comments, but they are instructions.
        let is_directive = node.text().starts_with("//go:")
            || node.range().start == 0 && node.text().starts_with("#!");
        if !is_prose(node) || is_directive {
            continue;
        }
        let is_whole_body = node.is_docstring()
            && node
                .parent()
                .is_some_and(|it| it.index != 0 && it.children().nth(1).is_none());
        if node.lines().all(|line| change.added.contains(&line)) && !is_whole_body {
            let breaks = "\n".repeat(node.text().matches('\n').count());
            let before = tree.text.before(node.range().start);
            let mut range = node.range();
            if !breaks.is_empty() || tree.text.after(range.end).is_empty() {
                range.start -= before.len() - before.trim_end().len();
                edits.push(Edit::new(range, breaks));
            } else {
                edits.push(Edit::new(range, " "));
            }
            continue;
        }
        // The delimiters stay, so that what remains is still a comment or a body.
        let (opening, closing) = delimiter_widths(node);
        for line in change.added.range(node.lines()) {
            let line = tree.text.line_range(*line);
            let start = line.start.max(node.range().start + opening);
            let end = line.end.min(node.range().end.saturating_sub(closing));
            if !tree.text.slice(start..end).is_empty() {
                edits.push(Edit::new(start..end, ""));
            }
        }
    }
    Some(tree.text.edited(edits))
}

/// Whether this is a source file with nothing but comments, docstrings, `pass` or `...`.
pub fn has_only_comments(path: &str, text: &str) -> bool {
    let Some(tree) = Tree::parse(path, text) else {
        return false;
    };
    let fillers = "pass_statement ellipsis empty_statement hash_bang_line shebang";
    let root = tree.root();
    root.kind() != "ERROR" && root.statements().iter().all(|node| node.bare().is(fillers))
}

fn is_prose(node: Node) -> bool {
    node.is_comment() || node.is_docstring()
}

fn delimiter_widths(node: Node) -> (usize, usize) {
    if node.is_comment() {
        return (2, 2);
    }
    let width = |kind| {
        node.descendants()
            .find(|it| it.kind() == kind)
            .map_or(0, |it| it.text().len())
    };
    (width("string_start"), width("string_end"))
}
