//! Python's unittest: `Ran 3 tests in 0.001s`, then `OK (skipped=1)` or `FAILED (failures=1)`.

use zurdo_compiler::Runner;

use super::reports::BARE_PROGRESS;
use super::{Dialect, Tally, last_word, number_after};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Unittest,
    name: "unittest",
    signs: &[
        (r"Ran \d+ tests? in [\d.]+s$", |line, tally| {
            tally.memo = Some(number_after("Ran ", line))
        }),
        (
            r"(OK|FAILED|NO TESTS RAN)( \([a-z][a-z =,\d]*\))?$",
            outcome,
        ),
        // Skipped classes and subtests count as skipped but not as run, so the summary can hide a pass.
        (BARE_PROGRESS, |line, tally| {
            tally.pass(last_word(line).contains('.').into())
        }),
        (r".* \.\.\. ok$", |_, tally| tally.pass(1)),
    ],
};

/// The memo is the number of tests that ran.
fn outcome(line: &str, tally: &mut Tally) {
    let Some(ran) = tally.memo.take() else { return };
    let others = [
        "(failures=",
        "errors=",
        "skipped=",
        "expected failures=",
        "unexpected successes=",
    ];
    let passed = others.iter().fold(ran, |rest, label| {
        rest.saturating_sub(number_after(label, line))
    });
    tally.summary(passed, line.contains("FAILED").into());
}
