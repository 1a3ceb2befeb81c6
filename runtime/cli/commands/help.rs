use clap::CommandFactory;
use zurdo_engine::{Cause, Error, Result};

use crate::args::Cli;
use crate::command_groups::{WIDEST, with_grouped_help};
use crate::exit::{self, Code};
use crate::terminal::{BOLD, Terminal, markdown};

/// A page of the manual, or one of its sections.
struct Guide {
    name: &'static str,
    about: &'static str,
    page: &'static str,
    section: Option<&'static str>,
}

macro_rules! guide {
    ($name:literal, $about:literal, $page:literal, $section:expr) => {
        Guide {
            name: $name,
            about: $about,
            page: include_str!(concat!("../../../docs/", $page)),
            section: $section,
        }
    };
}

const GUIDES: [Guide; 7] = [
    guide!(
        "workflow",
        "From a plan to a pull request",
        "tutorial.md",
        None
    ),
    guide!("prd-grammar", "The PRD language", "language.md", None),
    guide!(
        "hints",
        "The checks that a criterion can end in",
        "language.md",
        Some("Hints")
    ),
    guide!(
        "config",
        "Every key of .zurdo/config.toml",
        "config.md",
        None
    ),
    guide!(
        "exit-codes",
        "What each exit code means",
        "commands.md",
        Some("Exit codes")
    ),
    guide!("state-dir", "The files under .zurdo/", "state.md", None),
    guide!("workers", "Jobs on other machines", "workers.md", None),
];

/// List the commands and guides, or show one
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  The text was printed
  2  There is no such command or guide

Examples:
  zurdo help
  zurdo help hints
  zurdo help lumen query")]
pub(crate) struct Help {
    /// A command, or a guide: workflow, prd-grammar, hints, config, exit-codes, state-dir, workers
    name: Vec<String>,
}

impl Help {
    pub(super) fn execute(&self, terminal: &Terminal) -> Result<Code> {
        let mut root = with_grouped_help(Cli::command());
        root.build();
        let name = self.name.join(" ");
        let text = match GUIDES.iter().find(|guide| guide.name == name) {
            Some(guide) => markdown::render(
                guide.text(),
                Some(terminal.width().unwrap_or(WIDEST).min(WIDEST)),
            ),
            None if name.is_empty() => {
                let guides = GUIDES.map(|Guide { name, about, .. }| {
                    format!("\n  {BOLD}{name:<14}{BOLD:#}{about}")
                });
                format!(
                    "{}\n{BOLD}Guides{BOLD:#}, with `zurdo help NAME`:{}",
                    root.render_help().ansi(),
                    guides.concat()
                )
            }
            None => {
                let mut command = &root;
                for word in &self.name {
                    let Some(inner) = command.find_subcommand(word) else {
                        return Err(unknown(&name, &root));
                    };
                    command = inner;
                }
                command.clone().render_help().ansi().to_string()
            }
        };
        terminal.result(text.trim_end())?;
        Ok(exit::SUCCESS)
    }
}

impl Guide {
    fn text(&self) -> &'static str {
        let Some(heading) = self.section else {
            return self.page;
        };
        let start = self
            .page
            .find(&format!("\n## {heading}\n"))
            .expect("the page has that section")
            + 1;
        self.page[start..].split("\n## ").next().unwrap_or_default()
    }
}

fn unknown(name: &str, root: &clap::Command) -> Error {
    let known = GUIDES
        .iter()
        .map(|guide| guide.name)
        .chain(root.get_subcommands().map(clap::Command::get_name));
    let nearest = known
        .map(|known| (strsim::damerau_levenshtein(known, name), known))
        .min()
        .filter(|(far, _)| *far <= 2);
    let help = match nearest {
        Some((_, meant)) => format!("did you mean `{meant}`?"),
        None if zurdo_compiler::explain(name).is_ok() => {
            format!("it is a diagnostic: see `zurdo explain {name}`")
        }
        None => "`zurdo help` lists them all".to_owned(),
    };
    Error::new(
        Cause::Usage,
        format!("there is no command or guide called `{name}`"),
        help,
    )
}
