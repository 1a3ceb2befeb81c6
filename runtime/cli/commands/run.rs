use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use zurdo_engine::run::{self, LockedRun, Options, Outcome};
use zurdo_engine::state::RunStatus;
use zurdo_engine::{Cause, Compiled, Error, Observer, Prd, Result, state};
use zurdo_host::Interrupts;

use super::{Context, dry_run};
use crate::exit::{self, Code};
use crate::reports::markdown;
use crate::terminal::progress::{AgentView, Brief, Progress};
use crate::terminal::{BOLD, figures, summary};

/// Drive the agent through a PRD's tasks, and check each one
#[derive(Debug, Default, clap::Args)]
#[command(after_help = "\
Exit codes:
  0    Every task passed; those awaiting a sign-off of [manual] criteria count
  2    Bad usage, PRD or config, or a broken coverage report
  3    Cannot start or go on: the CLI is missing, signed out or unavailable, the lock is held,
       a standing rule is red, a frozen file is not restored, a coverage tool or git is missing,
       or a suite or a copy of the tree does not work
  4    The plan or the gates no longer match the state, the state is unreadable, or a model is unknown
  5    A task failed or is blocked
  6    The budget was spent with work left
  9    Every task passed, but the final sweep or the completion gate failed
  10   Every check passes, but a doubt awaits a person: see `zurdo review`
  130  Interrupted (143 for SIGTERM)

Examples:
  zurdo run prds/limits.md
  zurdo run prds/limits.md --task task-limiter --max-cost 5
  zurdo run prds/limits.md --jobs 4 --commit
  zurdo run prds/limits.md --retry-failed")]
pub(crate) struct Run {
    /// The markdown file
    pub prd: PathBuf,
    /// Go on from the earlier run without asking
    #[arg(long, conflicts_with = "reset")]
    resume: bool,
    /// Archive the earlier run's state and start over
    #[arg(long)]
    reset: bool,
    /// Run only this task and those that it depends on (repeatable)
    #[arg(long = "task", value_name = "ID")]
    tasks: Vec<String>,
    /// Give failed tasks, and those that the final sweep found red, a fresh budget of attempts
    #[arg(long)]
    retry_failed: bool,
    /// Go on although the plan or the gates have changed; changed tasks are reopened
    #[arg(long)]
    accept_changes: bool,
    /// Keep frozen files as they are now, although an earlier run left them changed
    #[arg(long)]
    accept_frozen: bool,
    /// Repeat each green pass in a fresh copy without ignored files, with a clean environment
    #[arg(long)]
    clean_room: bool,
    /// Confine agents and hints with bubblewrap [default: isolation.sandbox]
    #[arg(long)]
    sandbox: bool,
    /// Also run the checks in this folder, which the agent is not shown [default: integrity.hidden]
    #[arg(long, value_name = "DIR")]
    hidden: Option<PathBuf>,
    /// Stop after this many attempts in all (0 is no limit)
    #[arg(long, value_name = "N")]
    max_iterations: Option<u32>,
    /// Start no call once this many dollars are spent, by estimate (0 is no limit)
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
    /// Work on up to N tasks at once, each in a copy of the tree [default: defaults.jobs]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// Make a commit for each task as it passes [default: defaults.commit]
    #[arg(long)]
    commit: bool,
    /// Do not probe the models first
    #[arg(long)]
    skip_model_check: bool,
    /// Show the agent's output as it is, instead of a line per step. Not with --quiet-agent or
    /// --no-progress
    #[arg(long, conflicts_with_all = ["quiet_agent", "no_progress"])]
    raw_agent: bool,
    /// Print what this run would do, with each task's next prompt, and run nothing
    #[arg(long)]
    dry_run: bool,
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    match text.trim_start_matches('$').parse::<f64>() {
        Ok(amount) if amount.is_finite() && amount >= 0.0 => Ok(amount),
        _ => Err("expected an amount such as 5 or 2.50"),
    }
}

fn recover(context: &Context, prd: &Path) -> Result<()> {
    let recovered = state::recover(&context.project, &Prd::locate(&context.project, prd))?;
    if !recovered.is_empty() {
        let message = format!(
            "put back what was deleted while the last run lay unfinished: {}",
            recovered.join(", ")
        );
        context.terminal.warning(
            &message,
            "the run goes on where it died; `--reset` starts over instead",
        );
    }
    Ok(())
}

