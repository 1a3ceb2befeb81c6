//! Fences and comments, whose contents are not compiled.

use zurdo_grammar::{Line, LineKind, allowed_families, is_scaffold_marker, lines};

use crate::diagnostic::Finding;
use crate::limits::{self, MAX_SECTION_LINES};
use crate::notes::{Allow, Notes};
use crate::text::{excerpt, suggest, tidy_block};
use crate::{Span, lints};

/// The lines of a task or another section. `None` if there are too many.
pub(super) fn section_lines(text: &str, notes: &mut Notes) -> Option<Vec<Line>> {
    let lines: Vec<Line> = lines(text).take(MAX_SECTION_LINES + 1).collect();
    let Some(line) = lines.get(MAX_SECTION_LINES) else {
        return Some(lines);
    };
    let message = "by here the section has more than 250,000 lines";
    let help = "move the long part to a file of its own, or put it in a code fence";
    notes.reject(limits::exceeded(Span::at(line.span.start), message, help))
}

/// Reports broken blocks and collects `zurdo: allow` comments. Returns whether a block is left open.
pub(super) fn check_blocks(text: &str, lines: &[Line], notes: &mut Notes) -> bool {
    let mut any_open = false;
    for line in lines {
        let (block, what, help) = match &line.kind {
            LineKind::Fence(block) => (
                block,
                "code fence",
                "a fence that holds other fences must be longer than they",
            ),
            LineKind::Comment(block) => (
                block,
                "comment",
                "comments do not nest, and any `-->` ends one",
            ),
            LineKind::Text => {
                notes
                    .findings
                    .extend(hidden_heading(text, line.span).or_else(|| conflict(text, line.span)));
                continue;
            }
            _ => continue,
        };
        if !block.closed {
            any_open = true;
            let closer = if matches!(line.kind, LineKind::Fence(_)) {
                block.opener.of(text)
            } else {
                "-->"
            };
            let finding = Finding::error(
                "unclosed-block",
                block.opener,
                format!("this {what} is never closed"),
            )
            .help(format!(
                "end it with {} on a line of its own; {help}",
                excerpt(closer)
            ));
            notes.report(block.overran.into_iter().fold(finding, |finding, other| {
                finding.label(
                    other,
                    "it is still open here, and hides all that lies between",
                )
            }));
        } else if matches!(line.kind, LineKind::Comment(_)) {
            read_allow(text, line.span, notes);
            notes
                .scaffold_markers
                .extend(is_scaffold_marker(text, line.span).then(|| line.span.trimmed(text)));
        }
    }
    any_open
}

/// A heading that is only text because of what a terminal or a pasted file left before it.
fn hidden_heading(text: &str, line: Span) -> Option<Finding> {
    let what = match line.of(text).chars().next()? {
        '\u{1b}' => "a terminal's colour code",
        '\u{200b}' | '\u{feff}' => "an invisible zero-width space",
        _ => return None,
    };
    let (lead, rest) = line.of(text).split_at(line.of(text).find('#')?);
    let is_heading = !lead.contains(' ') && rest.trim_start_matches('#').starts_with(' ');
    let message = format!("this is not a heading, because {what} comes before it");
    is_heading.then(|| {
        Finding::error("invalid-encoding", line, message).help("delete all that is before the `#`")
    })
}

/// Both sides would enter the plan.
fn conflict(text: &str, line: Span) -> Option<Finding> {
    line.of(text).starts_with("<<<<<<< ").then(|| {
        Finding::error("merge-conflict", line, "a merge conflict starts here")
            .help("keep one side, and delete the markers")
    })
}

pub(crate) fn read_allow(text: &str, comment: Span, notes: &mut Notes) {
    for name in allowed_families(text, comment)
        .into_iter()
        .take_while(|name| !matches!(name.of(text), "--" | "—" | "because"))
    {
        let written = name.of(text);
        match lints::family_names().find(|family| family.eq_ignore_ascii_case(written)) {
            Some(family) => notes.allows.push(Allow { family, comment }),
            None => notes.report(
                Finding::warning(
                    "unknown-lint",
                    name,
                    format!("no lint is called `{}`", excerpt(written)),
                )
                .help(suggest(written, lints::family_names())),
            ),
        }
    }
}

/// The markdown of `lines`, without the `---` rules that set it off from what follows.
pub(super) fn markdown(text: &str, lines: &[Line]) -> String {
    let last = lines
        .iter()
        .rfind(|line| !matches!(line.kind, LineKind::Blank | LineKind::Rule));
    lines
        .first()
        .zip(last)
        .map_or(String::new(), |(first, last)| {
            tidy_block(first.span.to(last.span).of(text))
        })
}
