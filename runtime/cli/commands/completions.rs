use clap::CommandFactory;
use clap_complete::Shell;
use zurdo_engine::Result;

use crate::args::Cli;
use crate::exit::{self, Code};
use crate::terminal::Terminal;

/// Print a shell's completion script
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  The script was printed
  2  There is none for that shell

Examples:
  zurdo completions bash > ~/.local/share/bash-completion/completions/zurdo
  zurdo completions zsh > ~/.zfunc/_zurdo
  zurdo completions fish > ~/.config/fish/completions/zurdo.fish")]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub(super) fn execute(&self, terminal: &Terminal) -> Result<Code> {
        // The script is written to memory, since the generator panics at a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "zurdo", &mut script);
        terminal.result(String::from_utf8_lossy(&script).trim_end())?;
        Ok(exit::SUCCESS)
    }
}
