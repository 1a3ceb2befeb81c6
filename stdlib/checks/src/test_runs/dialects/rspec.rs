//! RSpec

use zurdo_compiler::Runner;

use super::{Dialect, Tally, number_before};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Rspec,
    name: "RSpec",
    signs: &[
        (
            r"\d+ examples?, \d+ failures?(, \d+ pending)?(, \d+ errors? occurred .*)?$",
            summary,
        ),
        (r#"\{"version":.*"summary_line":"\d"#, |line, tally| {
            summary(
                line.rsplit("summary_line").next().unwrap_or_default(),
                tally,
            )
        }),
    ],
};

fn summary(line: &str, tally: &mut Tally) {
    let total = number_before("example", line);
    tally.summary_of(
        total,
        number_before("failure", line),
        number_before("pending", line),
    );
    // A file that does not load fails no example.
    tally.add_failures(number_before("error", line));
}
