//! The limits on one run: attempts, calls of the reasoner, and money.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use zurdo_compiler::Config;
use zurdo_host::{counted, locked};

use super::Answer;
use crate::model::{Events, Spend};
use crate::{Cause, Error, Result};

pub(crate) struct Budget {
    max_attempts: Option<u32>,
    max_reasoner_calls: u32,
    max_usd: Option<f64>,
    attempts: Mutex<u32>,
    reasoner_calls: Mutex<u32>,
    usd: Mutex<f64>,
}

/// How much of a budget is gone.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Used {
    attempts: u32,
    reasoner_calls: u32,
    pub usd: f64,
}

impl Budget {
    /// A limit that is `None` is the config's, and zero is no limit.
    pub(crate) fn new(config: &Config, max_attempts: Option<u32>, max_usd: Option<f64>) -> Self {
        let max_attempts = max_attempts.or(config.defaults.max_total_iterations);
        let max_usd = max_usd.or(config.defaults.max_cost_usd);
        Self {
            max_attempts: max_attempts.filter(|&limit| limit > 0),
            max_reasoner_calls: config.reason.max_reasoner_calls_per_run,
            max_usd: max_usd.filter(|&limit| limit > 0.0),
            attempts: Mutex::default(),
            reasoner_calls: Mutex::default(),
            usd: Mutex::default(),
        }
    }

    /// As [`new`](Self::new) takes them.
    pub(crate) fn limits(&self) -> (u32, f64) {
        (self.max_attempts.unwrap_or(0), self.max_usd.unwrap_or(0.0))
    }

    pub(crate) fn used(&self) -> Used {
        Used {
            attempts: *locked(&self.attempts),
            reasoner_calls: *locked(&self.reasoner_calls),
            usd: *locked(&self.usd),
        }
    }

    /// For a worker, whose budget is only a picture of the run's.
    pub(crate) fn follow(&self, used: Used) {
        *locked(&self.attempts) = used.attempts;
        *locked(&self.reasoner_calls) = used.reasoner_calls;
        *locked(&self.usd) = used.usd;
    }

    pub(crate) fn add_cost(&self, usd: f64) {
        let mut used = locked(&self.usd);
        *used = Spend::round(*used + usd);
    }

    pub(crate) fn claim_attempt(&self) -> Result<()> {
        let mut used = locked(&self.attempts);
        if self.max_attempts.is_some_and(|limit| *used >= limit) {
            let attempts = counted(*used as usize, "attempt");
            return Err(spent(format!("the budget of {attempts} is spent")));
        }
        *used += 1;
        Ok(())
    }

    /// Whether another attempt could start now.
    pub(crate) fn has_room(&self) -> bool {
        let used = *locked(&self.attempts);
        self.max_attempts.is_none_or(|limit| used < limit) && self.require_funds().is_ok()
    }

    pub(crate) fn refund_attempt(&self) {
        let mut used = locked(&self.attempts);
        *used = used.saturating_sub(1);
    }

    /// Whether the reasoner may be called once more.
    pub(crate) fn claim_reasoner_call(&self) -> bool {
        let mut used = locked(&self.reasoner_calls);
        if *used >= self.max_reasoner_calls || self.require_funds().is_err() {
            return false;
        }
        *used += 1;
        true
    }

    pub(crate) fn require_funds(&self) -> Result<()> {
        let used = *locked(&self.usd);
        match self.max_usd {
            Some(limit) if used >= limit => Err(spent(format!(
                "the budget of ${limit} is spent (about ${used:.4} so far)"
            ))),
            _ => Ok(()),
        }
    }

    /// The dollars that may still be spent, if there is a limit.
    pub(super) fn funds_left(&self) -> Option<f64> {
        let left = Spend::round(self.max_usd? - *locked(&self.usd));
        (left > 0.0).then_some(left)
    }

    /// Counts a call's cost, and warns if the limit cannot rely on the figure.
    pub(super) fn charge(&self, model: &str, answer: &Answer, events: &Events) {
        let Answer { spend, outcome, .. } = answer;
        if let Some(usd) = answer.assumed_usd.or(spend.cost_usd_est) {
            self.add_cost(usd);
        }
        if answer.assumed_usd.is_some() && spend.tokens_in.is_some() {
            self.warn_of_missing_price(model, events);
            return;
        }
        let is_unknown = answer.assumed_usd.is_some() || spend.cost_usd_est.is_none();
        // A call that fails before the model has answered costs nothing.
        if is_unknown && (outcome.has_worked || outcome.failure.is_none()) {
            self.warn_of_missing_usage(model, events);
        }
    }

    pub(super) fn warn_of_missing_usage(&self, model: &str, events: &Events) {
        if self.max_usd.is_some() {
            events.warn_once(
                &format!(
                    "the cost of a call to `{model}` is unknown, so the cost budget cannot count it"
                ),
                "the agent reports no usage; limit the run with `--max-iterations`",
            );
        }
    }

    fn warn_of_missing_price(&self, model: &str, events: &Events) {
        if self.max_usd.is_some() {
            events.warn_once(
                &format!(
                    "`{model}` has no price, so the cost budget counts it at the provider's \
                     highest known rates"
                ),
                &format!("give its prices under `[pricing.\"{model}\"]`"),
            );
        }
    }
}

fn spent(message: String) -> Error {
    let help = "run again to go on; each run has a budget of its own";
    Error::new(Cause::BudgetSpent, message, help)
}
