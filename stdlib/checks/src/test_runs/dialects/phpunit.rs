//! PHPUnit

use zurdo_compiler::Runner;

use super::{Dialect, Tally, number_after};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Phpunit,
    name: "PHPUnit",
    signs: &[
        (r"OK \(\d+ tests?, \d+ assertions?\)$", |line, tally| {
            tally.summary(number_after("OK (", line), 0)
        }),
        (r"Tests: \d+, Assertions: \d+.*\.$", summary),
        (r"No tests executed!$", |_, tally| tally.summary(0, 0)),
    ],
};

fn summary(line: &str, tally: &mut Tally) {
    let count = |label| number_after(label, line);
    let failed = count("Failures:").saturating_add(count("Errors:"));
    let unfinished = count("Skipped:").saturating_add(count("Incomplete:"));
    tally.summary_of(count("Tests:"), failed, unfinished);
    // A skipped class may count as skipped but not as a test, so the sum can hide a pass.
    let has_held = count("Assertions:") > 0 && failed == 0 && count("Incomplete:") == 0;
    tally.pass(has_held.into());
}
