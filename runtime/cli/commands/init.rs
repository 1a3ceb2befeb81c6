use zurdo_compiler::{CONFIG_PATH, Config, LOCAL_CONFIG_PATH, ProviderKind};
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
    #[arg(long, value_name = "NAME", help = provider_help())]
    provider: Option<String>,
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
    let mut names = init::provider_names();
    let last = names.pop().unwrap_or_default();
    format!(
        "The CLI that does the tasks: {} or {last} [default: the first that is installed]",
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
        let defaults = Config::default();
        let chosen = self
            .provider
            .clone()
            .or_else(|| init::usual_provider(project));
        let provider = chosen.unwrap_or(defaults.roles.executor.clone());
        let text = init::project_config(&provider, tables)?;
        let exists = project.config_path().symlink_metadata().is_ok();
        if exists
            && !(self.force
                && terminal.confirm(&format!("Replace {CONFIG_PATH}?"), interrupts)? != Some(false))
        {
            init::write_ignore_file(project)?;
            let mut message = format!(
                "Kept the existing {CONFIG_PATH}. `zurdo init --force` replaces it, and `--sync` refreshes the skills."
            );
            if let Some(provider) = &self.provider {
                let lines = init::personal_config(provider);
                message += &format!(
                    "\nTo use {provider} yourself, put this at the top of {LOCAL_CONFIG_PATH}:\n\n{}",
                    lines.trim_end()
                );
            }
            return Ok(message);
        }
        init::write_config(project, &text)?;
        // Those that are not built in speak ACP.
        let kind = defaults
            .providers
            .get(&provider)
            .map_or(ProviderKind::Acp, |it| it.kind);
        Ok(format!(
            "Wrote {CONFIG_PATH}, with {} as the executor.\n{}\n{}\n{}\n\
             Next: write a PRD, check it with `zurdo validate PRD`, then `zurdo run PRD`.",
            provider,
            tables.integrity.summary,
            tables.coverage.summary,
            skills::install(context, &BUNDLED, zurdo_engine::skills::home(kind))?,
        ))
    }
}

fn sync(context: &Context, tables: &Tables, interrupts: &Interrupts) -> Result<String> {
    let coverage = &tables.coverage;
    let (in_force, _) = context.project.config()?;
    // Only the committed file is compared, unless it leans on a personal layer.
    let alone = context.project.with_layers(Vec::new()).config();
    let (config, warnings) = alone.or_else(|_| context.project.config())?;
    init::write_ignore_file(&context.project)?;
    let mut lines = vec![skills::install(
        context,
        &BUNDLED,
        skills::home_of(&in_force, &in_force.roles.executor)?,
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
