use zurdo_engine::index::Index;
use zurdo_engine::{Cause, Error, Result};

use super::Context;
use crate::exit::{self, Code};
use crate::mcp;

pub(crate) const HELP: &str = "\
The server needs `enabled = true` under `[lumen]` in the config.

Exit codes:
  0  Stdin was closed
  2  Lumen is off, or the config does not load

Examples:
  claude mcp add zurdo -- zurdo mcp serve
  codex mcp add zurdo -- zurdo mcp serve";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Mcp {
    /// Serve this repository: the Model Context Protocol on stdin and stdout
    #[command(after_help = HELP)]
    Serve,
}

impl Mcp {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let index = Index::open(&context.project)?;
        context.terminal.diagnostics(&index.warnings);
        index.require_enabled()?;
        // Rows give paths from the root, so a path that comes back must be read from there.
        std::env::set_current_dir(context.project.root())
            .and_then(|()| mcp::serve(context))
            .map_err(|error| {
                Error::new(
                    Cause::Io,
                    format!("cannot start the MCP server: {error}"),
                    "check `ulimit -n`, then try again",
                )
            })?;
        Ok(exit::SUCCESS)
    }
}
