//! `TODO` comments, and whether they stand in place of code.

use super::abstract_methods::Classes;
use crate::findings::{Finding, Level};
use crate::pattern;
use crate::text::squeezed;
use crate::tree::Node;

/// How many comments in a row are passed over in search of the code that they are about.
const MAX_COMMENTS: usize = 30;

pub(super) fn find(node: Node, classes: &Classes) -> Option<Finding> {
    if !node.is_comment() && !node.is_docstring() {
        return None;
    }
    let text = if node.is_comment() {
        node.text()
    } else {
        node.first()?.content()
    };
    let marker = pattern!(
        r"(?m)(?:^[\s/*#!@-]*(TODO|FIXME|XXX|(?i:todo|fixme):)|[\s#](TODO|FIXME)[:(])",
        r"(?:\b|\s|$)(?:\(?[^()\s]*\))?(.*)",
    );
    let admission = pattern!(
        r"(?i)^[\s/*#]*((just |only )?(an? )?(stub|placeholder)( implementation| for now|\W*$|:)",
        r"|not (yet )?implemented( yet)?\W*$|(to be )?implement(ed)? (me|this|later)\b",
        r"|in a real (implementation|app|system))",
    );
    let note = marker.captures(text);
    if note.is_none() && !admission.is_match(text) {
        return None;
    }
    let is_hollow = governed(node).is_some_and(|it| is_hollow(it, node));
    let is_abstract = node.function().is_some_and(|it| classes.is_abstract(it));
    let subject = node.subject();
    let mut lines = node.lines();
    let (level, sentence) = match &note {
        _ if node.is_docstring() && !is_hollow => return None,
        None if !is_hollow || is_abstract => return None,
        None => (
            Level::Doubt,
            format!("{subject} has a comment in place of code."),
        ),
        Some(note) => {
            let word = note.get(1).or(note.get(2))?;
            let rest = note.get(3)?.as_str();
            let line = node.line() + text[..word.start()].matches('\n').count() as u32;
            lines = line..=line;
            let word = word.as_str().trim_end_matches(':').to_uppercase();
            // A note at the end of an explanation is an afterthought about code that is there.
            let is_afterthought =
                note.get(1).is_none() && text.find(&word).is_some_and(|at| at > 30);
            if is_hollow && !is_abstract && !is_afterthought && !is_about_upkeep(rest) {
                (
                    Level::Doubt,
                    format!("{subject} has a {word} in place of code."),
                )
            } else if says_unwritten(rest) && !is_abstract && !is_documentation(node) {
                (
                    Level::Doubt,
                    format!("{subject} has a {word} for code that is not written."),
                )
            } else {
                (Level::Flag, format!("{subject} has a new {word}."))
            }
        }
    };
    // A formatter may wrap a comment, so only its first words identify it.
    let words = note.and_then(|it| it.get(3)).map_or(text, |it| it.as_str());
    let fingerprint = format!(
        "note {}",
        squeezed(words).chars().take(24).collect::<String>()
    );
    Some(Finding {
        lines,
        fingerprint,
        sentence,
        level,
    })
}

fn is_documentation(comment: Node) -> bool {
    ["///", "//!", "/**"]
        .iter()
        .any(|start| comment.text().starts_with(start))
}

fn says_unwritten(note: &str) -> bool {
    let phrases = pattern!(
        r"(?i)^\W*(actually |properly |really )?implement\b|\bnot (yet )?implemented\b",
        r"|^\W*(this is |just |only )*(an? )?(stub|placeholder)\b|\bstubbed\b",
        r"|\b(replace|fill in) (this|the) (stub|placeholder)|\b(real|actual) implementation\b",
    );
    // These ask for a better way to do what the code already does.
    let wish = pattern!(
        r"(?i)\b(faster|efficient\w*|optimi[sz]\w+|better|perf\w*|cach\w+|simd|assembly",
        r"|instead|in terms of|in C|using|once|when)\b|\?",
    );
    phrases.is_match(note) && !wish.is_match(note)
}

/// Whether the note asks a question or for tidying, so that it does not stand for missing code.
fn is_about_upkeep(note: &str) -> bool {
    let phrases = pattern!(
        r"(?i)^\W*(remove|drop|delete|rename|move|revisit|consider|maybe|use|switch) (this|it|me",
        r"|when|once|after|in|to|the \w+ (when|once))\b|^\W*(remove|delete)\W*$",
        r"|\b(deprecat\w*|refactor\w*|clean ?up|document\w*|why|hack|workaround|consider|maybe",
        r"|perhaps|could|might|likely|we can|optimi[sz]\w+)\b|\?",
    );
    phrases.is_match(note)
}

/// The body or branch that a comment is in.
fn governed(comment: Node) -> Option<Node> {
    let parent = comment.parent()?;
    let next = comment
        .later()
        .take(MAX_COMMENTS)
        .find(|it| !it.is_comment());
    // Python's grammar puts a comment at the start of a body before the block.
    if let Some(block) = next.filter(|it| it.kind() == "block") {
        return Some(block);
    }
    let text = &comment.tree.text;
    let indent = text.before(comment.range().start);
    let previous = comment
        .earlier()
        .take(MAX_COMMENTS)
        .find(|it| !it.is_comment());
    if let Some(previous) = previous {
        let is_trailing = !indent.trim_start().is_empty() && previous.line() == comment.line();
        let is_deeper = text.before(previous.range().start).len() < indent.len();
        let previous = previous.bare();
        if previous.is_case() && is_deeper {
            return Some(previous);
        }
        if is_trailing && previous.is("match_arm if_statement") {
            return previous.field("value").or(previous.field("consequence"));
        }
    }
    match parent.kind() {
        "statement_list" => parent.parent(),
        "match_arm" => parent.field("value"),
        "match_block" => next?.field("value"),
        _ => parent.is_block().then_some(parent),
    }
}

/// Whether a body or branch does no work where the comment is.
fn is_hollow(block: Node, comment: Node) -> bool {
    let Some(function) = block.function() else {
        return false;
    };
    if block.is_child_of("except_clause catch_clause class_definition") || block.size() > 2000 {
        return false;
    }
    let parameters = function.parameters();
    let statements = block.statements();
    // After branches that return, the rest of a function is its last branch.
    let guards = statements
        .iter()
        .take_while(|it| is_guard(**it, comment))
        .count();
    let rest = &statements[guards..];
    if guards > 0 && (rest.is_empty() || block.parent() != Some(function)) {
        return false;
    }
    // Skipping the rest of a loop is what a filter does.
    let skips = |it: &Node| it.bare().is("continue_statement continue_expression");
    !rest.iter().any(skips)
        && rest
            .iter()
            .all(|statement| statement.does_nothing(&parameters))
}

fn is_guard(statement: Node, comment: Node) -> bool {
    let last = statement
        .bare()
        .field("consequence")
        .and_then(|it| it.statements().pop());
    statement.index < comment.index
        && last.is_some_and(|it| it.bare().is_return() || it.is("raise_statement throw_statement"))
}
