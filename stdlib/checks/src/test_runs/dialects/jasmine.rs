//! Jasmine

use zurdo_compiler::Runner;

use super::{Dialect, number_before};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Jasmine,
    name: "Jasmine",
    signs: &[(
        r"\d+ specs?, \d+ failures?(, \d+ pending specs?)?$",
        |line, tally| {
            let total = number_before("spec", line);
            tally.summary_of(
                total,
                number_before("failure", line),
                number_before("pending", line),
            );
        },
    )],
};
