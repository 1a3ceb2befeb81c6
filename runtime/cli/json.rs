//! `--format json`: stdout is exactly one document, also on failure.

use std::io::{self, Write};

use clap::Subcommand;
use serde::Serialize;
use serde_json::{Value, json};
use zurdo_engine::doctor::Section;
use zurdo_engine::{Cause, Error, Result};
use zurdo_host::secrets;

use crate::args::Command;
use crate::commands::{doctor, report, state};
use crate::reports::junit;
use crate::terminal::{Terminal, ci_log};

const SCHEMA_VERSION: u32 = 1;

pub(crate) fn print_envelope(
    command: &str,
    data: &impl Serialize,
    terminal: &Terminal,
) -> Result<()> {
    print(&envelope(command, data), terminal)
}

pub(crate) fn print(document: &impl Serialize, terminal: &Terminal) -> Result<()> {
    terminal.result(&render(document))
}

/// An error with no place in a file, in the shape of a diagnostic.
pub(crate) fn finding(error: &Error, file: Option<&str>) -> Value {
    json!({
            "severity": "error",
            "code": error.cause,
            "family": null,
            "message": error.message,
            "file": file,
            "line": null,
            "column": null,
            "end_line": null,
            "end_column": null,
            "help": error.help,
            "fix": null,
    })
}

/// Shows `error` to people on stderr and, if the command was to print JSON, to scripts on stdout.
pub(crate) fn report_failure(command: &Command, error: &Error, terminal: &Terminal) {
    terminal.error(error);
    if let Some(name) = command.json_name() {
        // The exit code already tells of a failure, so one to print this adds nothing.
        let _ = print(&failure(name, error), terminal);
    }
}

/// Prints the failure for a command line that did not parse, but that asks for JSON or JUnit.
pub(crate) fn report_bad_usage(error: &clap::Error) {
    let words: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let wants = |format: &str| {
        words.windows(2).any(|pair| pair == ["--format", format])
            || words.contains(&format!("--format={format}"))
    };
    if !(wants("json") || wants("junit")) || !error.use_stderr() {
        return;
    }
    let Some(command) = words.iter().find(|word| Command::has_subcommand(word)) else {
        return;
    };
    let message = error.to_string();
    let message = message
        .trim_start_matches("error: ")
        .split("\n\n")
        .next()
        .unwrap_or_default();
    let error = Error::new(
        Cause::Usage,
        message,
        format!("see `zurdo {command} --help`"),
    );
    if !wants("json") {
        let _ = writeln!(io::stdout(), "{}", junit::of_failure(&error));
        return;
    }
    let name = if command == "state" {
        state::LIST_NAME
    } else {
        command
    };
    let _ = writeln!(io::stdout(), "{}", render(&failure(name, &error)));
}

/// Every command but `report` and `doctor` uses the envelope.
fn failure(command: &str, error: &Error) -> Value {
    let (errors, warnings): (Vec<_>, Vec<_>) = error
        .diagnostics
        .iter()
        .partition(|diagnostic| diagnostic.is_error());
    let errors = if errors.is_empty() {
        json!([finding(error, None)])
    } else {
        json!(errors)
    };
    match command {
        report::NAME => json!({
            "report_schema_version": zurdo_engine::report::SCHEMA_VERSION,
            "ok": false,
            "errors": errors,
        }),
        doctor::NAME => doctor::document(&[Section::of_error(error)]),
        _ => envelope(
            command,
            &json!({"ok": false, "errors": errors, "warnings": warnings}),
        ),
    }
}

fn envelope(command: &str, data: &impl Serialize) -> Value {
    json!({"schema_version": SCHEMA_VERSION, "command": command, "data": data})
}

fn render(document: &impl Serialize) -> String {
    let mut document = json!(document);
    secrets::mask_json(&mut document);
    ci_log::as_json(escape_for_terminals(&format!("{document:#}")))
}

/// JSON leaves DEL and the C1 controls raw, and some terminals obey them. They can only occur
/// inside strings.
fn escape_for_terminals(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\u{7f}'..='\u{9f}' => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => escaped.push(c),
        }
    }
    escaped
}
