//! Tokens and money.

use serde::{Deserialize, Serialize};
use zurdo_compiler::{Config, ProviderKind};
use zurdo_providers::Outcome;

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
}

impl Spend {
    pub(crate) fn of(config: &Config, kind: ProviderKind, model: &str, outcome: &Outcome) -> Self {
        let (usage, cost) = (
            &outcome.usage,
            zurdo_providers::cost(&config.pricing, kind, model, outcome),
        );
        Self {
            tokens_in: usage.tokens.map(|tokens| tokens.input),
            tokens_out: usage.tokens.map(|tokens| tokens.output),
            tokens_cache_write: usage.tokens.map(|tokens| tokens.cache_write),
            tokens_cache_read: usage.tokens.map(|tokens| tokens.cache_read),
            premium_requests: cost.premium_requests,
            cost_usd_est: cost.usd.map(Self::round),
        }
    }

    /// To a billionth of a dollar, which drops the noise of binary fractions.
    pub(crate) fn round(usd: f64) -> f64 {
        (usd * 1e9).round() / 1e9
    }
}
