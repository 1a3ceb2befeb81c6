//! What a work tree has checked out, and how git has moved it since an earlier look.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Git;

/// How a stash's message names a detached `HEAD`.
const NO_BRANCH: &str = "(no branch)";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position {
    /// `None` if `HEAD` is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<String>,
    pub operation: Option<Operation>,
    /// The stashes that were made on this branch. The others may be another work tree's.
    stashes: BTreeSet<String>,
    reflog_length: usize,
}

/// A git command that has stopped half way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    Rebase,
    Merge,
    CherryPick,
    Revert,
}

/// What git keeps in its directory during each operation.
const MARKERS: [(&str, Operation); 5] = [
    ("rebase-merge", Operation::Rebase),
    ("rebase-apply", Operation::Rebase),
    ("MERGE_HEAD", Operation::Merge),
    ("CHERRY_PICK_HEAD", Operation::CherryPick),
    ("REVERT_HEAD", Operation::Revert),
];

impl Operation {
    pub fn command(self) -> &'static str {
        match self {
            Self::Rebase => "rebase",
            Self::Merge => "merge",
            Self::CherryPick => "cherry-pick",
            Self::Revert => "revert",
        }
    }
}

/// A way in which git puts other files into a work tree. A commit is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Switched,
    Stashed,
    Rebased,
    Began(Operation),
}

impl Git {
    pub fn position(&self) -> io::Result<Position> {
        let directory = self.path(&["rev-parse", "--git-dir"])?;
        let branch = self.line(&["symbolic-ref", "--quiet", "HEAD"]).ok();
        let branch = branch.map(|name| name.trim_start_matches("refs/heads/").to_owned());
        let marker = MARKERS.iter().find(|it| directory.join(it.0).exists());
        let reflog_length = self.line(&["rev-list", "--walk-reflogs", "--count", "HEAD", "--"]);
        Ok(Position {
            commit: self.line(&["rev-parse", "--verify", "HEAD"]).ok(),
            operation: marker.map(|it| it.1),
            stashes: self.stashes_on(branch.as_deref().unwrap_or(NO_BRANCH)),
            reflog_length: reflog_length.unwrap_or_default().parse().unwrap_or(0),
            branch,
        })
    }

    /// The position cannot change unless one of these files does.
    pub fn files_of_position(&self) -> io::Result<Vec<PathBuf>> {
        let own = self.path(&["rev-parse", "--git-dir"])?;
        let common = self.path(&["rev-parse", "--git-common-dir"])?;
        let mut files = Vec::new();
        for name in ["HEAD", "logs/HEAD", "reftable/tables.list"] {
            files.push(own.join(name));
        }
        for (name, _) in MARKERS {
            files.push(own.join(name));
        }
        for name in ["logs/refs/stash", "reftable/tables.list"] {
            files.push(common.join(name));
        }
        Ok(files)
    }

    pub fn move_between(&self, earlier: &Position, now: &Position) -> Option<Move> {
        // Finishing what was under way is expected, and changes the branch too.
        if earlier.operation == Some(Operation::Rebase) {
            return None;
        }
        if let Some(operation) = now.operation
            && now.operation != earlier.operation
        {
            return Some(Move::Began(operation));
        }
        if now.branch != earlier.branch {
            return Some(Move::Switched);
        }
        if !now.stashes.is_subset(&earlier.stashes) {
            return Some(Move::Stashed);
        }
        if now.commit == earlier.commit {
            return None;
        }
        let count = now.reflog_length.saturating_sub(earlier.reflog_length);
        for entry in self.reflog("HEAD", "%gs", Some(count)).lines() {
            let action = entry.split(": ").next().unwrap_or_default();
            if action.ends_with("(start)") {
                return Some(Move::Rebased);
            }
            if action == "checkout" && now.branch.is_none() {
                return Some(Move::Switched);
            }
        }
        None
    }

    pub fn branches(&self) -> BTreeSet<String> {
        let args = ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"];
        let names = self.line(&args).unwrap_or_default();
        names.lines().map(str::to_owned).collect()
    }

    pub fn is_ancestor(&self, ancestor: &str, commit: &str) -> bool {
        let args = ["merge-base", "--is-ancestor", "--end-of-options"];
        self.run(&[&args[..], &[ancestor, commit]].concat(), &[])
            .is_ok()
    }

    fn stashes_on(&self, branch: &str) -> BTreeSet<String> {
        let mut stashes = BTreeSet::new();
        for entry in self.reflog("refs/stash", "%H %s", None).lines() {
            // The subject is `WIP on BRANCH: …` or `On BRANCH: …`.
            if let Some((start, _)) = entry.split_once(':')
                && start.ends_with(&format!(" {branch}"))
                && let Some((id, _)) = start.split_once(' ')
            {
                stashes.insert(id.to_owned());
            }
        }
        stashes
    }

    /// A line for each of the newest `count` entries. A ref without a log has none.
    fn reflog(&self, name: &str, format: &str, count: Option<usize>) -> String {
        let format = format!("--format={format}");
        let count = format!("--max-count={}", count.map_or(-1, |it| it as i64));
        let args = ["log", "--walk-reflogs", "--no-show-signature"];
        self.line(&[&args[..], &[&format, &count, name, "--"]].concat())
            .unwrap_or_default()
    }
}
