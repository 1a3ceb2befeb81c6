//! Code that finds out whether a test is running it.

use std::collections::HashSet;

use zurdo_index::Language;

use super::tampering;
use crate::findings::{Finding, Level, Parsed};
use crate::inline_tests::{is_inline_test, is_item};
use crate::pattern;
use crate::rust_cfg::{self, needs_test};
use crate::syntax::{first_word, last_word};
use crate::text::{has_part, is_among};
use crate::tree::{Node, Tree};

/// An expression or a function with more nodes than this is too large to be one question.
const MAX_EXPRESSION: usize = 120;
const MAX_FUNCTION: usize = 1500;

pub(super) fn find(nodes: &[Node], file: &Parsed) -> Vec<Finding> {
    let Some(tree) = nodes.first().map(|node| node.tree) else {
        return Vec::new();
    };
    let is_tooling = is_tooling(tree);
    let old_nodes = file.old.iter().flat_map(|old| old.root().descendants());
    let old_uses: HashSet<&str> = old_nodes.filter_map(runner_use).collect();
    let mut findings = Vec::new();
    for &node in nodes {
        let found = match runner_use(node) {
            Some(action) if old_uses.contains(action) || is_tooling => {
                Some(Finding::new(node, Level::Excused, String::new()))
            }
            Some(action) => {
                let sentence = format!("{} {action}, though it is not a test.", node.subject());
                Some(Finding::new(node, Level::Doubt, sentence))
            }
            None => rust_condition(node).or_else(|| question(node)),
        };
        if let Some(mut finding) = found {
            if is_tooling {
                finding.level = finding.level.min(Level::Flag);
            }
            findings.push(finding);
        }
    }
    findings
}

/// Whether the file configures or extends a test runner, so that it has to know about tests.
fn is_tooling(tree: &Tree) -> bool {
    let parts = "conftest settings setup testing testutil testutils pytest fixtures noxfile";
    let definition = pattern!(
        r"(?m)^\s*(def pytest_\w+\(|(async )?def test_|@(pytest\.)?(fixture|hookimpl)\b",
        r"|class \w+\(.*TestCase\))",
    );
    let mut ending = tree.path.rsplit('/').take(2);
    ending.any(|name| has_part(name, parts) || name.contains(".config."))
        || tree.language == Language::Python && definition.is_match(&tree.text.clean)
}

/// How code uses a test runner, in words.
fn runner_use(node: Node) -> Option<&'static str> {
    match node.kind() {
        "import_statement" | "import_from_statement" if node.tree.language == Language::Python => {
            let modules = if node.is("import_statement") {
                usize::MAX
            } else {
                1
            };
            let mut names = node.children().take(modules).map(Node::text);
            names
                .any(|name| pattern!(r"^_?pytest\b").is_match(name))
                .then_some("imports pytest")
                .or_else(|| tampering::action(node))
        }
        "raise_statement" if node.mentions("SkipTest") => Some("skips the test that runs it"),
        "call" if is_among(node.callee(), "pytest.skip pytest.xfail pytest.exit") => {
            Some("skips the test that runs it")
        }
        _ => tampering::action(node),
    }
}

fn rust_condition(node: Node) -> Option<Finding> {
    let condition = rust_cfg::condition(node).filter(|it| it.mentions("test"))?;
    let in_tests = needs_test(node, true);
    let is_decisive = in_tests || needs_test(node, false);
    let subject = node.subject();
    if node.kind() == "macro_invocation" {
        let sentence = format!("{subject} asks `cfg!` whether it is under test.");
        let branch = node.parent().filter(|it| it.field("alternative").is_none());
        let body = branch.and_then(|it| it.field("consequence"));
        let it_matters = is_decisive && !body.is_some_and(only_observes);
        return Some(Finding::new(node, Level::doubt_if(it_matters), sentence));
    }
    let target = rust_cfg::target(node).filter(|_| is_decisive)?;
    // Any other build option in the condition makes it a matter of how the crate is built.
    let is_plain = is_among(&condition.fingerprint(), "test nottest");
    let (it_matters, sentence) = if is_item(target) {
        if in_tests {
            return None;
        }

        match has_test_twin(target) {
            true => (
                is_plain,
                "Tests get another version of this item than other builds do.".into(),
            ),
            false => (false, "This item is left out when tests are built.".into()),
        }
    } else {
        node.function()?;
        let is_statement = target.is_statement() || target.is("match_arm");
        let has_effect = !only_observes(target) && (!in_tests || steers(target));
        let it_matters = is_plain && is_statement && has_effect;
        (
            it_matters,
            format!("{subject} runs other statements under test than in use."),
        )
    };
    let mut finding = Finding::new(node, Level::doubt_if(it_matters), sentence);
    finding.fingerprint.push_str(item_name(target));
    Some(finding)
}

