//! Which suites a round of checks runs, and where it gets their results before and after the work.

use std::sync::Arc;

use zurdo_checks::suite::{Outcome, TestResults};
use zurdo_host::git::TreeId;

use super::suite::compare::with_outcome;
use super::suite::{NoReport, ServedSuite, Suites, baseline, trust};
use super::{GateContext, Occasion, Tasks, coverage};
use crate::Result;
use crate::model::{Flag, SuiteBaseline};

pub(super) enum Baseline {
    Known(Arc<TestResults>),
    /// Tests fail, and this is why it cannot be told whether they did before.
    Unknown(String),
}

/// The suites that the work calls for. It flags what they leave unguarded.
pub(super) fn suites_to_run(
    context: &mut GateContext,
    suites: &Suites,
) -> Result<Vec<ServedSuite>> {
    let changes = context.changes()?;
    let background = context.background();
    let mut baseline = match (&background.baseline, &changes) {
        (Some(baseline), _) => baseline.clone(),
        (None, Some(_)) => SuiteBaseline {
            services: services_of(context.tasks),
            ..SuiteBaseline::default()
        },
        (None, None) => return Ok(Vec::new()),
    };
    if background.baseline.is_none() || context.occasion == Occasion::Sweep {
        find_suites(context, suites, &mut baseline)?;
    }
    let mut all = baseline::suites_of(context.checker.config(), &baseline);

    let is_of_task = context.task().is_some();
    let flags = &mut context.found.results.flags;
    for problem in &baseline.problems {
        flags.raise(Flag::NotGuarded, format!("regressions, since {problem}"));
    }
    if all.is_empty() && baseline.problems.is_empty() {
        flags.raise(
            Flag::NotGuarded,
            "regressions, since no test suite was found",
        );
    }
    match &changes {
        None if is_of_task => {
            flags.raise(
                Flag::NotGuarded,
                "changed tests, checks and code, since this is no git repository",
            );
        }
        None => {}
        // An agent can also change what git ignores.
        Some(changes) => all.retain(|suite| {
            suite.paths.is_empty() && context.occasion == Occasion::Attempt
                || changes
                    .paths
                    .iter()
                    .any(|path| suite.is_called_for_by(path))
        }),
    }
    Ok(all)
}

fn services_of(tasks: Tasks) -> Vec<String> {
    let mut services = match tasks {
        Tasks::One(task) => task.services.clone(),
        Tasks::Finished(tasks) => tasks.iter().flat_map(|it| it.services.clone()).collect(),
    };
    services.sort();
    services.dedup();
    services
}

/// Adds the projects of the tree as it is, and of the tree before the work.
fn find_suites(
    context: &mut GateContext,
    suites: &Suites,
    baseline: &mut SuiteBaseline,
) -> Result<()> {
    if !baseline::suites_of(context.checker.config(), &SuiteBaseline::default()).is_empty() {
        return Ok(());
    }
    let mut found = baseline::find(suites, context.checker)?;
    // A branch could hide its project by deleting the manifest.
    if context.occasion == Occasion::Check
        && found.is_empty()
        && let Some(changes) = context.changes()?
    {
        let before = context.in_scratch(&changes, &changes.before, |copy| {
            baseline::find(suites, copy)
        })?;
        found = before.unwrap_or_default();
    }
    for suite in found {
        let name = suite.suite().name;
        baseline.found.retain(|known| known.suite().name != name);
        baseline.found.push(suite);
    }
    Ok(())
}

pub(super) fn current_results(
    context: &mut GateContext,
    suites: &Suites,
    suite: &ServedSuite,
) -> Result<Result<TestResults, NoReport>> {
    // An attempt may have changed what git ignores, so its suite always runs.
    if matches!(context.occasion, Occasion::Sweep | Occasion::AfterMerge)
        && let Some((trees, _)) = context.subject.before()
        && let Some(now) = context.subject.snapshot()?
        && let Some(results) = suites.recall(suite, trees, &now)
    {
        return Ok(Ok(results));
    }
    context.start_services(&suite.services)?;
    if let Some(source) = coverage::source_to_share(context, suite)? {
        let (reported, measured) = coverage::run_with_suite(context.checker, source, suite)?;
        context.measured.insert(source.name.clone(), measured);
        // A missing coverage tool is for the coverage gate to report.
        if reported.as_ref().is_ok() || reported.as_ref().is_err_and(|it| it.timed_out) {
            return Ok(reported);
        }
    }
    suite.run(context.checker)
}

/// The results after one task are the baseline of the next.
pub(super) fn remember(
    context: &mut GateContext,
    suites: &Suites,
    suite: &ServedSuite,
    results: &TestResults,
) -> Result<()> {
    let changes = context.changes()?;
    let after = context.subject.snapshot()?;
    let trees: Vec<&TreeId> = after
        .iter()
        .chain(changes.as_ref().map(|it| &it.now))
        .collect();
    suites.remember(suite, results, &trees).map(drop)
}

pub(super) fn baseline(
    context: &mut GateContext,
    suites: &Suites,
    suite: &ServedSuite,
    current: &TestResults,
) -> Result<Baseline> {
    let background = context.background();
    if let Some(stored) = &background.baseline {
        if let Some(results) = baseline::results_of(suites, stored, suite) {
            return Ok(Baseline::Known(Arc::new(results)));
        }
        let is_configured =
            !baseline::suites_of(context.checker.config(), &SuiteBaseline::default()).is_empty();
        if !is_configured && !stored.results.contains_key(&suite.name) {
            // The project did not exist yet.
            return Ok(Baseline::Known(Arc::default()));
        }
    }
    // Where all tests pass, none has regressed.
    let unchanged = Baseline::Known(Arc::new(current.clone()));
    if current
        .tests
        .values()
        .all(|test| test.outcome == Outcome::Passed)
    {
        return Ok(unchanged);
    }
    let mut why = "this is no git repository".to_owned();
    if let Some(changes) = context.changes()? {
        let mut before = prove_copy(context, suites, suite, &TestResults::default(), current)?
            .map(|()| Arc::default());
        if before.is_ok() {
            before = suites.results_in_scratch(
                context.checker,
                suite,
                changes.version(&changes.before),
            )?;
        }
        match before {
            Ok(results) => return Ok(Baseline::Known(results)),
            Err(problem) => why = problem,
        }
    }
    if with_outcome(current, Outcome::Failed).next().is_none() {
        return Ok(unchanged);
    }
    Ok(Baseline::Unknown(why))
}

/// Shows that the suite works in the scratch copy, unless that is known. The error says why not.
pub(super) fn prove_copy(
    context: &mut GateContext,
    suites: &Suites,
    suite: &ServedSuite,
    baseline: &TestResults,
    current: &TestResults,
) -> Result<Result<(), String>> {
    let Some(changes) = context.changes()? else {
        return Ok(Err("this is no git repository".to_owned()));
    };
    context.stop_services();
    // The baseline of a `check` was not taken in the real tree.
    let is_real = context.background().baseline.is_some();
    let (tree, reference) = if is_real && with_outcome(baseline, Outcome::Passed).next().is_some() {
        (&changes.before, baseline)
    } else {
        (&changes.now, current)
    };
    let proof = trust::prove(
        suites,
        context.checker,
        suite,
        changes.version(tree),
        reference,
    )?;
    Ok(proof.map_err(|distrust| distrust.why))
}
