use std::path::PathBuf;

use zurdo_engine::verify::{self, Verification};
use zurdo_engine::{Cause, Result};
use zurdo_host::Interrupts;

use super::Context;
use crate::args::Format;
use crate::exit::{self, Code};
use crate::json;
use crate::terminal::BOLD;
use crate::terminal::figures::counted;
use crate::terminal::progress::Brief;
use crate::terminal::verdicts::Verdicts;

pub(super) const NAME: &str = "verify";

/// Run the checks of finished tasks again, and list what changed. Writes nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  Every task that passed still does
  2  The PRD or the config does not compile
  4  No earlier run, unreadable state, or the plan has changed
  5  A task that passed is now red

Examples:
  zurdo verify prds/limits.md
  zurdo verify prds/limits.md --format json")]
pub(crate) struct Verify {
    /// The markdown file
    prd: PathBuf,
    #[arg(long, default_value = "text")]
    pub format: Format,
}

impl Verify {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let compiled = context.compile(&self.prd)?;
        let interrupts = super::listening(Interrupts::immediate())?;
        let verification = verify::verify(project, &compiled, &interrupts, &Brief(terminal))?;
        match self.format {
            Format::Text => terminal.result(&text(&verification, terminal.width()))?,
            Format::Json => json::print_envelope(NAME, &verification, terminal)?,
        }
        Ok(exit::unless(verification.ok, Cause::TasksFailed))
    }
}

fn text(verification: &Verification, width: Option<usize>) -> String {
    let mut lines = Vec::new();
    for changes in verification
        .changes
        .chunk_by(|one, next| one.task_id == next.task_id)
    {
        lines.push(format!(
            "{BOLD}{}{BOLD:#} is recorded as {}, but now:",
            changes[0].task_id,
            changes[0].status.as_str()
        ));
        lines.extend(
            changes
                .iter()
                .map(|change| Verdicts { indent: 2, width }.hint(&change.now)),
        );
    }
    let moved = match verification.changes.len() {
        0 => "nothing has changed".to_owned(),
        count => format!("{} changed", counted(count, "verdict")),
    };
    lines.push(format!(
        "Checked {}: {moved}.",
        counted(verification.terminal_checked, "finished task")
    ));
    lines.join("\n")
}