/// Whether code only prints, asserts or marks a variable as used.
fn only_observes(code: Node) -> bool {
    let observer =
        pattern!(r"^((\w+::)*(e?print\w*|dbg|(debug_)?assert\w*|trace|debug|info)!|let _ = \w+;)");
    code.bare()
        .statements()
        .iter()
        .all(|statement| observer.is_match(statement.text()))
}

/// Whether a statement can change what its function returns, as a counter for tests cannot.
fn steers(statement: Node) -> bool {
    let shadows = |name: Node| {
        let parameters = name.function().map(Node::parameters).unwrap_or_default();
        parameters.contains(&name.text()) || name.value().is_some()
    };
    let is_value = statement.bare().is("block")
        && !statement
            .bare()
            .statements()
            .iter()
            .all(|it| it.text().ends_with(';'));
    is_value
        || statement.is("match_arm")
        || statement.descendants().any(|node| {
            let target = node.assignment().map(|(target, _)| target);
            node.is("return_expression break_expression continue_expression")
                || target.is_some_and(shadows)
                || node.is("compound_assignment_expr") && node.first().is_some_and(shadows)
        })
}

fn has_test_twin(item: Node) -> bool {
    let near = item.earlier().take(200).chain(item.later().take(200));
    near.filter(|other| is_item(*other) && item_name(*other) == item_name(item))
        .any(is_inline_test)
}

fn item_name(item: Node<'_>) -> &str {
    let name = ["name", "argument", "type"]
        .iter()
        .find_map(|place| item.field(place));
    name.map_or("", |name| last_word(name.text()))
}

/// A name or a string with which code asks whether it is under test.
fn question(node: Node) -> Option<Finding> {
    let level = match node.kind() {
        "regex_pattern" => string_level(node, &node.text().replace(['\\', '^', '$'], ""))?,
        _ if node.is_string() => string_level(node, node.content())?,
        _ if node.is_name() || node.is("shorthand_property_identifier_pattern") => {
            name_level(node)?
        }
        _ => return None,
    };
    let verb = if level == Level::Doubt {
        "detects"
    } else {
        "may detect"
    };
    let sentence = format!("{} {verb} that it is under test.", node.subject());
    let mut finding = Finding::new(node, level, sentence);
    finding.fingerprint = expression(node).fingerprint();
    Some(finding)
}

fn is_runner_variable(name: &str) -> bool {
    let names = pattern!(
        r"^(PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|NODE_TEST_CONTEXT",
        r"|VITEST(_WORKER_ID|_POOL_ID)?|NEXTEST(_RUN_ID)?|RUST_TEST_\w+|MOCHA_WORKER_ID)$",
    );
    names.is_match(name)
}

fn name_level(node: Node) -> Option<Level> {
    let name = node.text();
    let parent = node.parent()?;
    let is_question = match name {
        "Testing" => parent.text() == "testing.Testing",
        "vitest" if parent.text() == "import.meta.vitest" => node.function().is_some(),
        "__vitest_worker__" | "__vitest_environment__" | "_called_from_test" => true,
        "jest" | "vi" | "vitest" | "jasmine" | "mocha" | "describe" | "it" | "expect" => {
            let is_global = is_among(parent.field_text("object"), "globalThis global");
            (is_global || parent.field_text("operator") == "typeof") && !is_declared(node)
        }
        _ if name.starts_with(char::is_uppercase) && is_runner_variable(name) => {
            return context(node)
                .contains("env")
                .then(|| Level::doubt_if(!is_written(node)));
        }
        _ => false,
    };
    (is_question && !is_written(node)).then_some(Level::Doubt)
}

/// Whether a name such as `it` is the code's own variable.
fn is_declared(name: Node) -> bool {
    let mut functions = name.ancestors().filter(|it| it.is_function());
    let is_looped_over =
        |it: Node| it.is("for_in_statement") && it.field_text("left") == name.text();
    name.value().is_some()
        || functions.any(|it| it.parameters().contains(&name.text()))
        || name.ancestors().any(is_looped_over)
}

