//! Asks each of the executor's models for one word, so that a wrong name stops the run now and not at 3 a.m.

use std::time::Duration;

use indexmap::IndexSet;
use sha2::{Digest, Sha256};
use zurdo_compiler::{Config, Provider, ProviderKind};
use zurdo_host::process::Ending;
use zurdo_providers::{Failure, FailureClass, Outcome, Role};

use super::Run;
use super::call::Request;
use crate::state::{Probes, Stem};
use crate::{Event, Result, provider_errors};

pub(crate) const PROMPT: &str = "Reply with the single word: ok\n";

pub(crate) fn time_limit(config: &Config) -> Duration {
    config.timeouts.agent.min(Duration::from_mins(2))
}

/// Why the probe does not show that the model works. A CLI that just hangs or dies may do better next time.
pub(crate) fn failure(ending: Ending, outcome: &Outcome) -> Option<Failure> {
    let message = match ending {
        Ending::Exited(0) | Ending::Dismissed => None,
        Ending::Exited(code) => Some(format!("it exited with {code}")),
        Ending::TimedOut | Ending::Interrupted(_) => Some("it did not answer in time".to_owned()),
    };
    outcome.failure.clone().or(message.map(|message| Failure {
        class: FailureClass::Transient,
        message,
    }))
}

impl Run<'_> {
    pub(super) fn probe_models(&self) -> Result<()> {
        let provider = self.config.executor();
        if provider.kind == ProviderKind::Command {
            return Ok(());
        }
        let mut answered = Probes::read(self.project);
        let models: IndexSet<&String> = self
            .config
            .effort_map
            .get(&provider.name)
            .into_iter()
            .flat_map(|map| map.values())
            .collect();
        for model in models {
            let key = cache_key(provider, model);
            if !answered.has(&key) && self.probe(provider, model)? {
                answered.add(key);
            }
        }
        Ok(())
    }

    /// Whether the model answered.
    fn probe(&self, provider: &Provider, model: &str) -> Result<bool> {
        self.stop_if_asked()?;
        self.check_funds()?;
        self.emit(Event::Busy(&format!("checking the model {model}")));
        let stem = Stem::of_side_call(&self.store.folder, "probe");
        let request = Request {
            provider,
            role: Role::Probe,
            model,
            prompt: PROMPT,
            timeout: time_limit(self.config),
            stem,
            site: self.site,
        };
        let call = self.call(request, |_| {})?;
        self.file_as_side_call(&call.stem, &call.spend)?;
        self.stop_if_asked()?;

        let Some(failure) = failure(call.ending, &call.outcome) else {
            self.emit(Event::ModelProbed {
                model,
                spend: &call.spend,
            });
            self.warn_if_not_understood(&call, "probe vocabulary");
            return Ok(true);
        };
        provider_errors::fatal_for_effort(provider, model, &failure).map_or(Ok(()), Err)?;
        let help = "the run goes on, and waits if the provider is still unavailable";
        self.warn(
            &format!("could not check the model `{model}`: {}", failure.message),
            help,
        );
        Ok(false)
    }
}

/// Hashed, since `extra_args` may hold a secret.
fn cache_key(provider: &Provider, model: &str) -> String {
    let Provider {
        kind,
        cli,
        extra_args,
        ..
    } = provider;
    hex::encode(Sha256::digest(format!(
        "{kind:?} {cli:?} {extra_args:?} {model:?}"
    )))
}
