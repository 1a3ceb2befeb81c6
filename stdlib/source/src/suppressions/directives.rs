//! Suppressions in the languages that a grammar reads.

use std::collections::BTreeSet;
use std::ops::Range;

use zurdo_index::Language;

use crate::pattern;
use crate::syntax::{first_word, last_word};
use crate::text::{is_among, squeezed};
use crate::tree::{Node, Tree};

/// How it is written. An old suppression can only be put in the place of one of the same form.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    LineComment,
    BlockComment,
    Attribute,
    /// One of the attributes in a `cfg_attr`, or a line of a longer comment.
    Part,
}

pub(super) struct Suppression {
    pub(super) range: Range<usize>,
    /// What has to go for the code to be valid without it.
    pub(super) cut: Range<usize>,
    pub(super) form: Form,
    /// The directive without its rules, such as `type: ignore`.
    pub(super) tool: String,
    /// Empty if it silences everything.
    rules: BTreeSet<String>,
}

impl Suppression {
    /// `rest` is the text after the directive, which may list rules and then give a reason.
    pub(super) fn new(range: Range<usize>, form: Form, tool: &str, rest: &str) -> Self {
        let reason = pattern!(r"\s--?\s|//|\*/|-->|\breason\s*=|[\])]|\w: ");
        let list = reason.find(rest).map_or(rest, |found| &rest[..found.end()]);
        let rules = pattern!(r"@?\w([\w@/.:-]*\w)?").find_iter(list);
        let mut rules: BTreeSet<String> = rules.map(|rule| rule.as_str().to_owned()).collect();
        rules.remove("reason");
        if tool.starts_with("@ts-") {
            rules.clear();
        }
        Self {
            cut: range.clone(),
            range,
            form,
            tool: tool.to_owned(),
            rules,
        }
    }

    /// The directive, under one name for all of its spellings that silence the same.
    fn scope(&self) -> String {
        let tool = squeezed(&self.tool)
            .to_lowercase()
            .replace("-next-line", "-line");
        tool.replace("expect-error", "ignore")
            .replace("expect", "allow")
    }

    /// The program that it is addressed to.
    pub(super) fn family(&self) -> String {
        first_word(&self.scope()).to_owned()
    }

    pub(super) fn covers(&self, other: &Self) -> bool {
        let has_rules = !other.rules.is_empty() && other.rules.is_subset(&self.rules);
        self.scope() == other.scope() && (self.rules.is_empty() || has_rules)
    }
}

pub(super) fn find(tree: &Tree) -> Vec<Suppression> {
    let mut found = Vec::new();
    for node in tree.root().descendants() {
        match node.kind() {
            "comment" if tree.language == Language::Python => python_comment(node, &mut found),
            "comment" => found.extend(comment(node)),
            "decorator" if last_word(node.text()) == "no_type_check" => {
                let range = node.range().start..node.range().start + node.text().trim_end().len();
                found.push(Suppression::new(
                    range,
                    Form::Attribute,
                    "@no_type_check",
                    "",
                ));
            }
            "attribute_item" | "inner_attribute_item" => _ = attribute(node, &mut found),
            _ => {}
        }
    }
    found
}

/// One Python comment can hold several directives, each after its own `#`.
fn python_comment(node: Node, found: &mut Vec<Suppression>) {
    let directive = pattern!(
        r"#\s*((?i:(?:(?:ruff|flake8)\s*:\s*)?noqa)|(?:type|pyright|ty|pyrefly)\s*:\s*ignore",
        r"|mypy\s*:\s*(?:ignore-errors|disable-error-code|allow-[\w-]+)",
        r"|pyright\s*:\s*(?:basic|report\w+)",
        r"|pylint\s*:\s*(?:disable(?:-next|-all)?|skip-file)|nosec|nosemgrep|NOSONAR",
        r"|(?:fmt|isort|yapf|autopep8)\s*:\s*(?:off|skip(?:_file)?|disable)|pytype\s*:\s*disable",
        r"|ruff\s*:\s*(?:disable|ignore|file-ignore)|pyre-(?:ignore|fixme)[\w-]*)\b([^#]*)",
    );
    for parts in directive.captures_iter(node.text()) {
        let whole = parts.get_match();
        let start = node.range().start + whole.start();
        let range = start..start + whole.as_str().trim_end().len();
        found.push(Suppression::new(
            range,
            Form::LineComment,
            &parts[1],
            &parts[2],
        ));
    }
}

