//! Takes each PRD of one `zurdo run` from its lock to its summary.

use std::sync::atomic::{AtomicBool, Ordering};

use zurdo_engine::run::{self, LockedRun, Outcome, SharedLimits};
use zurdo_engine::{Cause, Compiled, Error, Observer, Result};
use zurdo_host::Interrupts;

use super::Run;
use crate::commands::{Context, listening};
use crate::reports::markdown;
use crate::terminal::progress::{AgentView, Brief, Progress};
use crate::terminal::{BOLD, figures, summary};

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

/// What the PRDs of one invocation share.
pub(super) struct Session<'a> {
    flags: &'a Run,
    context: &'a Context<'a>,
    interrupts: Interrupts,
    limits: SharedLimits,
    /// With several PRDs, a question could come when nobody is there to answer it.
    may_ask: bool,
}

impl<'a> Session<'a> {
    pub(super) fn start(flags: &'a Run, context: &'a Context, plans: &[Compiled]) -> Result<Self> {
        let mut session = Self {
            flags,
            context,
            interrupts: Interrupts::default(),
            limits: SharedLimits::default(),
            may_ask: plans.len() == 1,
        };
        if flags.dry_run {
            return Ok(session);
        }
        let attempts = if flags.options().all_jobs(&plans[0].plan.config) > 1 {
            "the attempts under way"
        } else {
            "this attempt"
        };
        session.interrupts = listening(Interrupts::graceful(move || {
            if HAS_BEGUN.load(Ordering::Relaxed) {
                crate::terminal::get().say(&format!(
                    "{BOLD}Stopping after {attempts}.{BOLD:#} Press Ctrl-C again to stop at once."
                ));
            }
        }))?;
        Ok(session)
    }

    pub(super) fn drive(&self, compiled: &Compiled) -> Result<Outcome> {
        let Context {
            project,
            global,
            terminal,
        } = self.context;
        let interrupts = &self.interrupts;
        if let Some(signal) = interrupts.asked() {
            return Err(signal.into());
        }
        let options = self.flags.options();
        let mut locked = run::lock(project, compiled, &options)?;
        if self.flags.commit {
            locked.commit_each_task();
        }
        locked.share_limits(&self.limits);
        let reset = self.flags.reset || self.may_ask && self.wants_reset(&locked)?;

        let view = if self.flags.raw_agent {
            AgentView::Raw
        } else if global.quiet_agent {
            AgentView::Hidden
        } else {
            AgentView::Steps
        };
        let observer: &dyn Observer = if global.no_progress {
            &Brief(terminal)
        } else {
            &Progress::new(terminal, compiled, view)
        };
        HAS_BEGUN.store(true, Ordering::Relaxed);
        let outcome = locked.execute(reset, interrupts, observer)?;
        terminal.stop_spinner();
        if let Some(saved) = &outcome.saved_report
            && let Err(error) = saved.add_markdown(&markdown::render(&outcome.report))
        {
            terminal.warning(
                &error.message,
                "`zurdo report --format md` gives the same report",
            );
        }
        terminal.say(&summary::render(
            &outcome,
            project,
            &compiled.prd,
            terminal.width(),
        ));
        Ok(outcome)
    }

    fn wants_reset(&self, locked: &LockedRun) -> Result<bool> {
        let flags = self.flags;
        let has_chosen =
            flags.resume || flags.retry_failed || flags.accept_changes || flags.accept_frozen;
        let Some(earlier) = locked.earlier_run().filter(|_| !has_chosen) else {
            return Ok(false);
        };
        let found = match earlier.last_run {
            Some(time) => {
                let time = figures::local_time(time, "%Y-%m-%d %H:%M");
                let passed = earlier.tasks_passed;
                let tasks = figures::counted(earlier.tasks_total, "task");
                format!("An earlier run ({time}) passed {passed} of {tasks}.")
            }
            None => "There is an earlier run, but its state cannot be read.".to_owned(),
        };
        let question = format!("{found}\nWhat now?");
        let choices = ["resume", "reset", "abort"];
        match self
            .context
            .terminal
            .ask(&question, &choices, &self.interrupts)?
        {
            Some("abort") => Err(Error::new(
                Cause::Interrupted,
                "aborted, and nothing was changed",
                "`--resume` or `--reset` skips the question",
            )),
            answer => Ok(answer == Some("reset")),
        }
    }
}
