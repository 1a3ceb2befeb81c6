//! The coordinator's books on one worker's calls: it grants them, keeps their files and files them.
//!
//! A worker's names for its calls are only keys. The files get names of the coordinator's choice.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use zurdo_compiler::Task;

use super::{Failure, Loss};
use crate::agent::Agents;
use crate::model::{CallRecord, Spend, Transition};
use crate::state::{CallFiles, Filing, RecordChange};
use crate::{Cause, Error, Result, RunEvent};

/// The agent's call stays open while the reviewer's is made.
const MOST_OPEN: usize = 2;
const TRANSCRIPT_BYTES: usize = 4 << 30;
/// Sums of figures up to this cannot overflow.
const MOST_TOKENS: u64 = 1 << 40;
const MOST_USD: f64 = 1e9;

pub(super) struct Calls<'a> {
    agents: &'a Agents<'a>,
    task: &'a Task,
    open: HashMap<PathBuf, Call>,
    /// An attempt has been taken from the budget, and has not been recorded yet.
    has_claim: bool,
}

#[derive(Clone)]
pub(super) struct Call {
    pub record: CallRecord,
    pub files: CallFiles,
    bytes: usize,
    /// What the budget has counted since it was opened.
    charged_usd: f64,
}

impl<'a> Calls<'a> {
    pub(super) fn new(agents: &'a Agents<'a>, task: &'a Task) -> Self {
        Self {
            agents,
            task,
            open: HashMap::new(),
            has_claim: false,
        }
    }

    /// Returns the changes that open the call, or why it must not be made.
    pub(super) fn grant(
        &mut self,
        asked: CallRecord,
    ) -> Result<Result<Vec<RecordChange>>, Failure> {
        let Self { agents, task, .. } = *self;
        let record = agents.recorder.task(&task.id);
        let key = asked.transcript.unwrap_or_default();
        if self.open.len() >= MOST_OPEN || self.open.contains_key(&key) {
            return Err(Loss::breach("a call while others were open").into());
        }
        let folder = agents.recorder.folder();
        let mut attempt = asked.attempt.unwrap_or(0);
        let mut changes = Vec::new();
        let (granted, files) = match asked.role.as_str() {
            "executor" => {
                attempt = record.attempts + 1;
                let max_attempts = agents.recorder.compiled.plan.max_attempts(task);
                if attempt > max_attempts || !record.status.is_open() || self.of_agent().is_some() {
                    return Err(
                        Loss::breach("a call for an attempt that the task does not have").into(),
                    );
                }
                let files = CallFiles::of_attempt(folder, &task.id, attempt);
                agents.make_room(&task.id, &files)?;
                changes.push(RecordChange::task(&task.id, Transition::AgentCalled));
                (self.claim_attempt(), files)
            }
            "reasoner" => {
                let is_named = |it: &&str| key.to_string_lossy().contains(&format!(".{it}-"));
                let purpose = ["post-mortem", "lesson"].into_iter().find(is_named);
                let purpose = purpose.unwrap_or("diagnosis");
                (
                    self.claim_reasoner_call(),
                    CallFiles::of_reasoning(folder, &task.id, attempt, purpose),
                )
            }
            "reviewer" => (
                agents.budget.require_funds(),
                CallFiles::of_review(folder, &task.id),
            ),
            _ => return Err(Loss::breach("a call in a role that no task has").into()),
        };
        if let Err(refusal) = granted {
            return Ok(Err(refusal));
        }
        // A call without files counts as never started, and this one may start before any arrives.
        files.append("prompt", &[])?;
        let record = CallRecord {
            role: asked.role,
            task_id: Some(task.id.to_string()),
            attempt: Some(attempt),
            provider: asked.provider,
            model: asked.model,
            transcript: Some(files.name.clone()),
            ..CallRecord::default()
        };
        changes.push(RecordChange::CallOpened(Box::new(record.clone())));
        let call = Call {
            record,
            files,
            bytes: 0,
            charged_usd: 0.0,
        };
        self.open.insert(key, call);
        Ok(Ok(changes))
    }

    fn claim_attempt(&mut self) -> Result<()> {
        self.agents.halt.check()?;
        if !self.has_claim {
            self.agents.budget.claim_attempt()?;
            self.has_claim = true;
        }
        self.agents.budget.require_funds()
    }

