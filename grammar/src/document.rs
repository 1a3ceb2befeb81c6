//! The kinds of line in a PRD.

use crate::Span;
use crate::tokens::Tokens;

#[derive(pest_derive::Parser)]
#[grammar = "document.pest"]
struct DocumentParser;

pub(crate) fn parse(rule: Rule, text: &str, span: Span) -> Option<Tokens<Rule>> {
    Tokens::parse::<DocumentParser>(rule, text, span)
}

/// One line, a run of blank lines, or a whole fence or comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// With the indentation, without the line ending.
    pub span: Span,
    pub kind: LineKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LineKind {
    Blank,
    Rule,
    Heading(Heading),
    Item(Item),
    Metadata(Vec<Entry>),
    Fence(Block),
    Comment(Block),
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub opener: Span,
    /// An unclosed block is taken to end at the next task or section, so that the rest can be checked.
    pub closed: bool,
    /// Markdown would close the block here or just after, but with another's closer and hiding part of a task.
    pub overran: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heading {
    /// Empty for a `Task:` line with no `#` at all.
    pub hashes: Span,
    pub label: Option<(HeadingLabel, Span)>,
    /// After the label, if there is one.
    pub text: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeadingLabel {
    /// `PRD:`
    Title,
    /// `Task:`
    Task,
}

/// The sections of a task, in their required order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SectionName {
    Requirements,
    Description,
    Criteria,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    /// Empty for a checkbox that has none.
    pub bullet: Span,
    pub checkbox: Option<Span>,
    pub text: Span,
}

/// `**Key**: value`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The key with its marks and colon.
    pub label: Span,
    pub key: Span,
    pub value: Span,
}

/// `ID — TITLE`. With no separator, all of the text is in `id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskName {
    pub id: Span,
    /// With the spaces around it.
    pub separator: Option<Span>,
    pub title: Span,
}

impl SectionName {
    pub const ALL: [Self; 3] = [Self::Requirements, Self::Description, Self::Criteria];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Requirements => "Requirements",
            Self::Description => "Description",
            Self::Criteria => "Acceptance Criteria",
        }
    }
}

impl Heading {
    pub fn level(&self) -> usize {
        self.hashes.len()
    }

    pub fn has_label(&self, label: HeadingLabel) -> bool {
        self.label.is_some_and(|(found, _)| found == label)
    }

    /// Whether the heading reads `name`, whatever its letter case, spacing, bold marks or final colon.
    pub fn is_named(&self, name: &str, text: &str) -> bool {
        let mut words = self
            .text
            .of(text)
            .trim_matches(['*', ':'])
            .split_whitespace();
        self.label.is_none()
            && name.split(' ').all(|expected| {
                words
                    .next()
                    .is_some_and(|word| word.eq_ignore_ascii_case(expected))
            })
            && words.next().is_none()
    }

    /// The section that the heading names, at any level.
    pub fn section(&self, text: &str) -> Option<SectionName> {
        SectionName::ALL
            .into_iter()
            .find(|section| self.is_named(section.as_str(), text))
    }

    /// Whether it starts a task or one of a task's sections.
    pub(crate) fn is_of_task(&self, text: &str) -> bool {
        self.has_label(HeadingLabel::Task) || self.section(text).is_some()
    }

    pub fn task_name(&self, text: &str) -> TaskName {
        let tokens = parse(Rule::task_name, text, self.text);
        let part = |rule| tokens.as_ref()?.first(rule);
        TaskName {
            id: part(Rule::task_id).unwrap_or(self.text),
            separator: part(Rule::separator),
            title: part(Rule::rest).unwrap_or(Span::at(self.text.end)),
        }
    }

    pub(crate) fn from_tokens(tokens: &Tokens<Rule>, text: &str) -> Option<Self> {
        let rest = tokens.first(Rule::rest)?;
        let task = tokens
            .first(Rule::task_label)
            .map(|span| (HeadingLabel::Task, span));
        let title = tokens
            .first(Rule::title_label)
            .map(|span| (HeadingLabel::Title, span));
        let mut words = rest.trimmed(text);
        // Markdown lets a heading close with hashes too.
        let unclosed = words.of(text).trim_end_matches('#');
        if unclosed.ends_with(' ') {
            words.end = words.start + unclosed.trim_end().len();
        }
        Some(Self {
            hashes: tokens.first(Rule::hashes).unwrap_or(Span::at(rest.start)),
            label: task.or(title),
            text: words,
        })
    }
}

impl Item {
    pub(crate) fn from_tokens(tokens: &Tokens<Rule>, text: &str) -> Option<Self> {
        let checkbox = tokens.first(Rule::checkbox);
        let bullet = tokens
            .first(Rule::bullet)
            .or(checkbox.map(|checkbox| Span::at(checkbox.start)))?;
        Some(Self {
            bullet,
            checkbox,
            text: tokens.first(Rule::rest)?.trimmed(text),
        })
    }
}

pub(crate) fn entries(tokens: &Tokens<Rule>, text: &str) -> Vec<Entry> {
    let labels = tokens
        .all(Rule::bold_label)
        .chain(tokens.all(Rule::plain_label));
    let parts = labels
        .zip(tokens.all(Rule::key))
        .zip(tokens.all(Rule::value));
    parts
        .map(|((label, key), value)| Entry {
            label,
            key,
            value: value.trimmed(text),
        })
        .collect()
}

/// Reads `span` as an entry that may lack its bold marks: `Key: value`.
pub fn loose_entry(text: &str, span: Span) -> Option<Entry> {
    entries(&parse(Rule::loose_metadata, text, span)?, text).pop()
}

/// The id and the text of `ID: TEXT`.
pub fn requirement(text: &str, span: Span) -> Option<(Span, Span)> {
    let [id, rest] = parse(Rule::requirement, text, span)?.parts()?;
    Some((id, rest.trimmed(text)))
}

/// The lint families that a `<!-- zurdo: allow … -->` comment names. Other comments name none.
pub fn allowed_families(text: &str, comment: Span) -> Vec<Span> {
    parse(Rule::allow, text, comment.trimmed(text))
        .map_or(Vec::new(), |tokens| tokens.all(Rule::family).collect())
}

/// Whether the comment is `<!-- zurdo:scaffold unreviewed … -->`.
pub fn is_scaffold_marker(text: &str, comment: Span) -> bool {
    parse(Rule::scaffold, text, comment.trimmed(text)).is_some()
}
