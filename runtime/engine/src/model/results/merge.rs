//! What became of work that was merged from a copy into the user's tree.

use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;

use crate::model::Finding;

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
    /// What other gates found red there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gate_findings: Vec<Finding>,
}

impl MergeResult {
    pub fn summary(&self) -> String {
        if self.passed {
            "its checks pass in the working tree too".to_owned()
        } else if !self.in_the_way.is_empty() {
            let paths = self.in_the_way.join(", ");
            format!("it would overwrite what git ignores: {paths}")
        } else if self.conflicts.is_empty() {
            "its checks fail in the working tree, so it was taken out again".to_owned()
        } else {
            let paths = self.conflicts.join(", ");
            format!("it conflicts with other changes to {paths}")
        }
    }
}