    fn claim_reasoner_call(&self) -> Result<()> {
        if self.agents.budget.claim_reasoner_call() {
            return Ok(());
        }
        let help = "raise `reason.max_reasoner_calls_per_run`";
        Err(Error::new(
            Cause::BudgetSpent,
            "the run's calls are used up",
            help,
        ))
    }

    /// For when the claimed attempt has been recorded.
    pub(super) fn use_claim(&mut self) {
        self.has_claim = false;
    }

    /// Gives back the attempt that was claimed, and says whether there was one.
    pub(super) fn refund_claim(&mut self) -> bool {
        if self.has_claim {
            self.agents.budget.refund_attempt();
        }
        std::mem::take(&mut self.has_claim)
    }

    pub(super) fn charge(&mut self, usd: f64) {
        let usd = usd.clamp(0.0, MOST_USD);
        self.agents.budget.add_cost(usd);
        for call in self.open.values_mut() {
            call.charged_usd += usd;
        }
    }

    pub(super) fn of_agent(&self) -> Option<&Call> {
        self.open
            .values()
            .find(|call| call.record.role == "executor")
    }

    pub(super) fn append(
        &mut self,
        key: &Path,
        extension: &str,
        bytes: Vec<u8>,
    ) -> Result<(), Failure> {
        let call = self.open.get_mut(key);
        let Some(call) = call.filter(|_| CallFiles::EXTENSIONS.contains(&extension)) else {
            return Err(Loss::breach("a file that belongs to no call").into());
        };
        call.bytes += bytes.len();
        if call.bytes > TRANSCRIPT_BYTES {
            return Err(Loss::breach("more than 4 GiB for one call").into());
        }
        call.files.append(extension, &bytes)?;
        if call.record.role == "executor" && matches!(extension, "out" | "err") {
            self.agents.events().emit(RunEvent::AgentOutput(bytes));
        }
        Ok(())
    }

    /// The call with its cost, and the change that closes it. `None` for one that was not granted.
    pub(super) fn closing(
        &self,
        key: &Path,
        mut spend: Spend,
        filing: &Filing,
    ) -> Option<(Call, RecordChange)> {
        let mut call = self.open.get(key)?.clone();
        for tokens in [
            &mut spend.tokens_in,
            &mut spend.tokens_out,
            &mut spend.tokens_cache_write,
            &mut spend.tokens_cache_read,
        ] {
            tokens.take_if(|count| *count > MOST_TOKENS);
        }
        for amount in [&mut spend.cost_usd_est, &mut spend.premium_requests] {
            amount.take_if(|amount| !(0.0..MOST_USD).contains(amount));
        }
        let filing = match filing {
            _ if call.record.role != "executor" => Filing::SideCall,
            Filing::Attempt => Filing::Attempt,
            other => Filing::Uncounted {
                reason: match other {
                    Filing::Uncounted { reason, .. } => reason.clone(),
                    _ => "not-judged".to_owned(),
                },
                moved_to: call.files.with_suffix("uncounted").name,
            },
        };
        call.record.spend = spend.clone();
        let change = RecordChange::CallClosed {
            transcript: call.files.name.clone(),
            spend,
            filing,
        };
        Some((call, change))
    }

    /// For when the change that closes a call has been saved.
    pub(super) fn closed(&mut self, name: &Path, filing: &Filing) -> Result<()> {
        self.open.retain(|_, call| call.files.name != name);
        if let Filing::Uncounted { moved_to, .. } = filing {
            let folder = self.agents.recorder.folder().path();
            CallFiles::new(folder, name).move_to(&CallFiles::new(folder, moved_to))?;
        }
        Ok(())
    }

    /// Files the calls that the worker has left open, at the usage that their transcripts show.
    pub(super) fn cut_off(&mut self) -> Result<()> {
        self.refund_claim();
        for (_, call) in std::mem::take(&mut self.open) {
            let usd = self.agents.file_cut_off_call(&call.record)?;
            self.agents
                .budget
                .add_cost((usd - call.charged_usd).max(0.0));
        }
        Ok(())
    }
}
