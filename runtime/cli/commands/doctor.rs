use serde_json::{Value, json};
use zurdo_engine::doctor::{self, Health, Row, Section};
use zurdo_engine::{Cause, Result};
use zurdo_host::{Interrupts, printable};

use super::Context;
use crate::args::Format;
use crate::exit::{self, Code};
use crate::json;
use crate::terminal::figures::counted;
use crate::terminal::layout::{advice, hanging};
use crate::terminal::progress::Brief;
use crate::terminal::{BOLD, DIM, GREEN, RED, YELLOW};

pub(crate) const NAME: &str = "doctor";
pub(crate) const HELP: &str = "\
Each model gets one short call, with no tools. Nothing is written.

Exit codes:
  0  Nothing would stop a run (there may be warnings)
  2  The config is missing or does not load
  4  Something would stop a run

Examples:
  zurdo doctor
  zurdo doctor --skip-probes --format json";

/// Check what a run needs: the config, the agent CLIs, their models, git
#[derive(Debug, clap::Args)]
#[command(after_help = HELP)]
pub(crate) struct Doctor {
    /// Start no agent CLI, and so spend nothing
    #[arg(long)]
    skip_probes: bool,
    #[arg(long, default_value = "text")]
    pub format: Format,
}

impl Doctor {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let sections = consult(context, !self.skip_probes, |doctor| doctor.examine())?;
        match self.format {
            Format::Text => print(context, &sections)?,
            Format::Json => json::print(&document(&sections), context.terminal)?,
        }
        Ok(exit::unless(
            count(&sections, Health::Fail) == 0,
            Cause::NotReady,
        ))
    }
}

/// The model rows alone.
pub(super) fn check_models(context: &Context) -> Result<Code> {
    let sections = [consult(context, true, |doctor| doctor.examine_models())?];
    print(context, &sections)?;
    Ok(exit::unless(
        count(&sections, Health::Fail) == 0,
        Cause::NotReady,
    ))
}

pub(crate) fn document(sections: &[Section]) -> Value {
    json!({"ok": count(sections, Health::Fail) == 0, "sections": sections})
}

fn consult<T>(
    context: &Context,
    probes: bool,
    ask: impl FnOnce(&doctor::Doctor) -> Result<T>,
) -> Result<T> {
    let interrupts = super::listening(Interrupts::immediate())?;
    ask(&doctor::Doctor {
        project: &context.project,
        probes,
        interrupts: &interrupts,
        observer: &Brief(context.terminal),
    })
}

fn count(sections: &[Section], status: Health) -> usize {
    sections
        .iter()
        .flat_map(|section| &section.rows)
        .filter(|row| row.status == status)
        .count()
}

fn print(context: &Context, sections: &[Section]) -> Result<()> {
    let width = context.terminal.width();
    let mut text = String::new();
    for section in sections {
        if !section.rows.is_empty() {
            text += &format!("{BOLD}{}{BOLD:#}\n", section.name);
        }
        for row in &section.rows {
            text += &describe(row, width);
        }
    }
    let failures = counted(count(sections, Health::Fail), "failure");
    let warnings = counted(count(sections, Health::Warn), "warning");
    context
        .terminal
        .result(&format!("{text}\n{failures}, {warnings}"))
}

fn describe(row: &Row, width: Option<usize>) -> String {
    let (style, word) = match row.status {
        Health::Ok => (GREEN, "ok"),
        Health::Warn => (YELLOW, "warn"),
        Health::Fail => (RED, "fail"),
    };
    let finding = printable(&format!("{}: {}", row.label, row.detail));
    let mut text = hanging(&format!("  {style}{word:<4}{style:#}  "), &finding, width);
    if let Some(hint) = &row.hint {
        text += "\n";
        text += &advice(&format!("        {DIM}help:{DIM:#} "), hint, width);
    }
    text + "\n"
}
