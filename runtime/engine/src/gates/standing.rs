//! Standing rules: criteria that hold for the whole repository.

use std::time::Instant;

use zurdo_checks::HintResult;
use zurdo_compiler::{FailureReason, Plan, StandingRule};

use super::{Audience, Checker, Gate, GateContext, Occasion, RoundEvidence, Rules, Timing};
use crate::agent::prompt::failure_text;
use crate::model::{CheckResults, Finding, HintCache, Place, last_lines};
use crate::{Cause, Error, Result};

pub(super) struct StandingRules;

impl Gate for StandingRules {
    fn name(&self) -> &'static str {
        "standing rules"
    }

    fn applies(&self, occasion: Occasion, _: &Checker) -> bool {
        occasion != Occasion::FirstLook
    }

    fn timing(&self) -> Timing {
        Timing::AfterHints
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let checker = context.checker;
        context.found.results.standing_results = run_in(context, checker, Place::Tree)?.into();
        Ok(Vec::new())
    }

    fn require_green_start(&self, checker: &Checker) -> Result<()> {
        let results = run(checker, &HintCache::default())?;
        let mut described = String::new();
        for (rule, result) in broken(Some(checker.plan), &results) {
            described += &format!("\n[{}] ({})", result.hint, result.reason());
            described += &format!("\n  why: {}{}", rule.why, last_lines(&result.output()));
        }
        if described.is_empty() {
            return Ok(());
        }
        let message = format!("a standing rule is red before any work:{described}");
        let help = "make it hold, or change it under `[[verification.standing]]` in the config, \
                    then run again";
        Err(Error::new(Cause::StandingRuleRed, message, help))
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some("if the rule is wrong for this task, change it under `[[verification.standing]]`")
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        rules.plan.config.enabled_integrity()?;
        let mut lines = Vec::new();
        for rule in rules.plan.standing() {
            lines.push(format!("- [{}] {}", rule.hint.source, rule.why));
        }
        let introduction = "These rules hold for the whole repository, and must still hold:";
        (!lines.is_empty()).then(|| format!("{introduction}\n{}", lines.join("\n")))
    }

    fn describe(&self, evidence: &RoundEvidence, audience: Audience) -> Vec<Finding> {
        let results = &evidence.results.standing_results;
        let each = |label| {
            results
                .iter()
                .map(|result| Finding::of_hint(label, result))
                .collect()
        };
        match audience {
            Audience::Progress => each("standing rule: "),
            // `check` lists them under a heading of their own, like a task's hints.
            Audience::Check => Vec::new(),
            Audience::Report => each("Standing rule: "),
            Audience::Agent => for_agent(&broken(evidence.plan, results)),
            Audience::Reasoner => for_reasoner(&broken(evidence.plan, results)),
        }
    }
}

/// Runs the rules with `checker`, which works in `place`. Only a sweep reuses earlier verdicts.
pub(super) fn run_in(
    context: &mut GateContext,
    checker: &Checker,
    place: Place,
) -> Result<Vec<HintResult>> {
    let results = match context.task() {
        Some(_) => run(checker, &HintCache::default())?,
        None => run(checker, &context.found.caches[place])?,
    };
    context.found.caches[place].insert(&[], &results);
    Ok(results)
}

/// A result for each rule, in order. The rules that are not `known` share one time budget.
fn run(checker: &Checker, known: &HintCache) -> Result<Vec<HintResult>> {
    let runner = checker.hint_runner();
    let started = Instant::now();
    let budget = checker.config().verification.standing_budget;
    let mut results = Vec::new();
    for rule in checker.plan.standing() {
        if let Some(result) = known.get(&[], &rule.hint) {
            results.push(result.clone());
            continue;
        }
        checker.announce(&rule.hint);
        let mut result = runner.run(&rule.hint, budget.saturating_sub(started.elapsed()))?;
        if started.elapsed() > budget {
            let message = format!(
                "the standing rules took over {}s; raise `verification.standing_budget_seconds`",
                budget.as_secs()
            );
            result.fail(FailureReason::StandingBudgetExceeded, &message);
        }
        results.push(result);
    }
    Ok(results)
}

fn broken<'a>(
    plan: Option<&'a Plan>,
    results: &'a [HintResult],
) -> Vec<(&'a StandingRule, &'a HintResult)> {
    let rules = plan.map(Plan::standing).unwrap_or_default();
    rules
        .iter()
        .zip(results)
        .filter(|(_, result)| !result.passed)
        .collect()
}

fn for_agent(broken: &[(&StandingRule, &HintResult)]) -> Vec<Finding> {
    if broken.is_empty() {
        return Vec::new();
    }
    let mut paragraphs = vec![
        "These rules hold for the whole repository, and are now broken. The task cannot pass \
         until they hold again."
            .to_owned(),
    ];
    for (rule, result) in broken {
        paragraphs.push(format!("## Broken: [{}]", result.hint));
        paragraphs.push(format!(
            "Why it exists: {}\n{}",
            rule.why,
            failure_text(result)
        ));
    }
    vec![Finding::section("Standing Rules", &paragraphs)]
}

fn for_reasoner(broken: &[(&StandingRule, &HintResult)]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (rule, result) in broken {
        let heading = format!("A rule for the whole repository: [{}]", result.hint);
        let why = format!("Why the rule exists: {}", rule.why);
        findings.push(Finding::section(heading, &[failure_text(result), why]));
    }
    findings
}
