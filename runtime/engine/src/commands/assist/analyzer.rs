//! The model that `analyze`, `heal` and `scaffold` ask. It gets no tools, and every call keeps its
//! transcript.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;
use zurdo_compiler::{CONFIG_PATH, Config};
use zurdo_host::{Interrupts, locked};
use zurdo_providers::Role;

use super::critique::Remark;
use crate::agent::{self, Answer, Outage, Request, Route, find_cli, reply, sleep_until};
use crate::model::{Events, Halt, Spend, Sum};
use crate::state::{CallFiles, StateFolder};
use crate::{Cause, Error, Observer, Prd, Project, Result};

pub struct Analyzer<'a> {
    pub(super) project: &'a Project,
    pub(super) config: Arc<Config>,
    pub(super) events: Events<'a>,
    /// The state folder of the PRD that the calls are about.
    pub(super) folder: StateFolder,
    /// The remarks are kept by prompt, so that a task which `--fix` leaves alone costs nothing more
    /// and keeps its findings.
    pub(super) critiques: Mutex<HashMap<String, Vec<Remark>>>,
    route: Route,
    halt: Halt<'a>,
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
        let Some(route) = Route::of_analyzer(&config) else {
            let message = "this command asks a model, and the config names no analyzer";
            let help =
                format!("add `[roles.analyzer]` to {CONFIG_PATH}, with a `provider` and a `model`");
            return Err(Error::new(Cause::NoAnalyzer, message, help));
        };
        find_cli(&config, &route.provider, project.workspace())?;
        let folder = StateFolder::of(project, prd);
        Ok(Self {
            project,
            config,
            events: Events::new(observer, None),
            transcripts: folder.for_this_process(),
            folder,
            critiques: Mutex::default(),
            route,
            halt: Halt::new(interrupts),
            calls: AtomicUsize::default(),
            spends: Mutex::default(),
        })
    }

    pub fn bill(&self) -> Bill {
        let spends = locked(&self.spends);
        Bill {
            model: self.route.model.clone(),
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

    /// The outer error is for a call that failed, and the inner one for a reply that `read` cannot
    /// use.
    pub(super) fn ask<T>(
        &self,
        task_id: Option<&str>,
        prompt: &str,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Result<T, String>> {
        let mut outage = Outage::default();
        loop {
            self.halt.check()?;
            let answer = self.call(task_id, prompt)?;
            self.halt.check()?;
            let Some(failure) = answer.provider_failure() else {
                reply::ended_well(answer.ending, &answer.outcome)
                    .map_err(|problem| self.failed(&problem))?;
                return Ok(reply::text(&answer.outcome).and_then(read));
            };
            let provider = &self.route.provider;
            self.route.require_recoverable(failure)?;
            let (_, until) = outage.next_try(&self.config.retry, provider, failure)?;
            self.events.warn(
                format!("`{}` is unavailable: {}", provider.cli, failure.message),
                format!("zurdo tries again at {until:.0}; Ctrl-C gives up"),
            );
            sleep_until(until, &self.halt)?;
        }
    }

    /// The help for any reply that could not be used.
    pub(super) fn advice(&self) -> String {
        let transcripts = self.project.shown(&self.transcripts);
        format!(
            "try again, or name a stronger model under `[roles.analyzer]`; what it said is in \
             {transcripts}"
        )
    }

    fn call(&self, task_id: Option<&str>, prompt: &str) -> Result<Answer> {
        let number = self.calls.fetch_add(1, Ordering::Relaxed) + 1;
        let name = format!("{number}-{}", task_id.unwrap_or("prd"));
        self.folder.create()?;
        let request = Request {
            route: &self.route,
            role: Role::Analyzer { task_id },
            prompt,
            timeout: self.config.timeouts.agent,
            files: CallFiles::new(&self.transcripts, name),
            workspace: self.project.workspace(),
            server: None,
        };
        let mut answer = agent::call(&request, &self.config, self.halt.interrupts, &|_| {})?;
        // Nothing needs the processes that the call left running.
        answer.leftovers = None;
        locked(&self.spends).push(answer.spend.clone());
        Ok(answer)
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
