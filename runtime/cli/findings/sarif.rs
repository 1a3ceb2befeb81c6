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
    let mut rules = Vec::new();
    for explanation in explanations() {
        if used.contains(explanation.code) {
            rules.push(json!({
                "id": explanation.code,
                "shortDescription": {"text": explanation.summary()},
                "fullDescription": {"text": full_description(&explanation.text)},
                "help": {"text": explanation.text, "markdown": explanation.text},
            }));
        }
    }
    let mut notifications = Vec::new();
    for (_, error) in &findings.failures {
        notifications.push(json!({
            "level": "error",
            "descriptor": {"id": code_of(error)},
            "message": message(&with_help(&error.message, Some(&error.help))),
        }));
    }
    let driver = json!({"name": "zurdo", "version": env!("CARGO_PKG_VERSION"), "rules": rules});

    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [{
                "executionSuccessful": findings.failures.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
            "columnKind": "unicodeCodePoints",
            "results": findings.diagnostics.iter().map(result).collect::<Vec<_>>(),
            "properties": findings.facts,
        }],
    })
}

/// The explanation without its examples, in as many whole paragraphs as GitHub accepts.
fn full_description(explanation: &str) -> String {
    const MAX_CHARACTERS: usize = 1024;
    let mut paragraphs = explanation.split("\n\n");
    let mut text = paragraphs.next().unwrap_or_default().to_owned();
    for paragraph in paragraphs {
        let length = text.chars().count() + 1 + paragraph.chars().count();
        if paragraph.starts_with("Wrong") || paragraph.starts_with('|') || length > MAX_CHARACTERS {
            break;
        }
        text.push(' ');
        text.push_str(paragraph);
    }
    text.replace('\n', " ")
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
    let mut related = Vec::new();
    for (id, label) in diagnostic.labels.iter().enumerate() {
        related.push(json!({
            "id": id,
            "physicalLocation": location(label.span),
            "message": message(&label.message),
        }));
    }
    let mut fixes = Vec::new();
    if let Some(fix) = &diagnostic.fix {
        let replacement = json!({
            "deletedRegion": region(source, fix.span),
            "insertedContent": {"text": fix.replacement},
        });
        let change = json!({"artifactLocation": artifact(source), "replacements": [replacement]});
        fixes.push(json!({"artifactChanges": [change]}));
    }

    json!({
        "ruleId": diagnostic.code,
        "level": if *severity == Severity::Info { "note" } else { severity.as_str() },
        "message": message(&with_help(&diagnostic.message, help.as_deref())),
        "locations": [{"physicalLocation": location(diagnostic.span)}],
        "relatedLocations": related,
        "fixes": fixes,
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
    let start = source.position(span.start);
    let end = source.position(span.end);
    json!({
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    })
}
