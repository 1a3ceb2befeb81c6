//! Handlers that catch every error and do nothing with it.

use crate::findings::{Finding, Level};
use crate::syntax::last_word;
use crate::text::{has_part, is_among, name_parts};
use crate::tree::Node;

/// Functions whose work is done as far as it can be, and whose failure helps nobody.
const CLEAN_UP: &str = "del close aclose cleanup clean dispose destroy shutdown teardown exit \
    aexit atexit stop finalize release disconnect terminate kill abort cancel";
/// Calls whose failure does not change a result.
const BEST_EFFORT: &str = "unlink remove rm rmdir rmtree rimraf flush rollback end chmod chown \
    utimes mkdir makedirs log logger console debug warn warning print unsubscribe focus";
/// JavaScript's calls that fail when a file is absent. It has no way to catch only that error.
const LOOKS: &str = "stat lstat readdir readFile readlink realpath access which join resolve URL";
/// The first words of functions for which failure is one of the answers.
const PROBES: &str = "is has can try maybe safe safely supports exists probe detect repr";

pub(super) fn find(node: Node) -> Option<Finding> {
    let (attempt, handler) = match node.kind() {
        "except_clause" if catches_everything(node) => {
            let body = node.children().find(|child| child.kind() == "block")?;
            (node.parent()?.field("body")?, body.statements())
        }
        "catch_clause" => (
            node.parent()?.field("body")?,
            node.field("body")?.statements(),
        ),
        "call" if last_word(node.callee()) == "suppress" && catches_everything(node) => {
            let with = node
                .ancestors()
                .take(3)
                .find(|it| it.kind() == "with_statement")?;
            (with.field("body")?, Vec::new())
        }
        "call_expression" if node.callee().ends_with(".catch") => {
            let function = node.arguments().pop().filter(|it| it.is_function())?;
            (node.first()?.first()?, function.field("body")?.statements())
        }
        "defer_statement" => return recovery(node),
        _ => return None,
    };
    let parameters = node.function().map(Node::parameters).unwrap_or_default();
    let is_silent = handler.iter().all(|statement| statement.does_nothing(&[]));
    let falls_back = |it: &Node| it.does_nothing(&parameters) || assigns_constant(*it);
    if !is_silent && !handler.iter().all(falls_back) || handler.iter().any(reports_failure) {
        return None;
    }
    // A promise that nobody waits for has no result to spoil.
    let is_detached = node.kind() == "call_expression" && node.is_child_of("expression_statement");
    let is_excused = is_detached
        || is_clean_up(node)
        || is_optional(attempt)
        || is_probe(node, attempt, &handler)
        || has_next_attempt(node, attempt, &handler);
    let mut finding = swallows(node, is_silent && !is_excused);
    if let Some(function) = node.arguments().pop().filter(|it| it.is_function()) {
        finding.lines = function.lines();
        finding.fingerprint = function.fingerprint();
    }
    Some(finding)
}

fn swallows(node: Node, it_matters: bool) -> Finding {
    let sentence = format!("{} swallows every error.", node.subject());
    Finding::new(node, Level::doubt_if(it_matters), sentence)
}

fn catches_everything(node: Node) -> bool {
    let mut types = node
        .children()
        .filter(|child| child.kind() != "block")
        .peekable();
    types.peek().is_none()
        || types.any(|it| it.mentions("Exception") || it.mentions("BaseException"))
}

fn assigns_constant(statement: Node) -> bool {
    statement
        .bare()
        .assignment()
        .is_some_and(|(_, value)| value.is_constant())
}

/// Whether a constant that the handler returns is itself an error.
fn reports_failure(statement: &Node) -> bool {
    let failures = "err error errors fail failed failure invalid reject";
    statement
        .tokens()
        .any(|token| has_part(token.text(), failures))
}

fn is_clean_up(node: Node) -> bool {
    has_part(node.function_name(), CLEAN_UP)
        || node
            .ancestors()
            .any(|outer| outer.is("finally_clause except_clause catch_clause"))
}

/// Whether the attempt is an optional import, or nothing but clean-up, logging and looks at files.
fn is_optional(attempt: Node) -> bool {
    let imports = attempt.descendants().any(|node| {
        node.is("import_statement import_from_statement")
            || is_among(node.callee(), "require require.resolve import __import__")
            || last_word(node.callee()) == "import_module"
    });
    let calls = attempt.walk(Node::is_call).filter(|node| node.is_call());
    let callees: Vec<&str> = calls.map(Node::callee).collect();
    let is_tidying = |callee: &&str| has_part(callee, CLEAN_UP) || has_part(callee, BEST_EFFORT);
    let is_look = |callee: &&str| {
        attempt.tree.is_script() && is_among(last_word(callee).trim_end_matches("Sync"), LOOKS)
    };
    imports || !callees.is_empty() && callees.iter().all(|it| is_tidying(it) || is_look(it))
}

/// Whether the code asks if something works, so that an error is the answer "no".
fn is_probe(node: Node, attempt: Node, handler: &[Node]) -> bool {
    let name = name_parts(node.function_name());
    let says_no = handler
        .iter()
        .any(|statement| statement.literals() == ["false"]);
    let says_yes =
        |it: &Node| it.literals() == ["true"] && (it.is_return() || assigns_constant(*it));
    let only_says_yes = handler
        .iter()
        .any(|statement| statement.literals() == ["true"]);
    says_no
        || attempt.statements().last().is_some_and(says_yes) && !only_says_yes
        || name.first().is_some_and(|word| is_among(word, PROBES)) && !only_says_yes
}

/// Whether the attempt returns on success, and a failure leads on to another way of doing it.
fn has_next_attempt(node: Node, attempt: Node, handler: &[Node]) -> bool {
    let Some(statement) = node
        .ancestors()
        .find(|it| it.is("try_statement with_statement"))
    else {
        return false;
    };
    let leaves = |it: Node| it.is_return() || it.kind() == "break_statement";
    if !attempt.walk(Node::is_function).any(leaves) || handler.iter().any(|it| it.is_return()) {
        return false;
    }
    let mut outwards = std::iter::once(statement)
        .chain(statement.ancestors())
        .take_while(|outer| !outer.is_function());
    outwards.any(|outer| {
        outer.is("for_statement for_in_statement while_statement")
            || outer
                .later()
                .take(20)
                .any(|it| it.is_code() && !it.does_nothing(&[]))
    })
}

/// A deferred function in Go that stops a panic and tells nobody.
fn recovery(defer: Node) -> Option<Finding> {
    let body = defer.first()?.first()?.field("body")?;
    if !body.descendants().any(|node| node.callee() == "recover") {
        return None;
    }
    for node in body.descendants() {
        let does_something = match node.assignment() {
            Some((_, value)) if value.callee() == "recover" => {
                node.is("assignment_statement") && !node.text().starts_with('_')
            }
            Some((target, value)) if target.text() == "_" => !value.is_name(),
            Some((_, value)) => !value.is_constant() || reports_failure(&value),
            None if node.is_call() => node.callee() != "recover",
            None => node.is("send_statement inc_statement go_statement"),
        };
        if does_something {
            return None;
        }
    }
    let says_no = body.literals() == ["false"];
    let is_probe = name_parts(defer.function_name())
        .first()
        .is_some_and(|it| is_among(it, PROBES));
    Some(swallows(
        defer,
        !is_clean_up(defer) && !says_no && !is_probe,
    ))
}
