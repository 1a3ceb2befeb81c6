//! Changed-line coverage: tests must reach the lines that the work added or changed.

mod measure;
mod wording;

use zurdo_compiler::{Config, Coverage, CoverageSource, Plan, Task, TaskCoverage};
use zurdo_host::{Interrupts, Workspace};

use super::{Audience, Checker, Evidence, Gate, GateContext, Occasion, run_command};
use crate::model::{CheckResults, CoverageResult, CoverageStatus, Finding, stall};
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
                Occasion::FirstLook | Occasion::Attempt | Occasion::Check
            )
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        if let Some(table) = enabled(context.checker.config()) {
            context.found.results.coverage = self.measure(context, table)?.into();
        }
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

    fn rule(&self, plan: &Plan, task: &Task) -> Option<String> {
        let threshold = threshold(Some(task), enabled(&plan.config)?)?;
        Some(format!(
            "Tests must also run at least {threshold}% of the executable lines that you add or \
             change. Lines that you exclude from coverage count as not run."
        ))
    }

    fn describe(&self, evidence: &Evidence, audience: Audience) -> Vec<Finding> {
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
    fn measure(&self, context: &GateContext, table: &Coverage) -> Result<Option<CoverageResult>> {
        let is_check = context.occasion == Occasion::Check;
        let Some(threshold) = threshold(context.task(), table) else {
            return Ok(Some(CoverageResult::unmeasured(CoverageStatus::Exempt)));
        };
        let Some(diff) = context.subject.diff()? else {
            if is_check {
                return Ok(None);
            }
            return Ok(Some(CoverageResult::unmeasured(
                CoverageStatus::NotApplicable,
            )));
        };
        let is_measured = |path: &str| table.sources.iter().any(|source| source.measures(path));
        let changed = diff.changed_lines(&is_measured)?;
        // `check` has no pre-flight, and a branch that changes no code needs no coverage tool.
        if is_check && !changed.is_empty() {
            self.require_tools(context.checker)?;
        }
        let hidden = context.subject.hidden_files();
        measure::all_sources(context.checker, table, threshold, &changed, &hidden).map(Some)
    }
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
