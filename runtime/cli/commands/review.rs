use std::path::PathBuf;

use serde_json::json;
use zurdo_engine::report::{HiddenResults, diff};
use zurdo_engine::review::{self, Review as Session};
use zurdo_engine::state::{Channel, RunStatus, Status};
use zurdo_engine::{Cause, Error, Prd, Result};
use zurdo_host::Interrupts;

use super::Context;
use crate::args::Format;
use crate::exit::{self, Code};
use crate::json;
use crate::reports::wording;

pub(crate) const NAME: &str = "review";

/// Look at a run's evidence and diff, sign off criteria, accept doubts, or send a task back
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Without --format json, --sign or --reject, it opens a full-screen view. During a run that view only
looks.

Exit codes:
  0  Done
  2  No terminal, or the criterion or doubt cannot be signed, or the task cannot be sent back
  3  No earlier run, the lock is held, or a run is active
  4  The state is unreadable, the task has changed since its run, or the log of sign-offs was altered

Examples:
  zurdo review prds/limits.md
  zurdo review prds/limits.md --format json
  zurdo review prds/limits.md --sign task-docs:2 --note 'Read it on a phone'
  zurdo review prds/limits.md --sign task-limiter:d1
  zurdo review prds/limits.md --reject task-limiter --note 'Count per user, not per address'")]
pub(crate) struct Review {
    /// The markdown file
    prd: PathBuf,
    /// Sign off one criterion (task-id:N, where N counts the task's criteria from 1), or accept one
    /// doubt (task-id:dN)
    #[arg(long, value_name = "ADDRESS", group = "decision")]
    sign: Option<String>,
    /// Reopen a task and void its sign-offs. The next run shows the note to the agent
    #[arg(long, value_name = "TASK", group = "decision", requires = "note")]
    reject: Option<String>,
    /// One line, kept with the sign-off or the rejection
    #[arg(
        long,
        value_name = "TEXT",
        requires = "decision",
        allow_hyphen_values = true
    )]
    note: Option<String>,
    /// Show the hidden checks from this folder, with their output [default: integrity.hidden]
    #[arg(long, value_name = "DIR")]
    hidden: Option<PathBuf>,
    /// json lists what awaits a sign-off, and takes no lock
    #[arg(long, default_value = "text")]
    pub format: Format,
}

impl Review {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let prd = Prd::locate(&context.project, &self.prd);
        if let Some(address) = &self.sign {
            let note = self.note.as_deref();
            sign(context, &prd, address, note, Channel::Cli, self.format)?;
            if self.format == Format::Text {
                suggest_next(context, &prd)?;
            }
        } else if let Some(task) = &self.reject {
            let note = self.note.as_deref().unwrap_or_default();
            reject(context, &prd, task, note, self.format)?;
        } else if self.format == Format::Json {
            let hidden = context.hidden_results(self.hidden.as_deref())?;
            list(context, &prd, hidden)?;
        } else {
            browse(
                context,
                &prd,
                context.hidden_results(self.hidden.as_deref())?,
            )?;
        }
        Ok(exit::SUCCESS)
    }
}

pub(crate) fn sign(
    context: &Context,
    prd: &Prd,
    address: &str,
    note: Option<&str>,
    channel: Channel,
    format: Format,
) -> Result<()> {
    review::require_no_run(&context.project)?;
    let signed = Session::open(&context.project, prd)?.sign(address, note, channel)?;
    match format {
        Format::Text => context.terminal.result(&wording::signed(&signed)),
        Format::Json => json::print_envelope(
            NAME,
            &json!({"ok": true, "signed": signed}),
            context.terminal,
        ),
    }
}

fn reject(context: &Context, prd: &Prd, task: &str, note: &str, format: Format) -> Result<()> {
    review::require_no_run(&context.project)?;
    let rejected = Session::open(&context.project, prd)?.reject(task, note, Channel::Cli)?;
    if format == Format::Json {
        let data = json!({"ok": true, "rejected": rejected});
        return json::print_envelope(NAME, &data, context.terminal);
    }
    context.terminal.result(&wording::sent_back(task))?;
    suggest_next(context, prd)
}

fn suggest_next(context: &Context, prd: &Prd) -> Result<()> {
    let report = review::report(&context.project, prd)?;
    let any = |status: Status| report.tasks.iter().any(|task| task.status == status);
    let prd = prd.argument();
    context
        .terminal
        .next(&if report.status == RunStatus::Running {
            format!("zurdo status {prd} --follow")
        } else if any(Status::Pending) || any(Status::InProgress) {
            format!("zurdo run {prd} --resume")
        } else if any(Status::PassedPendingReview) {
            format!("zurdo review {prd}")
        } else if report.status == RunStatus::Failed {
            format!("zurdo run {prd} --retry-failed")
        } else if context.project.is_in_git() {
            format!("zurdo commit {prd}")
        } else {
            format!("zurdo report {prd}")
        });
    Ok(())
}

pub(crate) fn list(context: &Context, prd: &Prd, hidden: Option<HiddenResults>) -> Result<()> {
    let mut report = review::report(&context.project, prd)?;
    if let Some(hidden) = hidden {
        hidden.add_to(&mut report);
    }
    if let Some(fault) = &report.review_log_fault {
        let error = review::broken_chain(fault, prd);
        context.terminal.warning(&error.message, &error.help);
    }
    let data = json!({
        "ok": true,
        "pending": review::pending(&report),
        "doubts": Vec::from_iter(report.open_doubts()),
        "review_log_fault": report.review_log_fault,
    });
    json::print_envelope(NAME, &data, context.terminal)
}

fn browse(context: &Context, prd: &Prd, hidden: Option<HiddenResults>) -> Result<()> {
    let Context {
        project, terminal, ..
    } = context;
    if !terminal.is_interactive() {
        let prd = prd.argument();
        let help = format!(
            "read `zurdo report {prd}`; or list what is pending with \
             `zurdo review {prd} --format json`, and sign with `--sign task-id:N`"
        );
        return Err(Error::new(
            Cause::Usage,
            "`review` needs a terminal on which it may ask: it does not open in a pipe or under `--no-prompt`",
            help,
        ));
    }
    let interrupts = super::listening(Interrupts::immediate())?;
    let session = Session::open_or_watch(project, prd)?.showing(hidden);
    let report = session.report()?;
    let app = crate::review::App::new(&session, prd, report, diff::of_working_tree(project, prd));
    crate::review::show(app, &interrupts, terminal)?;
    suggest_next(context, prd)
}