impl Run {
    pub(super) fn of(prd: PathBuf) -> Self {
        Self {
            prd,
            ..Self::default()
        }
    }

    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let global = context.global;
        // clap does not see this conflict when the global flag comes before the command.
        if self.raw_agent && (global.quiet_agent || global.no_progress) {
            return Err(Error::new(
                Cause::Usage,
                "`--raw-agent` excludes `--quiet-agent` and `--no-progress`",
                "give only one of them",
            ));
        }
        if self.dry_run {
            let compiled = self.compile(context)?;
            return dry_run::print(context, &compiled, &self.options(), self.reset);
        }
        self.run(context).inspect_err(|error| {
            let prd = Prd::locate(&context.project, &self.prd);
            run::tell_of_refusal(&context.project, &prd, error, &Brief(context.terminal));
        })
    }

    fn compile(&self, context: &Context) -> Result<Compiled> {
        let mut compiled = context.compile(&self.prd)?;
        if self.sandbox {
            compiled.use_sandbox();
        }
        context.add_hidden_checks(&mut compiled, self.hidden.as_deref())?;
        Ok(compiled)
    }

    fn run(&self, context: &Context) -> Result<Code> {
        recover(context, &self.prd)?;
        let compiled = self.compile(context)?;
        let outcome = self.drive(context, &compiled)?;
        Ok(self.conclude(context, &compiled, &outcome))
    }

    /// What follows the summary.
    pub(super) fn conclude(
        &self,
        context: &Context,
        compiled: &Compiled,
        outcome: &Outcome,
    ) -> Code {
        let terminal = context.terminal;
        let mut code = exit::SUCCESS;
        if let Err(error) = &outcome.result {
            code = error.cause.exit_code();
            terminal.say("");
            if error.cause == Cause::DoubtsOpen {
                terminal.held(error);
            } else {
                terminal.error(error);
            }
        }
        terminal.next(&self.next_command(context, compiled, outcome));
        code
    }

    /// Everything up to and including the summary.
    pub(super) fn drive(&self, context: &Context, compiled: &Compiled) -> Result<Outcome> {
        let Context {
            project,
            global,
            terminal,
        } = context;
        static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
        let is_parallel = self.options().jobs(&compiled.plan.config) > 1;
        let attempts = if is_parallel {
            "the attempts under way"
        } else {
            "this attempt"
        };
        let interrupts = super::listening(Interrupts::graceful(move || {
            if HAS_BEGUN.load(Ordering::Relaxed) {
                crate::terminal::get().say(&format!(
                    "{BOLD}Stopping after {attempts}.{BOLD:#} Press Ctrl-C again to stop at once."
                ));
            }
        }))?;
        let options = self.options();
        let mut locked = run::lock(project, compiled, &options)?;
        if self.commit {
            locked.commit_each_task();
        }
        let reset = self.reset || self.wants_reset(context, &locked, &interrupts)?;

        let view = if self.raw_agent {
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
        let outcome = locked.execute(reset, &interrupts, observer)?;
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

    fn options(&self) -> Options {
        Options {
            only: self.tasks.clone(),
            max_iterations: self.max_iterations,
            max_cost_usd: self.max_cost,
            jobs: self.jobs.map(|jobs| jobs as usize),
            retry_failed: self.retry_failed,
            accept_changes: self.accept_changes,
            accept_frozen: self.accept_frozen,
            clean_room: self.clean_room,
            skip_model_check: self.skip_model_check,
        }
    }

    fn wants_reset(
        &self,
        context: &Context,
        locked: &LockedRun,
        interrupts: &Interrupts,
    ) -> Result<bool> {
        let has_chosen =
            self.resume || self.retry_failed || self.accept_changes || self.accept_frozen;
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
        match context.terminal.ask(&question, &choices, interrupts)? {
            Some("abort") => Err(Error::new(
                Cause::Interrupted,
                "aborted, and nothing was changed",
                "`--resume` or `--reset` skips the question",
            )),
            answer => Ok(answer == Some("reset")),
        }
    }

    fn next_command(&self, context: &Context, compiled: &Compiled, outcome: &Outcome) -> String {
        let prd = compiled.prd.argument();
        let mut tasks = String::new();
        for id in &self.tasks {
            tasks += &format!(" --task {id}");
        }
        let mut flags = String::new();
        if let Some(jobs) = self.jobs {
            flags += &format!(" --jobs {jobs}");
        }
        if self.clean_room {
            flags += " --clean-room";
        }
        if self.commit {
            flags += " --commit";
        }
        if self.sandbox {
            flags += " --sandbox";
        }
        if let Some(folder) = &self.hidden {
            let folder = folder.to_string_lossy();
            flags += &format!(
                " --hidden {}",
                shlex::try_quote(&folder).unwrap_or_default()
            );
        }

        let report = &outcome.report;
        let Err(error) = &outcome.result else {
            return if report.status == RunStatus::PassedPendingReview {
                format!("zurdo review {prd}")
            } else if !report.tasks.iter().all(|task| task.status.is_passed()) {
                format!("zurdo run {prd}{flags} --resume")
            } else if context.project.is_in_git() {
                format!("zurdo diff {prd} --stat")
            } else {
                format!("zurdo report {prd}")
            };
        };
        let has_regressed = match &report.final_sweep {
            Some(sweep) => {
                !sweep.tasks_at_fault.is_empty()
                    || sweep.failures.iter().any(|it| it.task_id.is_some())
            }
            None => false,
        };
        let mut needs_healing = false;
        let mut is_halted = false;
        for task in &report.tasks {
            needs_healing |= summary::needs_healing(report, task);
            is_halted |= summary::is_halted(report, task);
        }
        let retry = format!("zurdo run {prd}{tasks}{flags} --retry-failed");
        match error.cause {
            Cause::LeftBroken => format!("mend that, then {retry}"),
            Cause::TasksFailed if needs_healing => format!("zurdo heal {prd}"),
            Cause::TasksFailed if is_halted => {
                format!("mend what the reasoner found, then {retry}")
            }
            Cause::TasksFailed => retry,
            Cause::DoubtsOpen => format!("zurdo review {prd}"),
            Cause::SweepFailed if has_regressed => format!("zurdo run {prd}{flags} --retry-failed"),
            _ => format!("zurdo run {prd}{tasks}{flags} --resume"),
        }
    }
}