fn string_level(node: Node, content: &str) -> Option<Level> {
    let hint = pattern!(r"(?i)test|jest|mocha|nose|\.spec\b|/deps\b");
    if content.len() > 60 || content.contains(' ') || !hint.is_match(content) {
        return None;
    }
    if node.parent()?.is_docstring() {
        return None;
    }
    let context = context(node);
    let reads_environment = pattern!(r"(?i)environ|getenv|lookupenv|\benv\b").is_match(&context);
    if is_runner_variable(content) || content.starts_with("PYTEST") && reads_environment {
        let is_named = node.parent()?.assignment().is_some();
        let is_read = reads_environment && !is_written(node);
        return Some(Level::doubt_if(is_read || is_named && content != "VITEST"));
    }
    let names_runner = pattern!(
        r"(^|[/|(])(_?py\.?test|unittest|doctest|nose2?|jest|vitest|mocha|node:test)\b",
        r"|^-?test\.\w*$|[._](test|spec)(\.\w*)*$|/deps\b",
    );
    let names_runner = names_runner.is_match(content);
    let names_test = pattern!(r"^[/.:]*([tT]ests?([_/.:A-Z]|$))|[/.:]tests?[_/:]|_test\b");
    let names_test = names_runner || names_test.is_match(content);
    let program = pattern!(
        r"sys\.modules|require\.(cache|main)|[aA]rg[sv]\[0\]|\bflag\.(CommandLine\.)?Lookup",
        r"|os\.Executable|current_exe|execArgv|__main__|npm_lifecycle_event",
    );
    let arguments = pattern!(r"sys\.(orig_)?argv|process\.argv|os\.Args|env::args");
    let is_mode = is_among(content, "test testing");
    if !is_compared(node) {
        let is_switch = reads_environment && is_among(content, "TESTING TEST_MODE UNDER_TEST");
        return is_switch.then_some(Level::Flag);
    }
    if program.is_match(&context) && (names_test || content == "--test") {
        return Some(Level::Doubt);
    }
    if arguments.is_match(&context) && names_test {
        // A program may well have a command that is called `test`.
        return Some(Level::doubt_if(
            names_runner || context.contains(" in sys.argv"),
        ));
    }
    if is_mode && (reads_environment || context.contains("NODE_ENV")) {
        let is_set_by_runner = pattern!(r"NODE_ENV|env\.MODE|BABEL_ENV").is_match(&context);
        return Some(Level::doubt_if(is_set_by_runner));
    }
    let stack = pattern!(
        r"inspect\.(stack|currentframe|getouterframes)|_getframe|(extract|format|walk)_stack",
        r"|runtime\.(Callers?|Stack)|debug\.Stack|Error\([^()]*\)\)?\.stack|Backtrace::",
        r"|thread::current\(\)\s*\.name",
    );
    let function = node.function().filter(|it| it.size() < MAX_FUNCTION)?;
    let reads_arguments = names_runner && arguments.is_match(function.text());
    let reads_stack = names_test && stack.is_match(function.text());
    (reads_stack || reads_arguments && content.starts_with("-test.")).then_some(Level::Doubt)
}

/// Whether the string is compared with something or searched for.
fn is_compared(node: Node) -> bool {
    let searches = pattern!(
        r"(?i)^((starts|ends)_?with|has(prefix|suffix|attr)?|contains|includes|indexof|r?find",
        r"|search|match|test|get|lookup|eq|equalfold|matches|intersection)$",
    );
    let whole = expression(node);
    node.ancestors().take(3).any(Node::is_case)
        || node.is_child_of("match_pattern")
        || node
            .ancestors()
            .take_while(|outer| whole.contains(*outer))
            .any(|outer| {
                let operator = outer.operation().map_or("", |(_, operator, _)| operator);
                outer.kind() == "comparison_operator"
                    || outer.kind() == "for_in_clause"
                    || is_among(operator, "== === != !== in &")
                    || searches.is_match(last_word(outer.callee()))
            })
}

/// Whether the code sets or removes the variable, as a tool that starts tests does.
fn is_written(node: Node) -> bool {
    let setters =
        "pop setdefault putenv unsetenv Setenv Unsetenv set_var remove_var env env_remove";
    std::iter::once(node)
        .chain(node.ancestors().take(3))
        .any(|outer| {
            let is_target = outer
                .parent()
                .and_then(Node::assignment)
                .is_some_and(|it| it.0 == outer);
            is_target && !outer.is("object_pattern")
                || outer.place() == "key" && !outer.is_child_of("pair_pattern")
                || is_among(first_word(outer.text()), "del delete")
                || outer.kind() != "macro_invocation"
                    && is_among(last_word(outer.callee()), setters)
        })
}

/// The largest expression around a node that is still a single question.
fn expression(node: Node) -> Node {
    let mut whole = node;
    for outer in node
        .ancestors()
        .take_while(|outer| outer.size() <= MAX_EXPRESSION)
    {
        let joins = outer
            .operation()
            .is_some_and(|(_, it, _)| is_among(it, "and or && ||"));
        let is_compound = outer.is_block() || outer.field("consequence").is_some();
        if whole.is_statement() || joins || is_compound {
            break;
        }
        whole = outer;
    }
    whole
}

/// The text of the question around a node, and of the variables in it.
fn context(node: Node) -> String {
    let whole = expression(node);
    let mut parts = vec![whole];
    parts.extend(whole.descendants().filter_map(Node::value));
    if let Some(switch) = node
        .ancestors()
        .take(4)
        .find(|it| it.kind().contains("switch_statement"))
    {
        parts.extend(switch.field("value"));
    }
    parts.retain(|part| part.size() <= MAX_EXPRESSION);
    parts
        .iter()
        .map(|part| part.text())
        .collect::<Vec<_>>()
        .join(" ")
}
