//! What the completion gate found.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::CommandResult;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompletionResult {
    pub status: CompletionStatus,
    pub ran_at: Timestamp,
    #[serde(flatten)]
    pub command: CommandResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CompletionStatus {
    Passed,
    Failed,
    TimedOut,
}
