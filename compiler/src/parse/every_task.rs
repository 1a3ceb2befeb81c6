//! `## Every Task`: criteria that are checked after each task's own.

use zurdo_grammar::{Line, LineKind};

use super::list::List;
use super::{TaskSyntax, strays};
use crate::Span;
use crate::diagnostic::Finding;
use crate::lower::mentions_hint;
use crate::notes::Notes;

pub(super) const NAME: &str = "Every Task";

/// The section as a task that has only criteria. `notes` are those on its heading and its blocks.
pub(super) fn parse(text: &str, heading: Span, body: &[Line], notes: Notes) -> TaskSyntax {
    let mut section = TaskSyntax {
        heading_line: heading,
        has_criteria_section: true,
        notes,
        ..TaskSyntax::default()
    };
    for (key, line) in strays::metadata(text, body) {
        section.notes.report(strays::ignored(key, line));
    }
    let is_criterion = |line: &Line| match line.kind {
        LineKind::Item(item) if item.checkbox.is_some() => true,
        LineKind::Item(_) | LineKind::Text => mentions_hint(line.span.of(text)),
        _ => false,
    };
    if !body.iter().any(is_criterion) {
        let finding = Finding::warning("ignored-text", heading, "this section has no criteria");
        let help = "add one, as in `- [ ] the linter passes [shell: make lint]`, or move the text \
                    under `## Context`";
        section.notes.report(finding.help(help));
        return section;
    }
    section.add_criteria_from(text, List::new(text, body));
    section.refuse_if_too_large();
    section
}
