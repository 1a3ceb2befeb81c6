//! Mocha

use zurdo_compiler::Runner;

use super::{Dialect, node, number_after, number_before, reports};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Mocha,
    name: "mocha",
    signs: &[
        (r" +\d+ passing \(\d+[a-z]+\)$", |line, tally| {
            tally.summary(number_before("passing", line), 0)
        }),
        (r" +\d+ failing$", |line, tally| {
            tally.add_failures(number_before("failing", line))
        }),
        // Its TAP ends as Node's does, and is counted there.
        (node::PASSED, |_, tally| tally.unread_endings += 1),
        // In its JSON, `passes` comes before `failures`.
        (r#"    "passes": \d+,$"#, |line, tally| {
            tally.memo = Some(number_after("\":", line))
        }),
        (r#"    "failures": \d+,$"#, |line, tally| {
            if let Some(passed) = tally.memo.take() {
                tally.summary(passed, number_after("\":", line));
            }
        }),
        reports::JUNIT,
    ],
};
