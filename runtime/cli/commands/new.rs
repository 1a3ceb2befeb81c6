use std::path::PathBuf;

use zurdo_engine::{Result, import};
use zurdo_host::printable;

use super::Context;
use super::import::{destination, in_prds, require_free};
use crate::exit::{self, Code};

/// Write a short, commented PRD to start from
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  The PRD was written
  1  It could not be written
  2  The file exists, or the config does not compile

Examples:
  zurdo new
  zurdo new prds/limits.md")]
pub(crate) struct New {
    /// The PRD to write [default: prds/new.md]
    path: Option<PathBuf>,
}

impl New {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let help = "name a new file, as in `zurdo new prds/limits.md`";
        let mut path = self.path.clone().unwrap_or(in_prds(context, "new.md"));
        // A folder of PRDs is searched only for markdown files.
        if path.extension().is_none() && !path.is_dir() {
            path.set_extension("md");
        }
        let out = destination(context, &path, help)?;
        require_free(&out, help)?;
        let (text, command) = import::starter(&context.project)?;
        import::write(&context.project, &out, &text)?;
        let tests = match command {
            Some(command) => format!("Every task must pass `{command}`."),
            None => "No test command was found; add yours under `## Every Task`.".to_owned(),
        };
        context.terminal.result(&printable(&format!(
            "Wrote {}. {tests}\nNext: describe your tasks in it, then `zurdo validate {}`.",
            out.name(),
            out.argument(),
        )))?;
        Ok(exit::SUCCESS)
    }
}
