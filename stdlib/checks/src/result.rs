//! The verdict on one hint, in the shape that `prd.json` stores.

use serde::{Deserialize, Serialize};
use zurdo_compiler::{Check, FailureReason, Hint};

/// How much of the end of each output stream a result keeps.
pub(crate) const OUTPUT_LIMIT: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HintResult {
    pub hint: String,
    pub passed: bool,
    pub duration_ms: u64,
    pub exit_code: Option<i32>,
    pub stdout_truncated: Option<String>,
    /// Also holds zurdo's own explanation of a failure.
    pub stderr_truncated: Option<String>,
    pub timed_out: bool,
    pub stdout_bytes: u64,
    pub stderr_bytes: u64,
    /// A [`FailureReason`], as text because a stored record may hold one that this version does not know.
    pub failure_reason: Option<String>,
    pub evidence_modified: Option<bool>,
    /// What the code index found, for a structural hint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub structural: Option<Box<crate::structural::Finding>>,
    /// Why a pass proves less than it seems to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}

impl HintResult {
    /// What records call a `[manual]` hint.
    pub const MANUAL: &str = "[manual]";

    /// The text by which records name `hint`.
    pub fn name_of(hint: &Hint) -> &str {
        if hint.check == Check::Manual {
            Self::MANUAL
        } else {
            &hint.source
        }
    }

    pub fn is_manual(&self) -> bool {
        self.hint == Self::MANUAL
    }

    /// Why it is red, in a few words.
    pub fn reason(&self) -> String {
        let reason = self.failure_reason.as_deref().unwrap_or("failed");
        self.exit_code
            .filter(|&code| code != 0)
            .map_or(reason.to_owned(), |code| {
                format!("{reason}, exit code {code}")
            })
    }

    /// The kept ends of stdout and stderr, in that order.
    pub fn output(&self) -> String {
        let streams = [&self.stdout_truncated, &self.stderr_truncated]
            .into_iter()
            .flatten();
        streams
            .map(|text| text.trim_end())
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub(crate) fn green() -> Self {
        Self {
            passed: true,
            ..Self::default()
        }
    }

    pub(crate) fn red(reason: FailureReason, message: &str) -> Self {
        let mut result = Self::default();
        result.fail(reason, message);
        result
    }

    /// Turns the result red, and appends `message`.
    pub fn fail(&mut self, reason: FailureReason, message: &str) {
        self.passed = false;
        self.timed_out = reason == FailureReason::Timeout;
        self.failure_reason = Some(reason.as_str().to_owned());
        self.append(message);
    }

    /// Adds `message` after whatever the check itself printed.
    pub fn append(&mut self, message: &str) {
        if !message.is_empty() {
            let before = self
                .stderr_truncated
                .take()
                .map(|text| format!("{}\n", text.trim_end()))
                .unwrap_or_default();
            self.stderr_truncated =
                Some(zurdo_host::last_bytes(&(before + message), OUTPUT_LIMIT).to_owned());
        }
    }
}
