//! The model that `analyze`, `heal` and `scaffold` ask. It gets no tools, and every call keeps its transcript.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;
use zurdo_compiler::{CONFIG_PATH, Config, Provider};
use zurdo_host::Interrupts;
use zurdo_host::process::Ending;
use zurdo_providers::{Call, FailureClass, Outcome, Role};

use super::critique::Remark;
use super::reply;
use crate::outage::{self, Outage};
use crate::report::Sum;
use crate::state::{Spend, StateFolder, Stem};
use crate::{Cause, Error, Event, Observer, Prd, Project, Result, locked, provider_errors};

pub struct Analyzer<'a> {
    pub(super) project: &'a Project,
    pub(super) config: Arc<Config>,
    pub(super) observer: &'a dyn Observer,
    /// Of the PRD that the calls are about.
    pub(super) folder: StateFolder,
    /// By prompt, so that a task which `--fix` leaves alone costs nothing more and keeps its findings.
    pub(super) critiques: Mutex<HashMap<String, Vec<Remark>>>,
    provider: Provider,
    model: String,
    interrupts: &'a Interrupts,
    transcripts: PathBuf,
    calls: AtomicUsize,
    spends: Mutex<Vec<Spend>>,
}

/// What a command's calls have cost.
#[derive(Debug, Serialize)]
pub struct Bill {
    pub model: String,
    pub calls: usize,
    #[serde(flatten)]
    pub sum: Sum,
}

impl<'a> Analyzer<'a> {
    pub fn new(
        project: &'a Project,
        prd: &Prd,
        interrupts: &'a Interrupts,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let (config, _) = project.config()?;
        let role = config.roles.analyzer.clone().ok_or_else(|| {
            let help =
                format!("add `[roles.analyzer]` to {CONFIG_PATH}, with a `provider` and a `model`");
            Error::new(
                Cause::NoAnalyzer,
                "this command asks a model, and the config names no analyzer",
                help,
            )
        })?;
        let (provider, folder) = (
            config.providers[&role.provider].clone(),
            StateFolder::of(project, prd),
        );
        provider_errors::find_cli(&provider, project.workspace())?;
        let (transcripts, (critiques, calls, spends)) =
            (folder.for_this_process(), Default::default());
        let model = role.model;
        Ok(Self {
            project,
            config,
            observer,
            folder,
            critiques,
            provider,
            model,
            interrupts,
            transcripts,
            calls,
            spends,
        })
    }

    pub fn bill(&self) -> Bill {
        let spends = locked(&self.spends);
        Bill {
            model: self.model.clone(),
            calls: spends.len(),
            sum: Sum::of(&*spends),
        }
    }

    /// Asks a second time if the first reply cannot be read.
    pub(super) fn ask_for_json<T: DeserializeOwned>(
        &self,
        task_id: &str,
        prompt: &str,
    ) -> Result<T> {
        let ask = |prompt: &str| self.ask(Some(task_id), prompt, reply::json::<T>);
        let problem = match ask(prompt)? {
            Ok(answer) => return Ok(answer),
            Err(problem) => problem,
        };
        let again = format!(
            "{prompt}\nAsked this before, a model {problem}. Reply with the one JSON object only.\n"
        );
        ask(&again)?.map_err(|problem| {
            self.unusable(&format!("was asked twice about {task_id}, and {problem}"))
        })
    }

    /// The outer error is that of a call that failed, and the inner one that of a reply that `read` cannot use.
    pub(super) fn ask<T>(
        &self,
        task_id: Option<&str>,
        prompt: &str,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Result<T, String>> {
        let mut outage = Outage::default();
        loop {
            self.interrupts.asked().map_or(Ok(()), Err)?;
            let (ending, outcome) = self.call(task_id, prompt)?;
            self.interrupts.asked().map_or(Ok(()), Err)?;
            let Some(failure) = outcome
                .failure
                .as_ref()
                .filter(|failure| failure.class != FailureClass::Other)
            else {
                reply::ended_well(ending, &outcome).map_err(|problem| self.failed(&problem))?;
                return Ok(reply::text(&outcome).and_then(read));
            };
            provider_errors::fatal(&self.provider, &self.model, "roles.analyzer", failure)
                .map_or(Ok(()), Err)?;
            let (_, until) = outage.next_try(&self.config.retry, &self.provider, failure)?;
            let message = format!(
                "`{}` is unavailable: {}",
                self.provider.cli, failure.message
            );
            let help = format!("zurdo tries again at {until:.0}; Ctrl-C gives up");
            self.observer.observe(&Event::Warning {
                message: &message,
                help: &help,
            });
            outage::sleep_until(until, || self.interrupts.asked())?;
        }
    }

    /// The help for any reply that could not be used.
    pub(super) fn advice(&self) -> String {
        let transcripts = self.project.shown(&self.transcripts);
        format!(
            "try again, or name a stronger model under `[roles.analyzer]`; what it said is in {transcripts}"
        )
    }

    fn call(&self, task_id: Option<&str>, prompt: &str) -> Result<(Ending, Outcome)> {
        let number = self.calls.fetch_add(1, Ordering::Relaxed) + 1;
        self.folder.create()?;
        let files = Stem::new(
            &self.transcripts,
            format!("{number}-{}", task_id.unwrap_or("prd")),
        )
        .create(prompt)?;
        let call = Call {
            provider: &self.provider,
            model: &self.model,
            role: Role::Analyzer { task_id },
            prompt_file: files.prompt.path(),
            timeout: self.config.timeouts.agent,
            workspace: self.project.workspace(),
            interrupts: self.interrupts,
            server: None,
        };
        let (finished, outcome) = call
            .run(&files.transcript, &mut |_| {})
            .map_err(|error| provider_errors::of_call(&self.provider, error))?;
        locked(&self.spends).push(Spend::of(
            &self.config,
            self.provider.kind,
            &self.model,
            &outcome,
        ));
        Ok((finished.ending, outcome))
    }

    fn failed(&self, problem: &str) -> Error {
        let transcripts = self.project.shown(&self.transcripts);
        let help = format!(
            "`zurdo doctor` checks the CLI and the model; the call's output is in {transcripts}"
        );
        Error::new(
            Cause::UnusableReply,
            format!("the analyzer {problem}"),
            help,
        )
    }

    fn unusable(&self, problem: &str) -> Error {
        Error::new(
            Cause::UnusableReply,
            format!("the analyzer {problem}"),
            self.advice(),
        )
    }
}
