use zurdo_compiler::{Explanation, explain, explanations};
use zurdo_engine::{Cause, Error, Result};

use crate::exit::{self, Code};
use crate::terminal::layout::hanging;
use crate::terminal::{BOLD, Terminal, markdown};

/// Say what a diagnostic means, with a wrong and a right example
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  The text was printed
  2  There is no such code

Examples:
  zurdo explain grep-tautology
  zurdo explain")]
pub(crate) struct Explain {
    /// The word in a diagnostic's brackets [default: list them all]
    code: Option<String>,
}

impl Explain {
    pub(super) fn execute(&self, terminal: &Terminal) -> Result<Code> {
        let width = terminal.width();
        let text = match &self.code {
            Some(code) => entry(&explain(code).map_err(|meant| unknown(code, meant))?, width),
            None => {
                let mut rows = Vec::new();
                for explanation in explanations() {
                    let lead = format!("{BOLD}{:<24}{BOLD:#}", explanation.code);
                    rows.push(hanging(&lead, &explanation.summary(), width));
                }
                rows.join("\n")
            }
        };
        terminal.result(&text)?;
        Ok(exit::SUCCESS)
    }
}

fn unknown(code: &str, meant: Option<&str>) -> Error {
    if serde_json::from_value::<Cause>(code.into()).is_ok() {
        let message =
            format!("`{code}` says why a command stopped, and is no diagnostic on a file");
        return Error::new(
            Cause::Usage,
            message,
            "follow the help that came with it; `--help` lists a command's exit codes",
        );
    }
    let help = match meant {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "`zurdo explain` lists them all, and `zurdo help hints` the reasons for a red hint"
            .to_owned(),
    };
    Error::new(
        Cause::Usage,
        format!("no diagnostic has the code `{code}`"),
        help,
    )
}

fn entry(explanation: &Explanation, width: Option<usize>) -> String {
    let level = explanation
        .level
        .map_or(String::new(), |level| format!(" (lint: {level})"));
    format!(
        "{BOLD}{}{BOLD:#}{level}\n\n{}",
        explanation.code,
        markdown::render(&explanation.text, width)
    )
}
