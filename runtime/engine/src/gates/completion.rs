//! The completion gate: one command, run once every task has passed and the final sweep is green.

use jiff::Timestamp;

use super::Checker;
use crate::Result;
use crate::model::{CompletionResult, CompletionStatus};

/// `None` when the config has no `completion_command`.
pub(crate) fn run(checker: &Checker) -> Result<Option<CompletionResult>> {
    let config = checker.config();
    let Some(script) = &config.verification.completion_command else {
        return Ok(None);
    };
    checker.events.busy(script);
    let ran_at = Timestamp::now();
    let command = checker.command(script, config.timeouts.completion)?;
    let status = if command.succeeded() {
        CompletionStatus::Passed
    } else if command.timed_out {
        CompletionStatus::TimedOut
    } else {
        CompletionStatus::Failed
    };
    Ok(Some(CompletionResult {
        status,
        ran_at,
        command,
    }))
}
