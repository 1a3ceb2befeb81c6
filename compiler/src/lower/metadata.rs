//! The value of each metadata key.

use std::collections::HashSet;

use zurdo_grammar::value::{self, Coverage};

use super::{LoweredTask, Lowerer, Name};
use crate::diagnostic::Finding;
use crate::limits::{self, MAX_LISTED_GLOBS, USE_FOLDERS};
use crate::parse::Key;
use crate::text::{excerpt, tidy};
use crate::{Glob, Span, TaskCoverage};

const INVALID: &str = "invalid-metadata-value";

/// Room for a task that depends on tens of thousands of others.
const MAX_VALUE_BYTES: usize = 1024 * 1024;

impl Lowerer<'_> {
    pub(super) fn metadata(
        &mut self,
        key: Key,
        key_span: Span,
        value: Span,
        lowered: &mut LoweredTask,
    ) {
        if value.is_empty() {
            let help = match key {
                // A template may leave it blank, and it then excuses nothing.
                Key::MayChange => return,

                Key::DependsOn => "write `[]`, or task ids as in `[task-a, task-b]`",
                Key::Effort => "write an effort, such as `medium`",
                _ => "write the value on the same line, or remove the key",
            };
            return self.notes.report(
                Finding::error(
                    INVALID,
                    key_span,
                    format!("`{}` has no value", key.as_str()),
                )
                .help(help),
            );
        }
        if value.len() > MAX_VALUE_BYTES {
            let finding =
                Finding::error("limit-exceeded", value, "this value is longer than 1 MiB");
            return self.notes.report(finding.help("shorten it"));
        }
        let task = &mut lowered.task;
        match key {
            Key::Effort => {
                task.effort = tidy(self.at(value));
                lowered.effort = Some(value);
            }
            Key::DependsOn => lowered.dependencies = self.dependencies(value),
            Key::Agent => {
                task.agent = Some(tidy(self.at(value)));
                lowered.agent = Some(value);
            }
            Key::MaxAttempts => task.max_attempts = self.max_attempts(value),
            Key::AgentTimeout => task.agent_timeout = self.duration(INVALID, value),
            Key::Skills => {
                let skills = self.list(value).into_iter();
                lowered.skills = skills
                    .filter_map(|span| {
                        Some(Name {
                            text: self.skill(span)?,
                            span,
                        })
                    })
                    .collect();
                task.skills = lowered
                    .skills
                    .iter()
                    .map(|skill| skill.text.clone())
                    .collect();
            }
            Key::Category => task.category = tidy(self.at(value)),
            Key::Frozen => {
                task.frozen = self.globs(value);
                lowered.frozen = Some(value);
            }
            Key::MayChange => task.may_change = self.globs(value),
            Key::Coverage => task.coverage = self.coverage(value),
            Key::Services => {
                let services = self.list(value);
                lowered.services = self.names(services);
                task.services = lowered
                    .services
                    .iter()
                    .map(|service| service.text.clone())
                    .collect();
            }
            Key::AlwaysRun => task.always_run = self.boolean(value).unwrap_or(false),
        }
    }

    fn invalid<T>(&mut self, value: Span, expected: &str, help: &str) -> Option<T> {
        let message = format!("`{}` is not {expected}", excerpt(self.at(value)));
        self.notes
            .reject(Finding::error(INVALID, value, message).help(help))
    }

    /// What is inside the brackets, when one pair encloses the whole value.
    fn bracketed(&self, value: Span) -> Option<Span> {
        let inside = self.at(value).strip_prefix('[')?.strip_suffix(']')?;
        let closes_early = inside
            .find(']')
            .is_some_and(|close| !inside[..close].contains('['));
        (!closes_early).then(|| Span::new(value.start + 1, value.end - 1))
    }

    /// A comma-separated list. Brackets copied from `Depends-on` are not taken for part of a name.
    fn list(&mut self, value: Span) -> Vec<Span> {
        let inside = self.bracketed(value);
        if let Some(inside) = inside
            .map(|inside| inside.trimmed(self.text))
            .filter(|inside| !inside.is_empty())
        {
            self.notes.deviate(
                value,
                "only `Depends-on` has brackets around its list",
                self.at(inside),
            );
        }
        value::list(self.text, inside.unwrap_or(value))
    }

    /// Without repeats.
    fn names(&self, spans: Vec<Span>) -> Vec<Name> {
        let mut seen = HashSet::new();
        let distinct = spans.into_iter().filter(|span| seen.insert(self.at(*span)));
        distinct
            .map(|span| Name {
                text: tidy(self.at(span)),
                span,
            })
            .collect()
    }

    fn dependencies(&mut self, value: Span) -> Vec<Name> {
        let written = self.at(value);
        let inside = self.bracketed(value);
        let ids = value::list(self.text, inside.unwrap_or(value));
        let invalid = Finding::error(
            INVALID,
            value,
            format!("`{}` is not a list of task ids", excerpt(written)),
        );
        let is_garbled = |id: &Span| {
            self.at(*id)
                .contains(|c: char| c.is_whitespace() || "[]\"'`".contains(c))
        };
        if let [only] = ids[..]
            && ["none", "-", "n/a"]
                .iter()
                .any(|word| word.eq_ignore_ascii_case(self.at(only)))
        {
            return self.notes.reject(invalid.rewrite("[]")).unwrap_or_default();
        }
        if ids.iter().any(is_garbled) {
            return self
                .notes
                .reject(invalid.help("write `[]` or `[task-a, task-b]`"))
                .unwrap_or_default();
        }
        if inside.is_none() {
            self.notes.deviate(
                value,
                "`Depends-on` has brackets around its list",
                format!("[{written}]"),
            );
        }
        ids.into_iter()
            .map(|span| Name {
                text: tidy(self.at(span)),
                span,
            })
            .collect()
    }

    fn max_attempts(&mut self, value: Span) -> Option<u32> {
        let count = self.at(value).parse().ok().filter(|&count| count > 0);
        count.or_else(|| {
            self.invalid(
                value,
                "a number of attempts",
                "write a whole number, 1 or more",
            )
        })
    }

    fn skill(&mut self, name: Span) -> Option<String> {
        let written = self.at(name);
        let bare = written.trim_start_matches(['/', '$']);
        if bare.is_empty()
            || bare.starts_with('.')
            || bare.contains(|c: char| c.is_whitespace() || "/\\`\"[]".contains(c))
        {
            return self.invalid(
                name,
                "the name of a skill",
                "write bare names with commas between them",
            );
        }
        if bare != written {
            return self.notes.reject(
                Finding::error(INVALID, name, "a skill is named without a prefix").rewrite(bare),
            );
        }
        Some(tidy(bare))
    }

    fn globs(&mut self, value: Span) -> Vec<Glob> {
        let mut globs = Vec::new();
        let items = self.list(value);
        if let Some(&extra) = items.get(MAX_LISTED_GLOBS) {
            let message = "this list has more than 5,000 paths and globs";
            self.notes
                .report(limits::exceeded(extra, message, USE_FOLDERS));
            return globs;
        }
        for item in items {
            globs.extend(self.listed_glob(item));
        }
        globs
    }

    fn listed_glob(&mut self, glob: Span) -> Option<Glob> {
        if self.at(glob).contains(" #") {
            return self.invalid(glob, "a path", "a comment needs two spaces before its `#`");
        }
        self.note_lookalikes(glob);
        self.glob(INVALID, glob)
            .inspect(|parsed| self.notes.note_spacing(parsed.as_str(), glob, true))
    }

    fn coverage(&mut self, value: Span) -> Option<TaskCoverage> {
        let coverage = match value::coverage(self.text, value) {
            Some(Coverage::Exempt { reason }) => Some(TaskCoverage::Exempt {
                reason: reason.map(|it| tidy(self.at(it))),
            }),
            Some(Coverage::Percent(number)) => self
                .at(number)
                .parse()
                .ok()
                .filter(|&percent| percent <= 100.0)
                .map(TaskCoverage::Threshold),
            None => None,
        };
        let help = "write a number from 0 to 100, or `exempt` and a reason";
        coverage.or_else(|| self.invalid(value, "a coverage threshold", help))
    }

    fn boolean(&mut self, value: Span) -> Option<bool> {
        let parsed = self.at(value).to_ascii_lowercase().parse().ok();
        parsed.or_else(|| self.invalid(value, "true or false", "write `true` or `false`"))
    }
}
