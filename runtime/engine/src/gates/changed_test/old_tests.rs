//! The new code, with the old tests and the old runner set-up.

use std::path::Path;

use zurdo_checks::suite::Outcome;
use zurdo_compiler::Glob;

use super::helpers;
use crate::gates::changes::{Changes, Edit, Edits};
use crate::gates::suite::SuiteRound;
use crate::gates::suite::compare::{outcome_in, with_outcome};
use crate::gates::{programs, roles, settings};
use crate::project::globs::any_covers;

/// The keys of each manifest that say which tests run, and how.
const RUNNER_KEYS: [(&str, &[&str]); 3] = [
    ("pyproject.toml", &["tool.pytest"]),
    (
        "package.json",
        &[
            "scripts.test",
            "scripts.pretest",
            "jest",
            "mocha",
            "vitest",
            "ava",
        ],
    ),
    (
        "Cargo.toml",
        &[
            "test",
            "lib.test",
            "lib.doctest",
            "lib.harness",
            "package.autotests",
            "profile.test",
        ],
    ),
];

#[derive(PartialEq)]
pub(super) struct OldTests {
    pub edits: Edits,
    /// The edited files that can make an old test end differently. The others are new tests.
    pub suspects: Vec<String>,
}

impl OldTests {
    /// `None` if the work has changed nothing that an old test depends on. The files under `kept`
    /// stay as they are. `data` holds the changed files that only tests read.
    pub(super) fn of(
        changes: &Changes,
        round: &SuiteRound,
        data: &[String],
        kept: &[Glob],
    ) -> Option<Self> {
        let mut old_tests = Self {
            edits: Edits::new(),
            suspects: Vec::new(),
        };
        for path in &changes.paths {
            if any_covers(kept, path) || !round.suite.is_called_for_by(path) {
                continue;
            }
            let of_data = || data.contains(path).then_some(Edit::PutBack);
            let Some(edit) = edit_for(changes, round, path).or_else(of_data) else {
                continue;
            };
            if edit != Edit::PutBack || bears_on_old_tests(changes, round, path) {
                old_tests.suspects.push(path.clone());
            }
            old_tests.edits.insert(path.clone(), edit);
        }
        (!old_tests.suspects.is_empty()).then_some(old_tests)
    }
}

fn edit_for(changes: &Changes, round: &SuiteRound, path: &str) -> Option<Edit> {
    let name = roles::file_name(path);
    if let Some((_, keys)) = RUNNER_KEYS.iter().find(|(manifest, _)| *manifest == name) {
        return settings::put_back(changes, path, keys);
    }
    let is_rust = roles::extension(path) == "rs";
    // A `mod` line of the new code may name it.
    let is_new_module = is_rust && !changes.old_files.contains(path) && path.contains("src/");
    if is_new_module {
        return None;
    }
    if roles::is_runner_set_up(path)
        || roles::belongs_to_tests(path)
        || holds_old_tests(changes, round, path)
        || helpers::is_helper(changes, path)
        || runs_the_suite(changes, round, path)
    {
        return Some(Edit::PutBack);
    }
    let file = changes
        .file(path)
        .filter(|_| changes.new_files.contains(path))?;
    let text = zurdo_source::with_old_tests(file)?;
    (text != file.new).then_some(Edit::Write(text))
}

/// Whether it is a script that the suite's command starts, perhaps after a `cd`.
fn runs_the_suite(changes: &Changes, round: &SuiteRound, path: &str) -> bool {
    let is_it = |program: &String| Path::new(path).ends_with(program);
    changes.old_files.contains(path) && programs::all(&round.suite.command).iter().any(is_it)
}

/// For a test file whose name does not tell. Code that merely has tests in it is no such file.
fn holds_old_tests(changes: &Changes, round: &SuiteRound, path: &str) -> bool {
    let mut tests = round.baseline.tests.values();
    if !tests.any(|test| test.file.as_deref() == Some(path)) {
        return false;
    }
    let text = changes.old_text(path).unwrap_or_default();
    match roles::extension(path) {
        "rs" => false,
        "py" => text.contains("def test") || text.contains("TestCase"),
        _ => !text.contains("import.meta.vitest"),
    }
}

fn bears_on_old_tests(changes: &Changes, round: &SuiteRound, path: &str) -> bool {
    if changes.old_files.contains(path) || roles::is_runner_set_up(path) {
        return true;
    }
    if roles::is_source(path) {
        let text = changes.file(path).map_or("", |file| &file.new);
        return zurdo_source::patches_on_load(path, text);
    }
    // New data matters only to an old test that failed without it.
    with_outcome(&round.baseline, Outcome::Failed)
        .any(|(id, test)| outcome_in(&round.current, id, test) != Some(Outcome::Failed))
}
