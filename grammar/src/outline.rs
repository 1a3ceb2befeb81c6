//! Cuts a PRD into parts that can each be parsed without the others.

use crate::document::{Rule, parse};
use crate::lines::Lines;
use crate::{Heading, HeadingLabel, LineKind, SectionName, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub kind: PartKind,
    /// From the start of the heading's line to the start of the next part.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    /// Also a section that was plainly meant as a task. `id` is the text in the id's place, valid or not.
    Task { id: Span },
    /// Any other `#` or `##` section, and the text before the first.
    Prose,
}

/// The parts of a PRD, which cover all of it but a byte order mark and front matter.
pub fn outline(text: &str) -> Vec<Part> {
    outline_up_to(text, usize::MAX, usize::MAX)
}

/// [`outline`], for a caller that refuses `most_parts` parts, or a part of more than `most_lines`
/// lines. Once it has seen either, that part takes all the rest of the text.
pub fn outline_up_to(text: &str, most_parts: usize, most_lines: usize) -> Vec<Part> {
    let after_mark = text.len() - text.trim_start_matches('\u{feff}').len();
    let front_matter = parse(Rule::opening, text, Span::new(after_mark, text.len()));
    let start = front_matter
        .and_then(|tokens| tokens.first(Rule::front_matter))
        .map_or(after_mark, |span| span.end);

    let mut parts = Vec::new();
    let mut current = Part {
        kind: PartKind::Prose,
        span: Span::new(start, text.len()),
    };
    let mut awaits_criteria = false;
    let mut landmarks = Lines::new(text, start, Rule::landmark);
    let mut lines_seen = 0;
    while parts.len() + 1 < most_parts
        && lines_seen <= most_lines
        && let Some(line) = landmarks.next()
    {
        lines_seen += 1;
        let LineKind::Heading(heading) = line.kind else {
            continue;
        };
        let section = heading.section(text);
        let kind = if starts_task(&heading, &landmarks, text) {
            PartKind::Task {
                id: heading.task_name(text).id,
            }
        } else if awaits_criteria && section.is_some() {
            // Even at the wrong level it stays with its task, which reports the level.
            awaits_criteria = section != Some(SectionName::Criteria);
            continue;
        } else if matches!(heading.level(), 1 | 2) {
            PartKind::Prose
        } else {
            continue;
        };
        awaits_criteria = kind != PartKind::Prose;
        lines_seen = 0;
        current.span.end = line.span.start;
        if !current.span.is_empty() {
            parts.push(current);
        }
        current = Part {
            kind,
            span: Span::new(line.span.start, text.len()),
        };
    }
    if !current.span.is_empty() {
        parts.push(current);
    }
    parts
}

/// Whether `text` has a `# PRD:` title or a `## Task:` heading outside its fences and comments.
pub fn is_prd(text: &str) -> bool {
    let is_telling = |heading: Heading| {
        matches!(
            (heading.level(), heading.label),
            (1, Some((HeadingLabel::Title, _))) | (2, Some((HeadingLabel::Task, _)))
        )
    };
    let mut landmarks = Lines::new(text.trim_start_matches('\u{feff}'), 0, Rule::landmark);
    landmarks.any(|line| matches!(line.kind, LineKind::Heading(heading) if is_telling(heading)))
}

/// A heading without the `Task:` label still starts a task when a task's metadata follows it.
fn starts_task(heading: &Heading, after: &Lines<'_>, text: &str) -> bool {
    if let Some((label, _)) = heading.label {
        return label == HeadingLabel::Task;
    }
    let is_required =
        |key: &&str| key.eq_ignore_ascii_case("effort") || key.eq_ignore_ascii_case("depends-on");
    let has_required = |count| after.keys_ahead().filter(is_required).take(count).count() == count;
    if heading.text.of(text).to_ascii_lowercase().contains("task") {
        has_required(1)
    } else {
        heading.level() == 2 && heading.section(text).is_none() && has_required(2)
    }
}
