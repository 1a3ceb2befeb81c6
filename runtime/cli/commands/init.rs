use zurdo_compiler::{CONFIG_PATH, Config};
use zurdo_engine::Result;
use zurdo_engine::init::{self, CoverageTable};
use zurdo_host::{Interrupts, printable};

use super::Context;
use super::skills::{self, BUNDLED};
use crate::exit::{self, Code};

/// Write a commented .zurdo/config.toml, and install the bundled skills
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  The config was written, or an existing one was kept
  1  It could not be written
  2  Unknown provider; for --sync, no config or an error in it

Examples:
  zurdo init
  zurdo init --provider codex --force
  zurdo init --sync")]
pub(crate) struct Init {
    #[arg(long, value_name = "NAME", default_value = "anthropic", help = provider_help())]
    provider: String,
    /// Replace an existing config (asks first on a terminal)
    #[arg(long)]
    force: bool,
    /// Leave the config alone: refresh the skills, and list how it differs from today's default
    #[arg(long, conflicts_with_all = ["force", "provider"])]
    sync: bool,
    /// Then ask each model for one word; what fails is shown, and the exit code stays 0
    #[arg(long)]
    check_models: bool,
    /// Print nothing on success
    #[arg(long)]
    quiet: bool,
}

fn provider_help() -> String {
    let mut names: Vec<String> = Config::default().effort_map.into_keys().collect();
    let last = names.pop().unwrap_or_default();
    format!(
        "The CLI that does the tasks: {} or {last}",
        names.join(", ")
    )
}

impl Init {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let interrupts = super::listening(Interrupts::immediate())?;
        let coverage = init::coverage_table(project, &interrupts)?;
        let message = if self.sync {
            sync(context, &coverage)?
        } else {
            self.write(context, &coverage, &interrupts)?
        };
        if !self.quiet {
            terminal.result(&message)?;
        }
        if self.check_models
            && let Err(error) = super::doctor::check_models(context)
        {
            terminal.error(&error);
        }
        Ok(exit::SUCCESS)
    }

    fn write(
        &self,
        context: &Context,
        coverage: &CoverageTable,
        interrupts: &Interrupts,
    ) -> Result<String> {
        let Context {
            project, terminal, ..
        } = context;
        let text = init::default_config(&self.provider, coverage)?;
        let exists = project.config_path().symlink_metadata().is_ok();
        let mut may_write = !exists;
        if exists && self.force {
            // With nobody there to ask, `--force` is enough.
            let answer = terminal.confirm(&format!("Replace {CONFIG_PATH}?"), interrupts)?;
            may_write = answer.unwrap_or(true);
        }
        if !may_write {
            init::write_ignore_file(project)?;
            return Ok(format!(
                "Kept the existing {CONFIG_PATH}. `zurdo init --force` replaces it, and `--sync` \
                 refreshes the skills."
            ));
        }
        init::write_config(project, &text)?;
        let home = skills::home_of(&Config::default(), &self.provider)?;
        let installed = skills::install(context, &BUNDLED, home)?;
        Ok(format!(
            "Wrote {CONFIG_PATH}, with {} as the executor.\n{}\n{}\n\
             Next: write a PRD, check it with `zurdo validate PRD`, then `zurdo run PRD`.",
            self.provider, coverage.summary, installed,
        ))
    }
}

fn sync(context: &Context, coverage: &CoverageTable) -> Result<String> {
    let (config, warnings) = context.project.config()?;
    init::write_ignore_file(&context.project)?;
    let home = skills::home_of(&config, &config.roles.executor)?;
    let mut lines = vec![skills::install(context, &BUNDLED, home)?];
    let mut drift = Vec::new();
    for key in init::missing_keys(&context.project, &config, coverage)? {
        drift.push(format!("missing: {key}"));
    }
    for warning in &warnings {
        if init::is_drift(warning) {
            let line = warning.source.position(warning.span.start).line;
            let help = warning.help.as_deref().unwrap_or_default();
            drift.push(format!("line {line}: {}; {help}", warning.message));
        }
    }
    if drift.is_empty() {
        lines.push(format!(
            "{CONFIG_PATH} has every key of today's default, and none that zurdo does not read."
        ));
    } else {
        lines.push(format!(
            "{CONFIG_PATH} is unchanged, and works as it is. It differs from today's default:"
        ));
        for line in drift {
            lines.push(format!("  {line}"));
        }
    }
    if config.coverage.is_none() {
        lines.push(format!(
            "It has no `[coverage]` table, which `run` needs. Add this:\n\n{}",
            coverage.text.trim()
        ));
    }
    Ok(printable(&lines.join("\n")))
}
