use std::path::PathBuf;

use zurdo_engine::state::Status as TaskStatus;
use zurdo_engine::status::{self, Followed, Follower, Overview};
use zurdo_engine::{Cause, Prd, Result};
use zurdo_host::Interrupts;

use super::{Context, run};
use crate::args::Format;
use crate::exit::{self, Code};
use crate::json;
use crate::terminal::progress::{AgentView, Progress};
use crate::terminal::{overview, summary};

pub(crate) const NAME: &str = "status";

/// Show how a run stands, from any terminal
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  It was shown, whatever it says
  4  No earlier run, or its state is unreadable
With --follow, the code is that of the run, and 1 if the run died.

Examples:
  zurdo status
  zurdo status prds/limits.md --follow
  zurdo status --format json | jq .data.tasks")]
pub(crate) struct Status {
    /// The markdown file [default: the one that is being run, or else the latest]
    prd: Option<PathBuf>,
    /// Show what the run's own terminal shows, until the run ends
    #[arg(long, short, conflicts_with = "format")]
    follow: bool,
    #[arg(long, default_value = "text")]
    pub format: Format,
}

impl Status {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let (prd, others) = match &self.prd {
            Some(path) => (Prd::locate(project, path), Vec::new()),
            None => status::latest(project)?,
        };
        if !others.is_empty() {
            terminal.note(&format!("Also running: {}", others.join(", ")));
        }
        if self.follow
            && let Some(code) = follow(context, &prd)?
        {
            return Ok(code);
        }
        let run = status::overview(project, &prd)?;
        if self.format == Format::Json {
            json::print_envelope(NAME, &run, terminal)?;
            return Ok(exit::SUCCESS);
        }
        terminal.result(&overview::render(&run, terminal.width()))?;
        terminal.next(&next_command(&run, &prd.argument()));
        match self.follow {
            true if run.died => Err(status::run_died(&prd)),
            true => Ok(run.exit_code.unwrap_or_else(|| code_by_tasks(&run))),
            false => Ok(exit::SUCCESS),
        }
    }
}

/// `None` if there is no live run to follow.
fn follow(context: &Context, prd: &Prd) -> Result<Option<Code>> {
    let Context {
        project,
        terminal,
        global,
    } = context;
    let interrupts = super::listening(Interrupts::immediate())?;
    let Some(follower) = Follower::attach(project, prd, &interrupts)? else {
        return Ok(None);
    };
    let compiled = follower.compiled()?;
    let view = if global.quiet_agent {
        AgentView::Hidden
    } else {
        AgentView::Steps
    };
    let progress = Progress::new(terminal, &compiled, view);
    let followed = follower.relay(&progress, &interrupts);
    progress.close();
    let outcome = match followed? {
        Followed::Ended(outcome) => outcome,
        Followed::Refused(error) => return Err(error),
    };
    terminal.say(&summary::render(&outcome, project, prd, terminal.width()));
    let run = run::Run::of(prd.typed().to_owned());
    Ok(Some(run.conclude(context, &compiled, &outcome)))
}

/// For a run of a release that did not note its exit code.
fn code_by_tasks(run: &Overview) -> Code {
    let has_passed = run.tasks.iter().all(|task| task.status.is_passed());
    exit::unless(has_passed, Cause::TasksFailed)
}

fn next_command(run: &Overview, prd: &str) -> String {
    let any = |wanted: TaskStatus| run.tasks.iter().any(|task| task.status == wanted);
    if run.running {
        format!("zurdo status {prd} --follow")
    } else if run.died || any(TaskStatus::Pending) || any(TaskStatus::InProgress) {
        format!("zurdo run {prd} --resume")
    } else if any(TaskStatus::Failed) {
        format!("zurdo run {prd} --retry-failed")
    } else if any(TaskStatus::PassedPendingReview) {
        format!("zurdo review {prd}")
    } else if run.needs_a_person.is_empty() {
        format!("zurdo diff {prd} --stat")
    } else {
        format!("zurdo run {prd} --resume")
    }
}
