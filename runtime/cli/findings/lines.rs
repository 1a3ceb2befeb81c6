//! The formats with one line for each finding.

use zurdo_compiler::{Diagnostic, Severity};
use zurdo_engine::check::CheckOutcome;
use zurdo_engine::gates::Finding;
use zurdo_host::printable;

use super::{Findings, code_of, with_help};
use crate::reports::wording;
use crate::terminal::layout::one_line;

/// `file:line:column: severity[code]: message`
pub(super) fn short(findings: &Findings) -> Vec<String> {
    let mut lines = Vec::new();
    for (file, error) in &findings.failures {
        let place = match file {
            Some(file) => format!("{file}:1:1: "),
            None => String::new(),
        };
        let line = format!("{place}error[{}]: {}", code_of(error), error.message);
        lines.push(one_line(&line));
    }
    for diagnostic in &findings.diagnostics {
        let Diagnostic { code, message, .. } = diagnostic;
        let start = diagnostic.source.position(diagnostic.span.start);
        let place = format!(
            "{}:{}:{}",
            diagnostic.source.path(),
            start.line,
            start.column
        );
        let severity = diagnostic.severity.as_str();
        lines.push(one_line(&format!("{place}: {severity}[{code}]: {message}")));
    }
    lines
}

/// Workflow commands, which GitHub Actions shows as annotations.
pub(super) fn github(findings: &Findings) -> Vec<String> {
    let mut lines = Vec::new();
    for (file, error) in &findings.failures {
        let file = match file {
            Some(file) => format!(",file={}", property(file)),
            None => String::new(),
        };
        let text = data(&with_help(&error.message, Some(&error.help)));
        lines.push(format!("::error title={}{file}::{text}", code_of(error)));
    }
    for diagnostic in &findings.diagnostics {
        lines.push(annotation(diagnostic));
    }
    lines
}

/// Workflow commands for what `check` found red, and for its doubts.
pub(crate) fn github_of_check(checked: &CheckOutcome) -> Vec<String> {
    let mut red = Vec::new();
    for task in &checked.tasks {
        let label = format!("{}: ", task.id);
        red.extend(
            task.criteria_results
                .iter()
                .map(|it| Finding::of_hint(&label, it)),
        );
    }
    red.extend(wording::flattened(checked.findings_for_report()));
    red.retain(Finding::is_red);

    let mut lines = Vec::new();
    for finding in red {
        let text = format!("{}\n{}", finding.heading, finding.text());
        lines.push(format!(
            "::error title=zurdo check::{}",
            data(text.trim_end())
        ));
    }
    for unsigned in &checked.unsigned {
        let text = format!("{} {}", unsigned.address, unsigned.text);
        lines.push(format!("::notice title=Not signed off::{}", data(&text)));
    }
    for remark in wording::remarks_on_branch(checked) {
        lines.push(format!("::warning title=zurdo check::{}", data(&remark)));
    }
    let level = if checked.ok { "notice" } else { "warning" };
    for doubt in &checked.doubts {
        let mut place = format!("file={}", property(&doubt.path));
        if let Some(line) = doubt.line {
            place += &format!(",line={line}");
        }
        let text = format!("{}\n{}", doubt.sentence, doubt.output);
        lines.push(format!(
            "::{level} title={},{place}::{}",
            doubt.kind,
            data(text.trim_end())
        ));
    }
    lines
}

fn annotation(diagnostic: &Diagnostic) -> String {
    let command = match diagnostic.severity {
        Severity::Info => "notice",
        severity => severity.as_str(),
    };
    let file = property(diagnostic.source.path());
    let start = diagnostic.source.position(diagnostic.span.start);
    let end = diagnostic.source.position(diagnostic.span.end);
    let mut place = format!("file={file},line={},endLine={}", start.line, end.line);
    // GitHub refuses columns on an annotation of several lines.
    if start.line == end.line {
        place += &format!(",col={},endColumn={}", start.column, end.column);
    }
    let text = data(&with_help(&diagnostic.message, diagnostic.help.as_deref()));
    format!("::{command} title={},{place}::{text}", diagnostic.code)
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
