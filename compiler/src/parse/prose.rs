use zurdo_grammar::{Heading, HeadingLabel, Line, LineKind, SectionName};

use super::blocks::{check_blocks, markdown, section_lines};
use super::{TaskSyntax, every_task, strays};
use crate::Span;
use crate::diagnostic::Finding;
use crate::notes::{Notes, StrayPlace};
use crate::text::tidy;

/// A part of the PRD that is not a task.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Prose {
    /// The heading that the part starts with, and its line.
    pub(crate) heading: Option<(Heading, Span)>,
    pub(crate) title: Option<(String, Span)>,
    pub(crate) context: Option<String>,
    /// If the part is `## Every Task`. It then has the part's notes.
    pub(crate) every_task: Option<TaskSyntax>,
    pub(crate) has_open_block: bool,
    pub(crate) notes: Notes,
}

pub(crate) fn parse_prose(text: &str) -> Prose {
    let mut prose = Prose::default();
    let Some(lines) = section_lines(text, &mut prose.notes) else {
        // As with an open block, what seems to be missing may be in there.
        prose.has_open_block = true;
        return prose;
    };
    prose.has_open_block = check_blocks(text, &lines, &mut prose.notes);
    if let [first, body @ ..] = &lines[..]
        && let LineKind::Heading(heading) = first.kind
        && heading.level() == 2
        && heading.is_named(every_task::NAME, text)
    {
        let what = "this section name is not in its canonical form";
        let mut notes = std::mem::take(&mut prose.notes);
        notes.expect(text, heading.text, what, every_task::NAME);
        let line = first.span.trimmed(text);
        prose.heading = Some((heading, line));
        prose.every_task = Some(every_task::parse(text, line, body, notes));
        return prose;
    }
    let starts_criteria = |line: &Line| matches!(line.kind, LineKind::Heading(it) if it.level() == 3 && it.section(text) == Some(SectionName::Criteria));
    let (free, orphaned) = lines.split_at(
        lines
            .iter()
            .position(starts_criteria)
            .unwrap_or(lines.len()),
    );
    strays::note_hints(text, free, StrayPlace::Prose, &mut prose.notes);
    strays::note_hints(text, orphaned, StrayPlace::NoTask, &mut prose.notes);
    prose
        .notes
        .findings
        .extend(strays::metadata(text, &lines).map(|(key, line)| strays::ignored(key, line)));

    let Some((
        Line {
            kind: LineKind::Heading(heading),
            span,
        },
        body,
    )) = lines.split_first()
    else {
        return prose;
    };
    let line = span.trimmed(text);
    prose.heading = Some((*heading, line));
    if let Some((HeadingLabel::Title, label)) = heading.label {
        let title = tidy(heading.text.of(text));
        let prefix = heading.hashes.to(label);
        if title.is_empty() {
            let finding = Finding::error("missing-title", line, "the title is empty");
            prose
                .notes
                .report(finding.help("name the work after `# PRD:`"));
        } else if heading.level() == 1 {
            prose
                .notes
                .expect(text, label, "the title's label is in capitals", "PRD:");
        } else {
            prose.notes.report(
                Finding::error("missing-title", prefix, "the title takes a single `#`")
                    .rewrite("# PRD:"),
            );
        }
        prose.title = Some((title, line));
    } else if heading.level() == 2 && heading.is_named("Context", text) {
        prose.notes.expect(
            text,
            heading.text,
            "this section name is not in its canonical form",
            "Context",
        );
        prose.context = Some(markdown(text, body));
    }
    prose
}
