//! The `models` and `vocabulary` sections, which share one probe of each model.

use std::thread;

use indexmap::IndexSet;
use zurdo_compiler::{Config, Provider, ProviderKind};
use zurdo_host::process::Ending;
use zurdo_providers::{Call, Failure, FailureClass, Outcome, Role};

use super::{Doctor, Health, Row, Section, providers_with_a_role};
use crate::error::Writing;
use crate::provider_errors::find_cli;
use crate::run::probe;
use crate::state::Stem;
use crate::{Event, Result, provider_errors};

#[derive(Default)]
struct Findings {
    models: Vec<Row>,
    vocabulary: Option<Row>,
}

impl Doctor<'_> {
    /// Providers are probed side by side, since one that is rate-limited can take a minute.
    pub(super) fn probe_all(&self, config: &Config) -> Result<[Section; 2]> {
        self.observer.observe(&Event::Busy("checking the models"));
        let findings: Vec<Findings> = thread::scope(|scope| {
            let threads: Vec<_> = config
                .providers
                .values()
                .map(|provider| scope.spawn(|| self.probe_provider(config, provider)))
                .collect();
            threads
                .into_iter()
                .map(|thread| {
                    thread
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect::<Result<_>>()
        })?;
        let vocabulary = findings
            .iter()
            .filter_map(|found| found.vocabulary.clone())
            .collect();
        let models = findings
            .into_iter()
            .flat_map(|found| found.models)
            .collect();
        Ok([
            Section {
                name: "models",
                rows: models,
            },
            Section {
                name: "vocabulary",
                rows: vocabulary,
            },
        ])
    }

    fn probe_provider(&self, config: &Config, provider: &Provider) -> Result<Findings> {
        let name = &provider.name;
        let of_roles = [&config.roles.analyzer, &config.roles.reasoner]
            .into_iter()
            .flatten()
            .filter(|role| role.provider == *name);
        let mapped = config
            .effort_map
            .get(name)
            .into_iter()
            .flat_map(|efforts| efforts.values());
        let models: IndexSet<&String> = mapped.chain(of_roles.map(|role| &role.model)).collect();
        let has_role = providers_with_a_role(config).contains(name);
        let severity = if has_role { Health::Fail } else { Health::Warn };
        let label = |subject: &str| {
            if has_role {
                subject.to_owned()
            } else {
                format!("{subject} (unused)")
            }
        };

        let mut findings = Findings::default();
        let unprobed = match find_cli(provider, self.project.workspace()) {
            _ if models.is_empty() => return Ok(findings),
            Err(error) => Some(Row::of_error(severity, label(name), &error)),
            Ok(_) if provider.kind == ProviderKind::Command => {
                Some(Row::ok(label(name), "a command is never probed"))
            }
            Ok(_) => (!self.probes).then(|| Row::ok(label(name), "installed; not probed")),
        };
        if let Some(row) = unprobed {
            findings.models.push(row);
            return Ok(findings);
        }

        for model in models {
            let (outcome, failure) = self.probe(config, provider, model)?;
            let subject = label(&format!("{name} {model}"));
            let Some(failure) = failure else {
                findings.models.push(Row::ok(subject, "answers"));
                let row = match outcome.why_no_reply() {
                    Some(problem) => Row::warn(
                        name,
                        format!("`{}` {problem}", provider.cli),
                        provider_errors::NOT_UNDERSTOOD,
                    ),
                    None => Row::ok(name, "its stream is understood"),
                };
                findings.vocabulary = findings
                    .vocabulary
                    .filter(|earlier| earlier.status != Health::Ok)
                    .or(Some(row));
                continue;
            };
            match provider_errors::fatal(
                provider,
                model,
                &table_of(config, provider, model),
                &failure,
            ) {
                None => findings.models.push(Row::warn(
                    subject,
                    &failure.message,
                    "a run would wait and try again; check again later",
                )),
                Some(error) if failure.class == FailureClass::UnknownModel => findings
                    .models
                    .push(Row::of_error(Health::Fail, subject, &error)),
                Some(error) => {
                    // The CLI's other models would fail alike.
                    findings
                        .models
                        .push(Row::of_error(severity, label(name), &error));
                    break;
                }
            }
        }
        Ok(findings)
    }

    fn probe(
        &self,
        config: &Config,
        provider: &Provider,
        model: &str,
    ) -> Result<(Outcome, Option<Failure>)> {
        let scratch = tempfile::tempdir().writing(&std::env::temp_dir())?;
        let files = Stem::new(scratch.path(), "probe").create(probe::PROMPT)?;
        let call = Call {
            provider,
            model,
            role: Role::Probe,
            prompt_file: files.prompt.path(),
            timeout: probe::time_limit(config),
            workspace: self.project.workspace(),
            interrupts: self.interrupts,
            server: None,
        };
        let (finished, outcome) = match call.run(&files.transcript, &mut |_| {}) {
            Ok(ended) => ended,
            Err(error) => {
                let message = provider_errors::of_call(provider, error).message;
                return Ok((
                    Outcome::default(),
                    Some(Failure {
                        class: FailureClass::DidNotStart,
                        message,
                    }),
                ));
            }
        };
        if let Ending::Interrupted(signal) = finished.ending {
            return Err(signal.into());
        }
        let failure = probe::failure(finished.ending, &outcome);
        Ok((outcome, failure))
    }
}

/// Where the config names `model`.
fn table_of(config: &Config, provider: &Provider, model: &str) -> String {
    let is_named =
        |role: &Option<zurdo_compiler::Role>| role.as_ref().is_some_and(|role| role.model == model);
    match config
        .effort_map
        .get(&provider.name)
        .is_some_and(|efforts| efforts.values().any(|it| it == model))
    {
        true => format!("effort_map.{}", provider.name),
        false if is_named(&config.roles.analyzer) => "roles.analyzer".to_owned(),
        false => "roles.reasoner".to_owned(),
    }
}
