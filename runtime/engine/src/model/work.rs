//! A task's work, as snapshots of the tree before and after it.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_host::git::TreeId;

use super::MergeResult;

/// What changed from one snapshot to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Work {
    pub from: TreeId,
    pub to: TreeId,
}

/// The snapshots between which every change to the tree is one task's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WorkPeriod {
    pub started_at: Timestamp,
    pub from: TreeId,
    /// `None` while the work goes on, and after a kill.
    pub to: Option<TreeId>,
    /// It was ended by the run after a kill, so it may hold edits of the user's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ended_late: bool,
    /// The work was done in a copy, and has not been merged.
    #[serde(
        default,
        rename = "is_apart",
        skip_serializing_if = "std::ops::Not::not"
    )]
    pub is_in_copy: bool,
    /// What merging it changed in the user's tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub landing: Option<Landing>,
    /// It was done on a worker, so only the final sweep vouches for its slow gates.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_from_worker: bool,
    /// The task had passed with this work, and was reopened later.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_passed: bool,
    /// The commits that an agent or the user made in the user's tree during it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commits_meanwhile: Option<CommitRange>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<CommitMark>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CommitRange {
    /// `None` before the first commit.
    pub from: Option<String>,
    pub to: String,
}

/// The commit that zurdo made for some work. It has no id if there was nothing left to commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CommitMark {
    pub id: Option<String>,
    pub author_time: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Landing {
    pub at: Timestamp,
    #[serde(flatten)]
    pub work: Work,
}

impl WorkPeriod {
    pub(super) fn open(from: TreeId, is_in_copy: bool, now: Timestamp) -> Self {
        Self {
            started_at: now,
            from,
            to: None,
            ended_late: false,
            is_in_copy,
            landing: None,
            is_from_worker: false,
            has_passed: false,
            commits_meanwhile: None,
            commit: None,
        }
    }

    /// What it changed in the user's tree. Work that is still going on ends at `now`.
    pub(crate) fn in_user_tree(&self, now: Option<&TreeId>) -> Option<Work> {
        if self.is_in_copy {
            return None;
        }
        if let Some(landing) = &self.landing {
            return Some(landing.work.clone());
        }
        Some(Work {
            from: self.from.clone(),
            to: self.to.as_ref().or(now)?.clone(),
        })
    }

    pub(crate) fn landed_at(&self) -> Timestamp {
        self.landing.as_ref().map_or(self.started_at, |it| it.at)
    }

    /// [`join`](Self::join), without what was done in a copy that was deleted unmerged.
    pub(crate) fn lasting(periods: &[Self], now: Option<&TreeId>) -> Vec<Work> {
        let mut periods = Vec::from_iter(periods);
        periods.retain(|period| !period.is_in_copy || period.to.is_none());
        Self::join(&periods, now)
    }

    /// The work of `periods`, joined where nothing happened in between. An open period ends at
    /// `now`, and is left out without it.
    pub(super) fn join(periods: &[&Self], now: Option<&TreeId>) -> Vec<Work> {
        let mut work = Vec::new();
        for joined in periods.chunk_by(|one, next| one.to.as_ref() == Some(&next.from)) {
            if let Some(to) = joined[joined.len() - 1].to.as_ref().or(now) {
                work.push(Work {
                    from: joined[0].from.clone(),
                    to: to.clone(),
                });
            }
        }
        work
    }
}

/// A task's work that is not in the user's tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Unmerged {
    /// A path from the repository's root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
    /// What the task goes on from when it is resumed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_resume: Option<Work>,
    /// Why its latest merge was refused, until an attempt has answered that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<MergeResult>,
    /// The agent calls of this budget whose work was refused.
    pub refused_calls: u32,
}

impl Unmerged {
    pub(super) fn is_empty(&self) -> bool {
        self.patch.is_none()
            && self.to_resume.is_none()
            && self.refusal.is_none()
            && self.refused_calls == 0
    }
}

/// Earlier work on a task, done in a copy, that the tree lacks. The agent is shown it.
pub(crate) struct LeftOut {
    /// As much as fits in a prompt.
    pub patch: Option<String>,
    pub is_cut: bool,
    pub path: Option<PathBuf>,
    pub refusal: Option<MergeResult>,
}
