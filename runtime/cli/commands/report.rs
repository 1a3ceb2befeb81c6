use std::path::PathBuf;

use zurdo_engine::report::{self, Changes, HiddenResults, diff};
use zurdo_engine::{Prd, Result};

use super::Context;
use crate::exit::{self, Code};
use crate::json;
use crate::reports::{html, junit, markdown, pull_request};

pub(crate) const NAME: &str = "report";

/// Print the record of a PRD's run. Works during a run too
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  The report was printed, whatever it says
  4  No earlier run, or its state is unreadable

Examples:
  zurdo report prds/limits.md | jq .totals
  zurdo report prds/limits.md --format pr | gh pr create --title Limits --body-file -
  zurdo report prds/limits.md --format html > report.html")]
pub(crate) struct Report {
    /// The markdown file
    prd: PathBuf,
    #[arg(long, default_value = "json")]
    pub format: Format,
    /// Show the hidden checks from this folder, with their output [default: integrity.hidden]
    #[arg(long, value_name = "DIR")]
    hidden: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Everything, for scripts
    Json,
    /// The verdicts, the failures and the figures
    #[value(alias = "markdown")]
    Md,
    /// The description of a pull request
    Pr,
    /// One offline page, with the task graph, the timeline, the evidence and the diff
    Html,
    /// A suite for each task, and a case for each criterion
    Junit,
}

impl Report {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let prd = Prd::locate(&context.project, &self.prd);
        let hidden = match self.format {
            // A description is for others to read.
            Format::Pr => None,
            _ => context.hidden_results(self.hidden.as_deref())?,
        };
        print(context, &prd, self.format, hidden)?;
        Ok(exit::SUCCESS)
    }
}

pub(crate) fn print(
    context: &Context,
    prd: &Prd,
    format: Format,
    hidden: Option<HiddenResults>,
) -> Result<()> {
    let Context {
        project, terminal, ..
    } = context;
    let mut report = report::read(project, prd)?;
    if let Some(hidden) = hidden {
        hidden.add_to(&mut report);
    }
    match format {
        Format::Json => json::print(&report, terminal),
        Format::Md => terminal.result(&markdown::render(&report)),
        Format::Pr => {
            let changes = Changes::read(project, prd).ok();
            terminal.result(&pull_request::render(&report, changes.as_ref()))?;
            if terminal.width().is_some() {
                let prd = prd.argument();
                terminal.next(&format!(
                    "git push, then zurdo report {prd} --format pr | gh pr create --fill --body-file -"
                ));
            }
            Ok(())
        }
        Format::Html => {
            let by_task = Changes::read(project, prd).ok();
            let changes = html::changes::of(&report, by_task, || diff::of_run(project, prd));
            terminal.result(&html::render(&report, changes))
        }
        Format::Junit => terminal.result(&junit::of_report(&report)),
    }
}
