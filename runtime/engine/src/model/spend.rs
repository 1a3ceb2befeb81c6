//! Tokens and money.

use std::ops::Add;

use serde::{Deserialize, Serialize};
use zurdo_providers::{Cost, Outcome};

/// What one call consumed. An unknown figure is `None`, never zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spend {
    /// Cached tokens included.
    pub tokens_in: Option<u64>,
    pub tokens_out: Option<u64>,
    pub tokens_cache_write: Option<u64>,
    pub tokens_cache_read: Option<u64>,
    pub premium_requests: Option<f64>,
    pub cost_usd_est: Option<f64>,
    /// The call was cut off before it reported all of its usage, so the real cost is higher.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cost_partial: bool,
    /// The CLI may have left some of the call's requests out of its tokens.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tokens_partial: bool,
}

impl Spend {
    pub(crate) fn of(outcome: &Outcome, cost: &Cost) -> Self {
        let tokens = outcome.usage.tokens;
        let is_from_partial_figures = if cost.usd == outcome.usage.cost_usd {
            outcome.has_partial_cost
        } else {
            outcome.has_partial_tokens
        };
        Self {
            tokens_in: tokens.map(|tokens| tokens.input),
            tokens_out: tokens.map(|tokens| tokens.output),
            tokens_cache_write: tokens.map(|tokens| tokens.cache_write),
            tokens_cache_read: tokens.map(|tokens| tokens.cache_read),
            premium_requests: cost.premium_requests,
            cost_usd_est: cost.usd.map(Self::round),
            cost_partial: cost.usd.is_some() && (!outcome.is_finished || is_from_partial_figures),
            tokens_partial: outcome.has_partial_tokens,
        }
    }

    /// To a billionth of a dollar, which drops the noise of binary fractions.
    pub(crate) fn round(usd: f64) -> f64 {
        (usd * 1e9).round() / 1e9
    }
}

/// What several calls consumed. An unknown figure is never passed off as zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sum {
    pub tokens_in: Option<u64>,
    pub tokens_out: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub premium_requests: Option<f64>,
    pub cost_usd_est: Option<f64>,
    /// Some call's cost is unknown or incomplete, so the real figure is higher.
    pub partial: bool,
    /// Some call's tokens are unknown, so the real figures are higher.
    pub tokens_partial: bool,
}

impl Sum {
    pub(crate) fn of<'a>(spends: impl IntoIterator<Item = &'a Spend>) -> Self {
        let mut sum = Self::default();
        for spend in spends {
            add(&mut sum.tokens_in, spend.tokens_in, u64::saturating_add);
            add(&mut sum.tokens_out, spend.tokens_out, u64::saturating_add);
            add(&mut sum.premium_requests, spend.premium_requests, f64::add);
            add(&mut sum.cost_usd_est, spend.cost_usd_est, f64::add);
            sum.partial |= spend.cost_usd_est.is_none() || spend.cost_partial;
            sum.tokens_partial |= spend.tokens_partial;
            sum.tokens_partial |= spend.tokens_in.is_none() || spend.tokens_out.is_none();
        }
        sum.premium_requests = sum.premium_requests.map(Spend::round);
        sum.cost_usd_est = sum.cost_usd_est.map(Spend::round);
        sum
    }
}

/// The total stays unknown until one of its parts is known.
fn add<T: Copy + Default>(total: &mut Option<T>, part: Option<T>, plus: fn(T, T) -> T) {
    if let Some(part) = part {
        *total = Some(plus(total.unwrap_or_default(), part));
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Breakdown {
    pub executor: Sum,
    /// Executor calls that used no attempt.
    pub transient: Sum,
    pub side_calls: Sum,
}
