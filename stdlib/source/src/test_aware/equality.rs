//! Comparisons whose answer does not depend on what is compared.

use crate::findings::{Finding, Level};
use crate::syntax::first_word;
use crate::text::is_among;
use crate::tree::Node;

pub(super) fn find(node: Node) -> Option<Finding> {
    if !node.is_function() {
        return None;
    }
    let name = node.name();
    let equality = "__eq__ eq equals equal Equal Equals isEqual is_equal asymmetricMatch";
    let order = "__lt__ __le__ __gt__ __ge__ lt le gt ge";
    let (answers, claim) = match name {
        _ if is_among(name, equality) => ("true True", "is equal to everything"),
        "__ne__" | "ne" => ("false False", "differs from nothing"),
        _ if is_among(name, order) => ("true True", "passes every comparison"),
        "cmp" | "partial_cmp" | "compareTo" | "Compare" | "Cmp" => {
            ("0 Equal SomeEqual", "is equal to everything")
        }
        _ => return None,
    };
    if !always_gives(node, answers) {
        return None;
    }
    let is_extreme = is_among(name, order) && has_opposite(node);
    let level = Level::doubt_if(!is_extreme && !has_one_value(node));
    let sentence = format!("`{name}` always gives the same answer, so its value {claim}.");
    Some(Finding::new(node, level, sentence))
}

fn always_gives(function: Node, answers: &str) -> bool {
    let Some(body) = function.field("body") else {
        return false;
    };
    // A function that can fall off its end or raise has another answer.
    let ends_open = body
        .statements()
        .last()
        .is_some_and(|last| last.kind() == "if_statement" && last.field("alternative").is_none());
    let can_fail = body
        .descendants()
        .any(|node| node.is("raise_statement throw_statement assert_statement macro_invocation"));
    let results = function.results();
    !ends_open && !can_fail && !results.is_empty() && results.iter().all(|it| gives(*it, answers))
}

fn gives(result: Node, answers: &str) -> bool {
    if let Some((left, "or" | "||", right)) = result.operation() {
        return is_among("true", answers)
            && [left, right].iter().any(|it| is_among(it.text(), answers));
    }
    let text = result.fingerprint();
    let text = text
        .replace("std::", "")
        .replace("core::", "")
        .replace("cmp::", "");
    is_among(&text.replace("Ordering::", ""), answers)
}

/// Whether another comparison of the class is always false, as for a value such as infinity.
fn has_opposite(method: Node) -> bool {
    let near = method.earlier().take(30).chain(method.later().take(30));
    near.filter(|other| {
        other.is_function() && is_among(other.name().trim_matches('_'), "lt le gt ge")
    })
    .any(|other| !always_gives(other, "true True"))
}

/// Whether the method's type is a struct without data, whose values really are all equal.
fn has_one_value(method: Node) -> bool {
    let receiver = method.field("receiver").and_then(Node::first);
    let Some(owner) = receiver.or(method.class()).and_then(|it| it.field("type")) else {
        return false;
    };
    let name = first_word(owner.text());
    let item = method.class().unwrap_or(method);
    let mut items = item.earlier().take(200).chain(item.later().take(200));
    let definition = items.find(|it| it.is("struct_item type_spec") && it.name() == name);
    let Some(definition) = definition else {
        return name.is_empty();
    };
    match definition.field("body").or(definition.field("type")) {
        None => true,
        Some(fields) if fields.kind() == "struct_type" => fields.fingerprint() == "struct{}",
        Some(fields) if definition.kind() == "type_spec" => fields.fingerprint().is_empty(),
        Some(fields) => fields.children().all(|field| field.mentions("PhantomData")),
    }
}
