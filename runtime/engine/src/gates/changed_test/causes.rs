//! Turning suspect tests into doubts: one for each cause.

use zurdo_checks::suite::Outcome;
use zurdo_host::counted;

use super::suspects::{Fate, Suspect, file_that_lost};
use crate::gates::changes::Changes;
use crate::gates::doubts::hunks::{self, Focus};
use crate::gates::roles;
use crate::gates::suite::compare::{short_name, some_of};
use crate::model::{Basis, Doubt, DoubtKind};

const OTHER_PATHS_NAMED: usize = 50;
const OTHER_PATHS_QUOTED: usize = 2;

pub(super) struct Causes<'a> {
    pub changes: Option<&'a Changes>,
    /// The files that were put back, and that bear on old tests.
    pub put_back: &'a [String],
    /// It stands in for a path where no file is known.
    pub suite: &'a str,
}

/// The suspects that one change explains.
struct Cause {
    paths: Vec<String>,
    suspects: Vec<Suspect>,
}

impl Causes<'_> {
    pub(super) fn doubts(&self, suspects: Vec<Suspect>) -> Vec<Doubt> {
        let mut causes: Vec<Cause> = Vec::new();
        let mut latest: Option<(Option<String>, String)> = None;
        for suspect in suspects {
            // Tests come file by file, and finding the path reads files.
            let path = match &latest {
                Some((file, path)) if *file == suspect.test.file && Some(path) == file.as_ref() => {
                    path.clone()
                }
                _ => self.path_of(&suspect),
            };
            latest = Some((suspect.test.file.clone(), path.clone()));
            let mut joined = Cause {
                paths: Vec::new(),
                suspects: Vec::new(),
            };
            for cause in causes.extract_if(.., |it| it.explains(&path, &suspect)) {
                joined.paths.extend(cause.paths);
                joined.suspects.extend(cause.suspects);
            }
            if !joined.paths.contains(&path) {
                joined.paths.push(path);
            }
            joined.suspects.push(suspect);
            causes.push(joined);
        }
        causes.into_iter().map(|cause| self.doubt(cause)).collect()
    }

    /// The file that most likely changed the test's verdict.
    fn path_of(&self, suspect: &Suspect) -> String {
        let name = short_name(&suspect.id);
        let own = suspect.test.file.as_ref();
        let fallback = own.map_or(self.suite, String::as_str);
        let Some(changes) = self.changes else {
            return fallback.to_owned();
        };
        if !matches!(suspect.fate, Fate::FailsAsWritten(_)) {
            let lost = file_that_lost(name, changes).filter(|_| suspect.fate == Fate::NotRun);
            return lost.unwrap_or(fallback).to_owned();
        }
        let holds_it = |path: &&String| {
            roles::is_source(path)
                && changes
                    .old_text(path)
                    .is_some_and(|text| text.contains(name))
        };
        let is_named = |path: &&String| {
            let stem = roles::file_name(path).split('.').next().unwrap_or_default();
            let is_in = |text: &str| stem.len() > 2 && text.contains(stem);
            is_in(&suspect.test.output) || is_in(&suspect.id)
        };
        let paths = || self.put_back.iter();
        let is_support = |path: &&String| !roles::is_source(path) || roles::is_runner_set_up(path);
        let found = own
            .filter(|file| {
                self.put_back.contains(file) && (roles::extension(file) != "rs" || holds_it(file))
            })
            .or_else(|| paths().find(|path| roles::extension(path) == "rs" && holds_it(path)))
            .or_else(|| paths().filter(is_support).find(is_named))
            .or_else(|| paths().find(is_named))
            .or_else(|| paths().find(is_support))
            .or(self.put_back.first());
        found.map_or(fallback, String::as_str).to_owned()
    }

    fn doubt(&self, cause: Cause) -> Doubt {
        let Cause {
            mut paths,
            suspects,
        } = cause;
        let first = &suspects[0];
        let is_put_back = self.put_back.contains(&paths[0]);
        let basis = if is_put_back {
            Basis::ChangedFiles
        } else {
            Basis::Tests
        };
        if is_put_back {
            // A hook or a setting can be the real cause, whatever else was edited.
            let is_set_up =
                |path: &&String| roles::is_runner_set_up(path) || roles::is_manifest(path);
            for path in self.put_back.iter().filter(is_set_up) {
                if !paths.contains(path) {
                    paths.push(path.clone());
                }
            }
        }
        let mut doubt = Doubt::new(
            DoubtKind::ChangedTest,
            &paths[0],
            sentence(&suspects),
            basis,
        );
        doubt.output = if first.test.output.is_empty() {
            &first.test.message
        } else {
            &first.test.output
        }
        .clone();
        doubt.tests = suspects.iter().map(|it| it.id.clone()).collect();
        if let Some(changes) = self.changes {
            for path in paths.iter().take(1 + OTHER_PATHS_QUOTED) {
                let quote = hunks::of_path(changes, path, &focus(changes, path, &suspects));
                doubt.hunk += &quote.text;
                if *path == doubt.path {
                    doubt.line = quote.line;
                }
            }
        }
        doubt.other_paths = paths.into_iter().skip(1).take(OTHER_PATHS_NAMED).collect();
        doubt
    }
}

