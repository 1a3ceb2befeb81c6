//! `deno test`

use zurdo_compiler::Runner;

use super::{Dialect, number_before, reports};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Deno,
    name: "deno test",
    signs: &[
        (
            r"(ok|FAILED) \| \d+ passed.* \| \d+ failed",
            |line, tally| {
                let failed = number_before("failed", line).max(line.contains("FAILED |").into());
                tally.summary(number_before("passed", line), failed);
            },
        ),
        reports::JUNIT,
    ],
};
