mod next;
mod session;

use std::path::PathBuf;

use zurdo_compiler::Layer;
use zurdo_engine::run::{self, Options, Outcome};
use zurdo_engine::{Cause, Compiled, Error, Prd, Result, state};

use self::session::Session;
use super::several::{self, Named};
use super::{Context, dry_run};
use crate::exit::{self, Code};
use crate::terminal::progress::Brief;

/// Drive the agent through a PRD's tasks, and check each one
#[derive(Debug, Default, clap::Args)]
#[command(after_help = "\
Exit codes:
  0    Every task passed; those awaiting a sign-off of [manual] criteria count
  2    Bad usage, PRD or config, or a broken coverage report
  3    Cannot start or go on: the CLI is missing, signed out or unavailable, the lock is held,
       a standing rule is red, a frozen file is not restored, a coverage tool or git is missing,
       a suite or a copy of the tree does not work, or no worker is left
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
  zurdo run prds/limits.md --provider codex
  zurdo run prds/ --max-cost 20
  zurdo run prds/limits.md --retry-failed")]
pub(crate) struct Run {
    /// Markdown files, which run in turn under one budget, or folders of them
    #[arg(value_name = "PRD", required = true)]
    pub prds: Vec<PathBuf>,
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
    /// Work on up to N tasks at once on this machine, each in a copy of the tree. With workers it may
    /// be 0 [default: defaults.jobs]
    #[arg(long, short, value_name = "N")]
    jobs: Option<u32>,
    /// Who does the tasks that name no `Agent` [default: roles.executor.provider]
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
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

fn recover(context: &Context, prd: &Prd) -> Result<()> {
    let recovered = state::recover(&context.project, prd)?;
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
            prds: vec![prd],
            ..Self::default()
        }
    }

    /// `--provider` is a setting like any other, so the compiler checks the plan against it.
    pub(super) fn provider_setting(&self) -> Option<Layer> {
        let name = serde_json::Value::from(self.provider.as_deref()?).to_string();
        Some(Layer::of_flag(
            "--provider",
            "roles.executor.provider",
            &name,
        ))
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
        let tell = |prd: &Prd, error: &Error| {
            if !self.dry_run {
                run::tell_of_refusal(&context.project, prd, error, &Brief(context.terminal));
            }
        };
        let first = Prd::locate(&context.project, &self.prds[0]);
        let named = Named::find(context, &self.prds, &self.tasks);
        let named = named.inspect_err(|error| tell(&first, error))?;
        // All are compiled now: a mistake in the last then costs nothing, and no agent can edit it.
        let mut plans = Vec::new();
        for prd in &named.prds {
            let compiled = self.prepare(context, prd, named.is_single);
            plans.push(compiled.inspect_err(|error| tell(prd, error))?);
        }

        let session = Session::start(self, context, &plans)?;
        for (at, compiled) in plans.iter().enumerate() {
            if !named.is_single {
                context.terminal.say(&several::heading(compiled));
            }
            let code = self.run(context, compiled, &session);
            let code = code.inspect_err(|error| tell(&compiled.prd, error));
            if !matches!(code, Ok(exit::SUCCESS)) {
                for left in &plans[at + 1..] {
                    context
                        .terminal
                        .note(&format!("{} was not started", left.prd.name()));
                }
                return code;
            }
        }
        Ok(exit::SUCCESS)
    }

    fn prepare(&self, context: &Context, prd: &Prd, is_single: bool) -> Result<Compiled> {
        if !self.dry_run {
            recover(context, prd)?;
        }
        let mut compiled = context.compile_located(prd.clone())?;
        if self.sandbox {
            compiled.use_sandbox();
        }
        context.add_hidden_checks(&mut compiled, self.hidden.as_deref())?;
        if !is_single {
            run::require_runnable(&context.project, &compiled, &self.options())?;
        }
        Ok(compiled)
    }

    fn run(&self, context: &Context, compiled: &Compiled, session: &Session) -> Result<Code> {
        if self.dry_run {
            return dry_run::print(context, compiled, &self.options(), self.reset);
        }
        let outcome = session.drive(compiled)?;
        Ok(self.conclude(context, compiled, &outcome))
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
        terminal.next(&next::command(self, context, compiled, outcome));
        code
    }

    /// Everything up to and including the summary.
    pub(super) fn drive(&self, context: &Context, compiled: &Compiled) -> Result<Outcome> {
        Session::start(self, context, std::slice::from_ref(compiled))?.drive(compiled)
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
}
