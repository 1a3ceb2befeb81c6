//! Running a coverage source, and counting the changed lines in its report.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;

use zurdo_checks::coverage::{CoverageReport, ReportError, excluded_lines, has_nothing_to_execute};
use zurdo_checks::suite::write_reporters;
use zurdo_compiler::{Coverage, CoverageSource, MAX_FILE_BYTES};
use zurdo_host::files;

use crate::error::Writing;
use crate::gates::Checker;
use crate::model::{CommandResult, CoverageResult, CoverageStatus, SourceResult, last_lines};
use crate::worktree::changed_lines::ChangedLines;
use crate::{Cause, Error, Result};

/// A report, or how its command failed. That is the work's fault, and the outer error the config's.
pub(in crate::gates) type Measured = Result<Result<Measurement, CommandResult>>;

pub(in crate::gates) struct Measurement {
    report: CoverageReport,
    /// The end of what the command printed.
    output: String,
}

/// The reports that a suite's run has already given, by the name of their source.
pub(in crate::gates) type Reports = BTreeMap<String, Measured>;

/// `hidden` are files that the work has put out of git's sight. One that a report knows counts
/// whole.
pub(super) fn all_sources(
    checker: &Checker,
    table: &Coverage,
    threshold: f64,
    changed: &ChangedLines,
    hidden: &BTreeSet<String>,
    mut known: Reports,
) -> Result<CoverageResult> {
    let mut sources = Vec::new();
    for source in &table.sources {
        if changed
            .keys()
            .chain(hidden)
            .any(|path| source.measures(path))
        {
            let report = match known.remove(&source.name) {
                Some(measured) => measured?,
                None => fresh_report(checker, source)?,
            };
            sources.push(one_source(
                checker, source, report, threshold, changed, hidden,
            ));
        }
    }
    let has_figure =
        |source: &SourceResult| source.percent.or(source.percent_with_excluded).is_some();
    let status = if !sources.iter().all(SourceResult::passed) {
        CoverageStatus::Failed
    } else if sources.iter().any(has_figure) {
        CoverageStatus::Passed
    } else {
        CoverageStatus::NotApplicable
    };
    Ok(CoverageResult { status, sources })
}

fn one_source(
    checker: &Checker,
    source: &CoverageSource,
    measured: Result<Measurement, CommandResult>,
    threshold: f64,
    changed: &ChangedLines,
    hidden: &BTreeSet<String>,
) -> SourceResult {
    let mut tally = Tally::default();
    tally.result.name.clone_from(&source.name);
    tally.result.threshold = threshold;
    let Measurement { report, output } = match measured {
        Ok(measurement) => measurement,
        Err(command) => {
            tally.result.failed_command = Some(command);
            return tally.result;
        }
    };

    let mut files = Vec::new();
    for (path, numbers) in changed {
        files.push((path, Some(numbers)));
    }
    for path in hidden {
        if report.lines(path).is_some() {
            files.push((path, None));
        }
    }
    for (path, numbers) in files {
        if !source.measures(path) {
            continue;
        }
        let content = files::read_regular(&checker.workspace.root().join(path), MAX_FILE_BYTES);
        let is_charged = |line: u32| numbers.is_none_or(|numbers| numbers.contains(&line));
        match (report.lines(path), content) {
            (Some(lines), content) => {
                tally.count_lines(path, lines, &is_charged);
                tally.count_excluded(path, &content.unwrap_or_default(), lines, &is_charged);
            }
            (None, Ok(content)) if has_nothing_to_execute(path, &content) => {}
            (None, _) => tally.result.unreached.push(path.clone()),
        }
    }
    let mut result = tally.into_result();
    if !result.passed() && result.covered_lines == 0 && !output.is_empty() {
        result.output = Some(output);
    }
    result
}

#[derive(Default)]
struct Tally {
    result: SourceResult,
    /// Excluded lines that the report lacks.
    unlisted: usize,
    /// Excluded lines that the report calls covered.
    called_covered: usize,
}

