//! `## Task: ID — TITLE`

use zurdo_grammar::value::is_id;
use zurdo_grammar::{Heading, TaskName};

use super::Lowerer;
use crate::Span;
use crate::diagnostic::Finding;
use crate::text::{excerpt, slug, tidy};

const MALFORMED: &str = "malformed-task-heading";

/// What other tasks can call this one. A broken heading must not break the tasks that depend on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Identity {
    /// A valid id, even if the heading around it is wrong.
    Valid(Span),
    /// An invalid id, and the valid one nearest to it.
    Invalid {
        nearest: String,
    },
    Missing,
}

impl Lowerer<'_> {
    /// The task's identity and title. A heading gets one error at most.
    pub(super) fn heading(&mut self, heading: &Heading, line: Span) -> (Identity, String) {
        let Some((_, label)) = heading.label else {
            return (self.unlabelled(heading, line), String::new());
        };
        let TaskName {
            id,
            separator,
            title,
        } = heading.task_name(self.text);
        let first_word = self.at(id).split_whitespace().next().unwrap_or_default();
        let nearest = slug("task-", self.at(id));
        let usage = |id: &str, title: &str| format!("write `## Task: {id} — {}`", excerpt(title));

        let (identity, problem) = if is_id("task-", self.at(id)) {
            let untitled = Finding::error(MALFORMED, line, "the task's heading has no title");
            (
                Identity::Valid(id),
                title
                    .is_empty()
                    .then(|| untitled.help(usage(first_word, "Title"))),
            )
        } else if is_id("task-", first_word) {
            let id = Span::new(id.start, id.start + first_word.len());
            let finding = Finding::error(
                MALFORMED,
                line,
                "the task's heading has no `—` between its id and its title",
            );
            let title = Span::new(id.end, heading.text.end).trimmed(self.text);
            (
                Identity::Valid(id),
                Some(finding.help(usage(first_word, self.at(title)))),
            )
        } else if id.is_empty()
            || separator.is_none()
            || self.at(id).contains(' ') && !starts_like_id(self.at(id))
        {
            let title = if id.is_empty() { title } else { heading.text };
            let finding = Finding::error(MALFORMED, line, "the task's heading has no id");
            (
                Identity::Missing,
                Some(finding.help(usage(&nearest, self.at(title)))),
            )
        } else {
            let finding = Finding::error(
                "invalid-task-id",
                id,
                format!("`{}` is not a task id", excerpt(self.at(id))),
            )
            .help(format!(
                "an id is `task-` and then a-z, 0-9 or `-`, such as `{nearest}`"
            ));
            (Identity::Invalid { nearest }, Some(finding))
        };

        let prefix = heading.hashes.to(label);
        if let Some(problem) = problem {
            self.notes.report(problem);
        } else if heading.level() != 2 || heading.hashes.end == label.start {
            let finding = Finding::error(
                MALFORMED,
                prefix,
                "a task's heading starts with two `#` and a space",
            );
            self.notes.report(finding.rewrite("## Task:"));
        } else if let Some(separator) = separator {
            self.notes.expect(
                self.text,
                label,
                "the task's label is not in its canonical form",
                "Task:",
            );
            if self.at(separator).trim() != "—" {
                self.notes.deviate(
                    separator,
                    "a task's id and title are separated by `—`",
                    " — ",
                );
            }
        }
        (identity, tidy(self.at(title)))
    }

    fn unlabelled(&mut self, heading: &Heading, line: Span) -> Identity {
        self.notes.report(
            Finding::error(
                MALFORMED,
                line,
                "this looks like a task, but does not start with `## Task:`",
            )
            .help("write `## Task: task-id — Title`"),
        );
        let text = self.at(heading.text);
        let id = text.match_indices("task-").next().map(|(start, _)| {
            let length = text[start..].find(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            Span::new(start, length.map_or(text.len(), |length| start + length))
                .shifted(heading.text.start)
        });
        id.filter(|id| is_id("task-", self.at(*id)))
            .map_or(Identity::Missing, Identity::Valid)
    }
}

/// `Task 1` was meant as an id; `Polish the list` is the first half of a title.
fn starts_like_id(written: &str) -> bool {
    written
        .get(.."task".len())
        .is_some_and(|start| start.eq_ignore_ascii_case("task"))
}
