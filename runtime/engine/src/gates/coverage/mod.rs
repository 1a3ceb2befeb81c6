//! Changed-line coverage: tests must reach the lines that the work added or changed.

pub(super) mod exemptions;
mod measure;
mod of_workers;
mod omitted;
mod sharing;
mod unconfigured;
mod wording;

use zurdo_compiler::{Config, Coverage, CoverageSource, Task, TaskCoverage};
use zurdo_host::git::TreeId;
use zurdo_host::{Interrupts, Workspace};

pub(super) use self::measure::Reports;

pub(super) use self::sharing::{
    require_first_report, require_unshared_reports, run_with_suite, source_of, source_to_share,
};
pub(crate) use self::unconfigured::{require_table, warn_without_table};
use super::changes::Changes;
use super::scratch::Tried;
use super::services::Services;
use super::{
    Audience, Checker, Diff, Gate, GateContext, Occasion, RoundEvidence, Rules, run_command,
};
use crate::model::{CheckResults, CoverageResult, CoverageStatus, Finding, stall};
use crate::worktree::changed_lines::ChangedLines;
use crate::{Cause, Error, Result};

pub(super) struct ChangedLineCoverage;

impl Gate for ChangedLineCoverage {
    fn name(&self) -> &'static str {
        "coverage"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        enabled(checker.config()).is_some()
            && matches!(
                occasion,
                Occasion::FirstLook | Occasion::Attempt | Occasion::Check | Occasion::Sweep
            )
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let Some(table) = enabled(context.checker.config()) else {
            return Ok(Vec::new());
        };
        if context.occasion == Occasion::Sweep {
            return of_workers::judge(context, table);
        }
        context.found.results.coverage = self.measure(context, table)?.into();
        Ok(Vec::new())
    }

    fn require_tools(&self, checker: &Checker) -> Result<()> {
        let Some(table) = enabled(checker.config()) else {
            return Ok(());
        };
        for source in &table.sources {
            checker
                .events
                .busy(format!("checking the coverage source {}", source.name));
            probe(
                source,
                checker.config(),
                checker.workspace,
                checker.interrupts,
            )?;
        }
        Ok(())
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(
            "if its lines cannot be tested, give the task `**Coverage**: exempt — reason`, or add \
             the files to `exclude` under `[[coverage.source]]`",
        )
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        let threshold = threshold(Some(rules.task), enabled(&rules.plan.config)?)?;
        Some(format!(
            "Tests must also run at least {threshold}% of the executable lines that you add or \
             change. Lines that you exclude from coverage count as not run."
        ))
    }

    fn describe(&self, evidence: &RoundEvidence, audience: Audience) -> Vec<Finding> {
        match &*evidence.results.coverage {
            Some(result) => wording::describe(result, audience),
            None => Vec::new(),
        }
    }

    fn stable_key(&self, results: &CheckResults) -> String {
        let Some(coverage) = &*results.coverage else {
            return String::new();
        };
        let mut key = String::new();
        for source in &coverage.sources {
            key += &format!(
                "{:?}",
                (
                    &source.name,
                    &source.uncovered,
                    &source.unreached,
                    &source.excluded
                )
            );
        }
        for source in &coverage.sources {
            if let Some(command) = &source.failed_command {
                key += &stall::command_key(command);
            }
        }
        key
    }
}

impl ChangedLineCoverage {
    /// `None` for a `check` that has no base to compare with.
    fn measure(
        &self,
        context: &mut GateContext,
        table: &Coverage,
    ) -> Result<Option<CoverageResult>> {
        let is_check = context.occasion == Occasion::Check;
        let Some(threshold) = threshold(context.task(), table) else {
            return Ok(Some(CoverageResult::unmeasured(CoverageStatus::Exempt)));
        };
        let Some(changed) = lines_to_test(context, table)? else {
            if is_check {
                return Ok(None);
            }
            return Ok(Some(CoverageResult::unmeasured(
                CoverageStatus::NotApplicable,
            )));
        };
        // `check` has no pre-flight, and a branch that changes no code needs no coverage tool.
        if is_check && !changed.is_empty() {
            self.require_tools(context.checker)?;
        }
        let hidden = context.subject.hidden_files();
        let known = std::mem::take(&mut context.measured);
        if let Some(task) = context.task() {
            context.start_services(&task.services)?;
        }
        measure::all_sources(context.checker, table, threshold, &changed, &hidden, known).map(Some)
    }
}

