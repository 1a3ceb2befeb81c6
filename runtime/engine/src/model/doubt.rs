//! A doubt: every check passes, but perhaps because a check was changed or fooled.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Doubt {
    pub kind: DoubtKind,
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub sentence: String,
    /// The change behind it, as a unified diff.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub hunk: String,
    /// What the test or the check printed without that change.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// The tests that it is about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
    /// More files that have the same cause.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_paths: Vec<String>,
    /// The agent's claim. It clears nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
    pub(crate) basis: Basis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DoubtKind {
    ChangedTest,
    ChangedCheck,
    Suppression,
    Placeholder,
    TestAware,
    WeakTest,
    Reviewer,
}

impl fmt::Display for DoubtKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// What a doubt rests on. The final sweep closes it when that is gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Basis {
    /// Its files are not as they were before the task.
    ChangedFiles,
    /// Its tests do not pass.
    Tests,
    /// This line of code.
    Line(String),
    /// A file hint holds only in form.
    FileHint,
    /// A model's judgement, which only a person can overrule.
    Opinion,
    /// The reviewer did not answer, which the agent cannot mend.
    NoAnswer,
}

impl Doubt {
    pub(crate) fn new(kind: DoubtKind, path: &str, sentence: String, basis: Basis) -> Self {
        Self {
            kind,
            path: path.to_owned(),
            line: None,
            sentence,
            hunk: String::new(),
            output: String::new(),
            tests: Vec::new(),
            other_paths: Vec::new(),
            explanation: None,
            basis,
        }
    }

    /// Its path, with its line if it has one.
    pub fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.path),
            None => self.path.clone(),
        }
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.path).chain(&self.other_paths)
    }

    pub(crate) fn is_for_the_agent(&self) -> bool {
        self.basis != Basis::NoAnswer
    }

    /// The agent is sent back once for each of these.
    pub(crate) fn topic(&self) -> String {
        format!("{} {}", self.kind, self.path)
    }

    /// Equal for the same evidence. Accepting a doubt accepts only that evidence.
    pub(crate) fn digest(&self) -> String {
        let evidence = (self.topic(), &self.sentence, &self.hunk, &self.tests);
        let digest = Sha256::digest(serde_json::json!(evidence).to_string());
        hex::encode(&digest[..16])
    }
}

/// A doubt that awaits a person, or that one has accepted. Its address is `TASK:dNUMBER`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HeldDoubt {
    pub number: u32,
    #[serde(flatten)]
    pub doubt: Doubt,
}
