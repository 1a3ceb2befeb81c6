//! What became of each test in one run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use zurdo_host::{first_bytes, last_bytes};

use super::Sources;
use crate::test_runs::without_escapes;

const MESSAGE_BYTES: usize = 300;
const OUTPUT_BYTES: usize = 2 * 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResults {
    /// By id, which is the same from run to run and in any copy of the tree.
    pub tests: BTreeMap<String, Test>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub outcome: Outcome,
    /// From the repository's root, if it is known and exists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// For a failure, one line such as "TypeError: f() takes 1 argument".
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// For a failure, the end of its traceback or output: at most 2 KiB.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// Whether it stands for a file, target or package that did not load, build or run to its
    /// end. The tests that it would hold have its `file`, or ids that start with its id.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_load_failure: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    Failed,
    /// It was skipped, ignored, pending, still to do, or expected to fail.
    Skipped,
}

impl TestResults {
    /// Of two tests with one id, the worse is kept.
    pub(super) fn add(&mut self, id: String, test: Test) {
        let known = self.tests.get(&id);
        if known.is_none_or(|known| known.severity() < test.severity()) {
            self.tests.insert(id, test);
        }
    }
}

impl Test {
    pub(super) fn new(outcome: Outcome, file: Option<String>) -> Self {
        Self {
            outcome,
            file,
            message: String::new(),
            output: String::new(),
            is_load_failure: false,
        }
    }

    /// Keeps the first line of `message` and the end of `output`.
    pub(super) fn failed(
        file: Option<String>,
        message: &str,
        output: &str,
        sources: &Sources,
    ) -> Self {
        let message = sources.without_root(&without_escapes(message));
        let line = message.trim().lines().next().unwrap_or_default();
        let output = sources.without_root(&without_escapes(output));
        let output = output.trim_end().trim_start_matches('\n');
        Self {
            message: first_bytes(line.trim_end(), MESSAGE_BYTES).to_owned(),
            output: last_lines(output),
            ..Self::new(Outcome::Failed, file)
        }
    }

    pub(super) fn into_load_failure(self) -> Self {
        Self {
            is_load_failure: true,
            ..self
        }
    }

    fn severity(&self) -> u8 {
        match self.outcome {
            Outcome::Passed => 0,
            Outcome::Skipped => 1,
            Outcome::Failed if self.is_load_failure => 3,
            Outcome::Failed => 2,
        }
    }
}

/// The end of a long output, from the start of a line if it has more than one.
fn last_lines(output: &str) -> String {
    if output.len() <= OUTPUT_BYTES {
        return output.to_owned();
    }
    let end = last_bytes(output, OUTPUT_BYTES - "…".len());
    let from_line = end.find('\n').map_or(end, |at| &end[at..]);
    format!("…{from_line}")
}