impl Tally {
    /// `lines` says for each executable line whether it ran.
    fn count_lines(
        &mut self,
        path: &str,
        lines: &BTreeMap<u32, bool>,
        is_charged: &dyn Fn(u32) -> bool,
    ) {
        let mut missed: Vec<(u32, u32)> = Vec::new();
        let mut follows_a_miss = false;
        for (&line, &has_run) in lines {
            if !is_charged(line) {
                follows_a_miss = false;
                continue;
            }
            self.result.executable_lines += 1;
            if has_run {
                self.result.covered_lines += 1;
            } else if follows_a_miss && let Some((_, last)) = missed.last_mut() {
                *last = line;
            } else {
                missed.push((line, line));
            }
            follows_a_miss = !has_run;
        }
        for (first, last) in missed {
            self.result.uncovered.push(line_range(path, first, last));
        }
    }

    fn count_excluded(
        &mut self,
        path: &str,
        content: &[u8],
        lines: &BTreeMap<u32, bool>,
        is_charged: &dyn Fn(u32) -> bool,
    ) {
        let excluded = Vec::from_iter(excluded_lines(content, lines, is_charged));
        for line in &excluded {
            match lines.get(line) {
                None => self.unlisted += 1,
                Some(true) => self.called_covered += 1,
                Some(false) => {}
            }
        }
        for range in excluded.chunk_by(|one, next| one + 1 == *next) {
            self.result
                .excluded
                .push(line_range(path, range[0], range[range.len() - 1]));
        }
    }

    fn into_result(self) -> SourceResult {
        let mut result = self.result;
        result.percent = percent(result.covered_lines, result.executable_lines);
        if self.unlisted + self.called_covered > 0 {
            let covered = result.covered_lines - self.called_covered;
            result.percent_with_excluded =
                percent(covered, result.executable_lines + self.unlisted);
        }
        result
    }
}

pub(super) fn fresh_report(checker: &Checker, source: &CoverageSource) -> Measured {
    checker
        .events
        .busy(format!("measuring the coverage of {}", source.name));
    clear_report(checker, source)?;
    let root = checker.workspace.root();
    write_reporters(&source.command, root).writing(root)?;
    let command = checker.command(&source.command, checker.config().timeouts.coverage)?;
    read_report(checker, source, command)
}

pub(super) fn clear_report(checker: &Checker, source: &CoverageSource) -> Result<()> {
    let root = checker.workspace.root();
    if source.measures(source.report.as_str())
        && let Err(ReportError::Unreadable(_)) = CoverageReport::read(source, root)
    {
        return Err(broken(
            source,
            "is a source file, which measuring would delete",
            "check `report`",
        ));
    }
    let path = root.join(source.report.as_str());
    if let Err(error) = fs::remove_file(&path)
        && error.kind() != ErrorKind::NotFound
    {
        let problem = format!("cannot be deleted before it is measured anew: {error}");
        return Err(broken(source, &problem, "check `report`"));
    }
    if let Some(folder) = path.parent() {
        let _ = zurdo_host::files::create_ignored_dir(folder);
    }

    Ok(())
}

/// `command` is the source's, and has just ended.
pub(super) fn read_report(
    checker: &Checker,
    source: &CoverageSource,
    command: CommandResult,
) -> Measured {
    let root = checker.workspace.root();
    if !command.succeeded() {
        return Ok(Err(command));
    }
    let (problem, help) = match CoverageReport::read(source, root) {
        Ok(report) => {
            let output = command.output();
            return Ok(Ok(Measurement { report, output }));
        }
        Err(ReportError::Missing) => (
            format!(
                "was not written, although its command succeeded{}",
                last_lines(&command.output())
            ),
            "check `command` and `report`",
        ),
        Err(ReportError::Unreadable(why)) => (
            format!("cannot be read: {why}"),
            "check `format` and `report`",
        ),
        Err(ReportError::Elsewhere { example }) => (
            format!("names no file of this repository (it has {example})"),
            "list the folders that its paths start from in `source_roots`",
        ),
    };
    Err(broken(source, &problem, help))
}

fn broken(source: &CoverageSource, problem: &str, help: &str) -> Error {
    let CoverageSource { name, report, .. } = source;
    Error::new(
        Cause::BrokenCoverageReport,
        format!("the coverage report {report} {problem}"),
        format!("{help} for `{name}` under `[[coverage.source]]`; no attempt was used"),
    )
}

/// Rounded down to two places.
fn percent(part: usize, whole: usize) -> Option<f64> {
    Some((part * 10_000).checked_div(whole)? as f64 / 100.0)
}

fn line_range(path: &str, first: u32, last: u32) -> String {
    if first == last {
        format!("{path}:{first}")
    } else {
        format!("{path}:{first}-{last}")
    }
}
