//! Regressions: a test that passed before the work must still pass.

use std::sync::Arc;

use zurdo_checks::suite::{Outcome, TestResults};
use zurdo_host::counted;

use super::changes::Changes;
use super::suite::compare::{self, outcome_in};
use super::suite::{NoReport, ServedSuite, SuiteRound, Suites};
use super::suite_round::{self, Baseline};
use super::{Checker, Gate, GateContext, Occasion, Rules, doubts};
use crate::Result;
use crate::model::{Basis, CheckResults, Detail, Doubt, DoubtKind, Finding, Flag};
use crate::project::globs::any_covers;

const FAILURES_QUOTED: usize = 5;

pub(super) struct Regression;

impl Gate for Regression {
    fn name(&self) -> &'static str {
        "regression"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        checker.suites.is_some() && !matches!(occasion, Occasion::FirstLook | Occasion::FromWorker)
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let Some(suites) = context.checker.suites else {
            return Ok(Vec::new());
        };
        let mut findings = Vec::new();
        for suite in suite_round::suites_to_run(context, suites)? {
            findings.extend(judge_suite(context, suites, suite)?);
        }
        Ok(findings)
    }

    fn way_out(&self, results: &CheckResults) -> Option<&'static str> {
        let mut red = results.findings_of(self.name()).filter(|it| it.is_red());
        // Only a regression has tests as its causes.
        Some(if red.any(|finding| !finding.causes.is_empty()) {
            "if the task is meant to change what those tests check, let it change them, and list their files under `**May-change**`"
        } else {
            "the suite must run to its end and write its report; if it only needs longer, raise `timeouts.suite_seconds`"
        })
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        let rule = "zurdo also runs the project's whole test suite. A test that passes now must \
                    still pass, and the suite must run to its end. Leave no new test failing.";
        rules.has_suite.then(|| rule.to_owned())
    }
}

fn judge_suite(
    context: &mut GateContext,
    suites: &Suites,
    suite: ServedSuite,
) -> Result<Vec<Finding>> {
    let mut current = match suite_round::current_results(context, suites, &suite)? {
        Ok(results) => results,
        Err(failure) => return Ok(vec![without_report(&suite, failure)]),
    };
    let baseline = match suite_round::baseline(context, suites, &suite, &current)? {
        Baseline::Known(results) => results,
        Baseline::Unknown(why) => return Ok(vec![without_baseline(&suite, &current, &why)]),
    };

    let mut failing = compare::regressions(&baseline, &current);
    let mut new_failures = compare::new_failures(&baseline, &current);
    if context.occasion == Occasion::Sweep {
        failing.extend(new_failures.extract_if(.., |id| left_failing_by(context, id).is_some()));
        failing.retain(|id| !suites.is_flaky(id) || left_failing_by(context, id).is_some());
    }
    let background = context.background();
    let mut waiting: Vec<String> = failing
        .extract_if(.., |id| {
            let file = current.tests[id].file.as_deref();
            file.is_some_and(|file| any_covers(&background.may_leave_failing, file))
        })
        .collect();
    if !failing.is_empty() {
        let second = run_again(context, &suite, &mut current, &mut failing)?;
        waiting.retain(|id| outcome_in(&second, id, &current.tests[id]) != Some(Outcome::Passed));
    }
    if !failing.is_empty() {
        drop_those_failing_before(context, suites, &suite, &baseline, &current, &mut failing)?;
    }
    for id in &waiting {
        context.found.results.flags.raise(Flag::LeftFailing, id);
    }
    suite_round::remember(context, suites, &suite, &current)?;

    let mut findings = vec![verdict(&suite, &current, &failing, waiting.len())];
    for id in &failing {
        context
            .found
            .tasks_at_fault
            .extend(left_failing_by(context, id));
    }
    new_failures.retain(|id| !suites.is_flaky(id));
    findings.extend(note_new_failures(context, &suite, &current, &new_failures));
    context.suite_rounds.push(SuiteRound {
        suite,
        baseline,
        current: Arc::new(current),
    });
    Ok(findings)
}

/// In the final sweep, the task that left this test failing under `May-change`.
fn left_failing_by(context: &GateContext, id: &str) -> Option<String> {
    context
        .background()
        .task_that_flagged(Flag::LeftFailing, id)
}

/// Takes the tests that now pass out of `failing`, and counts them as passed in `current`.
fn run_again(
    context: &mut GateContext,
    suite: &ServedSuite,
    current: &mut TestResults,
    failing: &mut Vec<String>,
) -> Result<TestResults> {
    context.start_services(&suite.services)?;
    let Ok(second) = suite.run(context.checker)? else {
        return Ok(current.clone());
    };
    for id in std::mem::take(failing) {
        let test = &current.tests[&id];
        match outcome_in(&second, &id, test) {
            Some(Outcome::Passed) => {}
            None if test.is_load_failure => {}
            _ => {
                failing.push(id);
                continue;
            }
        }
        flag_as_flaky(context, &id);
        current.tests.remove(&id);
        for (passed_id, passed) in compare::with_outcome(&second, Outcome::Passed) {
            current
                .tests
                .entry(passed_id.clone())
                .or_insert_with(|| passed.clone());
        }
    }
    Ok(second)
}

