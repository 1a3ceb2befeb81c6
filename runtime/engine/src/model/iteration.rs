//! The records of calls: those that were attempts, and the others.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CheckResults, Spend, UnknownFields};

/// One attempt, with its verdict.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Iteration {
    pub attempt: u32,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    pub model: String,
    /// `None` on this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
    pub agent_exit_code: Option<i32>,
    pub agent_stdout_path: Option<String>,
    pub agent_stderr_path: Option<String>,
    pub agent_stdout_bytes: u64,
    pub agent_stderr_bytes: u64,
    /// The end of the agent's last message, for the next prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_message: Option<String>,
    /// The note that the agent left for the tasks that depend on this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handoff: Option<String>,
    #[serde(flatten)]
    pub spend: Spend,
    pub timed_out: bool,
    #[serde(flatten)]
    pub results: CheckResults,
    pub failure_fingerprint: Option<String>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

/// A call that is not an attempt, or not yet.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CallRecord {
    pub role: String,
    pub task_id: Option<String>,
    pub attempt: Option<u32>,
    pub provider: String,
    pub model: String,
    #[serde(flatten)]
    pub spend: Spend,
    /// Its files' path from the state folder, less `.prompt`, `.out` or `.err`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<PathBuf>,
    /// Why it used no attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}
