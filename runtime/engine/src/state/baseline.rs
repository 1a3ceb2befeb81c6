//! The `baseline` file.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_host::IgnoreRules;
use zurdo_host::git::TreeId;

use super::SuiteIndex;
use crate::model::SuiteBaseline;
use crate::project::globs::Scope;

/// The trees are in the private store, and `None` outside git.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Baseline {
    pub run_tree: Option<TreeId>,
    /// Whether the working tree had uncommitted changes.
    pub dirty: bool,
    pub captured_at: Timestamp,
    pub git_version: Option<String>,
    /// The commit that was checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The branch on which the latest invocation began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The latest invocation stopped because git had put other files into the tree.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_tree_moved: bool,
    /// The latest invocation had hidden checks. Where they are is not for the agent to read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub had_hidden_checks: bool,
    /// Where the latest task began.
    pub task_tree: Option<TreeId>,
    pub task_id: Option<String>,
    /// What is frozen for every task.
    pub protected: Scope,
    /// What the coverage gate measures.
    pub measured: Scope,
    /// The rules that say which files structural hints see.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub indexed: Option<IgnoreRules>,
    /// What git ignored when an invocation began. It is the user's, so no patch may show or delete
    /// it.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub ignored: BTreeSet<String>,
    /// How the suites stood on `run_tree`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suites_at_start: Option<SuiteBaseline>,
    #[serde(skip_serializing_if = "SuiteIndex::is_empty")]
    pub suite_index: SuiteIndex,
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, serde_json::Value>,
}
