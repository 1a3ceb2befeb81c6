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
        // With `-run Parent/nothing`, this follows the pass of the parent.
        (r"testing: warning: no tests to run$", |_, tally| {
            tally.nested.forget("");
            tally.memo = Some(0);
        }),
        (
            r#"\{"Time":.*"Output":"testing: warning: no tests to run\\n""#,
            |line, tally| tally.nested.forget(field("Package", line)),
        ),
        // The last line, if any package failed.
        (r"FAIL$", |_, tally| {
            tally.last_summary_failed |= tally.has_failures
        }),
        (r"ok  \t\S+\t(\(cached\)|[\d.]+s)", package_passed),
        (r"FAIL\t\S+[\t ]", |_, tally| {
            tally.memo = None;
            let passed = tally.nested.take_passes("");
            tally.summary(passed, 1);
        }),
        (
            r#"\{"Time":"[^"\r\n]*","Action":"(pass|fail|skip)","Package":"#,
            event,
        ),
    ],
};

fn test_ended(line: &str, tally: &mut Tally) {
    tally.open.pop();
    let name = line.rsplit(' ').nth(1).unwrap_or_default();
    tally.nested.add("", name, line.contains("--- PASS: "));
    tally.has_failures |= line.contains("--- FAIL: ");
    tally.memo = Some(0);
}

/// The memo says that the package's tests have spoken for themselves.
fn package_passed(line: &str, tally: &mut Tally) {
    let implies_a_pass = tally.memo.take().is_none() && !line.ends_with("[no tests to run]");
    let passed = tally.nested.take_passes("");
    tally.summary(passed.max(implies_a_pass.into()), 0);
}

fn event(line: &str, tally: &mut Tally) {
    let action = field("Action", line);
    let package = field("Package", line);
    let test = field("Test", line);
    if !test.is_empty() {
        tally.nested.add(package, test, action == "pass");
    } else if action != "skip" {
        let passed = tally.nested.take_passes(package);
        tally.summary(passed, (action == "fail").into());
        tally.has_failed_part |= action == "fail";
    }
}

/// The text of a field of an event, up to its first quote.
fn field<'a>(name: &str, line: &'a str) -> &'a str {
    let (_, rest) = line
        .split_once(&format!(r#""{name}":""#))
        .unwrap_or_default();
    rest.split('"').next().unwrap_or_default()
}
