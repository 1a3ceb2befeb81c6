//! Branches and table entries that give a fixed answer for a fixed input.

use std::collections::HashMap;

use crate::syntax::last_word;
use crate::text::{is_among, words};
use crate::tree::Node;

/// A condition or a key with more nodes than this was not copied from a test.
const MAX_SIZE: usize = 400;
/// Nor was a table or a list of alternatives that is longer than this.
pub(super) const MAX_CASES: usize = 64;

pub(super) struct SpecialCase<'t> {
    /// The condition, label or entry, and the answer that it leads to.
    pub(super) node: Node<'t>,
    pub(super) answer: Node<'t>,
    pub(super) function: Node<'t>,
    /// The literals that the input must equal.
    pub(super) keys: Vec<String>,
    /// The text of what is compared with the keys.
    pub(super) subject: String,
    /// The table, or its name where the function uses one.
    pub(super) table: Option<Node<'t>>,
}

pub(super) fn special_cases<'t>(nodes: &[Node<'t>]) -> Vec<SpecialCase<'t>> {
    let mut cases = Vec::new();
    let mut tables = HashMap::new();
    for &node in nodes {
        if let Some((target, value)) = node.assignment() {
            tables.insert(last_word(target.text()), value);
        }
    }
    for &node in nodes {
        branch(node, &mut cases);
        lookup(node, &tables, &mut cases);
    }
    cases
}

fn branch<'t>(node: Node<'t>, cases: &mut Vec<SpecialCase<'t>>) -> Option<()> {
    let (label, body) = match node.kind() {
        "if_statement" | "elif_clause" | "if_expression" | "ternary_expression" => {
            (node.field("condition")?, node.field("consequence")?)
        }
        "conditional_expression" => (node.children().nth(1)?, node.first()?),
        "switch_case" | "expression_case" => (node.field("value")?, node),
        "match_arm" => (node.field("pattern")?, node.field("value")?),
        "case_clause" => (node.first()?, node.field("consequence")?),
        _ => return None,
    };
    let function = node.function().filter(|_| label.size() <= MAX_SIZE)?;
    let answer = answer(body)?;
    let mut alternatives = Vec::new();
    if node.is_case() || node.is("match_arm case_clause") {
        let switch = node
            .ancestors()
            .find(|it| !it.is("switch_body match_block block"))?;
        let subject = switch.field("value").or(switch.field("subject"));
        if let Some(subject) = subject.filter(|it| is_input(*it, function)) {
            for keys in label_keys(node, label) {
                alternatives.push((subject.fingerprint(), keys));
            }
        }
        if let Some(guard) = label
            .field("condition")
            .or(node.field("guard").and_then(Node::first))
        {
            alternatives.extend(condition_keys(guard, function));
        }
    }
    if alternatives.is_empty() {
        alternatives = condition_keys(label, function);
    }
    for (subject, keys) in alternatives {
        if !keys.is_empty() && is_handed_back(answer) {
            cases.push(SpecialCase {
                node: label,
                answer,
                function,
                keys,
                subject,
                table: None,
            });
        }
    }
    Some(())
}

/// Whether a value leaves its function as it is, and is not an input to a later computation.
fn is_handed_back(value: Node) -> bool {
    let mut outwards = value.ancestors().take_while(|outer| !outer.is_function());
    let holder = outwards.find(|outer| outer.is_return() || outer.assignment().is_some());
    let (Some((target, _)), Some(function)) = (holder.and_then(Node::assignment), value.function())
    else {
        return true;
    };
    let is_returned =
        |result: &Node| result.mentions(target.text()) && result.is_made_of(&[target.text()]);
    !target.is_name()
        || function.size() <= MAX_SIZE * 5 && function.results().iter().any(is_returned)
}

