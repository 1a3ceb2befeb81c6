//! One call of a CLI, booked so that it keeps its own transcript and counts once, however it ends.
//!
//! A call is *open* in the record from before it starts until it is filed: as an attempt, as a side call, or as
//! uncounted. One that is still open when a run starts was cut off by a crash.

use std::fs::File;
use std::time::Duration;

use jiff::Timestamp;
use zurdo_compiler::{Provider, ProviderKind};
use zurdo_host::process::Ending;
use zurdo_providers::{Call, Live, Outcome, Role};

use super::Run;
use super::leftovers::keep_running;
use super::site::Site;
use crate::gates::out_of_tree::OutOfTree;
use crate::state::{CallRecord, RunRecord, Spend, Stem};
use crate::{Event, Result, provider_errors};

pub(super) struct Request<'a> {
    pub provider: &'a Provider,
    pub role: Role<'a>,
    pub model: &'a str,
    pub prompt: &'a str,
    pub timeout: Duration,
    pub stem: Stem,
    pub site: &'a Site,
}

/// A call that has ended and is still open in the record.
pub(super) struct OpenCall {
    pub stem: Stem,
    pub started_at: Timestamp,
    pub ending: Ending,
    pub duration: Duration,
    pub outcome: Outcome,
    pub spend: Spend,
    pub stdout_bytes: u64,
    pub stderr_bytes: u64,
    pub out_of_tree_refs: Vec<String>,
}

impl OpenCall {
    /// Takes the call off the list of open ones. The caller files it in the same write.
    pub(super) fn close(&self, record: &mut RunRecord) -> CallRecord {
        close(record, &self.stem, &self.spend)
    }
}

fn close(record: &mut RunRecord, stem: &Stem, spend: &Spend) -> CallRecord {
    let open = record
        .open_calls
        .extract_if(.., |call| call.transcript.as_ref() == Some(&stem.relative))
        .last();
    CallRecord {
        spend: spend.clone(),
        ..open.unwrap_or_default()
    }
}

impl Run<'_> {
    /// `also` changes the record in the write that opens the call.
    pub(super) fn call(
        &self,
        request: Request,
        also: impl FnOnce(&mut RunRecord),
    ) -> Result<OpenCall> {
        let Request {
            provider,
            role,
            model,
            prompt,
            timeout,
            stem,
            site,
        } = request;
        let workspace = &site.workspace;
        let (task_id, attempt) = role.subject();
        self.save(|record| {
            also(record);
            record.open_calls.push(CallRecord {
                role: role.name().to_owned(),
                task_id: task_id.map(str::to_owned),
                attempt,
                provider: provider.name.clone(),
                model: model.to_owned(),
                transcript: Some(stem.relative.clone()),
                ..CallRecord::default()
            });
        })?;

        let started_at = Timestamp::now();
        let mut files = stem.create(prompt)?;
        let server = role
            .is_executor()
            .then(|| self.server_for(workspace.root()))
            .flatten();
        let call = Call {
            provider,
            model,
            role,
            prompt_file: files.prompt.path(),
            timeout,
            workspace,
            interrupts: self.interrupts,
            server: server.as_ref(),
        };
        let mut out_of_tree = OutOfTree::new(workspace.root());
        let ran = call.run(&files.transcript, &mut |live| {
            if let Live::Step(step) = live {
                out_of_tree.note(step);
            }
            if role.is_executor() {
                self.emit(Event::AgentOutput(live));
            }
        });
        self.repair()?;
        stem.restore(&mut files)?;
        let (finished, outcome) = ran.map_err(|error| provider_errors::of_call(provider, error))?;
        keep_running(&site.leftovers, finished.leftovers);

        if let (Some(_), Some(why)) = (server, &outcome.server_failure) {
            self.warn_of_missing_server(why);
        }
        let spend = Spend::of(self.config, provider.kind, model, &outcome);
        self.charge(model, &spend, outcome.failure.is_none());
        if let Some(key) = outcome
            .billed_key
            .as_ref()
            .filter(|_| self.is_first("billing"))
        {
            self.emit(Event::Note(&format!(
                "{} bills the API key in {key}, not a subscription.",
                provider.cli
            )));
        }
        let (stdout_bytes, stderr_bytes) = (
            files.transcript.stdout.size(),
            files.transcript.stderr.size(),
        );
        Ok(OpenCall {
            stem,
            started_at,
            ending: finished.ending,
            duration: finished.duration,
            outcome,
            spend,
            stdout_bytes,
            stderr_bytes,
            out_of_tree_refs: out_of_tree.into_refs(),
        })
    }

    /// Files an executor call that uses no attempt, and frees its name for the next one.
    pub(super) fn file_as_uncounted(&self, stem: &Stem, spend: &Spend, reason: &str) -> Result<()> {
        self.file_as_uncounted_and(stem, spend, reason, |_| {})
    }

    /// `also` changes the record in the same write.
    pub(super) fn file_as_uncounted_and(
        &self,
        stem: &Stem,
        spend: &Spend,
        reason: &str,
        also: impl FnOnce(&mut RunRecord),
    ) -> Result<()> {
        let target = stem.with_suffix("uncounted");
        self.save(|record| {
            also(record);
            let call = close(record, stem, spend);
            record.uncounted_calls.push(CallRecord {
                transcript: Some(target.relative.clone()),
                reason: Some(reason.to_owned()),
                ..call
            });
        })?;
        stem.move_to(&target)
    }

    pub(super) fn file_as_side_call(&self, stem: &Stem, spend: &Spend) -> Result<()> {
        self.save(|record| {
            let call = close(record, stem, spend);
            record.side_calls.push(call);
        })
    }

    /// Books the calls that a crash cut off, at the usage that their transcripts show.
    pub(super) fn settle_calls_cut_off(&self) -> Result<()> {
        for call in self.store.read(|record| record.open_calls.clone()) {
            let Some(stem) = call
                .transcript
                .as_deref()
                .and_then(|path| Stem::stored(&self.store.folder, path))
            else {
                continue;
            };
            let kind = self
                .config
                .providers
                .get(&call.provider)
                .map_or(ProviderKind::Command, |provider| provider.kind);
            let outcome = File::open(stem.file("out"))
                .and_then(|file| zurdo_providers::replay(kind, file, &mut |_| {}));
            let spend = Spend::of(self.config, kind, &call.model, &outcome.unwrap_or_default());
            if !stem.is_taken() {
                // It never started.
                self.save(|record| close(record, &stem, &spend))?;
            } else if call.role == "executor" {
                self.file_as_uncounted(&stem, &spend, "cut-off")?;
            } else {
                self.file_as_side_call(&stem, &spend)?;
            }
        }
        Ok(())
    }

    /// The vocabulary canary: the CLI ended well, but zurdo understood nothing that the model said.
    pub(super) fn warn_if_not_understood(&self, call: &OpenCall, topic: &'static str) {
        let provider = self.config.executor();
        let has_ended = matches!(call.ending, Ending::Exited(_) | Ending::Dismissed);
        if let Some(problem) = call
            .outcome
            .why_no_reply()
            .filter(|_| has_ended && provider.kind != ProviderKind::Command)
            && self.is_first(topic)
        {
            self.warn(
                &format!("`{}` {problem}", provider.cli),
                provider_errors::NOT_UNDERSTOOD,
            );
        }
    }
}
