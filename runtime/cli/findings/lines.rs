//! The formats with one line for each finding.

use zurdo_compiler::{Diagnostic, Severity};
use zurdo_host::printable;

use super::{Findings, code_of, with_help};
use crate::terminal::layout::one_line;

/// `file:line:column: severity[code]: message`
pub(super) fn short(findings: &Findings) -> Vec<String> {
    let failures = findings.failures.iter().map(|(file, error)| {
        let place = file
            .as_ref()
            .map_or(String::new(), |file| format!("{file}:1:1: "));
        format!("{place}error[{}]: {}", code_of(error), error.message)
    });
    let diagnostics = findings.diagnostics.iter().map(
        |Diagnostic {
             severity,
             code,
             message,
             source,
             span,
             ..
         }| {
            let start = source.position(span.start);
            format!(
                "{}:{}:{}: {}[{code}]: {message}",
                source.path(),
                start.line,
                start.column,
                severity.as_str()
            )
        },
    );
    failures
        .chain(diagnostics)
        .map(|line| one_line(&line))
        .collect()
}

/// Workflow commands, which GitHub Actions shows as annotations.
pub(super) fn github(findings: &Findings) -> Vec<String> {
    let failures = findings.failures.iter().map(|(file, error)| {
        let file = file
            .as_ref()
            .map_or(String::new(), |file| format!(",file={}", property(file)));
        format!(
            "::error title={}{file}::{}",
            code_of(error),
            data(&with_help(&error.message, Some(&error.help)))
        )
    });
    let diagnostics = findings.diagnostics.iter().map(
        |Diagnostic {
             severity,
             code,
             message,
             source,
             span,
             help,
             ..
         }| {
            let command = if *severity == Severity::Info {
                "notice"
            } else {
                severity.as_str()
            };
            let (start, end) = (source.position(span.start), source.position(span.end));
            // GitHub refuses columns on an annotation of several lines.
            let columns = if start.line == end.line {
                format!(",col={},endColumn={}", start.column, end.column)
            } else {
                String::new()
            };
            let place = format!(
                "file={},line={},endLine={}{columns}",
                property(source.path()),
                start.line,
                end.line
            );
            format!(
                "::{command} title={code},{place}::{}",
                data(&with_help(message, help.as_deref()))
            )
        },
    );
    failures.chain(diagnostics).collect()
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
