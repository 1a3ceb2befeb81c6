//! How a command from the config ended: a probe, a set-up, a coverage tool, the completion gate.

use serde::{Deserialize, Serialize};
use zurdo_host::printable;

const LINES_QUOTED: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CommandResult {
    pub command: String,
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub duration_ms: u64,
    pub stdout_truncated: Option<String>,
    pub stderr_truncated: Option<String>,
}

impl CommandResult {
    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// The command and how it ended.
    pub fn ending(&self) -> String {
        let command = &self.command;
        if self.timed_out {
            return format!("`{command}` timed out after {}s", self.duration_ms / 1000);
        }
        match self.exit_code {
            Some(code) => format!("`{command}` exited with {code}"),
            None => format!("`{command}` did not start"),
        }
    }

    /// The kept ends of stdout and stderr, in that order.
    pub fn output(&self) -> String {
        let stdout = self.stdout_truncated.as_deref().unwrap_or_default();
        let stderr = self.stderr_truncated.as_deref().unwrap_or_default();
        let both = format!("{}\n{}", stdout.trim_end(), stderr.trim_end());
        printable(both.trim_matches('\n'))
    }

    /// [`Self::ending`] with the last lines of output, for an error message.
    pub(crate) fn summary(&self) -> String {
        self.ending() + &last_lines(&self.output())
    }
}

/// The last lines of `output`, each indented after a line break.
pub(crate) fn last_lines(output: &str) -> String {
    let lines: Vec<&str> = output
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let mut quoted = String::new();
    for line in &lines[lines.len().saturating_sub(LINES_QUOTED)..] {
        quoted += &format!("\n  {line}");
    }
    quoted
}
