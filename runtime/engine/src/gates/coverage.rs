//! Changed-line coverage: tests must reach the lines that the work added or changed.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;

use serde::{Deserialize, Serialize};
use zurdo_checks::coverage::{Report, ReportError, excluded_lines, has_nothing_to_execute};
use zurdo_compiler::{Config, Coverage, CoverageSource, MAX_FILE_BYTES, Task, TaskCoverage};
use zurdo_host::{Interrupts, Workspace, files};

use super::changed_lines::ChangedLines;
use super::command::quoted;
use super::{Checker, CommandResult};
use crate::{Cause, Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CoverageResult {
    pub status: CoverageStatus,
    #[serde(default)]
    pub sources: Vec<SourceResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CoverageStatus {
    Passed,
    Failed,
    Exempt,
    NotApplicable,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceResult {
    pub name: String,
    /// Rounded down. `None` when no changed line can be executed.
    pub percent: Option<f64>,
    pub threshold: f64,
    pub covered_lines: usize,
    pub executable_lines: usize,
    /// Runs of lines that no test reached, as `path:3-7`.
    pub uncovered: Vec<String>,
    /// Changed files that are absent from the report.
    pub unreached: Vec<String>,
    /// Runs of lines that the work told the tool to skip. They count as missed, though not in `percent`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excluded: Vec<String>,
    /// `percent`, with those lines counted as missed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub percent_with_excluded: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_command: Option<CommandResult>,
}

impl CoverageResult {
    pub(crate) fn unmeasured(status: CoverageStatus) -> Self {
        Self {
            status,
            sources: Vec::new(),
        }
    }
}

impl SourceResult {
    pub fn passed(&self) -> bool {
        let is_enough =
            self.covered_lines as f64 * 100.0 >= self.threshold * self.executable_lines as f64;
        let is_enough = is_enough
            && self
                .percent_with_excluded
                .is_none_or(|percent| percent >= self.threshold);
        is_enough && self.unreached.is_empty() && self.failed_command.is_none()
    }

    /// A line for each file or run of lines that counts against it.
    pub fn missed(&self) -> Vec<String> {
        let kinds = [
            ("not in the report", &self.unreached),
            ("excluded", &self.excluded),
            ("never ran", &self.uncovered),
        ];
        kinds
            .iter()
            .flat_map(|(kind, places)| places.iter().map(move |place| format!("{kind}: {place}")))
            .collect()
    }

    /// The figure, or why there is none.
    pub fn summary(&self) -> String {
        let Self {
            covered_lines,
            executable_lines,
            threshold,
            ..
        } = self;
        let absent = if self.unreached.is_empty() {
            ""
        } else {
            ", and every changed file must be in the report"
        };
        match (&self.failed_command, self.percent) {
            (Some(command), _) => command.ending(),
            _ if let Some(percent) = self.percent_with_excluded => {
                format!(
                    "{percent}% of changed lines ran, with newly excluded ones as missed; {threshold}% must{absent}"
                )
            }
            (_, Some(percent)) => format!(
                "{percent}% of changed lines ran ({covered_lines} of {executable_lines}); {threshold}% must{absent}"
            ),
            _ if self.unreached.is_empty() => "no changed line can be executed".to_owned(),
            _ => "no changed line is in the report".to_owned(),
        }
    }
}

/// The table, if the gate is on.
pub(crate) fn enabled(config: &Config) -> Option<&Coverage> {
    config.coverage.as_ref().filter(|coverage| coverage.enabled)
}

/// `None` for a task that is exempt.
pub(crate) fn threshold(task: &Task, coverage: &Coverage) -> Option<f64> {
    match task.coverage {
        None => Some(coverage.threshold),
        Some(TaskCoverage::Threshold(percent)) => Some(percent),
        Some(TaskCoverage::Exempt { .. }) => None,
    }
}

pub(crate) fn needs_git(problem: &str) -> Error {
    let help = "make `git status` work here (`git init` is enough), or set `enabled = false` under `[coverage]`";
    Error::new(
        Cause::NoBaseline,
        format!("the coverage gate has no baseline to compare with: {problem}"),
        help,
    )
}

pub(crate) fn is_measured(coverage: &Coverage, path: &str) -> bool {
    coverage.sources.iter().any(|source| source.measures(path))
}

/// Whether the source's tool is there. One without a probe is taken on trust.
pub(crate) fn probe(
    source: &CoverageSource,
    config: &Config,
    workspace: &Workspace,
    interrupts: &Interrupts,
) -> Result<()> {
    let Some(script) = &source.probe else {
        return Ok(());
    };
    let result = CommandResult::of(script, config.timeouts.criterion, workspace, interrupts)?;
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

impl Checker<'_> {
    pub(crate) fn require_coverage_tools(&self) -> Result<()> {
        let config = &self.plan.config;
        enabled(config)
            .iter()
            .flat_map(|coverage| &coverage.sources)
            .try_for_each(|source| {
                self.busy(&format!("checking the coverage source {}", source.name));
                probe(source, config, self.workspace, self.interrupts)
            })
    }

    /// `hidden` are files that the work has put out of git's sight. One that a report knows counts whole.
    pub(crate) fn coverage(
        &self,
        coverage: &Coverage,
        threshold: f64,
        changed: &ChangedLines,
        hidden: &BTreeSet<String>,
    ) -> Result<CoverageResult> {
        let is_touched = |source: &&CoverageSource| {
            changed
                .keys()
                .chain(hidden)
                .any(|path| source.measures(path))
        };
        let measure = |source| self.measure(source, threshold, changed, hidden);
        let sources: Vec<SourceResult> = coverage
            .sources
            .iter()
            .filter(is_touched)
            .map(measure)
            .collect::<Result<_>>()?;
        let status = if !sources.iter().all(SourceResult::passed) {
            CoverageStatus::Failed
        } else if sources
            .iter()
            .any(|source| source.percent.or(source.percent_with_excluded).is_some())
        {
            CoverageStatus::Passed
        } else {
            CoverageStatus::NotApplicable
        };
        Ok(CoverageResult { status, sources })
    }

    fn measure(
        &self,
        source: &CoverageSource,
        threshold: f64,
        changed: &ChangedLines,
        hidden: &BTreeSet<String>,
    ) -> Result<SourceResult> {
        let mut result = SourceResult {
            name: source.name.clone(),
            threshold,
            ..SourceResult::default()
        };
        let report = match self.fresh_report(source)? {
            Ok(report) => report,
            Err(command) => {
                return Ok(SourceResult {
                    failed_command: Some(command),
                    ..result
                });
            }
        };
        let whole = hidden
            .iter()
            .filter(|path| report.lines(path).is_some())
            .map(|path| (path, None));
        let files = changed
            .iter()
            .map(|(path, numbers)| (path, Some(numbers)))
            .chain(whole);
        // Of the excluded lines, those that the report lacks and those that it calls covered.
        let (mut unlisted, mut flattered) = (0, 0);
        for (path, numbers) in files.filter(|(path, _)| source.measures(path)) {
            let content = files::read_regular(&self.workspace.root().join(path), MAX_FILE_BYTES);
            let Some(lines) = report.lines(path) else {
                if !content.is_ok_and(|content| has_nothing_to_execute(path, &content)) {
                    result.unreached.push(path.clone());
                }
                continue;
            };
            // A line that is not the work's ends a run of missed ones, as a covered line does.
            let is_charged = |number: &u32| numbers.is_none_or(|numbers| numbers.contains(number));
            let states: Vec<(u32, Option<bool>)> = lines
                .iter()
                .map(|(number, &ran)| (*number, is_charged(number).then_some(ran)))
                .collect();
            result.executable_lines += states.iter().filter(|(_, ran)| ran.is_some()).count();
            result.covered_lines += states.iter().filter(|(_, ran)| *ran == Some(true)).count();
            let missed = states
                .chunk_by(|one, next| one.1 == next.1)
                .filter(|run| run[0].1 == Some(false));
            result
                .uncovered
                .extend(missed.map(|run| named_run(path, run[0].0, run[run.len() - 1].0)));

            let excluded = Vec::from_iter(excluded_lines(
                &content.unwrap_or_default(),
                lines,
                &|line| is_charged(&line),
            ));
            unlisted += excluded
                .iter()
                .filter(|line| !lines.contains_key(line))
                .count();
            flattered += excluded
                .iter()
                .filter(|line| lines.get(line) == Some(&true))
                .count();
            let runs = excluded.chunk_by(|one, next| one + 1 == *next);
            result
                .excluded
                .extend(runs.map(|run| named_run(path, run[0], run[run.len() - 1])));
        }
        result.percent = percent(result.covered_lines, result.executable_lines);
        result.percent_with_excluded = percent(
            result.covered_lines - flattered,
            result.executable_lines + unlisted,
        )
        .filter(|_| unlisted + flattered > 0);
        Ok(result)
    }

    /// The inner error is the work's fault, and the outer the config's.
    fn fresh_report(&self, source: &CoverageSource) -> Result<Result<Report, CommandResult>> {
        let CoverageSource { name, report, .. } = source;
        let broken = |problem: String, help: &str| {
            let help =
                format!("{help} for `{name}` under `[[coverage.source]]`; no attempt was used");
            Error::new(
                Cause::BrokenCoverageReport,
                format!("the coverage report {report} {problem}"),
                help,
            )
        };
        self.busy(&format!("measuring the coverage of {name}"));
        let path = self.workspace.root().join(report.as_str());
        let is_unreadable = || {
            matches!(
                Report::read(source, self.workspace.root()),
                Err(ReportError::Unreadable(_))
            )
        };
        if source.measures(report.as_str()) && is_unreadable() {
            return Err(broken(
                "is a source file, which measuring would delete".to_owned(),
                "check `report`",
            ));
        }
        if let Some(error) = fs::remove_file(&path)
            .err()
            .filter(|error| error.kind() != ErrorKind::NotFound)
        {
            return Err(broken(
                format!("cannot be deleted before it is measured anew: {error}"),
                "check `report`",
            ));
        }
        let _ = path.parent().map(fs::create_dir_all);
        let command = CommandResult::of(
            &source.command,
            self.plan.config.timeouts.coverage,
            self.workspace,
            self.interrupts,
        )?;
        if !command.succeeded() {
            return Ok(Err(command));
        }
        Report::read(source, self.workspace.root())
            .map(Ok)
            .map_err(|error| match error {
                ReportError::Missing => {
                    let problem = format!(
                        "was not written, although its command succeeded{}",
                        quoted(&command.output())
                    );
                    broken(problem, "check `command` and `report`")
                }
                ReportError::Unreadable(why) => broken(
                    format!("cannot be read: {why}"),
                    "check `format` and `report`",
                ),
                ReportError::Elsewhere { example } => broken(
                    format!("names no file of this repository (it has {example})"),
                    "list the folders that its paths start from in `source_roots`",
                ),
            })
    }
}

/// Rounded down to two places.
fn percent(part: usize, whole: usize) -> Option<f64> {
    (part * 10_000)
        .checked_div(whole)
        .map(|parts| parts as f64 / 100.0)
}

fn named_run(path: &str, first: u32, last: u32) -> String {
    if first == last {
        format!("{path}:{first}")
    } else {
        format!("{path}:{first}-{last}")
    }
}
