//! Minitest, which `rails test` and `rake test` run.

use zurdo_compiler::Runner;

use super::{Dialect, number_before, sum_before};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Minitest,
    name: "Minitest",
    signs: &[(
        r"\d+ (runs|tests), \d+ assertions, \d+ failures, \d+ errors, \d+ skips$",
        |line, tally| {
            let total = sum_before(&["runs", "tests"], line);
            let failed = sum_before(&["failures", "errors"], line);
            tally.summary_of(total, failed, number_before("skips", line));
        },
    )],
};
