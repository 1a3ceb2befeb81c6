//! One call of an agent CLI: its transcript, its outcome and its cost.

use std::time::Duration;

use jiff::Timestamp;
use zurdo_compiler::{Config, Provider};
use zurdo_host::process::{Ending, Leftovers};
use zurdo_host::{Interrupts, Workspace};
use zurdo_providers::{Call, CallError, Failure, FailureClass, Live, McpServer, Outcome, Role};

use super::Route;
use super::out_of_tree::OutOfTree;
use super::update::Absence;
use crate::model::Spend;
use crate::state::CallFiles;
use crate::worktree::sandbox;
use crate::{Cause, Error, Result};

pub(crate) struct Request<'a> {
    pub route: &'a Route,
    pub role: Role<'a>,
    pub prompt: &'a str,
    pub timeout: Duration,
    pub files: CallFiles,
    pub workspace: &'a Workspace,
    pub server: Option<McpServer>,
}

/// A call that has ended, well or not.
pub(crate) struct Answer {
    pub files: CallFiles,
    pub started_at: Timestamp,
    pub ending: Ending,
    pub duration: Duration,
    pub outcome: Outcome,
    pub spend: Spend,
    /// What a cap counts in place of the cost, if the real price is not known.
    pub assumed_usd: Option<f64>,
    pub stdout_bytes: u64,
    pub stderr_bytes: u64,
    pub out_of_tree_refs: Vec<String>,
    /// What the CLI left running, which ends when this is dropped.
    pub leftovers: Option<Leftovers>,
}

impl Answer {
    /// The failure, if it was the provider's and not the model's.
    pub(crate) fn provider_failure(&self) -> Option<&Failure> {
        let failure = self.outcome.failure.as_ref()?;
        match failure.class {
            FailureClass::Other | FailureClass::CallLimit => None,
            _ => Some(failure),
        }
    }
}

/// `show` hears the CLI's output as it arrives.
pub(crate) fn call(
    request: &Request,
    config: &Config,
    interrupts: &Interrupts,
    show: &dyn Fn(Live),
) -> Result<Answer> {
    call_within(None, request, config, interrupts, show)
}

/// A [`call`] that is to stop at `max_usd`, if its CLI can do that.
pub(super) fn call_within(
    max_usd: Option<f64>,
    request: &Request,
    config: &Config,
    interrupts: &Interrupts,
    show: &dyn Fn(Live),
) -> Result<Answer> {
    let Route {
        provider, model, ..
    } = request.route;
    let started_at = Timestamp::now();
    let mut files = request.files.create(request.prompt)?;
    let workspace = sandbox::for_agent(request.workspace, provider);
    let call = Call {
        provider,
        model,
        role: request.role,
        prompt_file: files.prompt.path(),
        timeout: request.timeout,
        workspace: &workspace,
        interrupts,
        server: request.server.as_ref(),
        max_usd,
    };
    let mut out_of_tree = OutOfTree::new(request.workspace.root());
    let mut watch = |live: Live| {
        if let Live::Step(step) = live {
            out_of_tree.note(step);
        }
        show(live);
    };
    let mut absence = Absence::new(&config.retry);
    let ran = loop {
        match call.run(&files.transcript, &mut watch) {
            Err(CallError::CannotStart(error)) if absence.wait(&call, &error)? => {}
            ran => break ran,
        }
    };
    request.files.restore(&mut files)?;
    let (finished, outcome) = ran.map_err(|error| explain(config, provider, error))?;
    let cost = zurdo_providers::cost(&config.pricing, provider.kind, model, &outcome);
    Ok(Answer {
        files: request.files.clone(),
        started_at,
        ending: finished.ending,
        duration: finished.duration,
        spend: Spend::of(&outcome, &cost),
        assumed_usd: cost.assumed_usd,
        outcome,
        stdout_bytes: files.transcript.stdout.size(),
        stderr_bytes: files.transcript.stderr.size(),
        out_of_tree_refs: out_of_tree.into_refs(),
        leftovers: finished.leftovers,
    })
}

fn explain(config: &Config, provider: &Provider, error: CallError) -> Error {
    let Provider { name, cli, .. } = provider;
    match error {
        CallError::CannotWrite(path, error) => Error::cannot_write(&path, &error),
        CallError::CannotStart(error) => {
            let message = format!("cannot start `{cli}`: {error}");
            let key = format!("providers.{name}.cli");
            let source = config.source_of(&key);
            let help = format!("check that it runs in a shell, and `{key}` in {source}");
            Error::new(Cause::CliNotFound, message, help)
        }
    }
}
