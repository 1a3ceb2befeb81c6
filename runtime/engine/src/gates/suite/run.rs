//! One run of one suite.

use std::ops::Deref;
use std::time::Duration;

use sha2::{Digest, Sha256};
use zurdo_checks::suite::{self, SuiteRun, TestResults};
use zurdo_compiler::{CoverageSource, Suite};
use zurdo_host::printable;
use zurdo_host::process::Ending;

use crate::Result;
use crate::gates::Checker;
use crate::model::{CommandResult, last_lines};

/// A suite, with the services that run beside it. Its results depend on both.
#[derive(Clone)]
pub(in crate::gates) struct ServedSuite {
    pub suite: Suite,
    pub services: Vec<String>,
}

/// A run that says nothing about any test.
pub(in crate::gates) struct NoReport {
    /// It names the suite, and says what its command did.
    pub problem: String,
    pub output: String,
    pub timed_out: bool,
}

pub(in crate::gates) type Reported = Result<TestResults, NoReport>;

impl Deref for ServedSuite {
    type Target = Suite;

    fn deref(&self) -> &Suite {
        &self.suite
    }
}

impl ServedSuite {
    pub(in crate::gates) fn key(&self) -> String {
        let identity = serde_json::json!([self.name, self.command, self.services]);
        hex::encode(&Sha256::digest(identity.to_string())[..12])
    }

    /// The caller has started the services.
    pub(in crate::gates) fn run(&self, checker: &Checker) -> Result<Reported> {
        checker
            .events
            .busy(format!("running the suite {}", self.name));
        self.run_within(checker, checker.config().timeouts.suite)
    }

    pub(in crate::gates) fn run_within(
        &self,
        checker: &Checker,
        timeout: Duration,
    ) -> Result<Reported> {
        let run = suite::run(
            self,
            &self.command,
            timeout,
            checker.workspace,
            checker.interrupts,
        )?;
        Ok(self.reported(run))
    }

    /// Runs the command of `source`, which runs the same tests and writes both reports.
    pub(in crate::gates) fn run_measured(
        &self,
        checker: &Checker,
        source: &CoverageSource,
    ) -> Result<(Reported, CommandResult)> {
        checker
            .events
            .busy(format!("running the suite {}, with coverage", self.name));
        let timeouts = &checker.config().timeouts;
        let timeout = timeouts.suite.max(timeouts.coverage);
        let run = suite::run(
            self,
            &source.command,
            timeout,
            checker.workspace,
            checker.interrupts,
        )?;
        let text = |output: &String| Some(output.clone()).filter(|it| !it.is_empty());
        let command = CommandResult {
            command: source.command.clone(),
            exit_code: run.ending.exit_code(),
            timed_out: run.ending == Ending::TimedOut,
            duration_ms: run.duration.as_millis() as u64,
            stdout_truncated: text(&run.stdout),
            stderr_truncated: text(&run.stderr),
        };
        Ok((self.reported(run), command))
    }

    fn reported(&self, run: SuiteRun) -> Reported {
        let output = format!("{}\n{}", run.stdout.trim_end(), run.stderr.trim_end());
        run.results.map_err(|problem| NoReport {
            problem: format!("the suite `{}` {problem}", self.name),
            output: printable(output.trim_matches('\n')),
            timed_out: run.ending == Ending::TimedOut,
        })
    }
}

impl NoReport {
    /// The problem, with the last lines of the tool's own output.
    pub(in crate::gates) fn summary(&self) -> String {
        format!("{}{}", self.problem, last_lines(&self.output))
    }
}
