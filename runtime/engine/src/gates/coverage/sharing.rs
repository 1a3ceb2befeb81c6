//! Where a coverage command also writes a suite's report, one run of the tests serves both gates.

use zurdo_checks::DiskTree;
use zurdo_checks::suite::TestResults;
use zurdo_compiler::{Config, CoverageSource, Suite, Tree};

use super::measure::{self, Measured};
use super::{enabled, threshold};
use crate::gates::suite::{NoReport, ServedSuite};
use crate::gates::{Checker, GateContext, Occasion};
use crate::{Cause, Error, Result};

/// The source that runs the suite's tests, if the gate is on.
pub(in crate::gates) fn source_of<'a>(
    config: &'a Config,
    suite: &Suite,
) -> Option<&'a CoverageSource> {
    let name = suite.coverage.as_ref()?;
    enabled(config)?
        .sources
        .iter()
        .find(|source| source.name == *name)
}

/// [`source_of`], if the coverage gate is going to measure it in this round.
pub(in crate::gates) fn source_to_share<'a>(
    context: &mut GateContext<'a>,
    suite: &Suite,
) -> Result<Option<&'a CoverageSource>> {
    let config = context.checker.config();
    let (Some(table), Some(source)) = (enabled(config), source_of(config, suite)) else {
        return Ok(None);
    };
    let is_judged = matches!(context.occasion, Occasion::Attempt | Occasion::Check);
    if !is_judged || threshold(context.task(), table).is_none() {
        return Ok(None);
    }
    let Some(changes) = context.changes()? else {
        return Ok(None);
    };
    Ok(changes
        .paths
        .iter()
        .any(|path| source.measures(path))
        .then_some(source))
}

pub(in crate::gates) fn run_with_suite(
    checker: &Checker,
    source: &CoverageSource,
    suite: &ServedSuite,
) -> Result<(Result<TestResults, NoReport>, Measured)> {
    measure::clear_report(checker, source)?;
    let (reported, command) = suite.run_measured(checker, source)?;
    Ok((reported, measure::read_report(checker, source, command)))
}

/// For pre-flight. `tests` is what the same run found, or what the suites did.
pub(in crate::gates) fn require_first_report(
    checker: &Checker,
    source: &CoverageSource,
    measured: Measured,
    tests: &TestResults,
) -> Result<()> {
    let error = match measured {
        Ok(Ok(_)) => return Ok(()),
        Ok(Err(command)) => Error::new(
            Cause::SuiteBroken,
            format!(
                "the coverage source `{}` gives no report before any work: its command {}",
                source.name,
                command
                    .summary()
                    .replacen(&format!("`{}` ", command.command), "", 1)
            ),
            "mend its `command` under `[[coverage.source]]`, or set `enabled = false` under \
             `[coverage]`; no attempt was used",
        ),
        Err(error) => Error {
            cause: Cause::SuiteBroken,
            ..error
        },
    };
    // There is nothing to report until some code is there, and a test has loaded it.
    let files = DiskTree::new(checker.workspace)
        .files("")
        .unwrap_or_default();
    let has_code = files.iter().any(|path| source.measures(path.as_str()));
    let has_run_tests = tests.tests.values().any(|test| !test.is_load_failure);
    if has_code && has_run_tests {
        Err(error)
    } else {
        Ok(())
    }
}

/// For pre-flight: runs each source that no suite runs.
pub(in crate::gates) fn require_unshared_reports(
    checker: &Checker,
    suites: &[Suite],
    tests: &TestResults,
) -> Result<()> {
    for source in enabled(checker.config())
        .iter()
        .flat_map(|table| &table.sources)
    {
        if !suites
            .iter()
            .any(|suite| suite.coverage.as_ref() == Some(&source.name))
        {
            let measured = measure::fresh_report(checker, source);
            if let Err(stop) = &measured
                && matches!(stop.cause, Cause::Interrupted | Cause::Terminated)
            {
                return Err(stop.clone());
            }
            require_first_report(checker, source, measured, tests)?;
        }
    }
    Ok(())
}
