//! What the checks found when they were repeated in the clean room.

use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;

use super::CommandResult;

/// The variables that a clean environment keeps, beside those that the message names after them.
pub(crate) const CLEAN_VARIABLES: [&str; 7] =
    ["PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR", "TERM"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CleanRoomResult {
    pub passed: bool,
    /// Whether it was a fresh copy, and not only a clean environment.
    pub copied: bool,
    /// The hints and standing rules that are red only here.
    pub failures: Vec<HintResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_setup: Option<CommandResult>,
}

impl CleanRoomResult {
    /// How the room differs from the working tree.
    pub fn difference(&self) -> String {
        let variables = format!(
            "only {}, LC_*, the toolchains' folders and `env_passthrough` set",
            CLEAN_VARIABLES.join(", ")
        );
        if self.copied {
            format!("a fresh copy without git-ignored files, with {variables}")
        } else {
            format!("the same tree, with {variables}")
        }
    }
}
