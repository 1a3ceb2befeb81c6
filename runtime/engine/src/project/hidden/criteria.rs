//! Compiling a list of hidden criteria. It gets the head of a PRD, so that the compiler stays the
//! only reader of criteria.

use std::path::Path;
use std::sync::Arc;

use zurdo_compiler::{Check, Criterion, Diagnostic, MAX_FILE_BYTES, Source, Span, Task};
use zurdo_host::files;

use crate::{Cause, Compiled, Error, Project, Result};

/// With their warnings, or else the errors.
type Criteria = Result<(Vec<Criterion>, Vec<Diagnostic>), Vec<Diagnostic>>;

pub(super) fn compile(
    project: &Project,
    compiled: &Compiled,
    task: &Task,
    file: &Path,
) -> Result<Criteria> {
    let name = file.to_string_lossy();
    let refuse = |problem: &str, help: &str| {
        Error::new(Cause::UnreadablePrd, format!("{name} {problem}"), help)
    };
    let bytes = files::read_regular(file, MAX_FILE_BYTES + 1);
    let bytes = bytes.map_err(|error| {
        refuse(
            &format!("cannot be read: {error}"),
            "make it a file that you can read",
        )
    })?;
    let text = String::from_utf8(bytes).map_err(|_| refuse("is not UTF-8", "save it as UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}');

    let head = head(task);
    let mut compiler = project.compiler();
    compiler.set_config(compiled.config_bytes.as_deref());
    let whole = format!("{head}{}", without_headings(text));
    let source = Source::new(&name, text.into());
    let (plan, warnings) = match compiler.compile(&name, whole.as_bytes()).into_plan() {
        Ok(compiled) => compiled,
        Err(diagnostics) => return Ok(Err(placed(diagnostics, head.len(), &source))),
    };
    let criteria: Vec<Criterion> = plan
        .tasks()
        .iter()
        .flat_map(|it| it.criteria.clone())
        .collect();
    let mut hints = criteria.iter().flat_map(|criterion| &criterion.hints);
    if hints.any(|hint| hint.check == Check::Manual) {
        let help = "give it a hint that zurdo can run, or move it into the PRD";
        return Err(refuse("has a `[manual]` criterion", help));
    }
    Ok(Ok((criteria, placed(warnings, head.len(), &source))))
}

fn head(task: &Task) -> String {
    let mut keys = format!("**Effort**: {}\n**Depends-on**: []\n", task.effort);
    if !task.services.is_empty() {
        keys += &format!("**Services**: {}\n", task.services.join(", "));
    }
    format!(
        "# PRD: Hidden checks\n\n## Task: {} — Hidden checks\n{keys}\n\
         ### Description\nHidden checks.\n\n### Acceptance Criteria\n",
        task.id
    )
}

/// A heading would end the list. Spaces take its place, so that no offset changes.
fn without_headings(text: &str) -> String {
    let mut kept = String::new();
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        if content.starts_with('#') {
            kept += &" ".repeat(content.len());
            kept += &line[content.len()..];
        } else {
            kept += line;
        }
    }
    kept
}

/// Moves diagnostics into the file as it is. Warnings about the head or the config are dropped.
fn placed(all: Vec<Diagnostic>, head: usize, source: &Arc<Source>) -> Vec<Diagnostic> {
    let moved = |span: Span| Span {
        start: span.start.saturating_sub(head),
        end: span.end.saturating_sub(head),
    };
    let mut kept = Vec::new();
    for mut diagnostic in all {
        let is_in_list = diagnostic.span.start >= head;
        if diagnostic.source.path() != source.path() || !is_in_list && !diagnostic.is_error() {
            continue;
        }
        diagnostic.source = source.clone();
        diagnostic.span = moved(diagnostic.span);
        diagnostic.fix = None;
        diagnostic.labels.retain(|label| label.span.start >= head);
        for label in &mut diagnostic.labels {
            label.span = moved(label.span);
        }
        kept.push(diagnostic);
    }
    kept
}