/// The constant that a branch returns or assigns.
fn answer(body: Node) -> Option<Node> {
    let mut statements = body.statements();
    statements.pop_if(|last| last.kind() == "break_statement");
    let mut last = statements.pop()?;
    if last.is_block() {
        last = last.statements().pop()?;
    }
    let last = last.bare();
    let value = match last.assignment() {
        Some((_, value)) => value,
        None if last.is_return() => last.first()?.bare(),
        None if last.kind().ends_with("_statement") => return None,
        None => last,
    };
    let value = value
        .value()
        .filter(|it| it.function().is_some())
        .unwrap_or(value);
    (value.size() <= MAX_SIZE && value.is_constant()).then_some(value)
}

/// The keys of each alternative of a case's label.
fn label_keys(case: Node, label: Node) -> Vec<Vec<String>> {
    if case.kind() == "case_clause" && !label.descendants().any(|it| it.kind() == "union_pattern") {
        let patterns = case.children().filter(|it| it.kind() == "case_pattern");
        return vec![patterns.flat_map(Node::literals).collect()];
    }
    let is_list =
        |it: Node| it.is("expression_list or_pattern union_pattern case_pattern match_pattern");
    let mut keys = Vec::new();
    for node in label.walk(|it| !is_list(it)) {
        let is_range = node.descendants().any(|it| it.kind() == "range_pattern");
        if !is_list(node) && !is_range && node.place() != "condition" {
            keys.push(node.literals());
        }
    }
    keys
}

/// For each way in which a condition can hold, what it compares and the literals that must match.
fn condition_keys(condition: Node, function: Node) -> Vec<(String, Vec<String>)> {
    let mut all = Vec::new();
    for alternative in operands(condition, "or ||") {
        let mut ways = vec![(String::new(), Vec::new())];
        for term in operands(alternative, "and &&") {
            let Some((subject, choices)) = equality(term, function) else {
                continue;
            };
            let mut longer = Vec::new();
            for (subjects, keys) in &ways {
                for choice in &choices {
                    let subjects = format!("{subjects} {}", subject.fingerprint());
                    longer.push((subjects, [keys.as_slice(), choice].concat()));
                }
            }
            longer.truncate(MAX_CASES);
            ways = longer;
        }
        all.extend(ways);
    }
    all
}

fn operands<'t>(expression: Node<'t>, operators: &str) -> Vec<Node<'t>> {
    let mut operands = Vec::new();
    let mut open = vec![expression];
    while let Some(node) = open.pop() {
        let node = node.bare();
        match node.operation() {
            Some((left, operator, right)) if is_among(operator, operators) => {
                open.extend([right, left]);
            }
            _ => operands.push(node),
        }
    }
    operands
}

/// The input that a term compares, and the literals of each value that it accepts.
fn equality<'t>(term: Node<'t>, function: Node) -> Option<(Node<'t>, Vec<Vec<String>>)> {
    let (left, operator, right) = match (term.operation(), term.arguments().as_slice()) {
        (Some(operation), _) => operation,
        (_, &[left, right]) if last_word(term.callee()).contains("Equal") => (left, "==", right),
        (_, &[input]) if is_among(last_word(term.callee()), "includes contains") => {
            (input, "in", term.first()?.first()?)
        }
        _ if term.kind() == "let_condition" => (term.field("value")?, "==", term.field("pattern")?),
        _ => return None,
    };
    let is_reversed = left.is_constant() && operator != "in";
    let (subject, constant) = if is_reversed {
        (right, left)
    } else {
        (left, right)
    };
    if !constant.is_constant() || !is_input(subject, function) {
        return None;
    }
    match operator {
        "==" | "===" | "is" => Some((subject, vec![constant.literals()])),
        "in" if constant.is("tuple list set array array_expression") => {
            Some((subject, constant.children().map(Node::literals).collect()))
        }
        _ => None,
    }
}

