//! Finds a task's `###` sections, even under a heading that is slightly wrong.

use zurdo_grammar::{Line, LineKind, SectionName};

use crate::Span;
use crate::diagnostic::Finding;
use crate::notes::Notes;
use crate::text::closest;

pub(super) struct Section<'a> {
    pub(super) name: SectionName,
    pub(super) heading: Span,
    pub(super) lines: &'a [Line],
    /// False for a section that has been reported as repeated or out of order.
    pub(super) in_place: bool,
}

/// The lines before the first section, and the sections.
pub(super) fn split<'a>(
    text: &str,
    lines: &'a [Line],
    notes: &mut Notes,
) -> (&'a [Line], Vec<Section<'a>>) {
    let starts = starts(text, lines, notes);
    let ends = starts
        .iter()
        .skip(1)
        .map(|(index, _)| *index)
        .chain([lines.len()]);
    let mut sections: Vec<Section<'a>> = Vec::new();
    let mut firsts: Vec<(SectionName, Span)> = Vec::new();
    let mut order_reported = false;
    for (&(start, name), end) in starts.iter().zip(ends) {
        let (heading, title) = (lines[start].span.trimmed(text), name.as_str());
        let mut in_place = false;
        if let Some((_, first)) = firsts.iter().find(|(earlier, _)| *earlier == name) {
            notes.report(
                Finding::error(
                    "duplicate-section",
                    heading,
                    format!("the task has a second `### {title}`"),
                )
                .label(*first, "the first is here")
                .help("merge the two, or start a new task with `## Task: task-id — Title`"),
            );
        } else {
            match firsts.iter().find(|(earlier, _)| *earlier > name) {
                Some((later, place)) if !std::mem::replace(&mut order_reported, true) => notes
                    .report(
                        Finding::error(
                            "section-order",
                            heading,
                            format!("`### {title}` is out of order"),
                        )
                        .label(
                            *place,
                            format!("it must come before `### {}`", later.as_str()),
                        )
                        .help("the order is Requirements, Description, Acceptance Criteria"),
                    ),
                Some(_) => {}
                None => in_place = true,
            }
            firsts.push((name, heading));
        }
        sections.push(Section {
            name,
            heading,
            lines: &lines[start + 1..end],
            in_place,
        });
    }
    (
        &lines[..starts.first().map_or(lines.len(), |(index, _)| *index)],
        sections,
    )
}

fn starts(text: &str, lines: &[Line], notes: &mut Notes) -> Vec<(usize, SectionName)> {
    let mut starts = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let LineKind::Heading(heading) = &line.kind else {
            continue;
        };
        let Some(name) = heading.section(text) else {
            continue;
        };
        match heading.level() {
            3 => notes.expect(
                text,
                heading.text,
                "this section name is not in its canonical form",
                name.as_str(),
            ),
            1 | 2 => notes.report(malformed(name, line.span.trimmed(text))),
            _ => continue,
        }
        starts.push((index, name));
    }
    // Only a section that is otherwise missing is looked for loosely: in a description, such lines are text.
    for name in SectionName::ALL.into_iter().rev() {
        if starts.iter().any(|(_, found)| *found == name) {
            continue;
        }
        let end = starts
            .iter()
            .filter(|(_, found)| *found > name)
            .map(|(index, _)| *index)
            .min();
        if let Some(index) = lines[..end.unwrap_or(lines.len())]
            .iter()
            .position(|line| resembles(text, line, name))
        {
            notes.report(malformed(name, lines[index].span.trimmed(text)));
            starts.push((index, name));
        }
    }
    starts.sort_unstable();
    starts.dedup_by_key(|(index, _)| *index);
    starts
}

fn resembles(text: &str, line: &Line, name: SectionName) -> bool {
    let words = line.span.of(text).trim().trim_matches(['#', '*', ':', ' ']);
    match &line.kind {
        LineKind::Heading(_) => {
            closest(words, [name.as_str()]).is_some()
                || name
                    .as_str()
                    .split(' ')
                    .any(|it| it.eq_ignore_ascii_case(words))
        }
        LineKind::Text | LineKind::Metadata(_) => words.eq_ignore_ascii_case(name.as_str()),
        _ => false,
    }
}

fn malformed(name: SectionName, line: Span) -> Finding {
    let heading = format!("### {}", name.as_str());
    Finding::error(
        "missing-section",
        line,
        format!("the task has no `{heading}`, though this looks like it"),
    )
    .rewrite(heading)
}
