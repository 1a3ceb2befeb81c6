//! The limits on one invocation: attempts, calls of the reasoner, and money.

use std::sync::Mutex;

use zurdo_compiler::Config;
use zurdo_host::counted;

use super::{Options, Run, locked};
use crate::state::Spend;
use crate::{Cause, Error, Result};

pub(super) struct Budget {
    max_attempts: Option<u32>,
    max_usd: Option<f64>,
    attempts: Mutex<u32>,
    reasoner_calls: Mutex<u32>,
    usd: Mutex<f64>,
}

impl Budget {
    pub(super) fn new(config: &Config, options: &Options) -> Self {
        Self {
            max_attempts: options
                .max_iterations
                .or(config.defaults.max_total_iterations)
                .filter(|&limit| limit > 0),
            max_usd: options
                .max_cost_usd
                .or(config.defaults.max_cost_usd)
                .filter(|&limit| limit > 0.0),
            attempts: Mutex::default(),
            reasoner_calls: Mutex::default(),
            usd: Mutex::default(),
        }
    }
}

impl Run<'_> {
    pub(super) fn claim_attempt(&self) -> Result<()> {
        let mut used = locked(&self.budget.attempts);
        if self.budget.max_attempts.is_some_and(|limit| *used >= limit) {
            return Err(spent(format!(
                "the budget of {} is spent",
                counted(*used as usize, "attempt")
            )));
        }
        *used += 1;
        Ok(())
    }

    pub(super) fn refund_attempt(&self) {
        *locked(&self.budget.attempts) -= 1;
    }

    /// Whether the reasoner may be called once more.
    pub(super) fn claim_reasoner_call(&self) -> bool {
        let mut used = locked(&self.budget.reasoner_calls);
        let may_call =
            *used < self.config.reason.max_reasoner_calls_per_run && self.check_funds().is_ok();
        *used += u32::from(may_call);
        may_call
    }

    pub(super) fn check_funds(&self) -> Result<()> {
        let used = *locked(&self.budget.usd);
        match self.budget.max_usd.filter(|&limit| used >= limit) {
            Some(limit) => Err(spent(format!(
                "the budget of ${limit} is spent (about ${used:.4} so far)"
            ))),
            None => Ok(()),
        }
    }

    /// `was_answered` tells a call without a price from one that failed before it could cost anything.
    pub(super) fn charge(&self, model: &str, spend: &Spend, was_answered: bool) {
        if let Some(usd) = spend.cost_usd_est {
            let mut used = locked(&self.budget.usd);
            *used = Spend::round(*used + usd);
        } else if was_answered && self.budget.max_usd.is_some() && self.is_first("unpriced") {
            let help = match spend.tokens_in {
                Some(_) => {
                    format!(
                        "give its prices under `[pricing.\"{model}\"]`, or limit the run with `--max-iterations`"
                    )
                }
                None => {
                    "the agent reports no usage; limit the run with `--max-iterations`".to_owned()
                }
            };
            self.warn(
                &format!(
                    "the cost of a call to `{model}` is unknown, so the cost budget cannot count it"
                ),
                &help,
            );
        }
    }
}

fn spent(message: String) -> Error {
    Error::new(
        Cause::BudgetSpent,
        message,
        "run again to go on; each run has a budget of its own",
    )
}
