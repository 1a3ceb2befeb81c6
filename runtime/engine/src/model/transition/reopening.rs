//! The transitions that open a finished task again.

use jiff::Timestamp;

use crate::model::{Reopening, Status, TaskRecord, Unmerged, Work, WorkPeriod};

impl TaskRecord {
    /// Gives it a fresh budget of attempts. Its history stays.
    pub(super) fn reopen(&mut self) {
        if self.status.is_passed()
            && let Some(period) = self.periods.last_mut()
        {
            period.has_passed = true;
        }
        self.status = Status::Pending;
        self.attempts = 0;
        self.passed_at = None;
        self.preflight_pass = None;
        self.reason = None;
        self.integrity.reopen();
        self.undo_patches.clear();
        self.unmerged = Unmerged {
            patch: self.unmerged.patch.take(),
            ..Unmerged::default()
        };
    }

    pub(super) fn undo(&mut self, periods_kept: usize, work: Work, now: Timestamp) {
        self.reopen();
        let mut undone = self.periods.iter().skip(periods_kept);
        if undone.any(|period| period.commit.is_some()) {
            let mut revert = WorkPeriod::open(work.from, false, now);
            revert.to = Some(work.to);
            self.reverts.push(revert);
        }
        self.periods.truncate(periods_kept);
        if periods_kept > 0 {
            return;
        }
        self.reopening = Some(Reopening::Undone);
        self.regressed = false;
        self.last_check = None;
        self.preflight_results = None;
        self.ignore_rules = None;
        self.unmerged = Unmerged::default();
        self.integrity.forget_work();
    }
}
