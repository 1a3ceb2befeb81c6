//! `cargo nextest run`

use zurdo_compiler::Runner;

use super::{Dialect, Tally, number_before, sum_before};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Nextest,
    name: "nextest",
    signs: &[
        (r" +Summary \[ *[\d.]+s\] (\d+/)?\d+ tests? run: ", summary),
        (
            r" *Stress test \[ *[\d.]+s\] iteration [\d/]+: (\d+/)?\d+ tests? run: ",
            summary,
        ),
        // An iteration passes even with no test in it, so only failures are taken from here.
        (
            r" +Summary \[ *[\d.]+s\] [\d/]+ stress run iterations?: ",
            |line, tally| {
                tally.unread_endings += 1;
                tally.add_failures(number_before("failed", line));
            },
        ),
    ],
};

fn summary(line: &str, tally: &mut Tally) {
    let failed = sum_before(&["failed", "timed out", "exec failed"], line);
    tally.summary(number_before("passed", line), failed);
}
