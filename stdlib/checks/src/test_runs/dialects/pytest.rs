//! pytest. At `-qq`, which is `-q` in the command and again in `addopts`, its progress line is the only summary.

use zurdo_compiler::Runner;

use super::reports::BARE_PROGRESS;
use super::{Dialect, Tally, last_word, sum_before};

const SUMMARY: &str = concat!(
    r"(=+ )?(no tests (ran|collected)|\d+(/\d+)? tests? collected",
    r"|[1-9]\d* (passed|failed|skipped|deselected|xfailed|xpassed|subtests|warnings?|errors?))",
    r"([ ,].*)? in \d+\.\d\d(s| seconds)( \([\d:]+\))?( =+)?$"
);

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Pytest,
    name: "pytest",
    signs: &[
        (
            r"=+ test session starts =+$|Test session starts \(platform: ",
            |_, tally| {
                tally.memo = None;
                tally.begin(0);
            },
        ),
        (SUMMARY, summary),
        // pytest-sugar has a heading, and then a line for each outcome.
        (r"Results \([\d.]+s( \([\d:]+\))?\):$", summary),
        (
            r" {3,}\d+ (passed|xpassed|failed|errors?)$",
            |line, tally| {
                if tally.is_shown() {
                    tally.pass(sum_before(&["passed", "xpassed"], line));
                    tally.add_failures(sum_before(&["failed", "error"], line));
                }
            },
        ),
        (
            r"(\S+ )?[.sxXFERu,-]+ +\[ *\d+%\]$|\S+::.* (PASSED|FAILED|ERROR) +\[ *\d+%\]$",
            progress,
        ),
        (r"(FAILED|ERROR) \S*test\S*\.py(::| - |$)", |_, tally| {
            tally.has_failures = true
        }),
        // `pytest.exit()` abandons the session, so one run stays open past the summary that is printed all the same.
        (r"!+ _pytest\.outcomes\.Exit: ", |_, tally| {
            tally.open = vec![0; 2]
        }),
        // With `-s` there are no percentages. A process that exits in mid-test leaves the line unended.
        (BARE_PROGRESS, |_, tally| tally.unread_endings += 1),
        (r"(\S+ )?[.sxXFERu,-]+ +\[ *\d+/\d+\]$", |_, tally| {
            tally.unread_endings += 1
        }),
    ],
};

/// The memo says that this session's progress reached 100%, which was taken as its summary.
fn summary(line: &str, tally: &mut Tally) {
    if tally.memo.take().is_some() {
        tally.summaries -= 1;
    } else {
        tally.open.pop();
    }
    tally.summary(
        sum_before(&["passed", "xpassed", "subtests passed"], line),
        sum_before(&["failed", "error"], line),
    );
}

fn progress(line: &str, tally: &mut Tally) {
    let (marks, percentage) = line.rsplit_once('[').unwrap_or_default();
    let (has_passed, has_failed) = match last_word(marks) {
        "PASSED" => (true, false),
        "FAILED" | "ERROR" => (false, true),
        marks => (marks.contains(['.', 'X']), marks.contains(['F', 'E'])),
    };
    tally.pass(has_passed.into());
    tally.has_failures |= has_failed;
    tally.memo = None;
    if percentage == "100%]" {
        tally.open.pop();
        tally.summary(0, tally.has_failures.into());
        tally.memo = Some(0);
    }
}
