//! Lines that cannot run on this operating system.

use std::collections::BTreeSet;

use zurdo_index::Language;

use crate::pattern;
use crate::rust_cfg::{self, all, any};
use crate::syntax::last_word;
use crate::text::{Text, is_among, words};
use crate::tree::{Node, Tree};

const GO_SYSTEMS: &str = "aix android darwin dragonfly freebsd illumos ios js linux netbsd \
    openbsd plan9 solaris wasip1 windows zos";
const GO_ARCHITECTURES: &str =
    "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm";
/// A condition that is nested deeper than this counts as unknown.
const MAX_NESTING: usize = 6;

/// The lines of a file that cannot run on this machine's operating system.
pub fn other_platform_lines(path: &str, text: &str) -> BTreeSet<u32> {
    System(std::env::consts::OS).foreign_lines(path, text)
}

/// An operating system, by the name that Rust gives it.
#[derive(Clone, Copy)]
pub(crate) struct System(pub(crate) &'static str);

impl System {
    pub(crate) fn foreign_lines(self, path: &str, text: &str) -> BTreeSet<u32> {
        let whole = || (1..=Text::new(text).line_count()).collect();
        if self.excludes_name(path, text) {
            return whole();
        }
        let Some(tree) = Tree::parse(path, text) else {
            return BTreeSet::new();
        };
        if self.excludes_file(&tree) {
            return whole();
        }
        let mut lines = BTreeSet::new();
        for node in tree.root().descendants() {
            if !lines.contains(&node.line()) {
                self.add_lines(node, &mut lines);
            }
        }
        lines
    }

    /// Whether a name such as `win32` or `posix` means this system. `None` if it names none.
    fn is(self, name: &str) -> Option<bool> {
        let name = name.to_lowercase();
        let meant = match name.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
            "posix" | "unix" => return Some(self.0 != "windows"),
            "win" | "windows" | "nt" | "windows_nt" => "windows",
            "darwin" | "macos" | "osx" => "macos",
            other if is_among(other, GO_SYSTEMS) => other,
            other @ ("cygwin" | "msys" | "sunos" | "emscripten" | "wasi" | "wasm" | "plan"
            | "wasip" | "redox" | "haiku" | "fuchsia") => other,
            _ => return None,
        };
        Some(meant == self.0)
    }

    fn excludes_name(self, path: &str, text: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        if Language::of(path) == Some(Language::Go) {
            let mut parts: Vec<&str> = stem.split('_').skip(1).collect();
            parts.pop_if(|part| *part == "test");
            parts.pop_if(|part| is_among(part, GO_ARCHITECTURES));
            let system = parts.last().filter(|part| is_among(part, GO_SYSTEMS));
            return system.is_some_and(|system| self.is(system) == Some(false));
        }
        let stem = stem.trim_matches('_');
        let last = stem.rsplit(['_', '.', '-']).next().unwrap_or(stem);
        // `sliding_windows.py` is not about an operating system.
        let is_ambiguous = last == "windows" && stem != last && !stem.ends_with(".windows");
        let evidence = pattern!(r"(?i)win32|winreg|windll|msvcrt|winapi|windows_sys|powershell");
        is_among(
            last,
            "windows win32 darwin macos osx linux posix unix freebsd",
        ) && self.is(last) == Some(false)
            && (!is_ambiguous || evidence.is_match(text))
    }

    fn excludes_file(self, tree: &Tree) -> bool {
        let root = tree.root();
        match tree.language {
            Language::Go => root
                .parts()
                .take_while(|node| node.is_comment())
                .any(|comment| {
                    let tags = comment.text().strip_prefix("//go:build ");
                    tags.is_some_and(|tags| self.build_tags(tags) == Some(false))
                }),
            Language::Python => root
                .children()
                .any(|statement| self.always_leaves(statement)),
            Language::Rust => root.children().any(|node| {
                node.kind() == "inner_attribute_item" && self.holds(node, 0) == Some(false)
            }),
            _ => false,
        }
    }

    /// The value of the expression after `//go:build`.
    fn build_tags(self, tags: &str) -> Option<bool> {
        /// An open parenthesis: its finished alternatives, and the terms of the current one.
        #[derive(Default)]
        struct Group {
            alternatives: Vec<Option<bool>>,
            terms: Vec<Option<bool>>,
            negates: bool,
        }
        let mut open = vec![Group::default()];
        let closed = format!("({tags})");
        for token in pattern!(r"[\w.]+|\|\||[!()]").find_iter(&closed) {
            let group = open.last_mut()?;
            let value = match token.as_str() {
                "!" => {
                    group.negates = !group.negates;
                    continue;
                }
                "||" => {
                    group
                        .alternatives
                        .push(all(&std::mem::take(&mut group.terms)));
                    continue;
                }
                "(" => {
                    open.push(Group::default());
                    continue;
                }
                ")" => {
                    let mut group = open.pop()?;
                    group.alternatives.push(all(&group.terms));
                    any(&group.alternatives)
                }
                tag => self.is(tag),
            };
            let group = open.last_mut()?;
            let negates = std::mem::take(&mut group.negates);
            group.terms.push(value.map(|value| value != negates));
        }
        all(&open.pop()?.terms)
    }

    fn add_lines(self, node: Node, lines: &mut BTreeSet<u32>) {
        match node.kind() {
            "attribute_item" | "inner_attribute_item" if self.holds(node, 0) == Some(false) => {
                if let Some(target) = rust_cfg::target(node) {
                    lines.extend(node.line().min(target.line())..=*target.lines().end());
                }
            }
            "if_statement" | "elif_clause" | "if_expression" => {
                let Some(condition) = node.field("condition") else {
                    return;
                };
                let mut foreign = Vec::new();
                let mut last_run = *condition.lines().end();
                match (self.holds(condition, 0), node.field("consequence")) {
                    (Some(false), Some(body)) => foreign.extend(body.statements()),
                    (Some(true), Some(body)) => {
                        last_run = *body.statements().last().unwrap_or(&condition).lines().end();
                        foreign.extend(body.later());
                        let statement = node.parent().filter(|it| it.is("expression_statement"));
                        if node.kind() == "elif_clause" || self.always_leaves(node) {
                            foreign.extend(statement.unwrap_or(node).later());
                        }
                    }
                    _ => {}
                }
                for part in foreign.into_iter().filter(|part| part.is_code()) {
                    lines.extend(part.lines().filter(|line| *line > last_run));
                }
            }
            "switch_statement"
            | "expression_switch_statement"
            | "match_statement"
            | "match_expression" => self.add_cases(node, lines),
            _ => {}
        }
    }

    fn add_cases(self, switch: Node, lines: &mut BTreeSet<u32>) {
        if !switch
            .field("value")
            .or(switch.field("subject"))
            .is_some_and(is_system_name)
        {
            return;
        }
        let mut falls_through = false;
        let mut is_taken = false;
        for case in switch.field("body").unwrap_or(switch).children() {
            if !case.is_case() && !case.is("case_clause match_arm") {
                continue;
            }
            let label = case
                .first()
                .filter(|_| !case.is("switch_default default_case"));
            let names = label.map(Node::literals).unwrap_or_default();
            let values: Vec<_> = names.iter().map(|name| self.is(name)).collect();
            let holds = if names.is_empty() {
                is_taken.then_some(false)
            } else {
                any(&values)
            };
            let is_foreign = holds == Some(false) && !falls_through;
            let body = match case.is_case() {
                true => Some(case),
                false => case.field("consequence").or(case.field("value")),
            };
            let statements = body.map(Node::statements).unwrap_or_default();
            if is_foreign {
                lines.extend(statements.iter().flat_map(|statement| statement.lines()));
            }
            is_taken |= holds == Some(true);
            let stops = statements
                .last()
                .is_some_and(|it| it.is("break_statement") || leaves(*it));
            falls_through = switch.tree.is_script() && !is_foreign && !stops;
        }
    }

    /// Whether, on this system, nothing after this statement runs.
    fn always_leaves(self, statement: Node) -> bool {
        if statement.kind() == "assert_statement" {
            return statement
                .first()
                .is_some_and(|it| self.holds(it, 0) == Some(false));
        }
        let Some(condition) = statement.field("condition") else {
            return false;
        };
        let body = match self.holds(condition, 0) {
            Some(true) => statement.field("consequence"),
            Some(false) => statement
                .field("alternative")
                .and_then(|it| it.field("body")),
            None => None,
        };
        body.and_then(|body| body.statements().pop())
            .is_some_and(leaves)
    }

    /// The value of a condition on this system, if that settles it.
    fn holds(self, condition: Node, nesting: usize) -> Option<bool> {
        let node = condition.bare();
        if nesting > MAX_NESTING {
            return None;
        }
        let inner = |node| self.holds(node, nesting + 1);
        if let Some(condition) = rust_cfg::condition(node) {
            return rust_cfg::evaluate(condition, |name, value| match name {
                "windows" | "unix" => self.is(name),
                "target_os" => Some(value == self.0),
                "target_family" => self.is(value),
                "target_vendor" if value == "apple" => self.is("macos"),
                _ => None,
            });
        }
        if let Some((left, operator, right)) = node.operation() {
            return match operator {
                "and" | "&&" => all(&[inner(left), inner(right)]),
                "or" | "||" => any(&[inner(left), inner(right)]),
                "==" | "===" | "in" => self.compare(left, right),
                "!=" | "!==" | "not in" => self.compare(left, right).map(|value| !value),
                _ => None,
            };
        }
        if node.kind() == "not_operator"
            || node.is("unary_expression") && node.text().starts_with('!')
        {
            return inner(node.first()?).map(|value| !value);
        }
        if is_among(last_word(node.callee()), "startswith startsWith") {
            return self.compare(node.first()?.first()?, *node.arguments().first()?);
        }
        inner(node.value()?)
    }

    fn compare(self, left: Node, right: Node) -> Option<bool> {
        let (subject, names) = if is_system_name(left) {
            (left, right)
        } else {
            (right, left)
        };
        if !is_system_name(subject) || !names.is_constant() {
            return None;
        }
        let names = names.literals();
        // "win" is also a part of "darwin".
        if names.is_empty() || subject == right && names == ["win"] && self.0 == "macos" {
            return None;
        }
        let values: Vec<_> = names.iter().map(|name| self.is(name)).collect();
        any(&values)
    }
}

fn leaves(statement: Node) -> bool {
    let node = statement.bare();
    node.is_return() || node.is("raise_statement throw_statement") || node.callee() == "sys.exit"
}

/// Whether this expression gives the name of the operating system.
fn is_system_name(node: Node) -> bool {
    let node = node.bare();
    let node = node.value().unwrap_or(node);
    let name = words(node.text()).take(8).collect::<Vec<_>>().join(".");
    let known = pattern!(
        r"^_?(sys\.platform|os\.name|platform\.system|process\.platform|os\.(platform|type)",
        r"|runtime\.GOOS|Deno\.build\.os|(std\.)?(env\.)?consts\.(OS|FAMILY))",
        r"(\.lower|\.toLowerCase)?$",
    );
    known.is_match(&name)
}
