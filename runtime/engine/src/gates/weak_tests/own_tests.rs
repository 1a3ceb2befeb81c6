//! Which tests are the work's own, and which test files can be left out of its mutants' runs.

use std::collections::BTreeSet;
use std::path::Path;

use zurdo_checks::suite::{Outcome, Test};

use crate::gates::changes::Changes;
use crate::gates::roles;
use crate::gates::suite::SuiteRound;
use crate::gates::suite::compare::{short_name, with_outcome};

pub(super) struct OwnTests {
    /// The ids of the passing tests that the work wrote.
    pub added: BTreeSet<String>,
    /// Their files.
    pub added_files: BTreeSet<String>,
    /// Those, and the files of the tests that the work edited or made pass.
    files: BTreeSet<String>,
}

impl OwnTests {
    /// `None` if the work has added no test to this suite.
    pub(super) fn of(changes: &Changes, round: &SuiteRound) -> Option<Self> {
        let passing: Vec<(&String, &Test)> =
            with_outcome(&round.current, Outcome::Passed).collect();
        let mut added = passing.clone();
        added.retain(|(id, test)| is_new(changes, round, id, test));
        if added.is_empty() {
            // New lines in an old test are as much the work's own.
            added = passing.clone();
            added.retain(|(_, test)| has_grown(changes, test));
        }
        let mut files = BTreeSet::new();
        for (id, test) in &passing {
            let earlier = round.baseline.tests.get(*id);
            let passed_before = earlier.is_some_and(|it| it.outcome == Outcome::Passed);
            if let Some(file) = &test.file
                && (!passed_before || changes.touches(file))
            {
                files.insert(file.clone());
            }
        }
        let own = Self {
            added: added.iter().map(|(id, _)| (*id).clone()).collect(),
            added_files: added.iter().flat_map(|(_, it)| it.file.clone()).collect(),
            files,
        };
        (!own.added.is_empty()).then_some(own)
    }

    /// Any runner runs only the own tests in a tree without these files.
    pub(super) fn other_files(&self, changes: &Changes, round: &SuiteRound) -> Vec<String> {
        let own_texts: Vec<String> = self
            .files
            .iter()
            .flat_map(|it| changes.new_text(it))
            .collect();
        let tests = round.current.tests.values();
        let all: BTreeSet<&String> = tests.flat_map(|test| &test.file).collect();
        let mut others = Vec::new();
        for file in all {
            let stem = roles::file_name(file).split('.').next().unwrap_or_default();
            let may_be_imported =
                roles::extension(file) == "py" && own_texts.iter().any(|text| text.contains(stem));
            if !self.files.contains(file) && !may_be_imported && self.stands_alone(file) {
                others.push(file.clone());
            }
        }
        others
    }

    fn stands_alone(&self, file: &str) -> bool {
        let folder = Path::new(file).parent();
        match roles::extension(file) {
            // The test files of a package share their helpers.
            "go" => !self
                .files
                .iter()
                .any(|own| Path::new(own).parent() == folder),
            "rs" => folder.is_some_and(|it| it.ends_with("tests")) && !file.contains("src/"),
            _ => roles::is_named_as_test(file),
        }
    }
}

fn is_new(changes: &Changes, round: &SuiteRound, id: &str, test: &Test) -> bool {
    let is_unknown = !round.baseline.tests.contains_key(id);
    let Some(path) = &test.file else {
        return is_unknown;
    };
    let Some(file) = changes.file(path) else {
        return false;
    };
    let name = short_name(id);
    let mut files = changes.files.iter();
    let has_moved = files.any(|it| it.old.contains(name) && !it.new.contains(name));
    // A `check` may have no baseline but the tests as they are.
    let is_newly_named = file.new.contains(name) && !file.old.contains(name);
    (is_unknown || is_newly_named) && !has_moved
}

fn has_grown(changes: &Changes, test: &Test) -> bool {
    let file = test.file.as_ref().and_then(|path| changes.file(path));
    file.is_some_and(|file| {
        roles::belongs_to_tests(&file.path)
            && !file.old.is_empty()
            && file.new.lines().count() > file.old.lines().count()
    })
}
