use std::path::PathBuf;

use zurdo_engine::report::{self, diff};
use zurdo_engine::{Prd, Result};

use super::Context;
use crate::exit::{self, Code};
use crate::json;
use crate::reports::{html, junit, markdown};

pub(crate) const NAME: &str = "report";

/// Print the record of a PRD's run. Works during a run too
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  The report was printed, whatever it says
  4  No earlier run, or its state is unreadable

Examples:
  zurdo report prds/limits.md | jq .totals
  zurdo report prds/limits.md --format md | gh pr create --title Limits --body-file -
  zurdo report prds/limits.md --format html > report.html")]
pub(crate) struct Report {
    /// The markdown file
    prd: PathBuf,
    #[arg(long, default_value = "json")]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Everything, for scripts
    Json,
    /// For a pull request
    #[value(alias = "markdown")]
    Md,
    /// One offline page, with the task graph, the timeline, the evidence and the diff
    Html,
    /// A suite for each task, and a case for each criterion
    Junit,
}

impl Report {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let prd = Prd::locate(&context.project, &self.prd);
        print(context, &prd, self.format)?;
        Ok(exit::SUCCESS)
    }
}

pub(crate) fn print(context: &Context, prd: &Prd, format: Format) -> Result<()> {
    let Context {
        project, terminal, ..
    } = context;
    let report = report::read(project, prd)?;
    match format {
        Format::Json => json::print(&report, terminal),
        Format::Md => terminal.result(&markdown::render(&report)),
        Format::Html => terminal.result(&html::render(&report, diff::of_run(project, prd))),
        Format::Junit => terminal.result(&junit::of_report(&report)),
    }
}
