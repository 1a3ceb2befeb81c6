mod attempt;
mod output;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use zurdo_engine::check::{self, Base};
use zurdo_engine::{Cause, Error, Result};
use zurdo_host::Interrupts;

pub(crate) use self::attempt::attempt;
use super::Context;
use super::several::Named;
use crate::exit::{self, Code};
use crate::terminal::progress::Brief;

pub(super) const NAME: &str = "check";

/// Run every task's checks on the tree as it is, with no agent, state or config
#[derive(Debug, clap::Args)]
#[command(after_help = "\
[temporary] criteria are left out, and so are hints that a later task undoes.

Exit codes:
  0  Every check passed
  1  The summary could not be written
  2  The PRD or the config does not compile, an unknown task or commit, or a broken coverage report
  3  A coverage tool is missing, or git cannot compare the trees
  5  A check or a gate is red
  10 Nothing is red, but there is a doubt

Examples:
  zurdo check prds/limits.md
  zurdo check prds/
  zurdo check prds/limits.md --task task-limiter --format json
  zurdo check prds/limits.md --format junit > results.xml
  zurdo check prds/limits.md --base \"$(git merge-base origin/main HEAD)\"
  zurdo check prds/limits.md --base origin/main --format github --accept-doubts
  zurdo check --base origin/main --format md
  zurdo check --attempt")]
pub(crate) struct Check {
    /// Markdown files, or folders of them. Without one, --base applies the repository's gates alone
    #[arg(value_name = "PRD", required_unless_present_any = ["attempt", "base"])]
    prds: Vec<PathBuf>,
    /// Check only this task (repeatable)
    #[arg(long = "task", value_name = "ID", requires = "prds")]
    tasks: Vec<String>,
    /// Also hold protected paths, changed-line coverage and the integrity gates against this
    /// commit, under its config if it has one
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Show the doubts that --base finds, and exit 0 all the same
    #[arg(long, requires = "base")]
    accept_doubts: bool,
    /// For the agent, during its call: give the verdict that its attempt would get now
    #[arg(long, conflicts_with_all = ["base", "tasks", "clean_room", "hidden"])]
    attempt: bool,
    /// If all is green, repeat it in a fresh copy without ignored files, with a clean environment
    #[arg(long)]
    clean_room: bool,
    /// Also run the hidden checks in this folder [default: integrity.hidden]
    #[arg(long, value_name = "DIR", requires = "prds")]
    hidden: Option<PathBuf>,
    /// Also append the result to this file as markdown, such as $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE", conflicts_with = "attempt")]
    summary: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Junit,
    /// Annotations for GitHub Actions
    Github,
    /// For a comment on a pull request, or the summary of a job
    #[value(alias = "markdown")]
    Md,
}

impl Check {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let interrupts = &super::listening(Interrupts::immediate())?;
        if self.attempt {
            return attempt(context, self.format, interrupts);
        }
        let base = match &self.base {
            Some(revision) => Some(Base::find(project, revision)?),
            None => None,
        };
        let check = check::Check {
            project,
            only: &self.tasks,
            base,
            clean_room: self.clean_room,
            interrupts,
            observer: &Brief(terminal),
        };
        let named = Named::find(context, &self.prds, &self.tasks)?;
        let mut plans = Vec::new();
        for prd in named.prds {
            context.warn_of_unused_config(&prd);
            let mut compiled = check.compile(prd)?;
            context.add_hidden_checks(&mut compiled, self.hidden.as_deref())?;
            plans.push(compiled);
        }
        if self.prds.is_empty() {
            plans.push(check.compile_gates()?);
        }
        let mut all = Vec::new();
        for compiled in &plans {
            terminal.diagnostics(&compiled.warnings);
            let mut checked = check.run(compiled)?;
            if self.accept_doubts {
                checked.accept_doubts();
            }
            all.push((compiled, checked));
        }
        let is_single = named.is_single || self.prds.is_empty();
        if is_single {
            output::print(self.format, all[0].0, &all[0].1, terminal)?;
        } else {
            output::print_several(self.format, &all, terminal)?;
        }
        if let Some(file) = &self.summary {
            append(file, &output::markdown(&all, is_single))?;
        }
        let cause = if all.iter().any(|(_, checked)| checked.is_red) {
            Cause::TasksFailed
        } else {
            Cause::DoubtsOpen
        };
        Ok(exit::unless(all.iter().all(|(_, it)| it.ok), cause))
    }
}

fn append(file: &Path, text: &str) -> Result<()> {
    let opened = File::options().create(true).append(true).open(file);
    opened
        .and_then(|mut opened| writeln!(opened, "{text}\n"))
        .map_err(|error| Error::cannot_write(file, &error))
}
