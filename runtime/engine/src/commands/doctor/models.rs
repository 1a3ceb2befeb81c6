//! The `models` and `vocabulary` sections, which share one probe of each model.

use std::panic::resume_unwind;
use std::thread;

use zurdo_compiler::{Config, Provider, ProviderKind};
use zurdo_host::process::Ending;
use zurdo_providers::{Failure, FailureClass, Outcome};

use super::{Doctor, Health, Row, Section, providers_with_a_role};
use crate::Result;
use crate::agent::{self, NOT_UNDERSTOOD, Route, find_cli, probe};
use crate::error::Writing;
use crate::model::Events;
use crate::state::CallFiles;

/// The rows about one provider.
#[derive(Default)]
struct ProviderRows {
    models: Vec<Row>,
    vocabulary: Option<Row>,
}

impl Doctor<'_> {
    /// Providers are probed side by side, since one that is rate-limited can take a minute.
    pub(super) fn probe_all(&self, config: &Config) -> Result<[Section; 2]> {
        Events::new(self.observer, None).busy("checking the models");
        let mut models = Section {
            name: "models",
            rows: Vec::new(),
        };
        let mut vocabulary = Section {
            name: "vocabulary",
            rows: Vec::new(),
        };
        thread::scope(|scope| {
            let mut threads = Vec::new();
            for name in providers_with_a_role(config) {
                let provider = &config.providers[name];
                threads.push(scope.spawn(|| self.probe_provider(config, provider)));
            }
            for thread in threads {
                let rows = match thread.join() {
                    Ok(rows) => rows?,
                    Err(panic) => resume_unwind(panic),
                };
                models.rows.extend(rows.models);
                vocabulary.rows.extend(rows.vocabulary);
            }
            Ok([models, vocabulary])
        })
    }

    fn probe_provider(&self, config: &Config, provider: &Provider) -> Result<ProviderRows> {
        let name = &provider.name;
        let mut rows = ProviderRows::default();
        let routes = routes_to(config, provider);
        if routes.is_empty() {
            return Ok(rows);
        }
        if let Err(error) = find_cli(config, provider, self.project.workspace()) {
            rows.models.push(Row::of_error(
                super::health_without_cli(config),
                name,
                &error,
            ));
        } else if provider.kind == ProviderKind::Command {
            rows.models.push(Row::ok(name, "a command is never probed"));
        } else if !self.probes {
            rows.models.push(Row::ok(name, "installed; not probed"));
        }
        if !rows.models.is_empty() {
            return Ok(rows);
        }

        for route in routes {
            let subject = format!("{name} {}", route.model);
            let failure = match self.probe(config, &route)? {
                Ok(outcome) => {
                    rows.models.push(Row::ok(subject, "answers"));
                    if rows
                        .vocabulary
                        .as_ref()
                        .is_none_or(|row| row.status == Health::Ok)
                    {
                        rows.vocabulary = Some(vocabulary_row(provider, &outcome));
                    }
                    continue;
                }
                Err(failure) => failure,
            };
            match route.require_recoverable(&failure) {
                Ok(()) => {
                    let hint = "a run would wait and try again; check again later";
                    rows.models.push(Row::warn(subject, &failure.message, hint));
                }
                Err(error) if failure.class == FailureClass::UnknownModel => {
                    rows.models
                        .push(Row::of_error(Health::Fail, subject, &error));
                }
                Err(error) => {
                    // The CLI's other models would fail alike.
                    rows.models.push(Row::of_error(Health::Fail, name, &error));
                    break;
                }
            }
        }
        Ok(rows)
    }

    /// The inner error is the provider's.
    fn probe(&self, config: &Config, route: &Route) -> Result<Result<Outcome, Failure>> {
        let scratch = tempfile::tempdir().writing(&std::env::temp_dir())?;
        let files = CallFiles::new(scratch.path(), "probe");
        let request = probe::request(config, route, files, self.project.workspace());
        let answer = match agent::call(&request, config, self.interrupts, &|_| {}) {
            Ok(answer) => answer,
            Err(error) => {
                return Ok(Err(Failure {
                    class: FailureClass::DidNotStart,
                    message: error.message,
                }));
            }
        };
        if let Ending::Interrupted(signal) = answer.ending {
            return Err(signal.into());
        }
        match probe::failure(&answer) {
            Some(failure) => Ok(Err(failure)),
            None => Ok(Ok(answer.outcome)),
        }
    }
}

/// One route to each model of the provider that the config names.
fn routes_to(config: &Config, provider: &Provider) -> Vec<Route> {
    let mut routes = Route::of_efforts(config, provider);
    for route in [
        Route::of_analyzer(config),
        Route::of_reasoner(config),
        Route::of_reviewer(config),
    ]
    .into_iter()
    .flatten()
    {
        if route.provider.name == provider.name && routes.iter().all(|it| it.model != route.model) {
            routes.push(route);
        }
    }
    routes
}

fn vocabulary_row(provider: &Provider, outcome: &Outcome) -> Row {
    let Provider { name, cli, .. } = provider;
    match outcome.why_no_reply() {
        Some(problem) => Row::warn(name, format!("`{cli}` {problem}"), NOT_UNDERSTOOD),
        None => Row::ok(name, "its stream is understood"),
    }
}
