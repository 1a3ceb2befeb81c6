use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;

use zurdo_engine::{Cause, Error, Result, run};
use zurdo_host::Interrupts;

use crate::exit::{self, Code};

/// Do tasks for a run on another machine, which starts this command itself
#[derive(Debug, clap::Args)]
#[command(after_help = "\
It speaks with the run on stdin and stdout. `zurdo help workers` says how to set it up.

Exit codes:
  0  The run has no more tasks, or is gone
  2  Its stdin is a terminal
  3  It cannot work here, and has told the run why

Examples:
  zurdo doctor               Start each worker of the config once")]
pub(crate) struct Worker {}

impl Worker {
    pub(super) fn execute(&self) -> Result<Code> {
        if io::stdin().is_terminal() {
            return Err(Error::new(
                Cause::Usage,
                "`zurdo worker` is started by a run, and not on a terminal",
                "add a `[[worker]]` to the config, and give its `launch` no flag such as `-t`",
            ));
        }
        // Rust's own stdout would flush at each line break of a pack.
        let stdout = io::stdout().as_fd().try_clone_to_owned();
        let stdout = stdout.map_err(|error| Error::cannot_write("stdout".as_ref(), &error))?;
        let interrupts = super::listening(Interrupts::immediate())?;
        run::serve(io::stdin(), File::from(stdout), &interrupts)?;
        Ok(exit::SUCCESS)
    }
}
