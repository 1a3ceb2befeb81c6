//! `cargo nextest run`

use zurdo_compiler::Runner;

use super::{Dialect, number_before, sum_before};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Nextest,
    name: "nextest",
    signs: &[(
        r" +Summary \[ *[\d.]+s\] (\d+/)?\d+ tests? run: ",
        |line, tally| {
            tally.summary(
                number_before("passed", line),
                sum_before(&["failed", "timed out", "exec failed"], line),
            );
        },
    )],
};
