//! AVA. Its summary is a rule, and then a line for each outcome that some test had.

use zurdo_compiler::Runner;

use super::{Dialect, Tally, sum_before};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Ava,
    name: "AVA",
    signs: &[
        (r"  ─$", |_, tally| tally.memo = Some(0)),
        (
            r"  \d+ (tests? (passed|failed|skipped|todo)|known failures?|uncaught exceptions?)$",
            count,
        ),
    ],
};

/// The memo says that the rule came just before.
fn count(line: &str, tally: &mut Tally) {
    if tally.memo.take().is_some() {
        tally.summary(0, 0);
    }
    if tally.is_shown() {
        tally.pass(sum_before(&["test passed", "tests passed", "known"], line));
        tally.add_failures(sum_before(
            &["test failed", "tests failed", "uncaught"],
            line,
        ));
    }
}
