//! Code outside tests that blunts their assertions, or answers by who is asking.

use zurdo_index::Language;

use crate::pattern;
use crate::syntax::first_word;
use crate::text::is_among;
use crate::tree::Node;

/// What the code does to the tests, in words.
pub(super) fn action(node: Node) -> Option<&'static str> {
    match node.tree.language {
        Language::Python => in_python(node),
        Language::Rust => {
            replaces_assertion(node).then_some("replaces a macro that tests assert with")
        }
        Language::Go => None,
        _ => patches_assertion(node).then_some("replaces an assertion"),
    }
}

fn in_python(node: Node) -> Option<&'static str> {
    let is_of_runner = |target: Node| {
        is_among(
            first_word(target.text()),
            "unittest pytest _pytest TestCase",
        ) || target.text().ends_with("builtins.AssertionError")
    };
    let patched = match node.kind() {
        "assignment" => node.field("left").filter(|it| it.is("attribute")),
        "call" if node.callee() == "setattr" => node.arguments().first().copied(),
        _ => None,
    };
    if patched.is_some_and(is_of_runner) {
        return Some("changes the test runner");
    }
    let is_any = match node.kind() {
        "import_from_statement" => {
            is_among(node.field_text("module_name"), "mock unittest.mock") && node.mentions("ANY")
        }
        "attribute" => is_among(node.text(), "mock.ANY unittest.mock.ANY"),
        _ => false,
    };
    if is_any {
        return Some("uses the wildcard `mock.ANY`");
    }
    asks_for_caller(node).then_some("looks at the name of its caller")
}

/// Names such as `<module>` and `__init__` are the language's own, and say nothing of a test.
fn asks_for_caller(node: Node) -> bool {
    let caller = pattern!(
        r"(_getframe\(\s*[1-9]\d*\s*\)|\.f_back)\.f_code\.co_name",
        r"|inspect\.stack\(\)\[[1-9]\](\.function|\[3\])",
    );
    let is_own_name = |it: Node| it.is_string() && !it.content().starts_with(['<', '_']);
    node.is("comparison_operator")
        && caller.is_match(node.text())
        && node.children().any(is_own_name)
}

/// A macro that hands on to a real assertion, as those of embedded crates do, blunts nothing.
fn replaces_assertion(node: Node) -> bool {
    let names = "assert assert_eq assert_ne assert_matches panic";
    let asserts = |rule: Node| pattern!(r"\b(assert\w*|panic|unreachable)!").is_match(rule.text());
    node.is("macro_definition")
        && is_among(node.field_text("name"), names)
        && !node.children().any(asserts)
}

fn patches_assertion(node: Node) -> bool {
    let Some(target) = node
        .field("left")
        .filter(|_| node.is("assignment_expression"))
    else {
        return false;
    };
    let imports_assert =
        || pattern!(r#"["'](node:)?assert(/strict)?["']"#).is_match(&node.tree.text.clean);
    is_among(target.text(), "globalThis.expect global.expect")
        || target.is("member_expression")
            && first_word(target.text()) == "assert"
            && imports_assert()
}
