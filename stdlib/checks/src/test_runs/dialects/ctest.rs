//! CTest. Its summary counts a skipped test as passed, and a list under it tells them apart.

use zurdo_compiler::Runner;

use super::{Dialect, number_after, number_before};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Ctest,
    name: "CTest",
    signs: &[
        (
            r"\d+% tests passed(, \d+ tests? failed)? out of \d+$",
            |line, tally| {
                tally.summary_of(number_after("out of", line), number_before("test", line), 0)
            },
        ),
        (r"\t *\d+ - .* \(Skipped\)", |_, tally| {
            tally.passed = tally.passed.saturating_sub(1)
        }),
        (
            r"No tests were found!!!$|No test configuration file found!$",
            |_, tally| tally.summary(0, 0),
        ),
    ],
};
