//! Adding up tokens and cost without passing an unknown off as zero.

use serde::Serialize;

use super::TaskReport;
use crate::state::{RunRecord, Spend, Status};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Sum {
    pub tokens_in: Option<u64>,
    pub tokens_out: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub premium_requests: Option<f64>,
    pub cost_usd_est: Option<f64>,
    /// Some call's cost is unknown, so the real figure is higher.
    pub partial: bool,
    /// Likewise for tokens.
    pub tokens_partial: bool,
}

impl Sum {
    pub(crate) fn of<'a>(spends: impl IntoIterator<Item = &'a Spend>) -> Self {
        let spends: Vec<&Spend> = spends.into_iter().collect();
        let tokens = |field: fn(&Spend) -> Option<u64>| {
            spends
                .iter()
                .filter_map(|spend| field(spend))
                .reduce(u64::saturating_add)
        };
        let amount = |field: fn(&Spend) -> Option<f64>| {
            spends
                .iter()
                .filter_map(|spend| field(spend))
                .reduce(|sum, part| sum + part)
        };
        Self {
            tokens_in: tokens(|spend| spend.tokens_in),
            tokens_out: tokens(|spend| spend.tokens_out),
            premium_requests: amount(|spend| spend.premium_requests).map(Spend::round),
            cost_usd_est: amount(|spend| spend.cost_usd_est).map(Spend::round),
            partial: spends.iter().any(|spend| spend.cost_usd_est.is_none()),
            tokens_partial: spends
                .iter()
                .any(|spend| spend.tokens_in.is_none() || spend.tokens_out.is_none()),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Totals {
    pub passed: usize,
    pub passed_pending_review: usize,
    pub failed: usize,
    pub blocked_by_dependency: usize,
    /// Spent in attempts, so the hours between a stop and a resume are not in it.
    pub wall_clock_ms: u64,
    #[serde(flatten)]
    pub sum: Sum,
    pub breakdown: Breakdown,
}

#[derive(Clone, Debug, Serialize)]
pub struct Breakdown {
    pub executor: Sum,
    /// Executor calls that used no attempt.
    pub transient: Sum,
    pub side_calls: Sum,
}

impl Totals {
    pub(super) fn new(tasks: &[TaskReport], record: &RunRecord) -> Self {
        let count = |status: Status| tasks.iter().filter(|task| task.status == status).count();
        let executor = || record.iterations().map(|iteration| &iteration.spend);
        let transient = || record.uncounted_calls.iter().map(|call| &call.spend);
        let side_calls = || record.side_calls.iter().map(|call| &call.spend);
        let open = record.open_calls.iter().map(|call| &call.spend);
        Self {
            passed: count(Status::Passed),
            passed_pending_review: count(Status::PassedPendingReview),
            failed: count(Status::Failed),
            blocked_by_dependency: count(Status::BlockedByDependency),
            wall_clock_ms: tasks.iter().map(|task| task.wall_clock_ms).sum(),
            sum: Sum::of(
                executor()
                    .chain(transient())
                    .chain(side_calls())
                    .chain(open),
            ),
            breakdown: Breakdown {
                executor: Sum::of(executor()),
                transient: Sum::of(transient()),
                side_calls: Sum::of(side_calls()),
            },
        }
    }
}
