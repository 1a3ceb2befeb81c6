//! `go test`. Without `-v` a package's `ok` is all that there is to go by. `[no test files]` is no report at all.

use zurdo_compiler::Runner;

use super::{Dialect, Tally};

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Go,
    name: "go test",
    signs: &[
        (r"=== RUN   \S", |_, tally| tally.begin(0)),
        // After whatever a test printed without a line break.
        (r".*--- (PASS|SKIP|FAIL): \S+ \([\d.]+s\)$", test_ended),
        (r"testing: warning: no tests to run$", |_, tally| {
            tally.memo = Some(0)
        }),
        (r"ok  \t\S+\t(\(cached\)|[\d.]+s)", package_passed),
        (r"FAIL\t\S+[\t ]", |_, tally| {
            tally.memo = None;
            tally.summary(0, 1);
        }),
        (
            r#"\{"Time":"[^"\r\n]*","Action":"(pass|fail)","Package":"#,
            event,
        ),
    ],
};

fn test_ended(line: &str, tally: &mut Tally) {
    tally.open.pop();
    tally.pass(line.contains("--- PASS: ").into());
    tally.has_failures |= line.contains("--- FAIL: ");
    tally.memo = Some(0);
}

/// The memo says that the package's tests have spoken for themselves.
fn package_passed(line: &str, tally: &mut Tally) {
    let implies_a_pass = tally.memo.take().is_none() && !line.ends_with("[no tests to run]");
    tally.summary(implies_a_pass.into(), 0);
}

fn event(line: &str, tally: &mut Tally) {
    let has_failed = line.contains(r#""Action":"fail""#);
    if line.contains(r#","Test":""#) {
        tally.pass((!has_failed).into());
    } else {
        tally.summary(0, has_failed.into());
    }
}
