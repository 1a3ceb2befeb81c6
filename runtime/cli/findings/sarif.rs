//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zurdo_compiler::{Diagnostic, Severity, Source, Span, explanations};

use super::{Findings, code_of, with_help};
use crate::uri;

pub(super) fn log(findings: &Findings) -> Value {
    let used: BTreeSet<_> = findings
        .diagnostics
        .iter()
        .map(|diagnostic| diagnostic.code)
        .collect();
    let rules = explanations().into_iter().filter(|it| used.contains(it.code)).map(|it| {
        json!({"id": it.code, "shortDescription": {"text": it.summary()}, "help": {"text": it.text, "markdown": it.text}})
    });
    let notifications = findings.failures.iter().map(|(_, error)| {
        json!({"level": "error", "descriptor": {"id": code_of(error)}, "message": message(&with_help(&error.message, Some(&error.help)))})
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "zurdo", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()}},
            "invocations": [{
                "executionSuccessful": findings.failures.is_empty(),
                "toolExecutionNotifications": notifications.collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": findings.diagnostics.iter().map(result).collect::<Vec<_>>(),
            "properties": findings.facts,
        }],
    })
}

fn result(diagnostic: &Diagnostic) -> Value {
    let Diagnostic {
        severity,
        source,
        help,
        ..
    } = diagnostic;
    let location =
        |span| json!({"artifactLocation": artifact(source), "region": region(source, span)});
    let related = diagnostic.labels.iter().enumerate().map(
        |(id, label)| json!({"id": id, "physicalLocation": location(label.span), "message": message(&label.message)}),
    );
    let fixes = diagnostic.fix.iter().map(|fix| {
        let replacement =
            json!({"deletedRegion": region(source, fix.span), "insertedContent": {"text": fix.replacement}});
        json!({"artifactChanges": [{"artifactLocation": artifact(source), "replacements": [replacement]}]})
    });
    json!({
        "ruleId": diagnostic.code,
        "level": if *severity == Severity::Info { "note" } else { severity.as_str() },
        "message": message(&with_help(&diagnostic.message, help.as_deref())),
        "locations": [{"physicalLocation": location(diagnostic.span)}],
        "relatedLocations": related.collect::<Vec<_>>(),
        "fixes": fixes.collect::<Vec<_>>(),
    })
}

/// In a message, `[text](target)` would be a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

fn artifact(source: &Source) -> Value {
    match source.path() {
        outside if outside.starts_with('/') => json!({"uri": uri::of_file(outside.as_ref())}),
        inside => json!({"uri": uri::escaped(inside.as_ref()), "uriBaseId": "%SRCROOT%"}),
    }
}

fn region(source: &Source, span: Span) -> Value {
    let (start, end) = (source.position(span.start), source.position(span.end));
    json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column})
}
