//! Weak tests: the tests that the work added must notice when its code is broken.

mod own_tests;
mod targets;
mod trial;
mod verdict;

use std::time::Duration;

use zurdo_compiler::Config;
use zurdo_host::counted;

use self::own_tests::OwnTests;
use self::targets::Target;
use self::trial::{Fate, Trial};
use super::changes::Changes;
use super::suite::{SuiteRound, Suites};
use super::{Checker, Gate, GateContext, Occasion, Rules, doubts, suite_round};
use crate::Result;
use crate::model::{CheckResults, Finding, Flag};

/// After these, only a function that has a survivor gets more.
const MUTANTS_OF_A_FILE: usize = 7;
/// Fewer would not tell whether "most" are missed.
const MUTANTS_OF_A_SUSPECT: usize = 4;

pub(super) struct WeakTests;

impl Gate for WeakTests {
    fn name(&self) -> &'static str {
        "weak tests"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        doubts::are_wanted(occasion, checker)
            && !checker.is_for_the_agent
            && time_limit(checker.config()).is_some()
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let checker = context.checker;
        let (Some(suites), Some(limit), Some(changes)) = (
            checker.suites,
            time_limit(checker.config()),
            context.changes()?,
        ) else {
            return Ok(Vec::new());
        };
        let mut time_left = limit;
        let mut findings = Vec::new();
        for round in context.suite_rounds.clone() {
            let Some(own) = OwnTests::of(&changes, &round) else {
                continue;
            };
            let targets = targets::of(context, &changes, &round, &own);
            if !targets.is_empty() {
                let work = Work {
                    suites,
                    round: &round,
                    changes: &changes,
                    own: &own,
                };
                findings.extend(work.judge(context, targets, &mut time_left)?);
            }
        }
        Ok(findings)
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(doubts::HOLD_IT)
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        time_limit(&rules.plan.config)?;
        let rule = "If you add tests, zurdo breaks the code that you changed in small ways, which \
                    it calls mutation. It is a doubt if the tests still pass, so assert what the \
                    code returns and does.";
        rules.has_suite.then(|| rule.to_owned())
    }
}

/// `None` if the gate is off.
fn time_limit(config: &Config) -> Option<Duration> {
    let limit = config.enabled_integrity()?.mutation_time;
    (!limit.is_zero()).then_some(limit)
}

/// The work, as far as one suite tests it.
#[derive(Clone, Copy)]
struct Work<'a> {
    suites: &'a Suites,
    round: &'a SuiteRound,
    changes: &'a Changes,
    own: &'a OwnTests,
}

impl Work<'_> {
    fn judge(
        self,
        context: &mut GateContext,
        mut targets: Vec<Target>,
        time_left: &mut Duration,
    ) -> Result<Vec<Finding>> {
        let SuiteRound {
            suite,
            baseline,
            current,
        } = self.round;
        let proof = suite_round::prove_copy(context, self.suites, suite, baseline, current)?;
        let opened = match proof {
            Ok(()) => Trial::open(self, context.checker, *time_left)?,
            Err(why) => Err(format!("in a copy of the tree, {why}")),
        };
        let mut trial = match opened {
            Ok(trial) => trial,
            Err(why) => {
                let why = why.lines().next().unwrap_or_default();
                not_guarded(context, &format!("weak tests, since {why}"));
                return Ok(Vec::new());
            }
        };

        let undone = trial.undo()?;
        try_mutants(&mut trial, &mut targets)?;
        let raised = verdict::doubts(&mut trial, &mut targets, undone)?;
        *time_left = trial.time_left();

        verdict::flag_survivors(&mut context.found.results.flags, &targets, &raised, undone);
        if trial.is_out_of_time {
            not_guarded(
                context,
                &format!("some weak tests, since {}", trial::OUT_OF_TIME),
            );
        }
        let mut findings =
            Vec::from_iter(tally(&targets, trial.timeouts).filter(|_| raised.is_empty()));
        findings.extend(doubts::raise(context, raised));
        Ok(findings)
    }
}

/// Takes the functions in turn, so that each gets a mutant before any gets two.
fn try_mutants(trial: &mut Trial, targets: &mut [Target]) -> Result<()> {
    let mut has_tried = true;
    while has_tried && !trial.is_out_of_time {
        has_tried = false;
        for index in 0..targets.len() {
            let of_file = targets.iter().filter(|it| it.path == targets[index].path);
            let tried_in_file: usize = of_file.map(|it| it.fates.len()).sum();
            let target = &mut targets[index];
            let is_suspect =
                target.count(Fate::is_missed) > 0 && target.fates.len() < MUTANTS_OF_A_SUSPECT;
            if let Some(mutant) = target.function.mutants.get(target.fates.len())
                && (tried_in_file < MUTANTS_OF_A_FILE || is_suspect)
            {
                let fate = trial.with_own_tests(&target.path, &mutant.text)?;
                target.fates.push(fate);
                has_tried = true;
            }
        }
    }
    Ok(())
}

fn not_guarded(context: &mut GateContext, text: &str) {
    context.found.results.flags.raise(Flag::NotGuarded, text);
}

/// `None` if no mutant has counted.
fn tally(targets: &[Target], timeouts: usize) -> Option<Finding> {
    let noticed: usize = targets.iter().map(|it| it.count(Fate::is_noticed)).sum();
    let missed: usize = targets.iter().map(|it| it.count(Fate::is_missed)).sum();
    let all = counted(noticed + missed, "mutant");
    let mut outcome = format!(": the tests notice {noticed} of {all}");
    if timeouts > 0 {
        outcome += &format!(", {timeouts} by running into the time limit");
    }
    (noticed + missed > 0).then(|| Finding::named(true, "mutation", &outcome))
}
