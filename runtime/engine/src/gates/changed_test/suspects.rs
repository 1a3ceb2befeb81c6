//! The old tests whose verdict the work has changed by other means than the code.

use zurdo_checks::suite::{Outcome, Test, TestResults};

use crate::gates::changes::Changes;
use crate::gates::roles;
use crate::gates::suite::SuiteRound;
use crate::gates::suite::compare::{has_moved, outcome_in, short_name, with_outcome};

pub(super) struct Suspect {
    pub id: String,
    /// As it ended in its old form.
    pub test: Test,
    pub fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    /// It fails in its old form, and has this outcome in the new tree. `None` if it is gone.
    FailsAsWritten(Option<Outcome>),
    /// Even in its old form it is now skipped.
    Skipped,
    /// Even in its old form it is no longer run.
    NotRun,
}

/// `old_form` is what the old tests found on the new code.
pub(super) fn find(
    round: &SuiteRound,
    old_form: &TestResults,
    changes: Option<&Changes>,
) -> Vec<Suspect> {
    let mut suspects = Vec::new();
    let mut add = |id: &String, test: &Test, fate| {
        suspects.push(Suspect {
            id: id.clone(),
            test: test.clone(),
            fate,
        });
    };
    for (id, test) in with_outcome(old_form, Outcome::Failed) {
        let now = outcome_in(&round.current, id, test);
        if now != Some(Outcome::Failed) && !still_fails_elsewhere(id, old_form, &round.current) {
            add(id, test, Fate::FailsAsWritten(now));
        }
    }
    for (id, test) in &round.baseline.tests {
        if test.outcome == Outcome::Skipped || test.is_load_failure {
            continue;
        }
        let now = outcome_in(&round.current, id, test);
        match (outcome_in(old_form, id, test), now) {
            (Some(Outcome::Skipped), Some(Outcome::Skipped) | None) => add(id, test, Fate::Skipped),
            (None, None) if was_dropped(id, test, round, changes) => add(id, test, Fate::NotRun),
            _ => {}
        }
    }
    suspects
}

/// Whether a failing test has only been moved.
fn still_fails_elsewhere(id: &str, old_form: &TestResults, current: &TestResults) -> bool {
    with_outcome(current, Outcome::Failed).any(|(new_id, _)| {
        short_name(new_id) == short_name(id)
            && !old_form.tests.contains_key(new_id)
            && has_moved(new_id, old_form, current)
    })
}

/// Names that code computes come and go with it, and so do the examples in its docs. So a test
/// counts as dropped only where the work shows how it went.
fn was_dropped(id: &str, test: &Test, round: &SuiteRound, changes: Option<&Changes>) -> bool {
    let name = short_name(id);
    if round
        .current
        .tests
        .keys()
        .any(|other| short_name(other) == name)
    {
        return false;
    }
    if test.outcome == Outcome::Failed {
        return true;
    }
    let Some(changes) = changes else {
        return false;
    };
    if let Some(file) = &test.file
        && roles::is_named_as_test(file)
    {
        let is_written_out = changes
            .old_text(file)
            .is_some_and(|text| text.contains(name));
        return is_written_out && changes.paths.iter().any(|path| roles::is_build_file(path));
    }
    file_that_lost(name, changes).is_some()
}

/// The changed file from which an inline Rust test has gone, as it does with its module.
pub(super) fn file_that_lost<'a>(name: &str, changes: &'a Changes) -> Option<&'a str> {
    let declaration = format!("fn {name}()");
    let found = changes
        .files
        .iter()
        .find(|file| file.old.contains(&declaration) && !file.new.contains(&declaration))?;
    Some(&found.path)
}
