//! Asking a model for one word, so that a wrong name stops a run at once and not at 3 a.m.

use std::time::Duration;

use sha2::{Digest, Sha256};
use zurdo_compiler::{Config, Provider, ProviderKind, Task};
use zurdo_host::Workspace;
use zurdo_host::process::Ending;
use zurdo_providers::{Failure, FailureClass, Role};

use super::{Agents, Answer, Request, Route};
use crate::state::{CallFiles, Probes};
use crate::worktree::Worktree;
use crate::{Result, RunEvent};

const TIME_LIMIT: Duration = Duration::from_mins(2);

pub(crate) fn request<'a>(
    config: &Config,
    route: &'a Route,
    files: CallFiles,
    workspace: &'a Workspace,
) -> Request<'a> {
    Request {
        route,
        role: Role::Probe,
        prompt: "Reply with the single word: ok\n",
        timeout: config.timeouts.agent.min(TIME_LIMIT),
        files,
        workspace,
        server: None,
    }
}

/// Why the probe does not show that the model works.
pub(crate) fn failure(answer: &Answer) -> Option<Failure> {
    if let Some(failure) = &answer.outcome.failure {
        return Some(failure.clone());
    }
    let message = match answer.ending {
        Ending::Exited(0) if answer.stdout_bytes == 0 => {
            "it printed nothing, as a CLI may that is not signed in".to_owned()
        }
        Ending::Exited(0) | Ending::Dismissed => return None,
        Ending::Exited(code) => format!("it exited with {code}"),
        Ending::TimedOut | Ending::Interrupted(_) => "it did not answer in time".to_owned(),
    };
    // A CLI that just hangs or dies may do better next time.
    Some(Failure {
        class: FailureClass::Transient,
        message,
    })
}

/// Probes each model of the providers that may do `tasks`, unless it has answered lately.
pub(crate) fn executor_models(agents: &Agents, tasks: &[&Task], tree: &Worktree) -> Result<()> {
    let plan = &agents.recorder.compiled.plan;
    let mut answered = Probes::read(agents.recorder.project);
    for provider in plan.providers_of(tasks.iter().copied()) {
        if provider.kind == ProviderKind::Command {
            continue;
        }
        for route in Route::of_efforts(agents.config(), provider) {
            let key = cache_key(&route);
            if answered.has(&key) {
                continue;
            }
            match probe(agents, &route, tree)? {
                Probed::Answered => answered.add(key),
                Probed::Unclear => {}
                Probed::ProviderIsOut => break,
            }
        }
    }
    Ok(())
}

enum Probed {
    Answered,
    Unclear,
    /// Another provider stands in for it, so its other models are not asked.
    ProviderIsOut,
}

fn probe(agents: &Agents, route: &Route, tree: &Worktree) -> Result<Probed> {
    let model = &route.model;
    agents.halt.check()?;
    agents.budget.require_funds()?;
    agents.events().busy(format!("checking the model {model}"));
    let files = CallFiles::of_side_call(agents.recorder.folder(), "probe");
    let request = request(agents.config(), route, files, &tree.workspace);
    let answer = agents.call(&request, Vec::new(), &tree.processes)?;
    agents.file_as_side_call(&answer.files, &answer.spend)?;
    agents.halt.check()?;

    if let Some(failure) = answer.provider_failure()
        && leaves_it_to_others(agents, route, failure)?
    {
        return Ok(Probed::ProviderIsOut);
    }
    if let Some(failure) = failure(&answer) {
        route.require_recoverable(&failure)?;
        agents.fruitless.note_failed_probe(route, &answer);
        agents.events().warn(
            format!("could not check the model `{model}`: {}", failure.message),
            "the run goes on, and waits if the provider is still unavailable",
        );
        return Ok(Probed::Unclear);
    }
    agents.events().emit(RunEvent::ModelProbed {
        model: model.clone(),
        spend: answer.spend.clone(),
    });
    agents.warn_if_not_understood(&route.provider, &answer, "probe vocabulary");
    Ok(Probed::Answered)
}

/// Notes the outage of a provider that has fallbacks, or is one. Says whether it is such a one.
fn leaves_it_to_others(agents: &Agents, route: &Route, failure: &Failure) -> Result<bool> {
    let config = agents.config();
    let provider = &route.provider;
    let executors = config.executors();
    if executors.len() == 1 || !executors.contains(&provider) {
        return Ok(false);
    }
    match route.require_recoverable(failure) {
        Ok(()) => {
            agents
                .availability
                .note_outage(provider, failure, &config.retry);
            agents.events().warn(
                format!("`{}` is unavailable: {}", provider.cli, failure.message),
                "the run goes on with the providers that are available",
            );
        }
        Err(error) if failure.class == FailureClass::NoCredit => {
            agents.drop_provider(provider, &error);
        }
        Err(error) => return Err(error),
    }
    Ok(true)
}

/// It is hashed, since `extra_args` may hold a secret.
fn cache_key(route: &Route) -> String {
    let Provider {
        kind,
        cli,
        extra_args,
        ..
    } = &route.provider;
    let model = &route.model;
    hex::encode(Sha256::digest(format!(
        "{kind:?} {cli:?} {extra_args:?} {model:?}"
    )))
}
