//! `node --test`, with the spec and TAP reporters. A file that reports no test is itself counted as one that passed.

use std::path::Path;

use zurdo_compiler::{MAX_FILE_BYTES, Runner};
use zurdo_host::files;

use super::{Dialect, Launch, Tally, number_after};

const MAX_BARE_FILES: usize = 1000;
const MAX_PATH_BYTES: usize = 4096;

pub(super) const PASSED: &str = r"(#|ℹ|\t?<!--) pass +\d+( -->)?$";

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Node,
    name: "node --test",
    signs: &[
        (PASSED, |line, tally| {
            tally.summary(number_after(" pass ", line), 0)
        }),
        (
            r"(#|ℹ|\t?<!--) (fail|cancelled) +\d+( -->)?$",
            |line, tally| {
                tally.add_failures(
                    number_after(" fail ", line).max(number_after(" cancelled ", line)),
                );
            },
        ),
        (r"(ok \d+ -|✔) \S+\.[cm]?[jt]s( \([\d.]+ms\))?$", bare_file),
    ],
};

fn bare_file(line: &str, tally: &mut Tally) {
    let path = line.split(' ').rfind(|word| !word.starts_with('('));
    let has_room = tally.bare_files.len() < MAX_BARE_FILES && line.len() < MAX_PATH_BYTES;
    tally
        .bare_files
        .extend(path.filter(|_| has_room).map(str::to_owned));
}

/// A plain script that exits 0 is a test. A file that uses `node:test` and reports nothing is not: its tests were
/// filtered out, or it exited before them.
pub(super) fn discount_bare_files(tally: &mut Tally, launches: &[Launch], root: &Path) {
    let of_node = || {
        launches
            .iter()
            .filter(|launch| launch.runner == Some(Runner::Node))
    };
    let is_unfiltered = of_node().next().is_some() && of_node().all(|launch| !launch.is_filtered);
    for path in std::mem::take(&mut tally.bare_files) {
        let source = files::read_regular(&root.join(path), MAX_FILE_BYTES).unwrap_or_default();
        let source = String::from_utf8_lossy(&source);
        if source.contains("node:test") {
            tally.passed = tally.passed.saturating_sub(1);
            let declares_test = |line: &str| {
                ["test(", "it(", "describe(", "suite("]
                    .iter()
                    .any(|it| line.starts_with(it))
            };
            if is_unfiltered && tally.is_shown() && source.lines().any(declares_test) {
                tally.begin(0);
            }
        }
    }
}
