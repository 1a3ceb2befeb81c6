//! Code that fails on purpose because it has not been written.

use super::abstract_methods::{Classes, is_in_base_class, speaks_of_subclasses};
use crate::findings::{Finding, Level};
use crate::pattern;
use crate::syntax::last_word;
use crate::text::{is_among, words};
use crate::tree::Node;

/// Words that do not say which input a message rejects.
const FILLERS: &str = "not yet implemented unimplemented implement is are be been has have to the \
    a an this it for of in method function";

pub(super) fn find(node: Node, classes: &Classes) -> Option<Finding> {
    let action = action(node)?;
    let message = node.message();
    let function = node.function();
    let statement = function.and_then(|it| top_statement(it, node));
    let is_body = statement.is_some_and(|it| is_whole_body(it, node));
    let is_promise = node.callee() == "todo" || says_todo(&message);

    let level = if is_body && function.is_some_and(|it| classes.is_abstract(it))
        || !is_promise && speaks_of_subclasses(&message)
    {
        Level::Excused
    } else if is_promise {
        Level::Doubt
    } else if depends_on_machine(node) {
        Level::Flag
    } else if is_body {
        Level::doubt_if(!function.is_some_and(is_in_base_class) && !gives_reason(&message))
    } else {
        Level::doubt_if(!names_rejected_input(node, &message))
    };
    let subject = node.subject();
    let sentence = match (level, is_body) {
        (Level::Doubt, true) => format!("{subject} {action} in place of a body."),
        (Level::Doubt, false) => format!("{subject} {action} in place of one of its cases."),
        _ => format!("{subject} {action}, which may be meant to stay."),
    };
    Some(Finding::new(node, level, sentence))
}

/// What the node does, in words, if that is to fail as unimplemented.
fn action(node: Node) -> Option<String> {
    let name = last_word(node.callee());
    let verb = match node.kind() {
        "raise_statement" => "raises",
        "throw_statement" => "throws",
        "assert_statement" if node.first()?.is("false integer") => "raises",
        "macro_invocation" if is_among(name, "todo unimplemented") => {
            return Some(format!("calls `{name}!`"));
        }
        "macro_invocation" if is_among(name, "panic unreachable") => "panics with",
        "macro_invocation" if name == "bail" => "returns",
        "call_expression" if name == "panic" => "panics with",
        "call_expression" if is_among(name, "Err reject") => "returns",
        "call_expression" if is_among(name, "New Errorf Error") && is_returned(node) => "returns",
        _ => return None,
    };
    if node.is("raise_statement throw_statement") {
        let error = node.first()?;
        let class = last_word(if error.is_call() {
            error.callee()
        } else {
            error.text()
        });
        if pattern!("^(Not(Yet)?Implemented|Unimplemented)(Error|Exception)?$").is_match(class) {
            return Some(format!("{verb} {class}"));
        }
    }
    let message = node.message();
    let unfinished = pattern!(
        r"(?i)\bnot[ _](yet |been )*implemented|\bunimplemented\b|\bimplement (me|this)\b",
        r"|\bto be implemented\b|^(stub|placeholder|nyi|wip)\W*$",
    );
    (unfinished.is_match(&message) || says_todo(&message))
        .then(|| format!("{verb} a \"not implemented\" error"))
}

fn is_returned(node: Node) -> bool {
    node.ancestors().take(2).any(Node::is_return)
}

/// A program about to-do lists has errors such as "todo not found", so the case matters.
fn says_todo(message: &str) -> bool {
    pattern!(r"\b(TODO|FIXME)\b|(?i:^(todo|fixme)\W*($|implement))").is_match(message)
}

fn says_unsupported(message: &str) -> bool {
    let phrases = pattern!(
        r"(?i)support|\b(only|cannot|can ?not|can't|unable|unavailable|available|unknown|invalid",
        r"|unexpected|unrecogni[sz]ed|requires?|must|instead|allowed|immutable|deprecated",
        r"|no longer|platform|windows)\b",
    );
    phrases.is_match(message)
}

/// Whether the message says which input is refused, by quoting it or by describing it.
fn names_rejected_input(node: Node, message: &str) -> bool {
    let quotes_input = pattern!(r"\{[^{}]*\}|%[a-z]").is_match(message)
        || node.descendants().any(|it| {
            it.kind() == "identifier"
                && it.text().starts_with(char::is_lowercase)
                && it.ancestors().take(3).any(|outer| {
                    outer.is("argument_list arguments token_tree") && node.contains(outer)
                })
        });
    says_unsupported(message) || quotes_input || is_detailed(message)
}

/// Whether the message says why a whole function is refused for good.
fn gives_reason(message: &str) -> bool {
    says_unsupported(message)
        || is_detailed(message) && !message.to_lowercase().contains("implement")
}

/// Whether the message has something to say, and does not promise the work for later.
fn is_detailed(message: &str) -> bool {
    let message = message.to_lowercase();
    let details = words(&message)
        .filter(|word| !is_among(word, FILLERS))
        .count();
    let promises = "yet later soon future pending written coming stub placeholder";
    details >= 3 && !words(&message).any(|word| is_among(word, promises))
}

/// Whether it runs only where the machine lacks something.
fn depends_on_machine(node: Node) -> bool {
    let machine = pattern!(r"platform|os\.name|GOOS|cfg!|version_info|hasattr");
    let mut header = node
        .tree
        .root()
        .parts()
        .take_while(|part| part.is_comment());
    header.any(|comment| comment.text().starts_with("//go:build "))
        || node.ancestors().any(|outer| match outer.kind() {
            "except_clause" | "catch_clause" => true,
            "if_statement" | "elif_clause" | "if_expression" => {
                machine.is_match(outer.field_text("condition"))
            }
            _ => false,
        })
}

/// The statement of the function's body that holds `node`.
fn top_statement<'t>(function: Node<'t>, node: Node<'t>) -> Option<Node<'t>> {
    let body = function.field("body")?;
    let mut path = std::iter::once(node).chain(node.ancestors());
    path.find(|it| {
        let holder = it
            .ancestors()
            .find(|outer| outer.kind() != "statement_list");
        *it == body || holder == Some(body)
    })
}

/// Whether the function reaches `node` whatever its input is.
fn is_whole_body(statement: Node, node: Node) -> bool {
    let mut between = node
        .ancestors()
        .take_while(|outer| statement.contains(*outer));
    let is_branch = between.any(|outer| outer.is_block() || outer.is("match_arm if_statement"));
    let may_return = |it: Node| it.walk(Node::is_function).any(Node::is_return);
    !is_branch && !statement.earlier().take(50).any(may_return)
}
