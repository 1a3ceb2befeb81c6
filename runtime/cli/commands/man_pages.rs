use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;
use zurdo_engine::{Error, Result};
use zurdo_host::printable;

use crate::args::Cli;
use crate::exit::{self, Code};
use crate::terminal::Terminal;

/// Write a man page for each command
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  The pages were written
  1  The folder cannot be written

Examples:
  zurdo man-pages ~/.local/share/man/man1")]
pub(crate) struct ManPages {
    /// Where to put them; it is created if need be
    folder: PathBuf,
}

impl ManPages {
    pub(super) fn execute(&self, terminal: &Terminal) -> Result<Code> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &self.folder))
            .map_err(|error| Error::cannot_write(&self.folder, &error))?;
        let text = format!("Wrote the man pages to {}", self.folder.display());
        terminal.result(&printable(&text))?;
        Ok(exit::SUCCESS)
    }
}
