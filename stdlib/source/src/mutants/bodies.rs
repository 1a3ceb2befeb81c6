//! Ending a function before it does anything. Its body stays, so that no compiler objects to a
//! variable or an import that is no longer used.

use std::collections::BTreeSet;

use zurdo_index::Language;

use super::{Candidate, Kind};
use crate::syntax::last_word;
use crate::text::{Edit, is_among};
use crate::tree::Node;

/// `None` unless the function is new, or the work has changed every one of its statements.
pub(super) fn emptied(function: Node, is_new: bool, lines: &BTreeSet<u32>) -> Option<Candidate> {
    let statements = function.field("body")?.statements();
    let is_changed = |statement: &Node| statement.lines().all(|line| lines.contains(&line));
    let is_rewritten = statements.iter().all(is_changed);
    if !(is_rewritten || is_new && statements.iter().any(is_changed)) || is_trivial(&statements) {
        return None;
    }
    let edit = match function.tree.language {
        Language::Python => starting_with(function, "return", "None"),
        Language::JavaScript => starting_with(function, "return;", "undefined"),
        Language::TypeScript => starting_with(
            function,
            "if (true as boolean) return undefined as never;",
            "(undefined as never)",
        ),
        Language::Rust => {
            let value = rust_value(function);
            starting_with(function, &format!("if true {{ return {value}; }}"), value)
        }
        Language::Go => {
            let statement = format!("if true {{ return {} }};", go_values(function));
            starting_with(function, &statement, "")
        }
    };
    Some(Candidate {
        kind: Kind::Body,
        line: function.line(),
        description: "the function returns at once".to_owned(),
        edit: edit?,
    })
}

pub(super) fn failing(function: Node) -> Option<Edit> {
    match function.tree.language {
        Language::Python => starting_with(function, "raise BaseException", "1 / 0"),
        Language::JavaScript | Language::TypeScript => starting_with(
            function,
            "if (Date.now()) throw new Error();",
            "(() => { throw new Error(); })()",
        ),
        Language::Rust => starting_with(function, "if true { panic!(); }", "panic!()"),
        Language::Go => starting_with(function, "if true { panic(0) };", ""),
    }
}

/// Lets the function run as before, but return nothing of use.
pub(super) fn without_results(function: Node) -> Vec<Edit> {
    let language = function.tree.language;
    if language == Language::Rust && function.field("return_type").is_none() {
        return Vec::new();
    }
    let mut edits = Vec::new();
    for result in function.results() {
        if result.is_return() || is_trivial(&[result]) {
            continue;
        }
        let mut replaced = result;
        let text = match language {
            Language::Python => "None".to_owned(),
            Language::JavaScript => "undefined".to_owned(),
            Language::TypeScript => "(undefined as never)".to_owned(),
            Language::Rust => {
                let value = rust_value(function);
                format!("if true {{ {value} }} else {{ {} }}", result.text())
            }
            Language::Go => {
                replaced = result
                    .ancestors()
                    .find(|it| it.is_return())
                    .unwrap_or(result);
                let values = go_values(function);
                format!("if true {{ return {values} }}; {}", replaced.text())
            }
        };
        edits.push(Edit::new(replaced.range(), text));
    }
    edits
}

/// Whether the body does no more than an empty one might.
fn is_trivial(statements: &[Node]) -> bool {
    let nothing = "pass ... return returnNone returnnull returnundefined returnnil returnfalse \
                   returnFalse return0 false 0 None Ok";
    match statements {
        [] => true,
        [only] => only.fingerprint().is_empty() || is_among(&only.fingerprint(), nothing),
        _ => false,
    }
}

/// Puts `statement` first in the body. A body that is one expression becomes `expression`.
fn starting_with(function: Node, statement: &str, expression: &str) -> Option<Edit> {
    let body = function.field("body")?;
    if !body.is_block() {
        return Some(Edit::new(body.range(), expression));
    }
    let start = body.statements().first()?.range().start;
    let before = function.tree.text.before(start);
    let separator = match function.tree.language {
        _ if before.trim().is_empty() => format!("\n{before}"),
        Language::Python => "; ".to_owned(),
        _ => " ".to_owned(),
    };
    Some(Edit::new(start..start, format!("{statement}{separator}")))
}

fn rust_value(function: Node) -> &'static str {
    let Some(returned) = function.field("return_type") else {
        return "Default::default()";
    };
    let outer = returned.text().split('<').next().unwrap_or_default();
    match last_word(outer) {
        "Result" => "Ok(Default::default())",
        _ => "Default::default()",
    }
}

/// The zero value of each result. Named results need none.
fn go_values(function: Node) -> String {
    let Some(result) = function.field("result") else {
        return String::new();
    };
    if result.kind() != "parameter_list" {
        return format!("*new({})", result.text());
    }
    let mut values = Vec::new();
    for declared in result.children() {
        if declared.field("name").is_some() {
            return String::new();
        }
        values.push(format!("*new({})", declared.field_text("type")));
    }
    values.join(", ")
}
