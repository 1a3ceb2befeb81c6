//! Gradle. It prints no count of passes, so its reports are read instead.

use zurdo_compiler::Runner;

use super::Dialect;

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Gradle,
    name: "Gradle",
    signs: &[
        (r"BUILD FAILED in \d", |_, tally| tally.has_failures = true),
        // The memo says that the reports of an earlier run still hold.
        (r"> Task \S*[tT]est (UP-TO-DATE|FROM-CACHE)$", |_, tally| {
            tally.memo = Some(0)
        }),
    ],
};
