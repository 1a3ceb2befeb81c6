//! A shell command from the config: a probe, a set-up step, a coverage tool, the completion gate.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use zurdo_host::process::{Command, Ending, Tails};
use zurdo_host::{Interrupts, Tail, Workspace, printable};

use crate::Result;

const OUTPUT_BYTES: usize = 4096;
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
    /// Nothing that the command starts outlives it.
    pub(crate) fn of(
        script: &str,
        timeout: Duration,
        workspace: &Workspace,
        interrupts: &Interrupts,
    ) -> Result<Self> {
        let mut output = Tails::new(OUTPUT_BYTES);
        let result = Self {
            command: script.to_owned(),
            ..Self::default()
        };
        let finished = match Command::shell(script, workspace).run(timeout, interrupts, &mut output)
        {
            Ok(finished) => finished,
            Err(error) => {
                return Ok(Self {
                    stderr_truncated: Some(format!("cannot start sh: {error}")),
                    ..result
                });
            }
        };
        if let Ending::Interrupted(signal) = finished.ending {
            return Err(signal.into());
        }
        let text = |tail: &Tail| (tail.total() > 0).then(|| tail.text());
        Ok(Self {
            exit_code: finished.ending.exit_code(),
            timed_out: finished.ending == Ending::TimedOut,
            duration_ms: finished.duration.as_millis() as u64,
            stdout_truncated: text(&output.stdout),
            stderr_truncated: text(&output.stderr),
            ..result
        })
    }

    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// The command and how it ended.
    pub fn ending(&self) -> String {
        match self.exit_code {
            _ if self.timed_out => format!(
                "`{}` timed out after {}s",
                self.command,
                self.duration_ms / 1000
            ),
            Some(code) => format!("`{}` exited with {code}", self.command),
            None => format!("`{}` did not start", self.command),
        }
    }

    /// The kept ends of stdout and stderr, in that order.
    pub fn output(&self) -> String {
        let streams = [&self.stdout_truncated, &self.stderr_truncated]
            .into_iter()
            .flatten();
        printable(
            streams
                .map(|text| text.trim_end())
                .collect::<Vec<_>>()
                .join("\n")
                .trim_matches('\n'),
        )
    }

    /// [`Self::ending`] with the last lines of output, for an error message.
    pub(crate) fn summary(&self) -> String {
        self.ending() + &quoted(&self.output())
    }
}

/// The last lines of `output`, each indented after a line break.
pub(super) fn quoted(output: &str) -> String {
    let lines: Vec<&str> = output
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    lines[lines.len().saturating_sub(LINES_QUOTED)..]
        .iter()
        .map(|line| format!("\n  {line}"))
        .collect()
}
