use zurdo_compiler::{CONFIG_PATH, Config};
use zurdo_engine::Result;
use zurdo_engine::init::{self, Tables};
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
        let tables = init::tables(project, &interrupts)?;
        let message = if self.sync {
            sync(context, &tables, &interrupts)?
        } else {
            self.write(context, &tables, &interrupts)?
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

    fn write(&self, context: &Context, tables: &Tables, interrupts: &Interrupts) -> Result<String> {
        let Context {
            project, terminal, ..
        } = context;
        let text = init::project_config(&self.provider, tables)?;
        let exists = project.config_path().symlink_metadata().is_ok();
        if exists
            && !(self.force
                && terminal.confirm(&format!("Replace {CONFIG_PATH}?"), interrupts)? != Some(false))
        {
            init::write_ignore_file(project)?;
            return Ok(format!(
                "Kept the existing {CONFIG_PATH}. `zurdo init --force` replaces it, and `--sync` refreshes the skills."
            ));
        }
        init::write_config(project, &text)?;
        Ok(format!(
            "Wrote {CONFIG_PATH}, with {} as the executor.\n{}\n{}\n{}\n\
             Next: write a PRD, check it with `zurdo validate PRD`, then `zurdo run PRD`.",
            self.provider,
            tables.integrity.summary,
            tables.coverage.summary,
            skills::install(
                context,
                &BUNDLED,
                skills::home_of(&Config::default(), &self.provider)?
            )?,
        ))
    }
}

fn sync(context: &Context, tables: &Tables, interrupts: &Interrupts) -> Result<String> {
    let coverage = &tables.coverage;
    let (config, warnings) = context.project.config()?;
    init::write_ignore_file(&context.project)?;
    let mut lines = vec![skills::install(
        context,
        &BUNDLED,
        skills::home_of(&config, &config.roles.executor)?,
    )?];
    let missing = init::missing_keys(&context.project, &config, coverage)?;
    let stray = warnings.iter().filter(|it| init::is_drift(it)).map(|it| {
        format!(
            "line {}: {}; {}",
            it.source.position(it.span.start).line,
            it.message,
            it.help.as_deref().unwrap_or_default()
        )
    });
    let drift: Vec<String> = missing
        .iter()
        .map(|key| format!("missing: {key}"))
        .chain(stray)
        .collect();
    lines.push(match drift.is_empty() {
        true => format!("{CONFIG_PATH} has every key of today's default, and none that zurdo does not read."),
        false => format!(
            "{CONFIG_PATH} is unchanged, and works as it is. It differs from today's default:\n  {}",
            drift.join("\n  ")
        ),
    });
    if config.coverage.is_none() {
        lines.push(format!(
            "It has no `[coverage]` table, so the coverage gate is off. Add this:\n\n{}",
            coverage.text.trim()
        ));
    }
    if config.integrity.is_none() {
        let table = init::integrity_table(&context.project, &config, interrupts)?;
        lines.push(format!(
            "It has no `[integrity]` table, so a task can pass by changing its tests. \
             Add this:\n\n{}",
            table.text.trim()
        ));
        if !config.is_declared("isolation") && !tables.isolation.is_empty() {
            lines.push(format!("\n{}", tables.isolation.trim()));
        }
    }
    Ok(printable(&lines.join("\n")))
}
