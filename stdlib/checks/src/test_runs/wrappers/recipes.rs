//! The lines that `make` or `just` runs for a target. Only plain rules are followed.

use std::path::Path;

use zurdo_compiler::Invocation;

use crate::test_runs::text_at;

const MAX_TARGETS: usize = 64;
const CONDITIONS: [&str; 4] = ["ifeq", "ifneq", "ifdef", "ifndef"];
/// These choose another file, or run nothing.
const UNFOLLOWED_OPTIONS: [&str; 6] = ["-f", "--file", "--justfile", "-n", "--dry-run", "-q"];

#[derive(Clone, Debug)]
pub(in crate::test_runs) struct Call {
    /// The names that the file may have.
    files: &'static [&'static str],
    targets: Vec<String>,
}

struct Rule<'a> {
    targets: Vec<&'a str>,
    prerequisites: Vec<&'a str>,
    lines: Vec<&'a str>,
    is_conditional: bool,
}

impl Call {
    pub(super) fn of(invocation: Invocation) -> Option<Self> {
        let files: &[&str] = match invocation.program {
            "make" | "gmake" => &["GNUmakefile", "makefile", "Makefile"],
            "just" => &["justfile", "Justfile", ".justfile"],
            _ => return None,
        };
        if invocation.has_argument(&UNFOLLOWED_OPTIONS) {
            return None;
        }
        let mut targets = Vec::new();
        let mut previous = "";
        for word in invocation.args {
            let is_value =
                ["-C", "--directory"].contains(&previous) || word.text.parse::<u32>().is_ok();
            if !is_value && !word.text.starts_with('-') && !word.text.contains('=') {
                targets.push(word.text.clone());
            }
            previous = &word.text;
        }
        Some(Self { files, targets })
    }

    /// The lines of the targets and of what they depend on, as shell commands.
    pub(super) fn lines(&self, folder: &Path) -> Option<Vec<String>> {
        let text = self
            .files
            .iter()
            .find_map(|name| text_at(&folder.join(name)))?;
        let text = text.replace("\\\n", " ");
        let rules = rules(&text);
        let mut wanted: Vec<&str> = self.targets.iter().map(String::as_str).collect();
        if wanted.is_empty() {
            let mut targets = rules.iter().flat_map(|rule| &rule.targets);
            wanted.push(targets.find(|it| !it.starts_with('.'))?);
        }
        let mut lines = Vec::new();
        let mut next = 0;
        while next < wanted.len().min(MAX_TARGETS) {
            let target = wanted[next];
            next += 1;
            for rule in rules.iter().filter(|rule| rule.targets.contains(&target)) {
                if rule.is_conditional {
                    return None;
                }
                lines.extend(rule.lines.iter().map(|line| as_shell(line)));
                for prerequisite in &rule.prerequisites {
                    if !wanted.contains(prerequisite) {
                        wanted.push(prerequisite);
                    }
                }
            }
        }
        Some(lines)
    }
}

fn rules(text: &str) -> Vec<Rule<'_>> {
    let mut rules: Vec<Rule> = Vec::new();
    let mut is_in_rule = false;
    let mut open_conditions = 0_usize;
    for line in text.lines() {
        let first_word = line.split([' ', '(']).next().unwrap_or_default();
        let current = rules.last_mut().filter(|_| is_in_rule);
        if line.trim().is_empty() || line.trim_start().starts_with('#') || first_word == "else" {
            continue;
        }
        if CONDITIONS.contains(&first_word) {
            open_conditions += 1;
        } else if first_word == "endif" {
            open_conditions = open_conditions.saturating_sub(1);
        } else if line.starts_with(['\t', ' ']) {
            if let Some(rule) = current {
                rule.lines.push(line.trim());
                rule.is_conditional |= open_conditions > 0;
            }
        } else {
            let head = line.split('#').next().unwrap_or_default();
            let parts = head.split_once(':').filter(|_| !head.contains('='));
            is_in_rule = parts.is_some();
            if let Some((targets, rest)) = parts {
                let (prerequisites, command) = rest.split_once(';').unwrap_or((rest, ""));
                rules.push(Rule {
                    targets: targets.split_whitespace().collect(),
                    prerequisites: prerequisites.split_whitespace().collect(),
                    lines: vec![command.trim()],
                    is_conditional: open_conditions > 0,
                });
            }
        }
    }
    rules
}

fn as_shell(line: &str) -> String {
    let command = line.trim_start_matches(['@', '+', '-', ' ']);
    let ignores_failure = line[..line.len() - command.len()].contains('-');
    let command = command.replace("$(MAKE)", "make").replace("$$", "$");
    if ignores_failure {
        format!("({command}\n) || true")
    } else {
        command
    }
}
