//! Splits a criterion into its text and the hints that end it.

use zurdo_grammar::{Group, MAX_BRACKET_DEPTH, TooDeep, bracket_groups};

use super::hint::{Lowered, MALFORMED};
use super::kind::{FORMS, Form, Kind, Reading};
use super::{Lowerer, Name, Patterns};
use crate::diagnostic::Finding;
use crate::notes::Notes;
use crate::parse::{Joined, ListItem};
use crate::text::{excerpt, one_of, tidy};
use crate::{Check, Criterion, Hint, RequirementId, Span};

pub(super) const MAX_CRITERION_BYTES: usize = 64 * 1024;

/// A criterion on one line, taken apart.
#[derive(Default)]
struct Parts {
    text: Span,
    hints: Vec<Hint>,
    proves: Vec<Name>,
    temporary: bool,
}

impl Lowerer<'_> {
    /// The criterion, and the requirements that it names. `None` if it cannot be read at all.
    pub(super) fn criterion(&mut self, item: &ListItem) -> Option<(Criterion, Vec<Name>)> {
        let span = item.span();
        let joined = Joined::new(self.text, &item.pieces);
        let mut line = Lowerer::new(&joined.text, self.patterns);
        let parts = line.parts();
        let has_errors = line.notes.has_errors();
        self.notes.absorb(line.notes, |span| joined.place(span));
        let Parts {
            text,
            mut hints,
            mut proves,
            temporary,
        } = parts?;

        if !hints.is_empty() {
            self.check_marker(item);
        } else if !has_errors {
            self.notes.report(Finding::error("missing-hint", span, "this criterion has no hint to check it").help(
                "end it with a hint such as `[shell: COMMAND]`, `[file-exists: PATH]` or `[grep: REGEX in PATH]`, \
                 or with `[manual]` if a person must judge it",
            ));
        }
        hints
            .iter_mut()
            .for_each(|hint| hint.span = joined.place(hint.span));
        proves
            .iter_mut()
            .for_each(|name| name.span = joined.place(name.span));
        let ids: indexmap::IndexSet<_> = proves
            .iter()
            .map(|name| RequirementId::new(&name.text))
            .collect();
        let text = tidy(text.of(&joined.text));
        Some((
            Criterion {
                text,
                hints,
                proves: ids.into_iter().collect(),
                temporary,
                is_shared: false,
                span,
            },
            proves,
        ))
    }

    fn check_marker(&mut self, item: &ListItem) {
        let Some(checkbox) = item.checkbox else {
            let marker = Span::new(item.bullet.start, item.pieces[0].start);
            return self
                .notes
                .deviate(marker, "a criterion starts with a checkbox", "- [ ] ");
        };
        let is_bullet =
            matches!(self.at(item.bullet), "-" | "*" | "+") && item.bullet.end < checkbox.start;
        if !is_bullet || self.at(checkbox).chars().count() != 3 {
            let canonical = if self.at(checkbox).contains(['x', 'X']) {
                "- [x]"
            } else {
                "- [ ]"
            };
            self.notes.deviate(
                item.bullet.to(checkbox),
                "a criterion starts with a bullet and a checkbox",
                canonical,
            );
        }
    }

    fn parts(&mut self) -> Option<Parts> {
        let groups = self.groups()?;
        let (earlier, ending) = groups.split_at(self.first_of_ending(&groups));
        let start = ending.first().map_or(self.text.len(), |(group, _)| {
            self.with_backticks(group).start
        });
        let is_quoted = self.text[start..].starts_with('`');

        // Between backticks, a hint in mid-sentence is a quotation, unless that is how this criterion's hints look.
        let is_misplaced = |(group, reading): &&(Group, Reading)| {
            reading.is_unmistakable() && (is_quoted || !group.in_code)
        };
        let mut parts = Parts {
            text: Span::new(0, start).trimmed(self.text),
            ..Parts::default()
        };
        if let Some((group, reading)) = earlier.iter().rfind(is_misplaced) {
            let after = Span::new(group.span.end, start).trimmed(self.text);
            let count = |bracket| self.at(after).matches(bracket).count();
            let help = match self.at(after) {
                _ if count(']') > count('[') => {
                    format!(
                        "the hint ends at a `]` that has no partner; {}",
                        lone_bracket_help(*reading, "\\]")
                    )
                }
                text if text.starts_with("<!--") => "put the comment on the line above".to_owned(),
                text if !text.contains(char::is_alphanumeric) => {
                    format!("remove the `{}`", excerpt(text))
                }
                _ => "move the text before the hints".to_owned(),
            };
            let finding =
                Finding::error(MALFORMED, group.span, "this hint is followed by other text");
            self.notes.report(
                finding
                    .label(after, "hints must end the criterion")
                    .help(help),
            );
        } else {
            self.near_misses(parts.text, earlier);
        }

        self.note_backticks(start, ending);
        for (group, reading) in ending {
            match self.group(group, *reading) {
                Some(Lowered::Hint(hint)) => parts.hints.push(hint),
                Some(Lowered::Proves(names)) => parts.proves.extend(names),
                Some(Lowered::Temporary) => parts.temporary = true,
                None => {}
            }
        }
        Some(parts)
    }

    /// The closed groups. A hint that is left open takes the rest of the line, so nothing else is judged.
    fn groups(&mut self) -> Option<Vec<(Group, Reading)>> {
        if self.text.len() > MAX_CRITERION_BYTES {
            let finding = Finding::error(
                "limit-exceeded",
                Span::new(0, self.text.len()),
                "this is longer than 64 KiB",
            );
            return self
                .notes
                .reject(finding.help("move the long part into a script or the description"));
        }
        let groups = match bracket_groups(self.text) {
            Ok(groups) => groups,
            Err(TooDeep(bracket)) => {
                let message = format!("brackets are nested more than {MAX_BRACKET_DEPTH} deep");
                let finding = Finding::error("limit-exceeded", bracket, message);
                return self
                    .notes
                    .reject(finding.help("write a bracket that is never closed as `\\[`"));
            }
        };
        let mut groups: Vec<_> = groups
            .into_iter()
            .map(|group| (group, Reading::of(self.text, &group)))
            .collect();
        let is_open_hint = |(group, reading): &&(Group, Reading)| {
            !group.closed && !group.in_code && reading.is_unmistakable()
        };
        if let Some((group, reading)) = groups.iter().find(is_open_hint) {
            let help = match self.at(group.span)[1..].contains('[') {
                true => {
                    format!(
                        "end it with `]`; if a `[` in it has no partner, {}",
                        lone_bracket_help(*reading, "\\[")
                    )
                }
                false => "end it with `]`".to_owned(),
            };
            return self.notes.reject(
                Finding::error(MALFORMED, group.span, "this hint is never closed").help(help),
            );
        }
        groups.retain(|(group, _)| group.closed);
        Some(groups)
    }

    /// The index of the first of the groups that end the line with nothing but space between them.
    fn first_of_ending(&self, groups: &[(Group, Reading)]) -> usize {
        let mut end = self.text.len();
        let ends_line = |(group, reading): &&(Group, Reading)| {
            let gap = &self.text[group.span.end..std::mem::replace(&mut end, group.span.start)];
            let is_code = group.in_code && !reading.is_unmistakable();
            *reading != Reading::Prose
                && !is_code
                && gap.chars().all(|c| c.is_whitespace() || c == '`')
        };
        groups.len() - groups.iter().rev().take_while(ends_line).count()
    }

    fn with_backticks(&self, group: &Group) -> Span {
        let before = &self.text[..group.span.start];
        let opens_here = group.in_code && before.trim_end().ends_with('`');
        let start = if opens_here {
            before.trim_end().trim_end_matches('`').len()
        } else {
            before.len()
        };
        Span::new(start, group.span.end)
    }

    fn note_backticks(&mut self, start: usize, ending: &[(Group, Reading)]) {
        let gap_starts =
            std::iter::once(start).chain(ending.iter().map(|(group, _)| group.span.end));
        let gap_ends = ending
            .iter()
            .map(|(group, _)| group.span.start)
            .chain([self.text.len()]);
        if gap_starts
            .zip(gap_ends)
            .any(|(start, end)| self.text[start..end].contains('`'))
        {
            let hints: Vec<_> = ending
                .iter()
                .map(|(group, _)| self.at(group.span))
                .collect();
            self.notes.deviate(
                Span::new(start, self.text.len()),
                "hints are written without backticks",
                hints.join(" "),
            );
        }
    }

    fn group(&mut self, group: &Group, reading: Reading) -> Option<Lowered> {
        let unknown = |kind| {
            Finding::error(
                "unknown-hint",
                kind,
                format!("`{}` is not a kind of hint", excerpt(self.at(kind))),
            )
        };
        let finding = match reading {
            Reading::Hint(form, head) => return self.hint(form, head, group.span),
            Reading::Misshapen(form) => Finding::error(
                MALFORMED,
                group.span,
                format!("this is not quite a `{}` hint", form.name),
            )
            .help(form.usage()),
            Reading::Misspelt(form, head) => {
                unknown(head.kind).help(format!("did you mean `{}`?", form.name))
            }
            Reading::Unknown(head) if self.at(head.kind).eq_ignore_ascii_case("timeout") => {
                unknown(head.kind)
                    .help("it goes inside a `shell` hint, as in `[shell: make test timeout:10m]`")
            }
            Reading::Unknown(head) => unknown(head.kind).help(format!(
                "use {}",
                one_of(FORMS.iter().map(|form| form.name))
            )),
            Reading::Prose => return None,
        };
        self.notes.reject(finding)
    }
}

