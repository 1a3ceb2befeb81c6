//! Tests must have run: what a command that exited 0 printed, held against the runners that it started.

mod dialects;
mod launch;
mod scanner;
mod tally;
mod verdict;

use std::io;
use std::path::Path;

use zurdo_compiler::FailureReason;
use zurdo_host::process::{Listener, Stream};

use dialects::Evidence;
use scanner::Scanner;
pub(crate) use scanner::without_escapes;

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
            evidence: Evidence::new(launch::launches(script)),
        }
    }

    /// Why exit 0 is no pass, if it is none, and what to do about that.
    pub(crate) fn objection(mut self, root: &Path) -> Option<(FailureReason, String)> {
        self.stdout.finish(&mut |lines| self.evidence.read(lines));
        self.stderr.finish(&mut |lines| self.evidence.read(lines));
        self.evidence.finish(root);
        verdict::objection(&self.evidence)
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
