//! A run's totals.

use super::TaskReport;
use crate::model::{Breakdown, CallRecord, Spend, Status, Sum, Totals};
use crate::state::RunRecord;

pub(super) fn of(tasks: &[TaskReport], record: &RunRecord) -> Totals {
    let count = |status: Status| tasks.iter().filter(|task| task.status == status).count();
    let executor: Vec<&Spend> = record.iterations().map(|it| &it.spend).collect();
    let transient = spends(&record.uncounted_calls);
    let side_calls = spends(&record.side_calls);
    let open = spends(&record.open_calls);
    let all = [&executor[..], &transient, &side_calls, &open].concat();
    Totals {
        passed: count(Status::Passed),
        passed_pending_review: count(Status::PassedPendingReview),
        failed: count(Status::Failed),
        blocked_by_dependency: count(Status::BlockedByDependency),
        wall_clock_ms: tasks.iter().map(|task| task.wall_clock_ms).sum(),
        sum: Sum::of(all),
        breakdown: Breakdown {
            executor: Sum::of(executor),
            transient: Sum::of(transient),
            side_calls: Sum::of(side_calls),
        },
    }
}

fn spends(calls: &[CallRecord]) -> Vec<&Spend> {
    calls.iter().map(|call| &call.spend).collect()
}
