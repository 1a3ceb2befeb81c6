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
        [$(Skill { name: $name, text: include_str!(concat!("../../../stdlib/skills/", $name, "/SKILL.md")) }),*]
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
    #[command(after_help = HELP, group = ArgGroup::new("which").args(["name", "all"]).required(true))]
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
                let names: Vec<&String> = match providers.is_empty() {
                    _ if *all_providers => config.providers.keys().collect(),
                    true => vec![&config.roles.executor],
                    false => providers.iter().collect(),
                };
                let homes = names
                    .iter()
                    .map(|name| home_of(&config, name))
                    .collect::<Result<BTreeSet<_>>>()?;
                let chosen: Vec<Skill> = BUNDLED
                    .into_iter()
                    .filter(|it| name.as_ref().is_none_or(|name| name == it.name))
                    .collect();
                homes
                    .iter()
                    .map(|home| install(context, &chosen, home))
                    .collect::<Result<Vec<_>>>()?
                    .join("\n")
            }
        };
        context.terminal.result(&text).map(|()| exit::SUCCESS)
    }
}

fn list(context: &Context) -> String {
    let homes: BTreeSet<&str> = Config::default()
        .providers
        .values()
        .map(|it| skills::home(it.kind))
        .collect();
    let describe = |skill: &Skill| {
        let place = |home: &&str| match skill.presence(&context.project, home) {
            Presence::Absent => None,
            Presence::Current => Some(format!("in {home}")),
            Presence::Outdated => Some(format!("out of date or edited in {home}")),
            Presence::Foreign => Some(format!("your own in {home}")),
        };
        let places: Vec<String> = homes.iter().filter_map(place).collect();
        let places = if places.is_empty() {
            "not installed".to_owned()
        } else {
            places.join("; ")
        };
        format!(
            "{BOLD}{}{BOLD:#} ({places})\n{}",
            skill.name,
            hanging("  ", skill.description(), context.terminal.width())
        )
    };
    BUNDLED.iter().map(describe).collect::<Vec<_>>().join("\n")
}

pub(super) fn home_of(config: &Config, provider: &str) -> Result<&'static str> {
    config
        .providers
        .get(provider)
        .map(|provider| skills::home(provider.kind))
        .ok_or_else(|| {
            let known: Vec<&str> = config.providers.keys().map(String::as_str).collect();
            Error::new(
                Cause::Usage,
                format!("no provider is called `{provider}`"),
                format!("choose one of {}", known.join(", ")),
            )
        })
}

/// Returns a line that says what it did.
pub(super) fn install(context: &Context, chosen: &[Skill], home: &str) -> Result<String> {
    let (mut written, mut current) = (0, 0);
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
