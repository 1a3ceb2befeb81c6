//! Forms that more than one runner prints.

use super::{Sign, number_after};

/// A letter or dot for each test, on a line that was ended.
pub(super) const BARE_PROGRESS: &str = r"[.sxXFEu]+\r?\n";

pub(super) const JEST_JSON: Sign = (r#"\{"num(Failed|Total)TestSuites":"#, |line, tally| {
    tally.summary(
        number_after(r#""numPassedTests":"#, line),
        number_after(r#""numFailedTestSuites":"#, line),
    );
});

pub(super) const JUNIT: Sign = (r#"[ \t]*<testsuite .*tests="\d+""#, |line, tally| {
    let count = |name: &str| number_after(&format!(" {name}=\""), line);
    let failed = count("failures").saturating_add(count("errors"));
    let skipped = count("skipped").saturating_add(count("disabled"));
    tally.summary_of(count("tests"), failed, skipped);
});