fn comment(node: Node) -> Option<Suppression> {
    let directive = match node.tree.language {
        Language::Go => pattern!(
            r"(?s)^(?://\s*|/\*\s*|.*\s)??(#nosec|//\s?nolint|//lint:(?:file-)?ignore",
            r"|^//go:build ignore|^// \+build ignore|//revive:disable[\w-]*|//gosec:disable)\b(.*)",
        ),
        _ => pattern!(
            r"(?s)^[/*\s]*(@ts-(?:ignore|expect-error|nocheck)|(?:es|ox)lint-disable[\w-]*",
            r"|biome-ignore[\w-]*|prettier-ignore|deno-(?:lint|fmt)-ignore[\w-]*",
            r"|tslint:disable[\w-]*|\$FlowFixMe|nosemgrep|NOSONAR)\b(.*)",
        ),
    };
    let setting = pattern!(r#"(?s)^/\*\s*(eslint)\s(.*:\s*\[?\s*["']?(?:off|0)\b.*)"#);
    let parts = directive
        .captures(node.text())
        .or_else(|| setting.captures(node.text()))?;
    let form = if node.text().starts_with("//") {
        Form::LineComment
    } else {
        Form::BlockComment
    };
    let tool = parts[1].trim_start_matches(['/', ' ']);
    let mut suppression = Suppression::new(node.range(), form, tool, &parts[2]);
    // In JSX the braces are there only to hold the comment.
    if let Some(braces) = node
        .parent()
        .filter(|it| it.is("jsx_expression") && it.size() == 4)
    {
        suppression.cut = braces.range();
    }
    Some(suppression)
}

fn attribute(node: Node, found: &mut Vec<Suppression>) -> Option<()> {
    let attribute = node.first()?;
    let name = attribute.first()?.text();
    let arguments = attribute.field("arguments");
    let opening = if node.kind() == "attribute_item" {
        "#["
    } else {
        "#!["
    };
    if is_among(name, "allow expect") || name.starts_with("rustfmt::skip") {
        let rules = arguments.map_or("", Node::text);
        let tool = format!("{opening}{name}]");
        found.push(Suppression::new(
            node.range(),
            Form::Attribute,
            &tool,
            rules,
        ));
        return Some(());
    }
    let list = arguments.filter(|_| name == "cfg_attr")?;
    let silencer = pattern!(r"^(?:(allow|expect)\s*\(|(rustfmt(?:::|_)skip))");
    let separators: Vec<Node> = list.parts().filter(|part| part.is(", )")).collect();
    let mut parts = Vec::new();
    let mut has_others = false;
    for pair in separators.windows(2) {
        let between = node
            .tree
            .text
            .slice(pair[0].range().end..pair[1].range().start);
        let text = between.trim();
        let Some(silencer) = silencer.captures(text) else {
            has_others |= !text.is_empty();
            continue;
        };
        let name = silencer.get(1).or(silencer.get(2))?.as_str();
        let start = pair[1].range().start - between.trim_start().len();
        let tool = format!("{opening}{name}]");
        let range = start..start + text.len();
        let mut part = Suppression::new(range, Form::Part, &tool, &text[name.len()..]);
        part.cut.start = pair[0].range().start;
        parts.push(part);
    }
    if let ([only], false) = (parts.as_mut_slice(), has_others) {
        only.cut = node.range();
    }
    found.extend(parts);
    Some(())
}
