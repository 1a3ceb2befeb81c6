//! Maven's Surefire and Failsafe, which print a summary for each module, except under `-q`.

use zurdo_compiler::Runner;

use super::{Dialect, Tally, number_after};

const SUMMARY: &str = concat!(
    r"(\[(INFO|WARNING|ERROR)\] )?",
    r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(, Flakes: \d+)?$"
);

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Maven,
    name: "Maven",
    signs: &[
        (SUMMARY, summary),
        (
            r"\[INFO\] BUILD FAILURE$|\[ERROR\] COMPILATION ERROR",
            |_, tally| tally.has_failures = true,
        ),
    ],
};

fn summary(line: &str, tally: &mut Tally) {
    let count = |label| number_after(label, line);
    let failed = count("Failures:").saturating_add(count("Errors:"));
    tally.summary_of(count("Tests run:"), failed, count("Skipped:"));
    tally.has_failed_part |= failed > 0;
}
