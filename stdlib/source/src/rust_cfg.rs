//! Rust's attributes, and conditions whose value may be unknown.

use crate::syntax::last_word;
use crate::tree::Node;

/// `all`, where `None` is a value that is not known.
pub(crate) fn all(values: &[Option<bool>]) -> Option<bool> {
    if values.contains(&Some(false)) {
        return Some(false);
    }
    (!values.contains(&None)).then_some(true)
}

/// `any`, where `None` is a value that is not known.
pub(crate) fn any(values: &[Option<bool>]) -> Option<bool> {
    if values.contains(&Some(true)) {
        return Some(true);
    }
    (!values.contains(&None)).then_some(false)
}

/// The parenthesised condition of `#[cfg(…)]`, `#![cfg(…)]` or `cfg!(…)`.
pub(crate) fn condition(node: Node) -> Option<Node> {
    let holder = match node.kind() {
        "attribute_item" | "inner_attribute_item" => node.first()?,
        "macro_invocation" => node,
        _ => return None,
    };
    let name = holder.first()?;
    let condition = holder
        .children()
        .find(|child| child.kind() == "token_tree")?;
    (last_word(name.text()) == "cfg").then_some(condition)
}

/// `option` gives the value of a name such as `unix`, or of a name and a string.
pub(crate) fn evaluate(
    condition: Node,
    option: impl Fn(&str, &str) -> Option<bool>,
) -> Option<bool> {
    let mut open: Vec<(&str, Vec<Option<bool>>)> = Vec::new();
    let mut operator = "all";
    for token in condition.tokens() {
        match token.text() {
            "(" => open.push((operator, Vec::new())),
            ")" => {
                let (operator, values) = open.pop()?;
                let value = match operator {
                    "not" => all(&values).map(|value| !value),
                    "any" => any(&values),
                    _ => all(&values),
                };
                match open.last_mut() {
                    Some((_, outer)) => outer.push(value),
                    None => return value,
                }
            }
            name @ ("all" | "any" | "not") => operator = name,
            name if token.is_name() => {
                let string = token.later().nth(1).filter(|node| node.is_string());
                let value = option(name, string.map_or("", Node::content));
                open.last_mut()?.1.push(value);
            }
            _ => {}
        }
    }
    None
}

/// Whether this `cfg` holds only when the option `test` has this value.
pub(crate) fn needs_test(node: Node, value: bool) -> bool {
    let Some(condition) = condition(node) else {
        return false;
    };
    let otherwise = evaluate(condition, |name, _| (name == "test").then_some(!value));
    condition.mentions("test") && otherwise == Some(false)
}

fn is_preamble(node: &Node) -> bool {
    node.kind() == "attribute_item" || node.is_comment()
}

/// The attributes and comments before an item, the nearest first.
pub(crate) fn preamble(item: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    item.earlier().take_while(is_preamble)
}

pub(crate) fn attributes(item: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    preamble(item).filter(|node| !node.is_comment())
}

/// The item or statement to which an attribute applies.
pub(crate) fn target(attribute: Node) -> Option<Node> {
    if attribute.kind() == "inner_attribute_item" || attribute.is_child_of("match_arm") {
        return attribute.parent();
    }
    attribute.later().take(200).find(|node| !is_preamble(node))
}

/// The last name of an attribute's path: `test` for `#[tokio::test]`.
pub(crate) fn attribute_name(attribute: Node<'_>) -> &str {
    let path = attribute.first().and_then(Node::first);
    path.map_or("", |path| last_word(path.text()))
}
