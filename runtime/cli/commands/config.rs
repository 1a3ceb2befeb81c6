use serde_json::json;
use zurdo_engine::Result;

use super::Context;
use crate::args::Format;
use crate::exit::{self, Code};
use crate::json;
use crate::terminal::DIM;
use crate::terminal::layout::one_line;

pub(crate) const NAME: &str = "config";
/// A longer setting pushes its own source to the right, and not every other one.
const WIDEST_SETTING: usize = 56;

/// Show each setting in force, and where it comes from
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Later wins: ~/.config/zurdo/config.toml, .zurdo/config.toml, .zurdo/config.local.toml, --config.
`zurdo help config` describes every key.

Exit codes:
  0  The settings were shown
  2  There is no config, or a layer has an error

Examples:
  zurdo config
  zurdo config --config defaults.jobs=4
  zurdo config --format json | jq '.data.settings[] | select(.origin != \"default\")'")]
pub(crate) struct ConfigCommand {
    #[arg(long, default_value = "text")]
    pub format: Format,
}

impl ConfigCommand {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let terminal = context.terminal;
        let (config, warnings) = context.project.config()?;
        terminal.diagnostics(&warnings);
        let settings = config.settings();
        if self.format == Format::Json {
            json::print_envelope(NAME, &json!({"settings": settings}), terminal)?;
            return Ok(exit::SUCCESS);
        }
        let mut lines = Vec::new();
        for setting in &settings {
            let text = one_line(&format!("{} = {}", setting.key, setting.value));
            let source = one_line(setting.source.as_deref().unwrap_or("default"));
            lines.push(format!("{text:WIDEST_SETTING$} {DIM}# {source}{DIM:#}"));
        }
        terminal.result(&lines.join("\n"))?;
        Ok(exit::SUCCESS)
    }
}
