//! The last gate of a parallel run: work that is green in its copy must also fit, and pass in, the user's tree.

use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MergeResult {
    pub passed: bool,
    /// The files that were also changed there, in a way that does not fit.
    pub conflicts: Vec<String>,
    /// The files that git ignores there, and that it would overwrite.
    pub in_the_way: Vec<String>,
    /// The hints and standing rules that are red only there.
    pub failures: Vec<HintResult>,
    pub frozen_violations: Vec<String>,
}

impl MergeResult {
    pub fn summary(&self) -> String {
        match (self.passed, &self.conflicts[..]) {
            (true, _) => "its checks pass in the working tree too".to_owned(),
            _ if !self.in_the_way.is_empty() => {
                format!(
                    "it would overwrite what git ignores: {}",
                    self.in_the_way.join(", ")
                )
            }
            (_, []) => "its checks fail in the working tree, so it was taken out again".to_owned(),
            (_, conflicts) => format!(
                "it conflicts with other changes to {}",
                conflicts.join(", ")
            ),
        }
    }
}
