//! Rust's `#[cfg(test)]` items and `#[test]` functions.

use std::collections::HashSet;
use std::ops::Range;

use super::{Items, spelling};
use crate::inline_tests::{is_inline_test, is_item, is_test_function};
use crate::rust_cfg::{self, attributes};
use crate::syntax::last_word;
use crate::text::{Edit, is_among};
use crate::tree::{Node, Tree};

/// No edits if every old test is still there unchanged.
pub(super) fn restore(old: &Tree, new: &Tree) -> Vec<Edit> {
    let old_items = Items::of(old);
    let new_items = Items::of(new);
    let mut edits = Vec::new();
    let mut replaced = HashSet::new();
    let mut is_changed = false;
    for test in outermost_tests(old) {
        let text = old.text.slice(extent(test));
        let counterpart = new_items.counterpart(&old_items, test);
        // An import or a helper that the code itself now needs must not be gated again.
        let is_promoted = !holds_tests(test)
            && !test.is("mod_item")
            && counterpart.map_or_else(|| is_still_imported(test, new), |it| !is_gated(it));
        if is_promoted {
            continue;
        }
        match counterpart {
            Some(current) => {
                is_changed |= !is_intact(test, current, &old_items, &new_items);
                replaced.insert(current.index);
                edits.push(Edit::new(extent(current), text));
            }
            None => {
                is_changed = true;
                edits.extend(insertion(test, text, &old_items, &new_items));
            }
        }
    }
    if !is_changed {
        return Vec::new();
    }
    // New tests may need new helpers, which have just been taken out.
    for test in outermost_tests(new) {
        let mut outwards = std::iter::once(test).chain(test.ancestors());
        if test.index != 0 && holds_tests(test) && !outwards.any(|it| replaced.contains(&it.index))
        {
            edits.push(new.text.removal(extent(test)));
        }
    }
    edits
}

pub(super) fn is_test_item(node: Node) -> bool {
    is_inline_test(node)
        || node.kind() == "mod_item" && is_among(node.name(), "tests test") && holds_tests(node)
}

fn outermost_tests<'t>(tree: &'t Tree) -> Vec<Node<'t>> {
    tree.root()
        .walk(is_test_item)
        .filter(|node| is_test_item(*node))
        .collect()
}

fn holds_tests(item: Node) -> bool {
    item.descendants().any(is_test_function)
}

fn is_gated(item: Node) -> bool {
    attributes(item).any(|attribute| rust_cfg::condition(attribute).is_some())
}

/// Whether an import that is gone has become a part of another one.
fn is_still_imported(import: Node, new: &Tree) -> bool {
    let name = last_word(import.text());
    let mut imports = new
        .root()
        .children()
        .filter(|node| node.kind() == "use_declaration");
    import.kind() == "use_declaration" && imports.any(|other| other.mentions(name))
}

/// An item with its attributes and its documentation, which cannot stand without it.
fn extent(item: Node) -> Range<usize> {
    let attached =
        rust_cfg::preamble(item).filter(|it| !it.is_comment() || it.field("outer").is_some());
    attached.last().unwrap_or(item).range().start..item.range().end
}

/// Whether `current` is `test` with nothing but new tests, and helpers that old ones do not use.
fn is_intact(test: Node, current: Node, old_items: &Items, new_items: &Items) -> bool {
    let used: HashSet<&str> = test
        .descendants()
        .filter(|it| it.is_name())
        .map(Node::text)
        .collect();
    let is_addition = |node: Node| {
        let item = if node.kind() == "attribute_item" {
            rust_cfg::target(node)
        } else {
            Some(node)
        };
        let Some(item) = item.filter(|it| is_item(*it) && it.is_child_of("declaration_list"))
        else {
            return false;
        };
        let name = match item.kind() {
            "use_declaration" => last_word(item.text()),
            _ => item.name(),
        };
        old_items.counterpart(new_items, item).is_none()
            && (is_test_function(item) || !used.contains(name))
    };
    let mut skipped_until = 0;
    let mut kept = Vec::new();
    for node in current.walk(|it| it.is_string() || it.is_comment()) {
        if node.index < skipped_until || node.is_comment() {
            continue;
        }
        if node != current && is_addition(node) {
            skipped_until = node.index + node.size();
        } else if node.size() == 1 || node.is_string() {
            kept.push(node);
        }
    }
    spelling(attributes(test).flat_map(Node::tokens))
        == spelling(attributes(current).flat_map(Node::tokens))
        && spelling(test.tokens()) == spelling(kept.into_iter())
}

/// Puts a removed test at the end of what held it, and makes any module that is gone again.
fn insertion(test: Node, text: &str, old_items: &Items, new_items: &Items) -> Option<Edit> {
    let mut text = text.to_owned();
    for outer in test
        .ancestors()
        .filter(|outer| is_item(*outer) || outer.index == 0)
    {
        let Some(holder) = new_items.counterpart(old_items, outer) else {
            if outer.kind() != "mod_item" {
                return None;
            }
            text = format!("mod {} {{\n{text}\n}}", outer.name());
            continue;
        };
        let end = match holder.index {
            0 => holder.tree.text.clean.len(),
            _ => {
                holder
                    .field("body")
                    .filter(|it| it.is("declaration_list"))?
                    .parts()
                    .last()?
                    .range()
                    .start
            }
        };
        return Some(Edit::new(end..end, format!("\n{text}\n")));
    }
    None
}
