//! `[shell: …]`

use std::io;
use std::time::Duration;

use zurdo_compiler::FailureReason;
use zurdo_host::process::{Command, Ending, Leftovers, Listener, Stream, Tails};
use zurdo_host::{Interrupts, Signal, Tail, Workspace};

use crate::HintResult;
use crate::result::OUTPUT_LIMIT;
use crate::test_runs::{TestRuns, Verdict};

struct Listeners {
    output: Tails,
    test_runs: TestRuns,
}

impl Listener for Listeners {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.output.output(stream, bytes)?;
        self.test_runs.output(stream, bytes)
    }
}

pub(crate) fn run(
    script: &str,
    timeout: Duration,
    workspace: &Workspace,
    interrupts: &Interrupts,
) -> Result<(HintResult, Option<Leftovers>), Signal> {
    let mut listeners = Listeners {
        output: Tails::new(OUTPUT_LIMIT),
        test_runs: TestRuns::of(script),
    };
    let finished = match Command::shell(script, workspace).run(timeout, interrupts, &mut listeners)
    {
        Ok(finished) => finished,
        Err(error) => {
            return Ok((
                HintResult::red(
                    FailureReason::SpawnFailed,
                    &format!("cannot start sh: {error}"),
                ),
                None,
            ));
        }
    };
    let Listeners { output, test_runs } = listeners;
    let text = |tail: &Tail| (tail.total() > 0).then(|| tail.text());
    let mut result = HintResult {
        exit_code: finished.ending.exit_code(),
        stdout_truncated: text(&output.stdout),
        stderr_truncated: text(&output.stderr),
        stdout_bytes: output.stdout.total(),
        stderr_bytes: output.stderr.total(),
        ..HintResult::green()
    };
    match finished.ending {
        Ending::Exited(0) => match test_runs.verdict(workspace, &result.output()) {
            Verdict::Stands => {}
            Verdict::Unproven(warning) => result.warning = Some(warning),
            Verdict::Red(reason, message) => result.fail(reason, &message),
        },
        Ending::Exited(_) => result.fail(FailureReason::NonzeroExit, ""),
        Ending::TimedOut | Ending::Dismissed => {
            result.fail(
                FailureReason::Timeout,
                &format!("stopped at its time limit of {}s", timeout.as_secs()),
            );
        }
        Ending::Interrupted(signal) => return Err(signal),
    }
    Ok((result, finished.leftovers))
}
