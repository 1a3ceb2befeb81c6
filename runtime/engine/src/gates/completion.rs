//! The completion gate: one command, run once every task has passed.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Checker, CommandResult};
use crate::Result;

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

impl Checker<'_> {
    /// `None` when the config has no `completion_command`.
    pub(crate) fn completion(&self) -> Result<Option<CompletionResult>> {
        let config = &self.plan.config;
        let Some(script) = &config.verification.completion_command else {
            return Ok(None);
        };
        self.busy(script);
        let ran_at = Timestamp::now();
        let command = CommandResult::of(
            script,
            config.timeouts.completion,
            self.workspace,
            self.interrupts,
        )?;
        let status = match (command.succeeded(), command.timed_out) {
            (true, _) => CompletionStatus::Passed,
            (_, true) => CompletionStatus::TimedOut,
            _ => CompletionStatus::Failed,
        };
        Ok(Some(CompletionResult {
            status,
            ran_at,
            command,
        }))
    }
}
