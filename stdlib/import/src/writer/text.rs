//! Keeps a plan's text from meaning anything in a PRD.
//!
//! Only the compiler knows what would be read as a hint, a key or a task. So each piece is tried in
//! a small PRD, and is quoted if the compiler makes anything but text of it.

use std::io;
use std::sync::Arc;

use zurdo_compiler::{Compiler, Entry, RepoPath, Task, Tree};

use crate::markdown::{self, Kind};

/// The warnings which say that text was taken for something else.
const MISREADINGS: [&str; 5] = [
    "stray-criterion",
    "ignored-text",
    "non-canonical",
    "malformed-hint",
    "broken-shell",
];
const LONGEST_COMMAND: usize = 2_000;

pub(super) struct Quoter(Compiler);

pub(crate) struct NoFiles;

impl Tree for NoFiles {
    fn entry(&self, _: &RepoPath) -> Entry {
        Entry::Missing
    }

    fn read(&self, _: &RepoPath) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn files(&self, _: &str) -> io::Result<Vec<RepoPath>> {
        Ok(Vec::new())
    }
}

impl Quoter {
    pub(super) fn new() -> Self {
        Self(Compiler::new(Arc::new(NoFiles)))
    }

    /// `None` if the compiler would not read `payload` back as it is.
    pub(super) fn hint(&mut self, kind: &str, payload: &str) -> Option<String> {
        if payload.len() > LONGEST_COMMAND || payload.contains(char::is_control) {
            return None;
        }
        let hint = format!("[{kind}: {payload}]");
        let task = self.compile("Text.", &format!("Text {hint}"))?;
        let hints: Vec<_> = task.hints().collect();
        let is_same = match hints[..] {
            [only] => match &only.check {
                zurdo_compiler::Check::Shell { command, .. } => command == payload,
                _ => only.source == format!("{kind}: {payload}"),
            },
            _ => false,
        };
        is_same.then_some(hint)
    }

    /// A criterion's line after its checkbox.
    pub(super) fn criterion(&mut self, text: &str, hints: &str) -> String {
        let mut text = one_line(text);
        let may_misread = has_brackets(&text) || hints.contains('`');
        if may_misread && !self.stays_text(&text) || hints.contains('`') && text.contains('`') {
            text = escaped(&text);
        }
        format!("{text} {hints}")
    }

    pub(super) fn requirement(&mut self, text: &str) -> String {
        let text = one_line(text);
        if has_brackets(&text) && !self.stays_text(&text) {
            return escaped(&text);
        }
        text
    }

    pub(super) fn title(&mut self, text: &str) -> String {
        if !text.contains(char::is_alphanumeric) {
            return "Untitled".to_owned();
        }
        self.requirement(text)
    }

    /// Blocks of markdown, for a description or the context.
    pub(super) fn blocks(&mut self, blocks: &[String]) -> String {
        let mut written = Vec::new();
        for block in blocks {
            let block = printable(block);
            let block = block.trim_end().trim_start_matches('\n');
            if !block.is_empty() {
                written.push(self.block(block));
            }
        }
        written.join("\n\n")
    }

    fn block(&mut self, text: &str) -> String {
        let demoted = with_deep_headings(text);
        // A comment of zurdo's own would silence a lint, and the compiler would not object.
        if !regex!(r"(?i)<!--\s*zurdo").is_match(text) && self.is_description(&demoted) {
            return demoted;
        }
        let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let fenced = format!("{fence}text\n{text}\n{fence}");
        if self.is_description(&fenced) {
            return fenced;
        }
        // Even in a fence, the compiler objects to headings that look like the middle of two tasks.
        format!("{fence}text\n    {}\n{fence}", text.replace('\n', "\n    "))
    }

    fn is_description(&mut self, text: &str) -> bool {
        let task = self.compile(&format!("{text}\n\nEnd."), "Text [manual]");
        task.is_some_and(|task| task.description.ends_with("End.") && task.criteria.len() == 1)
    }

    fn stays_text(&mut self, text: &str) -> bool {
        let Some(task) = self.compile("Text.", &format!("{text} [manual]")) else {
            return false;
        };
        match &task.criteria[..] {
            [only] => only.hints.len() == 1 && !only.temporary && only.proves.is_empty(),
            _ => false,
        }
    }

    /// The only task of a PRD with these parts, if nothing in it is misread.
    fn compile(&mut self, description: &str, criterion: &str) -> Option<Task> {
        let prd = format!(
            "# PRD: A\n\n## Task: task-a — A\n**Effort**: low\n**Depends-on**: []\n\n\
             ### Description\n\n{description}\n\n### Acceptance Criteria\n- [ ] {criterion}\n"
        );
        let compilation = self.0.compile("trial.md", prd.as_bytes());
        let mut codes = compilation.diagnostics.iter().map(|it| it.code);
        if codes.any(|code| MISREADINGS.contains(&code)) {
            return None;
        }
        match compilation.plan?.tasks() {
            [only] => Some(only.clone()),
            _ => None,
        }
    }
}

fn has_brackets(text: &str) -> bool {
    text.contains(['[', ']', '［', '］', '【', '】', '(', '{', '<'])
}

/// Markdown shows a character reference as its character, and the compiler reads it as text.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "[]［］【】`:：".contains(c) {
            escaped += &format!("&#{};", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn one_line(text: &str) -> String {
    let text = printable(text);
    let words: Vec<&str> = text.split_whitespace().collect();
    if words.is_empty() {
        return "(no text)".to_owned();
    }
    words.join(" ")
}

fn printable(text: &str) -> String {
    let is_control = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    text.replace(is_control, "\u{fffd}")
}

/// Headings above the fourth level have a meaning in a PRD. A blank line is never doubled.
fn with_deep_headings(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in markdown::lines(text) {
        match line.kind {
            Kind::Blank if lines.last().is_none_or(String::is_empty) => {}
            Kind::Heading(level) => {
                let hashes = "#".repeat((level + 2).clamp(4, 6));
                lines.push(format!("{hashes} {}", line.text));
            }
            _ => lines.push(line.raw.to_owned()),
        }
    }
    lines.join("\n")
}
