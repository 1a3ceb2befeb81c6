use std::collections::BTreeSet;

use clap::ArgGroup;
use clap::builder::PossibleValuesParser;
use zurdo_compiler::Config;
use zurdo_engine::skills::{self, Presence, Skill};
use zurdo_engine::{Cause, Error, Result};

use super::Context;
use crate::exit::{self, Code};
use crate::terminal::BOLD;
use crate::terminal::figures::counted;
use crate::terminal::layout::hanging;

macro_rules! bundled {
    ($($name:literal),*) => {
        [$(Skill {
            name: $name,
            text: include_str!(concat!("../../../stdlib/skills/", $name, "/SKILL.md")),
        }),*]
    };
}

pub(super) const BUNDLED: [Skill; 5] = bundled!(
    "zurdo-prd-author",
    "zurdo-hint-debugger",
    "zurdo-state-summary",
    "zurdo-prd-review",
    "zurdo-lessons"
);

pub(crate) const HELP: &str = "\
Skills go to .claude/skills for anthropic, and to .agents/skills for the others. A folder without a
.zurdo-managed file is yours, and is never touched.

Exit codes:
  0  Done
  1  A file could not be written
  2  No such skill or provider, or an error in the config

Examples:
  zurdo skills list
  zurdo skills install zurdo-prd-author
  zurdo skills install --all --all-providers";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Skills {
    /// Say what each bundled skill is for, and where it is installed
    #[command(after_help = HELP)]
    List,
    /// Install or refresh bundled skills in this repository
    #[command(
        after_help = HELP,
        group = ArgGroup::new("which").args(["name", "all"]).required(true)
    )]
    Install {
        #[arg(value_parser = PossibleValuesParser::new(BUNDLED.map(|it| it.name)))]
        name: Option<String>,
        /// Every bundled skill
        #[arg(long)]
        all: bool,
        /// Install for this provider (repeatable) [default: the executor]
        #[arg(long = "provider", value_name = "NAME")]
        providers: Vec<String>,
        /// Install for every provider
        #[arg(long, conflicts_with = "providers")]
        all_providers: bool,
    },
}

impl Skills {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let text = match self {
            Self::List => list(context),
            Self::Install {
                name,
                providers,
                all_providers,
                ..
            } => {
                let config = context.project.config_or_default()?;
                let names: Vec<&String> = if *all_providers {
                    config.providers.keys().collect()
                } else if providers.is_empty() {
                    vec![&config.roles.executor]
                } else {
                    providers.iter().collect()
                };
                let mut homes = BTreeSet::new();
                for provider in names {
                    homes.insert(home_of(&config, provider)?);
                }
                let mut chosen = BUNDLED.to_vec();
                if let Some(name) = name {
                    chosen.retain(|skill| skill.name == name);
                }
                let mut lines = Vec::new();
                for home in homes {
                    lines.push(install(context, &chosen, home)?);
                }
                lines.join("\n")
            }
        };
        context.terminal.result(&text)?;
        Ok(exit::SUCCESS)
    }
}
fn list(context: &Context) -> String {
    let homes: BTreeSet<&str> = Config::default()
        .providers
        .values()
        .map(|it| skills::home(it.kind))
        .collect();
    let mut lines = Vec::new();
    for skill in BUNDLED {
        let mut places = Vec::new();
        for home in &homes {
            match skill.presence(&context.project, home) {
                Presence::Absent => {}
                Presence::Current => places.push(format!("in {home}")),
                Presence::Outdated => places.push(format!("out of date or edited in {home}")),
                Presence::Foreign => places.push(format!("your own in {home}")),
            }
        }
        if places.is_empty() {
            places.push("not installed".to_owned());
        }
        lines.push(format!(
            "{BOLD}{}{BOLD:#} ({})",
            skill.name,
            places.join("; ")
        ));
        lines.push(hanging("  ", skill.description(), context.terminal.width()));
    }
    lines.join("\n")
}

pub(super) fn home_of(config: &Config, provider: &str) -> Result<&'static str> {
    if let Some(provider) = config.providers.get(provider) {
        return Ok(skills::home(provider.kind));
    }
    let known: Vec<&str> = config.providers.keys().map(String::as_str).collect();
    let message = format!("no provider is called `{provider}`");
    let help = format!("choose one of {}", known.join(", "));
    Err(Error::new(Cause::Usage, message, help))
}

/// Returns a line that says what it did.
pub(super) fn install(context: &Context, chosen: &[Skill], home: &str) -> Result<String> {
    let mut written = 0;
    let mut current = 0;
    for skill in chosen {
        match skill.install(&context.project, home)? {
            Presence::Absent => written += 1,
            Presence::Outdated => {
                context.terminal.note(&format!(
                    "Replaced {home}/{}, which was out of date or edited.",
                    skill.name
                ));
                written += 1;
            }
            Presence::Current => current += 1,
            Presence::Foreign => context.terminal.warning(
                &format!("{home}/{} is not zurdo's, and was left alone", skill.name),
                "move it away if you want the bundled skill",
            ),
        }
    }
    let others = if current > 0 {
        format!("; {current} already up to date")
    } else {
        String::new()
    };
    Ok(format!(
        "Installed {} in {home}{others}.",
        counted(written, "skill")
    ))
}
