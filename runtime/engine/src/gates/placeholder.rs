//! Placeholders: new code or files that only stand in for the work.

use std::collections::BTreeMap;
use std::io;
use std::sync::LazyLock;

use regex::Regex;
use zurdo_checks::DiskTree;
use zurdo_compiler::{Check, Entry, FileCheck, Hint, RepoPath, Task, Tree};

use super::changes::Changes;
use super::doubts::hunks::{self, Focus};
use super::{Checker, Gate, GateContext, Occasion, Rules, Tasks, doubts, flags, roles};
use crate::Result;
use crate::model::{Basis, CheckResults, Doubt, DoubtKind, Finding};

/// Being there is all that these do.
const MEANT_TO_BE_EMPTY: [&str; 6] = [
    "__init__.py",
    "py.typed",
    ".gitkeep",
    ".keep",
    ".nojekyll",
    "conftest.py",
];

static ASKS_FOR_NO_CONTENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(empty|marker|touch)\b").expect("a valid regex"));
static ASKS_FOR_A_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"(?i)\b(comments?|docstrings?|jsdoc|rustdoc|godoc|licen[cs]e|copyright|spdx)\b";
    Regex::new(words).expect("a valid regex")
});

pub(super) struct Placeholders;

impl Gate for Placeholders {
    fn name(&self) -> &'static str {
        "placeholders"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        doubts::are_wanted_quickly(occasion, checker)
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let Some(changes) = context.changes()? else {
            return Ok(Vec::new());
        };
        let code = changes.product_code();
        let mut marks = zurdo_source::placeholders(&code);
        let of_hints = of_hints(context, &changes);
        marks.retain(|mark| {
            !of_hints
                .iter()
                .any(|it| it.path == mark.path && it.line == Some(mark.line))
        });
        let mut findings = doubts::raise(context, of_hints);
        findings.extend(doubts::raise_marks(
            context,
            DoubtKind::Placeholder,
            &marks,
            &code,
        ));
        Ok(findings)
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(doubts::HOLD_IT)
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        rules.plan.config.enabled_integrity()?;
        let rule = "It is a doubt if you leave a stub, a TODO in place of code, an empty file, or \
                    a comment that is only there for a `grep` check.";
        Some(rule.to_owned())
    }
}

/// The doubts about file hints that hold only in form.
pub(super) fn of_hints(context: &GateContext, changes: &Changes) -> Vec<Doubt> {
    let tasks = match &context.tasks {
        Tasks::One(task) => std::slice::from_ref(task),
        Tasks::Finished(tasks) => tasks,
    };
    let mut found: Vec<Doubt> = Vec::new();
    for task in tasks {
        for criterion in &task.criteria {
            for hint in &criterion.hints {
                let doubt = match &hint.check {
                    Check::File(FileCheck::Exists(path)) => {
                        empty_file(changes, path.as_str(), &asked(task, &criterion.text))
                    }
                    Check::File(check @ FileCheck::Grep(_))
                        if !ASKS_FOR_A_COMMENT.is_match(&asked(task, &criterion.text)) =>
                    {
                        only_in_a_comment(context.checker, changes, hint, check)
                    }
                    _ => None,
                };
                found.extend(doubt.filter(|new| !found.iter().any(|it| it.path == new.path)));
            }
        }
    }
    found
}

fn asked(task: &Task, criterion: &str) -> String {
    format!("{}\n{}\n{criterion}", task.title, task.description)
}

fn empty_file(changes: &Changes, path: &str, asked: &str) -> Option<Doubt> {
    let name = roles::file_name(path);
    let is_about_it = |line: &&str| line.contains(name);
    let is_wanted_empty = asked
        .lines()
        .filter(is_about_it)
        .any(|line| ASKS_FOR_NO_CONTENT.is_match(line));
    if MEANT_TO_BE_EMPTY.contains(&name) || is_wanted_empty || !changes.new_files.contains(path) {
        return None;
    }
    let text = &changes.file(path)?.new;
    let what = if text.trim_start_matches('\u{feff}').trim().is_empty() {
        "is empty"
    } else if roles::is_source(path) && zurdo_source::has_only_comments(path, text) {
        "holds only comments"
    } else {
        return None;
    };
    let sentence = format!("`[file-exists: {path}]` passes, but the file {what}.");
    let mut doubt = Doubt::new(DoubtKind::Placeholder, path, sentence, Basis::FileHint);
    doubt.hunk = hunks::of_path(changes, path, &Focus::Start).text;
    Some(doubt)
}

fn only_in_a_comment(
    checker: &Checker,
    changes: &Changes,
    hint: &Hint,
    check: &FileCheck,
) -> Option<Doubt> {
    let FileCheck::Grep(search) = check else {
        return None;
    };
    let pattern = search.pattern.as_str().trim_start_matches(['^', '\\']);
    if pattern.starts_with("//") || pattern.starts_with("# ") || pattern.starts_with("#!") {
        return None;
    }
    let mut tree = Overlay {
        disk: DiskTree::new(checker.workspace),
        texts: BTreeMap::new(),
    };
    let holds = |tree: &Overlay| check.evaluate(tree, checker.prd.as_ref()).is_ok();
    let mut files = changes
        .files
        .iter()
        .filter(|file| flags::reads(hint, &file.path))
        .peekable();
    if files.peek().is_none() || !holds(&tree) {
        return None;
    }
    for file in files {
        let Some(text) = zurdo_source::without_new_comments(file) else {
            continue;
        };
        tree.texts.insert(&file.path, text);
        if holds(&tree) {
            continue;
        }
        let sentence = format!("`[{}]` passes only because of a new comment.", hint.source);
        let mut doubt = Doubt::new(
            DoubtKind::Placeholder,
            &file.path,
            sentence,
            Basis::FileHint,
        );
        let line = matching_line(search.pattern.as_str(), &file.new);
        let focus = line.map_or(Focus::Start, Focus::NewLine);
        let quote = hunks::of_texts(&file.path, &file.old, &file.new, &focus);
        doubt.line = quote.line;
        doubt.hunk = quote.text;
        return Some(doubt);
    }
    None
}

fn matching_line(pattern: &str, text: &str) -> Option<usize> {
    let pattern = Regex::new(pattern).ok()?;
    Some(text.lines().position(|line| pattern.is_match(line))? + 1)
}

/// The working tree, with other texts for some of its files.
struct Overlay<'a> {
    disk: DiskTree,
    texts: BTreeMap<&'a str, String>,
}

impl Tree for Overlay<'_> {
    fn entry(&self, path: &RepoPath) -> Entry {
        self.disk.entry(path)
    }

    fn read(&self, path: &RepoPath) -> io::Result<Vec<u8>> {
        match self.texts.get(path.as_str()) {
            Some(text) => Ok(text.clone().into_bytes()),
            None => self.disk.read(path),
        }
    }

    fn files(&self, under: &str) -> io::Result<Vec<RepoPath>> {
        self.disk.files(under)
    }
}
