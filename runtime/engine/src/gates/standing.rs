//! Standing rules: criteria that hold for the whole repository.

use std::time::Instant;

use zurdo_checks::HintResult;
use zurdo_compiler::{FailureReason, StandingRule};

use super::Checker;
use super::command::quoted;
use crate::{Cause, Error, Event, Result};

impl Checker<'_> {
    /// A result for each rule, in order.
    pub(crate) fn standing(&self) -> Result<Vec<HintResult>> {
        self.standing_unless_known(|_| None)
    }

    /// The rules that are run share one time budget.
    pub(super) fn standing_unless_known(
        &self,
        known: impl Fn(&StandingRule) -> Option<HintResult>,
    ) -> Result<Vec<HintResult>> {
        let (pass, started) = (self.pass(), Instant::now());
        let budget = self.plan.config.verification.standing_budget;
        let run = |rule: &StandingRule| {
            self.observer.observe(&Event::HintStarted(&rule.hint));
            let mut result = pass.run(&rule.hint, budget.saturating_sub(started.elapsed()))?;
            if started.elapsed() > budget {
                let seconds = budget.as_secs();
                let message = format!(
                    "the standing rules took over {seconds}s; raise `verification.standing_budget_seconds`"
                );
                result.fail(FailureReason::StandingBudgetExceeded, &message);
            }
            Ok(result)
        };
        self.plan
            .standing()
            .iter()
            .map(|rule| known(rule).map_or_else(|| run(rule), Ok))
            .collect()
    }

    /// For pre-flight: no task should pay for a rule that was broken before it began.
    pub(crate) fn require_standing(&self) -> Result<()> {
        let results = self.standing()?;
        let red = self
            .plan
            .standing()
            .iter()
            .zip(&results)
            .filter(|(_, result)| !result.passed);
        let described = red.map(|(rule, result)| {
            format!(
                "\n[{}] ({})\n  why: {}{}",
                result.hint,
                result.reason(),
                rule.why,
                quoted(&result.output())
            )
        });
        let described: String = described.collect();
        if described.is_empty() {
            return Ok(());
        }
        let help = "make it hold, or change it under `[[verification.standing]]` in the config, then run again";
        Err(Error::new(
            Cause::StandingRuleRed,
            format!("a standing rule is red before any work:{described}"),
            help,
        ))
    }
}
