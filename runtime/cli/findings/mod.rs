//! What `validate` and `analyze` found, in each of their formats.

pub(crate) mod lines;
mod sarif;

use serde_json::{Map, Value, json};
use zurdo_compiler::Diagnostic;
use zurdo_engine::{Cause, Error, Result};

use crate::exit::{self, Code};
use crate::json;
use crate::terminal::Terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Short,
    Github,
    Sarif,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub diagnostics: Vec<Diagnostic>,
    /// What kept a file, or all of them, from being compiled.
    pub failures: Vec<(Option<String>, Error)>,
    /// More fields for the formats that have room for them.
    pub facts: Map<String, Value>,
}

impl Findings {
    pub(crate) fn is_ok(&self) -> bool {
        self.failures.is_empty() && !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Prints them, and gives the exit code. As text, `verdict` follows if there is no error.
    pub(crate) fn print(
        self,
        command: &str,
        format: Format,
        verdict: &str,
        terminal: &Terminal,
    ) -> Result<Code> {
        let is_ok = self.is_ok();
        let cause = self
            .failures
            .first()
            .map_or(Cause::DoesNotCompile, |(_, error)| error.cause);
        match format {
            Format::Json => json::print_envelope(command, &self.data(), terminal)?,
            Format::Sarif => json::print(&sarif::log(&self), terminal)?,
            Format::Short => {
                for line in lines::short(&self) {
                    terminal.result(&line)?;
                }
            }
            Format::Github => terminal.annotations(&lines::github(&self))?,
            Format::Text => {
                if self.diagnostics.iter().any(Diagnostic::is_error) {
                    terminal.error(&Error::does_not_compile(self.diagnostics));
                } else {
                    terminal.diagnostics(&self.diagnostics);
                }
                for (_, error) in &self.failures {
                    terminal.error(error);
                }
                if is_ok && !verdict.is_empty() {
                    terminal.result(verdict)?;
                }
            }
        }
        Ok(exit::unless(is_ok, cause))
    }

    fn data(&self) -> Value {
        let mut errors = Vec::new();
        let mut warnings = Vec::new();
        for (file, error) in &self.failures {
            errors.push(json::finding(error, file.as_deref()));
        }
        for diagnostic in &self.diagnostics {
            if diagnostic.is_error() {
                errors.push(json!(diagnostic));
            } else {
                warnings.push(diagnostic);
            }
        }
        let mut data = json!({"ok": self.is_ok(), "errors": errors, "warnings": warnings});
        for (name, value) in &self.facts {
            data[name] = value.clone();
        }
        data
    }
}

fn code_of(error: &Error) -> String {
    json!(error.cause).as_str().unwrap_or_default().to_owned()
}

/// The message with its help, for formats with no field for the help line.
pub(crate) fn with_help(message: &str, help: Option<&str>) -> String {
    match help {
        Some(help) => format!("{message}\nhelp: {help}"),
        None => message.to_owned(),
    }
}
