//! Runs a project's whole test suite, and reads the outcome of each test by name.

mod cargo;
mod go;
mod junit;
mod report;
mod reporters;
mod results;
mod sources;

use std::io;
use std::path::Path;
use std::time::Duration;

use zurdo_compiler::{Suite, SuiteFormat};
use zurdo_host::process::{Command, Ending, Listener, Stream, Tails};
use zurdo_host::{Interrupts, Signal, Workspace, last_bytes};

use crate::test_runs::without_escapes;
use report::Report;
pub use reporters::{write_all_reporters, write_reporters};
pub use results::{Outcome, Test, TestResults};
use sources::Sources;

const TAIL_BYTES: usize = 4 * 1024;
const MAX_REPORT_BYTES: usize = 128 * 1024 * 1024;
const OVERSIZED: &str = "wrote a report that is larger than the limit of 128 MiB";

#[derive(Clone, Debug)]
pub struct SuiteRun {
    pub ending: Ending,
    pub duration: Duration,
    /// The last 4 KiB. If the command's output is its report, stderr is mixed in here.
    pub stdout: String,
    /// The last 4 KiB.
    pub stderr: String,
    /// An error is a clause about the command, such as "timed out after 900s".
    pub results: Result<TestResults, String>,
}

/// Deletes the old report, runs `script` from the root, and reads the new one. The script is the
/// suite's command, or a coverage command that writes the same report. Its exit code is ignored,
/// and nothing that it starts outlives it.
pub fn run(
    suite: &Suite,
    script: &str,
    timeout: Duration,
    workspace: &Workspace,
    interrupts: &Interrupts,
) -> Result<SuiteRun, Signal> {
    if let Err(error) = write_reporters(script, workspace.root()) {
        return Ok(not_started(&error));
    }
    let sources = Sources::new(workspace, &suite.command);
    let report = suite
        .report
        .as_ref()
        .map(|path| Report::cleared(path, suite.format, workspace));
    // Cargo names a target on stderr and its tests on stdout, and only one pipe keeps their order.
    let script = match report {
        Some(_) => script.to_owned(),
        None => format!("exec 2>&1; {script}"),
    };
    let mut output = Output {
        tails: Tails::new(TAIL_BYTES),
        whole: report.is_none().then(Vec::new),
    };
    let finished = match Command::shell(&script, workspace).run(timeout, interrupts, &mut output) {
        Ok(finished) => finished,
        Err(error) => return Ok(not_started(&error)),
    };
    drop(finished.leftovers);

    let whole = output.whole.unwrap_or_default();
    let printed = String::from_utf8_lossy(&whole);
    let results = match (finished.ending, &report) {
        (Ending::Interrupted(signal), _) => return Err(signal),
        (Ending::TimedOut | Ending::Dismissed, _) => {
            Err(format!("timed out after {}s", timeout.as_secs()))
        }
        (Ending::Exited(_), Some(report)) => report.read(&sources),
        (Ending::Exited(_), None) if whole.len() > MAX_REPORT_BYTES => Err(OVERSIZED.to_owned()),
        (Ending::Exited(_), None) => read(suite.format, &printed, &sources),
    };
    let stdout = match report {
        Some(_) => output.tails.stdout.text(),
        None => readable_end(suite.format, &printed),
    };
    Ok(SuiteRun {
        ending: finished.ending,
        duration: finished.duration,
        stdout,
        stderr: output.tails.stderr.text(),
        results,
    })
}

/// Reads the text of one report, whose paths lead into the tree at `root`.
pub fn parse(format: SuiteFormat, text: &str, root: &Path) -> Result<TestResults, String> {
    let workspace = Workspace::inheriting(root);
    read(format, text, &Sources::new(&workspace, ""))
}

fn read(format: SuiteFormat, text: &str, sources: &Sources) -> Result<TestResults, String> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err("wrote an empty report".to_owned());
    }
    match format {
        SuiteFormat::Junit => junit::read(text, sources),
        SuiteFormat::Cargo => cargo::read(&without_escapes(text), sources),
        SuiteFormat::Go => go::read(text, sources),
    }
}

/// The end of a runner's output, without the JSON that is not meant for a person.
fn readable_end(format: SuiteFormat, printed: &str) -> String {
    let mut lines = Vec::new();
    let mut size = 0;
    for line in printed.split_inclusive('\n').rev() {
        let text = match format {
            SuiteFormat::Cargo if cargo::is_json(line) => continue,
            SuiteFormat::Go => go::printed_text(line),
            _ => line.to_owned(),
        };
        size += text.len();
        lines.push(text);
        if size >= TAIL_BYTES {
            break;
        }
    }
    lines.reverse();
    last_bytes(&lines.concat(), TAIL_BYTES).to_owned()
}

fn not_started(error: &io::Error) -> SuiteRun {
    SuiteRun {
        // This is the shell's code for a command that cannot be executed.
        ending: Ending::Exited(126),
        duration: Duration::ZERO,
        stdout: String::new(),
        stderr: String::new(),
        results: Err(format!("could not be started: {error}")),
    }
}

struct Output {
    tails: Tails,
    /// All of stdout, if that is the report. It stops growing once it is over the limit.
    whole: Option<Vec<u8>>,
}

impl Listener for Output {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if let Some(whole) = &mut self.whole
            && stream == Stream::Stdout
            && whole.len() <= MAX_REPORT_BYTES
        {
            whole.extend_from_slice(bytes);
        }
        self.tails.output(stream, bytes)
    }
}