/// A test that fails without the work too depends on something else, such as the time.
fn drop_those_failing_before(
    context: &mut GateContext,
    suites: &Suites,
    suite: &ServedSuite,
    baseline: &TestResults,
    current: &TestResults,
    failing: &mut Vec<String>,
) -> Result<()> {
    let Some(changes) = context.changes()? else {
        return Ok(());
    };
    // The baseline of a `check` has just been taken in the copy. And the copy has the new
    // dependencies, under which the old tree proves nothing.
    if context.occasion == Occasion::Check || has_new_dependencies(&changes) {
        return Ok(());
    }
    if suite_round::prove_copy(context, suites, suite, baseline, current)?.is_err() {
        return Ok(());
    }
    let version = changes.version(&changes.before);
    let Ok(before) = suites.run_in_scratch(context.checker, suite, version)? else {
        return Ok(());
    };
    // Where nothing passes any more, it is the copy that has broken.
    if compare::with_outcome(&before, Outcome::Passed)
        .next()
        .is_none()
    {
        return Ok(());
    }
    let fails_before = |id: &mut String| {
        let earlier = before.tests.get(id);
        earlier.is_some_and(|it| {
            it.outcome == Outcome::Failed && it.message == current.tests[id].message
        })
    };
    for id in failing.extract_if(.., fails_before) {
        flag_as_flaky(context, &id);
    }
    Ok(())
}

fn has_new_dependencies(changes: &Changes) -> bool {
    changes
        .paths
        .iter()
        .any(|path| super::roles::is_manifest(path))
}

fn flag_as_flaky(context: &mut GateContext, id: &str) {
    context.found.results.flags.raise(Flag::Flaky, id);
    if let Some(suites) = context.checker.suites {
        suites.note_flaky(id);
    }
}

/// A later task may be meant to make a new test pass. At the end, none is left to do so.
fn note_new_failures(
    context: &mut GateContext,
    suite: &ServedSuite,
    current: &TestResults,
    ids: &[String],
) -> Vec<Finding> {
    if context.task().is_some() {
        for id in ids {
            context.found.results.flags.raise(Flag::NewFailing, id);
        }
        return Vec::new();
    }
    let background = context.background();
    let mut ids = ids.to_vec();
    ids.retain(|id| !background.has_tasks_to_come && !background.has_doubt_on(id));
    let file_of = |id: &String| current.tests[id].file.as_ref().unwrap_or(&suite.name);
    let mut raised = Vec::new();
    for ids in ids.chunk_by(|one, next| file_of(one) == file_of(next)) {
        let sentence = format!(
            "The work leaves {} failing that did not run before it: {}.",
            counted(ids.len(), "test"),
            compare::some_of(ids)
        );
        let mut doubt = Doubt::new(
            DoubtKind::ChangedTest,
            file_of(&ids[0]),
            sentence,
            Basis::Tests,
        );
        doubt.output.clone_from(&current.tests[&ids[0]].output);
        doubt.tests = ids.to_vec();
        raised.push(doubt);
    }
    doubts::raise(context, raised)
}

fn verdict(
    suite: &ServedSuite,
    current: &TestResults,
    failing: &[String],
    waiting: usize,
) -> Finding {
    let name = format!("suite {}", suite.name);
    if failing.is_empty() {
        let tally = compare::tally(current);
        let outcome = match waiting {
            0 => format!(": no regression ({tally})"),
            _ => format!(
                ": {} left failing under May-change ({tally})",
                counted(waiting, "test")
            ),
        };
        return Finding::named(true, &name, &outcome);
    }
    let mut causes = Vec::new();
    for id in failing.iter().take(FAILURES_QUOTED) {
        let test = &current.tests[id];
        let what = if test.is_load_failure {
            "does not load"
        } else {
            "fails"
        };
        let output = if test.output.is_empty() {
            &test.message
        } else {
            &test.output
        };
        causes
            .push(Finding::new(false, format!("{id} {what}")).with(Detail::Output(output.clone())));
    }
    let outcome = format!(
        ": {} passed before, and not now",
        counted(failing.len(), "test")
    );
    let mut finding = Finding::named(false, &name, &outcome).because(causes);
    if failing.len() > FAILURES_QUOTED {
        finding = finding.with(Detail::Items(failing.iter().take(200).cloned().collect()));
    }
    finding
}

fn without_report(suite: &ServedSuite, failure: NoReport) -> Finding {
    let mut finding = Finding::new(false, failure.problem).with(Detail::Output(failure.output));
    finding.name = format!("suite {}", suite.name);
    finding
}

fn without_baseline(suite: &ServedSuite, current: &TestResults, why: &str) -> Finding {
    let failing: Vec<String> = compare::with_outcome(current, Outcome::Failed)
        .map(|(id, _)| id.clone())
        .collect();
    let outcome = format!(
        ": {} may be regressions, since the earlier tree cannot be tried in a copy",
        compare::some_of(&failing)
    );
    let help = format!("{why}\nSupply what a copy needs under `[isolation]` in the config.");
    Finding::named(false, &format!("suite {}", suite.name), &outcome).with(Detail::Output(help))
}