/// The backslash reaches the check, and only a regex or a path reads it as an escape everywhere.
fn lone_bracket_help(reading: Reading, escaped: &str) -> String {
    match reading {
        Reading::Hint(
            Form {
                kind: Kind::Shell, ..
            },
            _,
        ) => {
            format!(
                "write `{escaped}` outside the shell's quotes, which would keep the backslash, or use a script"
            )
        }
        Reading::Hint(
            Form {
                kind: Kind::Http, ..
            },
            _,
        ) => "leave it out, since a backslash would be kept".to_owned(),
        _ => format!("write it as `{escaped}`"),
    }
}

/// The `hint` of a standing rule: exactly one hint that a machine can check.
pub(crate) fn lower_standing_hint(text: &str, patterns: Patterns<'_>) -> (Option<Hint>, Notes) {
    let mut lowerer = Lowerer::new(text, patterns);
    let parts = lowerer.parts().filter(|_| !lowerer.notes.has_errors());
    let hint = parts.and_then(|mut parts| {
        let is_alone = parts.hints.len() == 1
            && parts.text.is_empty()
            && parts.proves.is_empty()
            && !parts.temporary;
        let (message, help) = match parts.hints.pop().filter(|_| is_alone) {
            Some(hint) if hint.check != Check::Manual => return Some(hint),
            Some(_) => (
                "a standing rule cannot be `[manual]`",
                "use a hint that zurdo can check after every attempt",
            ),
            None => (
                "a standing rule is exactly one hint in brackets",
                "write it like `[no-grep: TODO in src/**]`",
            ),
        };
        lowerer
            .notes
            .reject(Finding::error(MALFORMED, Span::new(0, text.len()), message).help(help))
    });
    (hint, lowerer.notes)
}
