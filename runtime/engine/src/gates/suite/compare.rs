//! Comparing two runs of a suite.

use zurdo_checks::suite::{Outcome, Test, TestResults};

pub(in crate::gates) fn with_outcome(
    results: &TestResults,
    outcome: Outcome,
) -> impl Iterator<Item = (&String, &Test)> {
    results
        .tests
        .iter()
        .filter(move |(_, test)| test.outcome == outcome)
}

/// What became of a test in `results`. One whose file did not load has failed, and `None` is for
/// one that is gone.
pub(in crate::gates) fn outcome_in(
    results: &TestResults,
    id: &str,
    test: &Test,
) -> Option<Outcome> {
    if let Some(found) = results.tests.get(id) {
        return Some(found.outcome);
    }
    let mut failed = with_outcome(results, Outcome::Failed);
    failed
        .any(|(failure_id, failure)| covers(failure_id, failure, id, test))
        .then_some(Outcome::Failed)
}

/// Whether `failure` stands for a whole file or target that holds the test.
fn covers(failure_id: &str, failure: &Test, id: &str, test: &Test) -> bool {
    // A class whose set-up fails has a file too, and stands only for its own tests.
    let is_whole_of = |file: &String| !failure_id.starts_with(&format!("{file}::"));
    let is_same_file = failure.file.as_ref().is_some_and(is_whole_of) && failure.file == test.file;
    failure.is_load_failure && (is_same_file || id.starts_with(failure_id))
}

/// The failures of `now` that stand for tests which passed in `before`.
pub(in crate::gates) fn regressions(before: &TestResults, now: &TestResults) -> Vec<String> {
    let mut ids = Vec::new();
    for (id, failure) in with_outcome(now, Outcome::Failed) {
        let has_regressed = match before.tests.get(id) {
            Some(earlier) => earlier.outcome == Outcome::Passed,
            None => {
                failure.is_load_failure
                    && with_outcome(before, Outcome::Passed).any(|(old_id, old)| {
                        covers(id, failure, old_id, old) && !now.tests.contains_key(old_id)
                    })
            }
        };
        if has_regressed {
            ids.push(id.clone());
        }
    }
    ids
}

/// The failures of `now` that neither passed nor failed in `before`.
pub(in crate::gates) fn new_failures(before: &TestResults, now: &TestResults) -> Vec<String> {
    let regressions = regressions(before, now);
    let mut ids = Vec::new();
    for (id, failure) in with_outcome(now, Outcome::Failed) {
        let is_known = outcome_in(before, id, failure) == Some(Outcome::Failed);
        if !is_known && !regressions.contains(id) && !has_moved(id, before, now) {
            ids.push(id.clone());
        }
    }
    ids
}

/// Whether `id` fails in `now` for the sole reason that a failing test of `before` took its name.
pub(in crate::gates) fn has_moved(id: &str, before: &TestResults, now: &TestResults) -> bool {
    with_outcome(before, Outcome::Failed)
        .any(|(old_id, _)| last_part(old_id) == last_part(id) && !now.tests.contains_key(old_id))
}

fn last_part(id: &str) -> &str {
    id.trim_end_matches("::").rsplit("::").next().unwrap_or(id)
}

/// The name by which a test's source knows it: without its file, its class and its parameters.
pub(in crate::gates) fn short_name(id: &str) -> &str {
    let without_parameters = id.split('[').next().unwrap_or(id);
    let name = last_part(without_parameters);
    // Go writes a subtest after a slash, and Java a parameter list in brackets.
    if name.contains(' ') {
        name
    } else {
        name.split(['/', '(']).next().unwrap_or(name)
    }
}

/// Such as "12 passed, 1 failed".
pub(in crate::gates) fn tally(results: &TestResults) -> String {
    let mut parts = Vec::new();
    let words = [
        (Outcome::Passed, "passed"),
        (Outcome::Failed, "failed"),
        (Outcome::Skipped, "skipped"),
    ];
    for (outcome, word) in words {
        let count = with_outcome(results, outcome).count();
        if count > 0 {
            parts.push(format!("{count} {word}"));
        }
    }
    if parts.is_empty() {
        "no tests yet".to_owned()
    } else {
        parts.join(", ")
    }
}

/// The first few of `ids`, for a sentence.
pub(in crate::gates) fn some_of(ids: &[String]) -> String {
    let shown: Vec<String> = ids
        .iter()
        .take(3)
        .map(|id| format!("`{}`", id.trim_end_matches("::")))
        .collect();
    match ids.len().saturating_sub(shown.len()) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
