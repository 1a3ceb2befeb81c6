//! Tests must have run: what a command that exited 0 printed, held against the runners that it started.

mod dialects;
mod flow;
mod jvm_reports;
mod launch;
mod nested;
mod reporters;
mod scanner;
mod tally;
mod unproven;
mod verdict;
mod walk;
mod wrappers;

use std::io;
use std::path::Path;

use zurdo_compiler::FailureReason;
use zurdo_host::process::{Listener, Stream};
use zurdo_host::{Workspace, files};

use dialects::Evidence;
use scanner::Scanner;
pub(crate) use scanner::without_escapes;

/// Of a script, a config file or a test.
const MAX_TEXT_BYTES: u64 = 1024 * 1024;

/// What a command's exit 0 is worth.
pub(crate) enum Verdict {
    Stands,
    /// It passes, with a warning that nothing shows whether any test ran.
    Unproven(String),
    /// The message says what to do.
    Red(FailureReason, String),
}

/// Reads a shell hint's whole output, in bounded memory.
pub(crate) struct TestRuns {
    stdout: Scanner,
    stderr: Scanner,
    evidence: Evidence,
}

impl TestRuns {
    pub(crate) fn of(script: &str) -> Self {
        Self {
            stdout: Scanner::default(),
            stderr: Scanner::default(),
            evidence: Evidence::new(walk::launches(script)),
        }
    }

    /// `output` is the end of what the command printed.
    pub(crate) fn verdict(mut self, workspace: &Workspace, output: &str) -> Verdict {
        self.stdout.finish(&mut |lines| self.evidence.read(lines));
        self.stderr.finish(&mut |lines| self.evidence.read(lines));
        self.evidence.finish(workspace);
        if let Some((reason, message)) = verdict::objection(&self.evidence) {
            return Verdict::Red(reason, message);
        }
        unproven::warning(&self.evidence, output).map_or(Verdict::Stands, Verdict::Unproven)
    }
}

impl Listener for TestRuns {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.evidence.has_stdout |= stream == Stream::Stdout && !bytes.is_empty();
        let scanner = if stream == Stream::Stdout {
            &mut self.stdout
        } else {
            &mut self.stderr
        };
        scanner.push(bytes, &mut |lines| self.evidence.read(lines));
        Ok(())
    }
}

/// `None` if it is no regular file.
fn text_at(path: &Path) -> Option<String> {
    let bytes = files::read_regular(path, MAX_TEXT_BYTES).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