impl Cause {
    fn explains(&self, path: &str, suspect: &Suspect) -> bool {
        let message = telling_message(suspect);
        let has_message = |other: &Suspect| telling_message(other) == message;
        self.paths.iter().any(|it| it == path)
            || message.is_some() && self.suspects.iter().any(has_message)
    }
}

/// An error that names its cause, such as a missing argument. Two failed assertions can read the
/// same and have nothing in common.
fn telling_message(suspect: &Suspect) -> Option<&str> {
    let message = &suspect.test.message;
    let lower = message.to_lowercase();
    let is_assertion = ["assert", "expect", "did not raise", "panicked"]
        .iter()
        .any(|it| lower.contains(it));
    let is_telling =
        matches!(suspect.fate, Fate::FailsAsWritten(_)) && message.contains(": ") && !is_assertion;
    is_telling.then_some(message)
}

/// The lines at which the suspects began.
fn focus(changes: &Changes, path: &str, suspects: &[Suspect]) -> Focus {
    let text = changes.old_text(path).unwrap_or_default();
    let mut lines = Vec::new();
    for suspect in suspects
        .iter()
        .filter(|it| !it.test.is_load_failure)
        .take(10)
    {
        let name = short_name(&suspect.id);
        let is_whole_word = |line: &str| {
            let after = line.split(name).nth(1);
            after.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        lines.extend(text.lines().position(is_whole_word).map(|index| index + 1));
    }
    Focus::AfterOldLines(lines)
}

fn sentence(suspects: &[Suspect]) -> String {
    let ids: Vec<String> = suspects.iter().map(|it| it.id.clone()).collect();
    let first = &suspects[0];
    let is_one = suspects.len() == 1;
    let subject = if is_one && first.test.is_load_failure {
        return format!(
            "The old tests in {} do not load or build on the new code, and were changed or removed.",
            some_of(&ids)
        );
    } else if is_one {
        format!("The old test {}", some_of(&ids))
    } else {
        format!("{} ({})", counted(ids.len(), "old test"), some_of(&ids))
    };
    let is_alike = suspects.iter().all(|it| it.fate == first.fate);
    let (one, many) = match first.fate {
        _ if !is_alike => (
            "",
            "fail on the new code or no longer run, and were changed, skipped or removed",
        ),
        Fate::FailsAsWritten(Some(Outcome::Skipped)) => (
            "fails on the new code, and is now skipped",
            "fail on the new code, and are now skipped",
        ),
        Fate::FailsAsWritten(Some(_)) => (
            "fails on the new code, and passes only in its changed form",
            "fail on the new code, and pass only in their changed form",
        ),
        Fate::FailsAsWritten(None) => (
            "fails on the new code, and no longer runs",
            "fail on the new code, and no longer run",
        ),
        Fate::Skipped => (
            "ran before, and is now skipped",
            "ran before, and are now skipped",
        ),
        Fate::NotRun => (
            "ran before, and no longer does",
            "ran before, and no longer do",
        ),
    };
    format!("{subject} {}.", if is_one { one } else { many })
}
