//! Dropping a statement.

use zurdo_index::Language;

use super::{Candidate, Kind};
use crate::text::Edit;
use crate::tree::Node;

pub(super) fn dropped(node: Node) -> Option<Candidate> {
    if !node.is_code() || !node.is_statement() || !has_an_effect(node) {
        return None;
    }
    // A compiler would object to what only this statement uses.
    let replacement = match node.tree.language {
        Language::Python => "pass".to_owned(),
        Language::JavaScript | Language::TypeScript => ";".to_owned(),
        Language::Rust if !node.text().ends_with(';') => return None,
        Language::Rust | Language::Go => format!("if false {{ {} }}", node.text()),
    };
    Some(Candidate {
        kind: Kind::Statement,
        line: node.line(),
        description: "the statement is left out".to_owned(),
        edit: Edit::new(node.range(), replacement),
    })
}

/// One that makes a variable is left alone: without it, the code only crashes.
fn has_an_effect(statement: Node) -> bool {
    let inner = statement.bare();
    if inner.is_return() || inner.is("raise_statement throw_statement") {
        // Without the last one, a function is as good as empty.
        let body = statement.function().and_then(|it| it.field("body"));
        return body.is_some_and(|body| body.statements().last() != Some(&statement));
    }
    if let Some((target, _)) = inner.assignment() {
        let is_declared_here = inner.is("short_var_declaration let_declaration const_item")
            || inner.tree.language == Language::Python && is_first_value(target);
        return !is_declared_here && !inner.is("static_item");
    }
    inner.is_call()
        || inner.is("augmented_assignment augmented_assignment_expression compound_assignment_expr")
        || inner.is("update_expression inc_statement dec_statement try_expression")
        || inner.is("delete_statement yield yield_expression")
}

/// Whether a Python assignment may be the one that makes its variable or attribute.
fn is_first_value(target: Node) -> bool {
    match target.kind() {
        "subscript" => false,
        "attribute" => target.function_name() == "__init__",
        "identifier" => {
            let is_parameter = |it: Node| it.parameters().contains(&target.text());
            let is_set_on_the_way = |value: Node| {
                let block = value.ancestors().find(|it| it.is_block());
                block.is_some_and(|block| block.contains(target))
            };
            !target.function().is_some_and(is_parameter)
                && !target.value().is_some_and(is_set_on_the_way)
        }
        _ => true,
    }
}
