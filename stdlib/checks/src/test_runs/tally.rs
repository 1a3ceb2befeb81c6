//! What the output has shown of one runner.

use super::nested::NestedTests;

/// Runs that are open beyond this many go unnoticed.
const MAX_OPEN: usize = 100_000;

#[derive(Debug, Default)]
pub(super) struct Tally {
    pub passed: u64,
    pub has_failures: bool,
    pub summaries: u64,
    /// A test may print the failures of a run of its own, and a script may try again, so the last word counts most.
    pub last_summary_failed: bool,
    /// One package, module or binary of a run failed, whatever the summary of the last one says.
    pub has_failed_part: bool,
    /// Endings that give no counts, such as "report written to …".
    pub unread_endings: u64,
    /// What began and has not ended, each with the number of tests that it announced, or 0.
    pub open: Vec<u64>,
    /// What a dialect keeps from one line for a later one.
    pub memo: Option<u64>,
    /// Test files that were reported as if each were one test.
    pub bare_files: Vec<String>,
    pub nested: NestedTests,
}

impl Tally {
    pub(super) fn begin(&mut self, announced: u64) {
        if self.open.len() < MAX_OPEN {
            self.open.push(announced);
        }
    }

    pub(super) fn pass(&mut self, count: u64) {
        self.passed = self.passed.saturating_add(count);
    }

    pub(super) fn summary(&mut self, passed: u64, failed: u64) {
        self.summaries += 1;
        self.pass(passed);
        self.last_summary_failed = false;
        self.add_failures(failed);
    }

    /// A summary that gives no count of passes.
    pub(super) fn summary_of(&mut self, total: u64, failed: u64, skipped: u64) {
        self.summary(total.saturating_sub(failed).saturating_sub(skipped), failed);
    }

    /// Failures that belong to the summary just read.
    pub(super) fn add_failures(&mut self, count: u64) {
        self.has_failures |= count > 0;
        self.last_summary_failed |= count > 0;
    }

    pub(super) fn has_ended_red(&self) -> bool {
        self.last_summary_failed || self.has_failed_part
    }

    pub(super) fn is_shown(&self) -> bool {
        self.summaries > 0
    }
}
