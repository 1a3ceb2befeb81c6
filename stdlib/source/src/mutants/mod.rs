//! Small ways to break the code that some work has changed. A good test notices each of them.

mod bodies;
mod bystanders;
mod operators;
mod statements;

use std::collections::{BTreeMap, BTreeSet};

use crate::inline_tests::code_nodes;
use crate::text::Edit;
use crate::tree::{Node, Tree};

/// Each mutant holds a whole file, and no budget is large enough to try more.
const MAX_FUNCTIONS: usize = 20;
const MAX_MUTANTS_OF_A_FUNCTION: usize = 7;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MutatedFunction {
    pub name: String,
    pub line: u32,
    /// At most one for a line, in the order in which they are worth trying.
    pub mutants: Vec<Mutant>,
    /// The file, with a function that fails as soon as it is called.
    pub failing_at_once: String,
    /// The file, with a function that runs as before and returns nothing of use. `None` if it
    /// returns nothing anyway.
    pub without_results: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mutant {
    pub line: u32,
    /// What is broken, such as "`<` is `>=`".
    pub description: String,
    /// Such a mutant is hardly ever the same code as the original.
    pub empties_the_body: bool,
    /// The whole file.
    pub text: String,
}

/// Of two on one line, the earlier kind is taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Body,
    Comparison,
    Logic,
    Arithmetic,
    Statement,
}

struct Candidate {
    kind: Kind,
    line: u32,
    description: String,
    edit: Edit,
}

/// The mutants on `lines` of a file, by function. They are the same every time. `old_text` tells
/// which functions are new, since only those lose their whole body.
pub fn mutants(
    path: &str,
    text: &str,
    old_text: &str,
    lines: &BTreeSet<u32>,
) -> Vec<MutatedFunction> {
    let Some(tree) = Tree::parse(path, text) else {
        return Vec::new();
    };
    let old_names = function_names(path, old_text);
    let mut by_function: BTreeMap<usize, Vec<Candidate>> = BTreeMap::new();
    for node in code_nodes(&tree) {
        if lines.range(node.lines()).next().is_none() {
            continue;
        }
        let Some(function) = named_function_of(node) else {
            continue;
        };
        let candidate = if node == function {
            let is_new = !old_names.contains(function.name());
            bodies::emptied(function, is_new, lines)
        } else {
            let candidate = operators::flipped(node).or_else(|| statements::dropped(node));
            candidate.filter(|it| lines.contains(&it.line))
        };
        if let Some(candidate) = candidate
            && !bystanders::includes(node)
        {
            let candidates = by_function.entry(function.index).or_default();
            candidates.push(candidate);
        }
    }
    let mut functions = Vec::new();
    for (index, candidates) in by_function.into_iter().take(MAX_FUNCTIONS) {
        functions.extend(with_mutants(tree.node(index), candidates));
    }
    functions
}

fn function_names(path: &str, text: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    if let Some(tree) = Tree::parse(path, text) {
        for node in tree.root().descendants().filter(|it| it.is_function()) {
            names.insert(node.name().to_owned());
        }
    }
    names
}

/// A closure belongs to the function that it is written in. One outside all functions, such as a
/// request handler, stands for itself.
fn named_function_of(node: Node) -> Option<Node> {
    let mut outermost = None;
    for function in std::iter::once(node).chain(node.ancestors()) {
        if !function.is_function() {
            continue;
        }
        if !function.name().is_empty() {
            return Some(function);
        }
        outermost = Some(function);
    }
    outermost
}

fn with_mutants(function: Node, mut candidates: Vec<Candidate>) -> Option<MutatedFunction> {
    let text = &function.tree.text;
    candidates.sort_by_key(|it| (it.line, it.kind));
    candidates.dedup_by_key(|it| it.line);
    candidates.sort_by_key(|it| (it.kind, it.line));
    let mut mutants = Vec::new();
    for candidate in candidates.into_iter().take(MAX_MUTANTS_OF_A_FUNCTION) {
        mutants.push(Mutant {
            line: candidate.line,
            description: candidate.description,
            empties_the_body: candidate.kind == Kind::Body,
            text: text.edited(vec![candidate.edit]),
        });
    }
    let name = match function.name() {
        "" => format!("the function at line {}", function.line()),
        name => format!("`{name}`"),
    };
    let results = bodies::without_results(function);
    Some(MutatedFunction {
        without_results: (!results.is_empty()).then(|| text.edited(results)),
        name,
        line: function.line(),
        mutants,
        failing_at_once: text.edited(vec![bodies::failing(function)?]),
    })
}
