//! `cargo test`. Each binary prints a start and a summary of its own.

use zurdo_compiler::Runner;

use super::{Dialect, Tally, number_after, number_before, sum_before};

/// How many unfinished runs a summary may close from outside.
const MAX_NESTED: usize = 256;

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Libtest,
    name: "cargo test",
    signs: &[
        (r"running \d+ tests?$", |line, tally| {
            tally.begin(number_after("running ", line))
        }),
        (r"test result: (ok|FAILED)\. \d+ passed; ", summary),
        // Under `--no-fail-fast`, the last binary's summary may be a good one.
        (r"error: \d+ targets? failed:$", |_, tally| {
            tally.has_failed_part = true
        }),
        // For output whose summary a pipe cut off, or that never came to one.
        (r"test .+ \.\.\. ok$", |_, tally| tally.pass(1)),
        (
            r"test .+ \.\.\. FAILED$|error: ((doc)?test failed, to rerun|could not compile `)",
            |_, tally| tally.has_failures = true,
        ),
    ],
};

fn summary(line: &str, tally: &mut Tally) {
    tally.summary(
        sum_before(&["passed", "measured"], line),
        number_before("failed", line),
    );
    // A test may start its own binary again and let that child exit. The parent's total tells its start from theirs.
    let total = sum_before(&["passed", "failed", "ignored", "measured"], line);
    let children = tally
        .open
        .iter()
        .rev()
        .take(MAX_NESTED)
        .position(|&announced| announced == total);
    tally
        .open
        .truncate(tally.open.len().saturating_sub(1 + children.unwrap_or(0)));
}
