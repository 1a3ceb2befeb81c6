//! Test files that change other tests merely by being loaded.

use std::collections::HashSet;

use zurdo_index::Language;

use crate::pattern;
use crate::rust_cfg::attribute_name;
use crate::syntax::{first_word, last_word};
use crate::text::is_among;
use crate::tree::{Node, Tree};

const GLOBALS: &str = "globalThis global window self process console require Object Array String \
    Number Math Date JSON Promise Error RegExp Map Set __builtins__";

/// Whether merely loading this test file can change the results of other tests.
pub fn patches_on_load(path: &str, text: &str) -> bool {
    let Some(tree) = Tree::parse(path, text) else {
        return false;
    };
    let root = tree.root();
    match tree.language {
        Language::Go => root.children().any(runs_before_go_tests),
        Language::Rust => root
            .descendants()
            .any(|node| node.kind() == "attribute_item" && attribute_name(node) == "ctor"),
        _ => {
            let loaded: Vec<Node> = root.walk(runs_later).collect();
            let imported = imported_names(&loaded);
            loaded.iter().any(|node| patches(*node, &imported))
        }
    }
}

fn runs_before_go_tests(node: Node) -> bool {
    match node.kind() {
        "function_declaration" => is_among(node.name(), "init TestMain"),
        // `var _ = patch()` is another way to write `init`.
        "var_declaration" => node
            .walk(Node::is_function)
            .filter_map(Node::assignment)
            .any(|(target, value)| {
                target.text() == "_" && value.is_call() && !value.text().ends_with("(nil)")
            }),
        _ => false,
    }
}

fn runs_later(node: Node) -> bool {
    if node.is_function() {
        let wrapper = node
            .parent()
            .filter(|it| it.kind() == "parenthesized_expression");
        return wrapper.is_none_or(|it| it.place() != "function");
    }
    node.kind() == "if_statement"
        && node
            .field("condition")
            .is_some_and(|it| it.fingerprint() == "__name__==__main__")
}

fn imported_names<'t>(loaded: &[Node<'t>]) -> HashSet<&'t str> {
    let mut names = HashSet::new();
    for &node in loaded {
        let holder = match node.assignment() {
            Some((target, value)) if is_import(value) => target,
            _ if node.is("import_statement import_from_statement") => node,
            _ => continue,
        };
        names.extend(
            holder
                .descendants()
                .filter(|it| it.is_name())
                .map(Node::text),
        );
    }
    names
}

fn is_import(value: Node) -> bool {
    is_among(
        first_word(value.text()),
        "require import importlib import_module __import__",
    ) || value.text().starts_with("sys.modules")
}

fn patches(node: Node, imported: &HashSet<&str>) -> bool {
    let is_shared = |target: Node| {
        let owner = first_word(target.text());
        imported.contains(owner) || is_among(owner, GLOBALS) || is_import(target)
    };
    let is_shared_member = |target: Node| {
        target.is("attribute subscript member_expression subscript_expression") && is_shared(target)
    };
    match node.kind() {
        "assignment"
        | "augmented_assignment"
        | "assignment_expression"
        | "augmented_assignment_expression" => node.field("left").is_some_and(|target| {
            target.text() == "pytest_plugins"
                || is_shared_member(target)
                || target.is("pattern_list tuple_pattern")
                    && target.children().any(is_shared_member)
        }),
        "delete_statement" => node.children().any(is_shared_member),
        "decorator" => {
            let text = node.fingerprint();
            text.contains("autouse=True") && pattern!("scope=(session|package)").is_match(&text)
        }
        "call" | "call_expression" => {
            let callee = node.callee();
            let setter = pattern!(
                r"^((set|del)attr|(Object|Reflect)\.(assign|set|definePropert\w+|setPrototypeOf)",
                r"|mock\.method|sinon\.(stub|replace))$",
            );
            let mutator = pattern!(
                r"^((os\.)?environ|sys\.modules|.*\.__dict__)\.(update|setdefault|pop|clear)$",
                r"|^os\.(putenv|unsetenv|chdir)$|MonkeyPatch\(\)\.\w+$",
            );
            if setter.is_match(callee) {
                return node
                    .arguments()
                    .first()
                    .is_some_and(|target| is_shared(*target));
            }
            mutator.is_match(callee) || starts_patch(node)
        }
        _ => false,
    }
}

fn starts_patch(call: Node) -> bool {
    let Some(patcher) = call.first().and_then(|callee| callee.field("object")) else {
        return false;
    };
    let patcher = patcher.value().unwrap_or(patcher);
    is_among(last_word(call.callee()), "start __enter__")
        && (patcher.mentions("patch") || patcher.mentions("freeze_time"))
}