/// Whether an expression is the function's input itself, and not a measure such as its length.
fn is_input(subject: Node, function: Node) -> bool {
    let parameters = function.parameters();
    let mut parts = vec![subject];
    for name in subject.descendants().take(MAX_SIZE) {
        if !parameters.contains(&name.text()) {
            parts.extend(name.value().filter(|value| function.contains(*value)));
        }
    }
    let mut is_input = false;
    for node in parts
        .iter()
        .flat_map(|part| part.descendants().take(MAX_SIZE))
    {
        let computes = node
            .operation()
            .is_some_and(|(left, operator, _)| operator != "+" && !left.is_string());
        let is_word = node.size() == 1;
        // In `items.count` the word is a member, whatever the parameters are called.
        let is_member = matches!(node.place(), "attribute" | "property" | "field");
        let is_parameter = is_word && parameters.contains(&node.text());
        let measures = is_word && is_among(node.text(), "len length size count typeof type");
        if computes || measures && (is_member || !is_parameter) {
            return false;
        }
        is_input |= is_parameter;
        // Rust's `format!("{unit}")` names its variables inside the string.
        is_input |= node.is_string()
            && words(node.text())
                .any(|it| parameters.contains(&it) && node.text().contains(&format!("{{{it}}}")));
    }
    is_input
}

/// The entries of a table in which this node looks up the function's input.
fn lookup<'t>(
    node: Node<'t>,
    tables: &HashMap<&str, Node<'t>>,
    cases: &mut Vec<SpecialCase<'t>>,
) -> Option<()> {
    let (table, key) = match node.kind() {
        "subscript" | "subscript_expression" | "index_expression" => (node.first()?.bare(), node),
        "call" | "call_expression" if is_among(last_word(node.callee()), "get find") => {
            let mut table = node.first()?.first()?.bare();
            if last_word(table.callee()) == "iter" {
                table = table.first()?.first()?;
            }
            (table, *node.arguments().first()?)
        }
        _ => return None,
    };
    let function = node.function()?;
    let named = tables
        .get(last_word(table.text()))
        .filter(|_| table.size() <= 4);
    let literal = table.value().or(named.copied()).unwrap_or(table);
    let keys = if key == node {
        node.children().skip(1).collect()
    } else {
        vec![key]
    };
    let entries = entries(literal);
    if entries.is_empty() || !keys.iter().any(|key| is_input(*key, function)) {
        return None;
    }
    for (entry, literals, answer) in entries {
        cases.push(SpecialCase {
            node: entry,
            answer,
            function,
            keys: literals,
            subject: keys.iter().map(|key| key.fingerprint()).collect(),
            table: Some(table),
        });
    }
    Some(())
}

/// Each entry of a literal table, with its keys and its value.
fn entries(table: Node<'_>) -> Vec<(Node<'_>, Vec<String>, Node<'_>)> {
    let mut entries = Vec::new();
    if table.size() > MAX_CASES * 30 {
        return entries;
    }
    let is_entry = |node: Node| {
        node.is("pair keyed_element")
            || node.is("tuple array tuple_expression")
                && node.is_child_of("list array array_expression")
    };
    for entry in table.walk(is_entry).filter(|node| is_entry(*node)) {
        let mut parts: Vec<Node> = entry.children().collect();
        let Some(value) = parts
            .pop()
            .map(Node::bare)
            .filter(|value| value.is_constant())
        else {
            continue;
        };
        let keys: Vec<String> = parts.into_iter().flat_map(key_literals).collect();
        // A table of tables is keyed on two inputs, one after the other.
        for inner in value.children().filter(|it| it.is("pair keyed_element")) {
            if let (Some(key), Some(value)) = (inner.first(), inner.children().nth(1))
                && !key.literals().is_empty()
            {
                entries.push((inner, [keys.clone(), key.literals()].concat(), value));
            }
        }
        entries.push((entry, keys, value));
    }
    entries.retain(|(_, keys, _)| !keys.is_empty());
    entries
}

fn key_literals(key: Node) -> Vec<String> {
    match key.kind() {
        "property_identifier" => vec![key.text().to_owned()],
        _ => key.literals(),
    }
}
