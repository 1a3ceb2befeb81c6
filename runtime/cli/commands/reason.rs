use std::collections::BTreeMap;
use std::path::PathBuf;

use zurdo_engine::lessons::{self, Library};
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
            Self::Match { prd } => print_matches(context, Prd::locate(&context.project, prd))?,
            Self::Status => context.terminal.result(&printable(&status(context)?))?,
            Self::Clear { yes } => context.terminal.result(clear(context, *yes)?)?,
        }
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
    let mut kinds: BTreeMap<&str, usize> = BTreeMap::new();
    let mut obligations = 0;
    let mut retired = 0;
    let mut uses: u64 = 0;
    for entry in &entries {
        let kind = match entry.source_kind.as_str() {
            "" => "no source",
            kind => kind,
        };
        *kinds.entry(kind).or_default() += 1;
        if entry.lesson.obligation.is_some() {
            obligations += 1;
        }
        if entry.is_retired {
            retired += 1;
        }
        uses = uses.saturating_add(entry.uses);
    }
    let reasoner = match &config.roles.reasoner {
        Some(role) if config.reason.enabled => format!("{} ({})", role.model, role.provider),
        _ => "off".to_owned(),
    };

    let mut lines = vec![
        format!("Reasoner: {reasoner}"),
        format!("Lessons: {}", entries.len()),
    ];
    for (kind, count) in kinds {
        lines.push(format!("  {kind}: {count}"));
    }
    lines.push(format!("Obligations among them: {obligations}"));
    lines.push(format!("Past max_lessons, so not offered: {retired}"));
    lines.push(format!("Uses in prompts: {uses}"));
    lines.push(format!("Skipped files: {}", skipped.len()));
    for file in skipped {
        lines.push(format!("  {}: {}", file.path, file.why));
    }
    let diagnoses = lessons::diagnoses_by_run(&context.project);
    let total: usize = diagnoses.iter().map(|(_, count)| count).sum();
    lines.push(format!("Diagnoses: {total}"));
    for (slug, count) in diagnoses {
        lines.push(format!("  {slug}: {count}"));
    }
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
    Usage::clear(&context.project)?;
    Ok("Cleared the use counts. The lessons are untouched.")
}
