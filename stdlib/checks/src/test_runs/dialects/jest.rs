//! Jest

use zurdo_compiler::Runner;

use super::{Dialect, number_before, reports};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Jest,
    name: "jest",
    signs: &[
        // A file that does not load fails no test.
        (r"Test Suites: +\d.* total$", |line, tally| {
            tally.memo = Some(number_before("failed", line))
        }),
        (r"Tests: +\d.* total$", |line, tally| {
            let failed_files = tally.memo.take().unwrap_or(0);
            tally.open.pop();
            tally.summary(
                number_before("passed", line),
                number_before("failed", line).max(failed_files),
            );
        }),
        (
            r"No tests found(, exiting with code \d| related to files changed)",
            |_, tally| tally.summary(0, 0),
        ),
        (r#" *●  process\.exit called with "0?""#, |_, tally| {
            tally.begin(0)
        }),
        reports::JEST_JSON,
    ],
};
