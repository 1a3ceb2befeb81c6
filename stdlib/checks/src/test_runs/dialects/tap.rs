//! The Test Anything Protocol, which Bats prints and other runners can.

use zurdo_compiler::Runner;

use super::{Dialect, Tally};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Bats,
    name: "the TAP producer",
    signs: &[
        (r"1\.\.0( # .*)?$", |_, tally| tally.summary(0, 0)),
        (r"1\.\.\d+$", |_, tally| tally.unread_endings += 1),
        (r"(not )?ok \d+( |$)", test_ended),
    ],
};

/// The memo says that some test has ended.
fn test_ended(line: &str, tally: &mut Tally) {
    tally.memo = Some(0);
    let line = line.to_lowercase();
    if line.contains("# skip") || line.contains("# todo") {
        return;
    }
    let has_failed = line.starts_with("not ok ") || line.contains(": not ok ");
    tally.pass((!has_failed).into());
    tally.has_failures |= has_failed;
}

/// A plan comes before its tests or after them, and without any it is only a range of numbers.
pub(super) fn finish(tally: &mut Tally) {
    let plans = std::mem::take(&mut tally.unread_endings);
    if tally.memo.is_some() && plans > 0 {
        tally.summary(0, tally.has_failures.into());
        tally.unread_endings = plans - 1;
    }
}
