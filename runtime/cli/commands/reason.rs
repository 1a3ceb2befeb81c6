use std::collections::BTreeMap;
use std::path::PathBuf;

use zurdo_engine::lessons::{self, Entry, Library};
use zurdo_engine::state::Usage;
use zurdo_engine::{Prd, Result};
use zurdo_host::{Interrupts, printable};

use super::Context;
use crate::exit::{self, Code};
use crate::terminal::assist::{self, Aside};

pub(crate) const HELP: &str = "\
Exit codes:
  0  Done
  2  An error in the PRD or the config, or `clear` with neither a terminal nor --yes

Examples:
  zurdo reason match prds/limits.md
  zurdo reason status
  zurdo reason clear --yes";

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Reason {
    /// Show the lessons that match each task. Counts no use
    #[command(after_help = HELP)]
    Match {
        /// The markdown file
        prd: PathBuf,
    },
    /// Count the lessons and the diagnoses, and name the files that are skipped
    #[command(after_help = HELP)]
    Status,
    /// Forget how often each lesson was used. The lessons stay
    #[command(after_help = HELP)]
    Clear {
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
}

impl Reason {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        match self {
            Self::Match { prd } => print_matches(context, Prd::locate(&context.project, prd)),
            Self::Status => context.terminal.result(&printable(&status(context)?)),
            Self::Clear { yes } => context.terminal.result(clear(context, *yes)?),
        }?;
        Ok(exit::SUCCESS)
    }
}

pub(crate) fn print_matches(context: &Context, prd: Prd) -> Result<()> {
    let plan = context.compile_located(prd)?.plan;
    let library = Library::load(&context.project, &plan.config.reason);
    library.warn_of_skipped(&Aside(context.terminal));
    context.terminal.result(&match &library.by_task(&plan)[..] {
        [] => "No lesson matches a task of this PRD.".to_owned(),
        tasks => printable(&assist::lessons(tasks)),
    })
}

fn status(context: &Context) -> Result<String> {
    let config = context.project.config_or_default()?;
    let Library {
        entries, skipped, ..
    } = Library::load(&context.project, &config.reason);
    let count =
        |is_counted: fn(&Entry) -> bool| entries.iter().filter(|entry| is_counted(entry)).count();
    let mut kinds: BTreeMap<&str, usize> = BTreeMap::new();
    for entry in &entries {
        *kinds
            .entry(
                Some(entry.source_kind.as_str())
                    .filter(|it| !it.is_empty())
                    .unwrap_or("no source"),
            )
            .or_default() += 1;
    }
    let diagnoses = lessons::diagnoses_by_run(&context.project);

    let reasoner = config
        .roles
        .reasoner
        .as_ref()
        .filter(|_| config.reason.enabled);
    let mut lines = vec![
        format!(
            "Reasoner: {}",
            reasoner.map_or("off".to_owned(), |role| format!(
                "{} ({})",
                role.model, role.provider
            ))
        ),
        format!("Lessons: {}", entries.len()),
    ];
    lines.extend(
        kinds
            .iter()
            .map(|(kind, count)| format!("  {kind}: {count}")),
    );
    lines.push(format!(
        "Obligations among them: {}",
        count(|entry| entry.lesson.obligation.is_some())
    ));
    lines.push(format!(
        "Past max_lessons, so not offered: {}",
        count(|entry| entry.is_retired)
    ));
    lines.push(format!(
        "Uses in prompts: {}",
        entries
            .iter()
            .map(|entry| entry.uses)
            .fold(0, u64::saturating_add)
    ));
    lines.push(format!("Skipped files: {}", skipped.len()));
    lines.extend(
        skipped
            .iter()
            .map(|file| format!("  {}: {}", file.path, file.why)),
    );
    lines.push(format!(
        "Diagnoses: {}",
        diagnoses.iter().map(|(_, count)| count).sum::<usize>()
    ));
    lines.extend(
        diagnoses
            .iter()
            .map(|(slug, count)| format!("  {slug}: {count}")),
    );
    Ok(lines.join("\n"))
}

fn clear(context: &Context, is_confirmed: bool) -> Result<&'static str> {
    if !Usage::exists(&context.project) {
        return Ok("There are no use counts to clear.");
    }
    let interrupts = super::listening(Interrupts::immediate())?;
    if !is_confirmed
        && !context
            .terminal
            .confirm_deleting("the use counts of the lessons", &interrupts)?
    {
        return Ok("Kept the use counts.");
    }
    Usage::clear(&context.project).map(|()| "Cleared the use counts. The lessons are untouched.")
}
