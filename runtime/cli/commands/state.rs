use std::path::PathBuf;

use serde_json::json;
use zurdo_engine::state::{self, Entry, StateFolder};
use zurdo_engine::{Prd, Result};
use zurdo_host::printable;

use super::Context;
use crate::args::Format;
use crate::exit::{self, Code};
use crate::json;
use crate::terminal::layout::{one_line, table};
use crate::terminal::{BOLD, figures};

pub(crate) const LIST_NAME: &str = "state-list";

pub(crate) const HELP: &str = "\
Exit codes:
  0  Also when there are no runs
  2  Bad usage

Examples:
  zurdo state list
  tail -f \"$(zurdo state where prds/limits.md)/progress.log\"";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum State {
    /// List the PRDs that have been run here
    #[command(after_help = HELP)]
    List {
        #[arg(long, default_value = "text")]
        format: Format,
    },
    /// Print the absolute path of a PRD's state folder, whether or not it exists
    #[command(after_help = HELP)]
    Where {
        /// The markdown file
        prd: PathBuf,
    },
}

impl State {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        match self {
            Self::List { format } => {
                let entries = state::list(project);
                match format {
                    Format::Json => {
                        let data = json!({"entries": entries});
                        json::print_envelope(LIST_NAME, &data, terminal)?;
                    }
                    Format::Text => terminal.result(&text(&entries))?,
                }
            }
            Self::Where { prd } => {
                let folder = StateFolder::of(project, &Prd::locate(project, prd));
                terminal.result(&printable(&folder.path().to_string_lossy()))?;
            }
        }
        Ok(exit::SUCCESS)
    }
}

fn text(entries: &[Entry]) -> String {
    if entries.is_empty() {
        return "No PRD has been run here. `zurdo run PRD` starts one.".to_owned();
    }
    let heading =
        ["Slug", "PRD", "Last run", "Status", "Gate"].map(|name| format!("{BOLD}{name}{BOLD:#}"));
    let mut rows = vec![heading.to_vec()];
    for entry in entries {
        let last_run = entry
            .last_run
            .map(|time| figures::local_time(time, "%Y-%m-%d %H:%M"));
        let status = json!(entry.status)
            .as_str()
            .map(|status| format!("{status} ({}/{})", entry.tasks_passed, entry.tasks_total));
        let cells = [
            Some(entry.slug.clone()),
            entry.prd_path.clone(),
            last_run,
            status,
            entry.gate.clone(),
        ];
        let cells = cells.map(|cell| one_line(cell.as_deref().unwrap_or("-")));
        rows.push(cells.to_vec());
    }
    table(&rows, usize::MAX, None)
}