/// `None` if it is not known what the work changed.
fn lines_to_test(context: &mut GateContext, table: &Coverage) -> Result<Option<ChangedLines>> {
    let Some(diff) = context.subject.diff()? else {
        return Ok(None);
    };
    let changed = measured_lines(&diff, table)?;
    without_exempt(context, changed).map(Some)
}

fn measured_lines(diff: &Diff, table: &Coverage) -> Result<ChangedLines> {
    diff.changed_lines(&|path| table.sources.iter().any(|source| source.measures(path)))
}

fn without_exempt(context: &mut GateContext, mut changed: ChangedLines) -> Result<ChangedLines> {
    if context.checker.suites.is_some()
        && let Some(changes) = context.changes()?
    {
        exemptions::apply(&mut changed, &changes);
    }
    Ok(changed)
}

/// Measures a green round again on `tree`, which has the same code. If it is red there, returns
/// what was missed.
pub(super) fn measure_again(
    context: &mut GateContext,
    changes: &Changes,
    tree: &TreeId,
) -> Tried<Option<String>> {
    let Some(table) = enabled(context.checker.config()) else {
        return Ok(Ok(None));
    };
    let (Some(threshold), Some(changed)) = (
        threshold(context.task(), table),
        lines_to_test(context, table)?,
    ) else {
        return Ok(Ok(None));
    };
    if changed.is_empty() {
        return Ok(Ok(None));
    }
    let services = context.task().map_or(&[][..], |task| &task.services);
    let measured = context.in_scratch(changes, tree, |copy| {
        let _services = Services::start(copy, services)?;
        match measure::all_sources(
            copy,
            table,
            threshold,
            &changed,
            &Default::default(),
            Reports::new(),
        ) {
            Err(error) if error.cause == Cause::BrokenCoverageReport => Ok(Err(error.message)),
            other => other.map(Ok),
        }
    })?;
    let red = match measured.flatten() {
        Ok(result) => result.sources.into_iter().find(|source| !source.passed()),
        Err(why) => return Ok(Err(why)),
    };
    Ok(match red {
        Some(source) if source.failed_command.is_some() => {
            Err(format!("the command of `{}` fails there", source.name))
        }
        Some(source) => Ok(Some(format!(
            "{}\n{}",
            source.summary(),
            source.missed().join("\n")
        ))),
        None => Ok(None),
    })
}

/// The table, if the gate is on.
pub(crate) fn enabled(config: &Config) -> Option<&Coverage> {
    config.coverage.as_ref().filter(|coverage| coverage.enabled)
}

/// `None` for a task that is exempt.
fn threshold(task: Option<&Task>, table: &Coverage) -> Option<f64> {
    match task.and_then(|task| task.coverage.as_ref()) {
        None => Some(table.threshold),
        Some(TaskCoverage::Threshold(percent)) => Some(*percent),
        Some(TaskCoverage::Exempt { .. }) => None,
    }
}

pub(crate) fn needs_git(problem: &str) -> Error {
    let message = format!("the coverage gate has no baseline to compare with: {problem}");
    let help = "make `git status` work here (`git init` is enough), or set `enabled = false` \
                under `[coverage]`";
    Error::new(Cause::NoBaseline, message, help)
}

/// Fails if the source's tool is not there. One without a probe is taken on trust.
pub(crate) fn probe(
    source: &CoverageSource,
    config: &Config,
    workspace: &Workspace,
    interrupts: &Interrupts,
) -> Result<()> {
    let Some(script) = &source.probe else {
        return Ok(());
    };
    let result = run_command(script, config.timeouts.criterion, workspace, interrupts)?;
    if result.succeeded() {
        return Ok(());
    }
    let message = format!(
        "the coverage source `{}` is not ready: {}",
        source.name,
        result.summary()
    );
    let help = source
        .hint
        .as_deref()
        .unwrap_or("install its tool, or set `enabled = false` under `[coverage]`");
    Err(Error::new(Cause::CoverageProbeFailed, message, help))
}
