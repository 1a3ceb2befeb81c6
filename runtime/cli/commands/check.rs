use std::path::PathBuf;

use zurdo_engine::check::{self, Base, CheckOutcome};
use zurdo_engine::{Cause, Prd, Result};
use zurdo_host::Interrupts;

use super::Context;
use crate::exit::{self, Code};
use crate::json;
use crate::reports::junit;
use crate::terminal::BOLD;
use crate::terminal::figures::counted;
use crate::terminal::progress::Brief;
use crate::terminal::verdicts::Verdicts;

pub(super) const NAME: &str = "check";

/// Run every task's checks on the tree as it is, with no agent, state or config
#[derive(Debug, clap::Args)]
#[command(after_help = "\
[temporary] criteria are left out, and so are hints that a later task undoes.

Exit codes:
  0  Every check passed
  2  The PRD or the config does not compile, an unknown task or commit, or a broken coverage report
  3  A coverage tool is missing, or git cannot compare the trees
  5  A check or a gate is red

Examples:
  zurdo check prds/limits.md
  zurdo check prds/limits.md --task task-limiter --format json
  zurdo check prds/limits.md --format junit > results.xml
  zurdo check prds/limits.md --base \"$(git merge-base origin/main HEAD)\"")]
pub(crate) struct Check {
    /// The markdown file
    prd: PathBuf,
    /// Check only this task (repeatable)
    #[arg(long = "task", value_name = "ID")]
    tasks: Vec<String>,
    /// Also hold protected paths and changed-line coverage against this commit, under its config if
    /// it has one
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// If all is green, repeat it in a fresh copy without ignored files, with a clean environment
    #[arg(long)]
    clean_room: bool,
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Junit,
}

impl Check {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let base = match &self.base {
            Some(revision) => Some(Base::find(project, revision)?),
            None => None,
        };
        let check = check::Check {
            project,
            only: &self.tasks,
            base,
            clean_room: self.clean_room,
            interrupts: &super::listening(Interrupts::immediate())?,
            observer: &Brief(terminal),
        };
        let compiled = check.compile(Prd::locate(project, &self.prd))?;
        terminal.diagnostics(&compiled.warnings);
        let checked = check.run(&compiled)?;
        match self.format {
            Format::Text => {
                let verdicts = Verdicts {
                    indent: 2,
                    width: terminal.width(),
                };
                terminal.result(&text(&checked, verdicts))?;
            }
            Format::Json => json::print_envelope(NAME, &checked, terminal)?,
            Format::Junit => terminal.result(&junit::of_check(&compiled.plan, &checked))?,
        }
        Ok(exit::unless(checked.ok, Cause::TasksFailed))
    }
}

fn text(checked: &CheckOutcome, verdicts: Verdicts) -> String {
    let mut text = String::new();
    for task in &checked.tasks {
        let mut lines = Vec::new();
        for result in &task.criteria_results {
            lines.push(verdicts.hint(result));
        }
        for hint in &task.skipped {
            lines.push(verdicts.skipped(&format!("temporary, so left out: {hint}")));
        }
        text += &section(task.id.as_str(), &lines);
    }

    let mut lines = Vec::new();
    for result in &checked.standing_results {
        lines.push(verdicts.hint(result));
    }
    text += &section("Standing rules", &lines);

    let mut lines = Vec::new();
    for finding in checked.findings_for_terminal() {
        lines.push(verdicts.finding(&finding));
    }
    text += &section("Gates", &lines);

    format!("{text}\n{}", total(checked))
}

fn section(name: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    format!("{BOLD}{name}{BOLD:#}\n{}\n", lines.join("\n"))
}

fn total(checked: &CheckOutcome) -> String {
    let green = checked.tasks.iter().filter(|task| task.passed).count();
    let mut total = format!("Green: {green} of {}", counted(checked.tasks.len(), "task"));
    let rules = checked
        .standing_results
        .iter()
        .filter(|result| result.passed)
        .count();
    if !checked.standing_results.is_empty() {
        total += &format!(
            ", {rules} of {}",
            counted(checked.standing_results.len(), "standing rule")
        );
    }
    if !checked.ok && green == checked.tasks.len() && rules == checked.standing_results.len() {
        total += ", but a gate is red";
    }
    total
}
