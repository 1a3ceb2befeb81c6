//! What the engine tells whoever is watching.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;
use zurdo_providers::Step;

use super::{
    CheckResults, CompletionResult, FinalSweep, Finding, MergeResult, Opinion, Spend, Status,
    Totals, Violation,
};
use crate::Cause;

/// An event owns its data and can be serialised, so the terminal, the journal and another process
/// can all read one stream.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunEvent {
    /// Pre-flight has accepted the plan and the state. Of the selected `tasks`, `done` passed
    /// earlier.
    RunStarted {
        prd_hash: String,
        resumed: bool,
        tasks: usize,
        done: usize,
        jobs: usize,
    },
    /// In a parallel run, anything that happens in the work on one task.
    InJob {
        task_id: String,
        event: Box<RunEvent>,
    },
    /// The job is over, whether or not its task is.
    JobEnded,
    Warning {
        message: String,
        help: String,
    },
    Note(String),
    LockTakenOver {
        pid: Option<u32>,
    },
    /// Work has begun that has no other event to show for it.
    Busy(String),
    ModelProbed {
        model: String,
        spend: Spend,
    },
    TaskStarted {
        task_id: String,
        title: String,
        position: usize,
        of: usize,
    },
    /// The job runs on this worker.
    Placed {
        task_id: String,
        worker: String,
    },
    AttemptStarted {
        task_id: String,
        attempt: u32,
        of: u32,
        #[serde(default)]
        provider: String,
        model: String,
    },
    /// The attempt goes on with another provider. `message` and `until` say why and for how long
    /// `from` is unavailable, if that is known.
    ProviderSwitched {
        task_id: String,
        attempt: u32,
        from: String,
        to: String,
        model: String,
        message: Option<String>,
        until: Option<Timestamp>,
    },
    AgentInvoked {
        task_id: String,
        attempt: u32,
        provider: String,
        model: String,
        root: PathBuf,
    },
    /// The agent's stdout or stderr, as it came.
    AgentOutput(Vec<u8>),
    AgentStep(Step),
    AgentCompleted {
        task_id: String,
        attempt: u32,
        call: CallSummary,
    },
    /// The provider is unavailable, and no attempt was used.
    Waiting {
        task_id: String,
        attempt: u32,
        reason: WaitReason,
        message: String,
        until: Timestamp,
    },
    /// Holds the name of a gate.
    GateStarted(String),
    GateEnded,
    /// Holds the hint as the PRD or the config has it.
    HintStarted(String),
    /// `attempt` is `None` when no agent call came just before.
    HintChecked {
        task_id: String,
        attempt: Option<u32>,
        result: HintResult,
    },
    /// A pass of the hints and gates has ended. Its hints have been reported one by one, and
    /// `findings` is what the gates have to say to a terminal.
    Judged {
        attempt: Option<u32>,
        results: Box<CheckResults>,
        violations: Vec<Violation>,
        findings: Vec<Finding>,
    },
    Merged {
        task_id: String,
        result: MergeResult,
        findings: Vec<Finding>,
    },
    OutOfTree {
        task_id: String,
        attempt: u32,
        refs: Vec<String>,
    },
    TaskStalled {
        task_id: String,
        attempt: u32,
        fingerprint: String,
        repeat_count: usize,
    },
    /// The reasoner was asked about a stall. An `Err` says what it did instead of answering.
    Diagnosed {
        task_id: String,
        attempt: u32,
        opinion: Result<Opinion, String>,
    },
    TaskEnded {
        task_id: String,
        status: Status,
        attempts: u32,
        reason: Option<String>,
    },
    Swept(FinalSweep),
    Completed(CompletionResult),
    RunEnded {
        totals: Box<Totals>,
        stopped_by: Option<Cause>,
        exit_code: u8,
        /// One line, for a notification.
        summary: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WaitReason {
    Transient,
    UsageLimit,
}

/// How a call of the agent ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CallSummary {
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub duration: Duration,
    pub spend: Spend,
    pub stdout_path: PathBuf,
    pub stderr_path: PathBuf,
    pub stdout_bytes: u64,
    pub stderr_bytes: u64,
}

impl RunEvent {
    /// The task of the job that the event comes from, if any, and the event itself.
    pub fn split_job(&self) -> (Option<&str>, &Self) {
        match self {
            Self::InJob { task_id, event } => (Some(task_id), event),
            _ => (None, self),
        }
    }

    pub(crate) fn task_id(&self) -> Option<&str> {
        match self {
            Self::InJob { task_id, .. }
            | Self::TaskStarted { task_id, .. }
            | Self::Placed { task_id, .. }
            | Self::AttemptStarted { task_id, .. }
            | Self::ProviderSwitched { task_id, .. }
            | Self::AgentInvoked { task_id, .. }
            | Self::AgentCompleted { task_id, .. }
            | Self::Waiting { task_id, .. }
            | Self::HintChecked { task_id, .. }
            | Self::Merged { task_id, .. }
            | Self::OutOfTree { task_id, .. }
            | Self::TaskStalled { task_id, .. }
            | Self::Diagnosed { task_id, .. }
            | Self::TaskEnded { task_id, .. } => Some(task_id),
            _ => None,
        }
    }
}
