//! Vitest

use zurdo_compiler::Runner;

use super::{Dialect, number_before, reports, sum_before};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Vitest,
    name: "vitest",
    signs: &[
        // A file that does not load fails no test.
        (r" *Test Files  \d.*\)$", |line, tally| {
            tally.memo = Some(number_before("failed", line))
        }),
        (r" +Tests  (\d.*\)|no tests)$", |line, tally| {
            let failed_files = tally.memo.take().unwrap_or(0);
            tally.summary(
                // The second are tests that `test.fails` wants to fail.
                sum_before(&["passed", "expected fail"], line),
                number_before("failed", line).max(failed_files),
            );
        }),
        (r"No test files found, exiting with code \d", |_, tally| {
            tally.summary(0, 0)
        }),
        (
            r"(JSON|JUNIT|blob) report written to |TAP version \d+$",
            |_, tally| tally.unread_endings += 1,
        ),
        reports::JEST_JSON,
        reports::JUNIT,
    ],
};
