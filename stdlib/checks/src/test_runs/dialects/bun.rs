//! `bun test`

use zurdo_compiler::Runner;

use super::{Dialect, number_before};

const NOTHING_SELECTED: &str = concat!(
    r#"error: regex ".*" matched 0 tests\. |No tests found!$"#,
    r"|The following filters did not match any test files"
);

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Bun,
    name: "bun test",
    signs: &[
        (r" ?\d+ pass$", |line, tally| {
            tally.memo = Some(number_before("pass", line))
        }),
        (r" ?\d+ fail$", |line, tally| {
            if let Some(passed) = tally.memo.take() {
                tally.summary(passed, number_before("fail", line));
            }
        }),
        (NOTHING_SELECTED, |_, tally| tally.summary(0, 0)),
    ],
};
