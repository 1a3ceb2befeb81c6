//! The calls of a run. Each keeps its own transcript and counts once, however it ends.
//!
//! A call is *open* in the record from before it starts until it is filed: as an attempt, as a
//! side call, or as uncounted. One that is still open when a run starts was cut off by a crash.

use std::fs::File;
use std::path::Path;

use zurdo_compiler::{Config, Provider, ProviderKind, TaskId};
use zurdo_host::process::Ending;
use zurdo_providers::{Live, McpServer, Outcome, Step};

use super::call::call_within;
use super::{Answer, Availability, Budget, Fruitless, NOT_UNDERSTOOD, Request, mcp};
use crate::model::{CallRecord, Events, Halt, Spend, Transition};
use crate::state::{CallFiles, Filing, RecordChange, Recorder};
use crate::worktree::Processes;
use crate::{Error, Result, RunEvent};

#[derive(Clone)]
pub(crate) struct Agents<'a> {
    pub budget: &'a Budget,
    pub availability: &'a Availability,
    pub fruitless: &'a Fruitless,
    pub halt: &'a Halt<'a>,
    pub recorder: Recorder<'a>,
}

impl<'a> Agents<'a> {
    pub(crate) fn config(&self) -> &'a Config {
        &self.recorder.compiled.plan.config
    }

    pub(crate) fn events(&self) -> &Events<'a> {
        &self.recorder.events
    }

    /// Makes a call that the caller has to file. The write that opens it also makes `changes`, and
    /// `processes` keeps what it leaves running.
    pub(crate) fn call(
        &self,
        request: &Request,
        mut changes: Vec<RecordChange>,
        processes: &Processes,
    ) -> Result<Answer> {
        let route = request.route;
        let (task_id, attempt) = request.role.subject();
        changes.push(RecordChange::CallOpened(Box::new(CallRecord {
            role: request.role.name().to_owned(),
            task_id: task_id.map(str::to_owned),
            attempt,
            provider: route.provider.name.clone(),
            model: route.model.clone(),
            transcript: Some(request.files.name.clone()),
            ..CallRecord::default()
        })));
        self.recorder.save_all(changes)?;

        if route.provider.kind == ProviderKind::Command {
            // This is said before the call, while the user may still be watching.
            self.budget
                .warn_of_missing_usage(&route.model, self.events());
        }
        let max_usd = self.limit_for(request);
        let interrupts = self.halt.interrupts;
        let answer = call_within(max_usd, request, self.config(), interrupts, &|live| {
            if request.role.is_executor() {
                self.events().emit(match live {
                    Live::Raw(bytes) => RunEvent::AgentOutput(bytes.to_vec()),
                    Live::Step(step) => RunEvent::AgentStep(step.clone()),
                });
            }
        });
        self.recorder.repair()?;
        let mut answer = answer?;
        processes.keep(answer.leftovers.take());

        let outcome = &answer.outcome;
        if let (Some(_), Some(why)) = (&request.server, &outcome.server_failure) {
            mcp::warn_of_missing_server(why, self.events());
        }
        // An ACP agent exits 0 after it has refused a request, too.
        if answer.ending == Ending::Exited(0) && answer.provider_failure().is_none() {
            self.availability.note_working_cli(&route.provider);
        }
        self.budget.charge(&route.model, &answer, self.events());
        if let Some(key) = &outcome.billed_key
            && self.events().is_first("billing")
        {
            let cli = &route.provider.cli;
            self.events().note(format!(
                "{cli} bills the API key in {key}, not a subscription."
            ));
        }
        Ok(answer)
    }

    /// What the CLI is told that it may spend. It goes by its own prices, so it is told nothing
    /// where the user has given others.
    fn limit_for(&self, request: &Request) -> Option<f64> {
        let prices = &self.config().pricing.models;
        if !request.role.is_executor() || prices.contains_key(&request.route.model) {
            return None;
        }
        self.budget.funds_left()
    }

    /// zurdo's MCP server for an agent that works in `root`, if the config wants it to have one.
    pub(crate) fn server_for(&self, provider: &Provider, root: &Path) -> Option<McpServer> {
        mcp::server_for(self.config(), provider, root, self.events())
    }

    /// Goes on without a provider that cannot serve this run.
    pub(super) fn drop_provider(&self, provider: &Provider, why: &Error) {
        if self.availability.drop_for_this_run(provider, why) {
            let message = format!("the run goes on without {}: {}", provider.name, why.message);
            self.events().warn(message, &why.help);
        }
    }

    /// Moves aside files that have this attempt's name. They are an earlier budget's, or those of
    /// a call that was being filed when zurdo was killed.
    pub(crate) fn make_room(&self, task: &TaskId, files: &CallFiles) -> Result<()> {
        if !files.exist() {
            return Ok(());
        }
        let recorder = &self.recorder;
        let owner = recorder
            .task(task)
            .iterations
            .iter()
            .rposition(|iteration| {
                files.include(iteration.agent_stdout_path.as_deref().unwrap_or_default())
            });
        let Some(iteration) = owner else {
            return files.move_to(&files.with_suffix("uncounted"));
        };
        let target = files.with_suffix("earlier");
        files.move_to(&target)?;
        let moved = Transition::TranscriptMoved {
            iteration,
            stdout: target.recorded("out"),
            stderr: target.recorded("err"),
        };
        recorder.stage(task, moved);
        Ok(())
    }

    /// Files a call of the executor that uses no attempt, and frees its name for the next one. The
    /// same write also makes `changes`.
    pub(crate) fn file_as_uncounted(
        &self,
        files: &CallFiles,
        spend: &Spend,
        reason: &str,
        mut changes: Vec<RecordChange>,
    ) -> Result<()> {
        let target = files.with_suffix("uncounted");
        let filing = Filing::Uncounted {
            reason: reason.to_owned(),
            moved_to: target.name.clone(),
        };
        changes.push(closed(files, spend, filing));
        self.recorder.save_all(changes)?;
        files.move_to(&target)
    }

    pub(crate) fn file_as_side_call(&self, files: &CallFiles, spend: &Spend) -> Result<()> {
        self.recorder
            .save_all(vec![closed(files, spend, Filing::SideCall)])
    }

    /// One write closes the call and makes `attempt`, so that no crash can leave an attempt
    /// counted twice or a verdict without its attempt.
    pub(crate) fn file_as_attempt(&self, answer: &Answer, attempt: RecordChange) -> Result<()> {
        let closed = closed(&answer.files, &answer.spend, Filing::Attempt);
        self.recorder.save_all(vec![closed, attempt])
    }

    /// Files the calls that a crash cut off, at the usage that their transcripts show.
    pub(crate) fn file_cut_off_calls(&self) -> Result<()> {
        for call in self.recorder.store.read(|record| record.open_calls.clone()) {
            self.file_cut_off_call(&call)?;
        }
        Ok(())
    }

    /// Returns what it is known to have cost.
    pub(crate) fn file_cut_off_call(&self, call: &CallRecord) -> Result<f64> {
        let name = call.transcript.as_deref();
        let Some(files) = name.and_then(|name| CallFiles::stored(self.recorder.folder(), name))
        else {
            return Ok(0.0);
        };
        let kind = self.kind_of(&call.provider);
        let mut outcome = self.replay(&call.provider, &files.file("out"), &mut |_| {});
        outcome.complete_from_log(kind, self.recorder.project.workspace());
        let cost = zurdo_providers::cost(&self.config().pricing, kind, &call.model, &outcome);
        let spend = Spend::of(&outcome, &cost);
        if !files.exist() {
            self.recorder
                .save_all(vec![closed(&files, &spend, Filing::NeverStarted)])?;
        } else if call.role == "executor" {
            self.file_as_uncounted(&files, &spend, "cut-off", Vec::new())?;
        } else {
            self.file_as_side_call(&files, &spend)?;
        }
        Ok(cost.assumed_usd.or(cost.usd).unwrap_or(0.0))
    }

    /// Reads a call's transcript again. One that an agent has deleted reads as empty.
    pub(crate) fn replay(
        &self,
        provider: &str,
        stdout: &Path,
        on_step: &mut dyn FnMut(&Step),
    ) -> Outcome {
        let Ok(file) = File::open(stdout) else {
            return Outcome::default();
        };
        zurdo_providers::replay(self.kind_of(provider), file, on_step).unwrap_or_default()
    }

    /// Warns, once for each `topic`, if the CLI ended and zurdo understood nothing that the model
    /// said.
    pub(super) fn warn_if_not_understood(&self, provider: &Provider, answer: &Answer, topic: &str) {
        if matches!(answer.ending, Ending::Exited(_) | Ending::Dismissed)
            && provider.kind != ProviderKind::Command
            && let Some(problem) = answer.outcome.why_no_reply()
            && self.events().is_first(topic)
        {
            self.events()
                .warn(format!("`{}` {problem}", provider.cli), NOT_UNDERSTOOD);
        }
    }

    /// A provider that has left the config is read as plain text.
    fn kind_of(&self, provider: &str) -> ProviderKind {
        match self.config().providers.get(provider) {
            Some(provider) => provider.kind,
            None => ProviderKind::Command,
        }
    }
}

fn closed(files: &CallFiles, spend: &Spend, filing: Filing) -> RecordChange {
    RecordChange::CallClosed {
        transcript: files.name.clone(),
        spend: spend.clone(),
        filing,
    }
}
