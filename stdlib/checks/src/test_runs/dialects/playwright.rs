//! `playwright test`. Its summary is a line for each outcome that some test had.

use zurdo_compiler::Runner;

use super::{Dialect, Launch, Tally, number_after, number_before, reports, sum_before};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Playwright,
    name: "Playwright",
    signs: &[
        (r"Running \d+ tests? using \d+ workers?", |_, tally| {
            tally.begin(0)
        }),
        (
            r"  \d+ (passed|failed|flaky|skipped|interrupted|did not run)( \([\d.]+[a-z]+\))?$",
            count,
        ),
        (r"    \S.*:\d+:\d+ › ", failed_test),
        // In its JSON, `expected` comes before `unexpected`.
        (r#"    "expected": \d+,$"#, |line, tally| {
            tally.memo = Some(number_after("\":", line))
        }),
        (r#"    "unexpected": \d+,$"#, |line, tally| {
            if let Some(passed) = tally.memo.take() {
                tally.summary(passed, number_after("\":", line));
            }
        }),
        (r#"    "flaky": \d+$"#, |line, tally| {
            tally.pass(number_after("\":", line))
        }),
        reports::JUNIT,
    ],
};

/// Other programs print such lines too, so it takes the run's first line or its duration to know.
fn count(line: &str, tally: &mut Tally) {
    let has_duration = line.ends_with(')');
    if tally.open.pop().is_some() || has_duration && !tally.is_shown() {
        tally.summary(0, 0);
    }
    if tally.is_shown() {
        tally.pass(sum_before(&["passed", "flaky"], line));
        tally.add_failures(number_before("failed", line));
    } else {
        tally.memo = Some(number_before("failed", line));
    }
}

/// The name of a test, under a count whose run's first line a pipe has cut off.
fn failed_test(_: &str, tally: &mut Tally) {
    if let Some(failed) = tally.memo.take() {
        tally.summary(0, failed);
    }
}

/// With no test to run, and leave to pass without any, it prints nothing.
pub(super) fn finish(tally: &mut Tally, launches: &[Launch]) {
    let has_run = |it: &Launch| {
        it.runner == Some(Runner::Playwright) && it.owes_summary() && !it.flow.is_dropped
    };
    if !tally.is_shown() && tally.open.is_empty() && launches.iter().any(has_run) {
        tally.summary(0, 0);
    }
}
