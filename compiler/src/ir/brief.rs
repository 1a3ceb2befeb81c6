//! Searches for lints and editors. They have no timeout, so they leave out what could take long.

use std::cell::Cell;
use std::io;

use super::{FailureReason, FileCheck, FileFailure, RepoPath, Search};
use crate::{Entry, Tree};

/// The most work that one file may cost.
const MAX_STEPS: u64 = 1 << 27;

/// A tree that refuses to read a file over a size.
struct SmallFiles<'a> {
    tree: &'a dyn Tree,
    max_bytes: u64,
    has_refused: Cell<bool>,
}

impl Search {
    /// Runs `search` on the files that are small enough for this pattern. If it fails and a file
    /// was left out, the reason is [`FailureReason::Timeout`].
    pub(crate) fn briefly<T>(
        &self,
        tree: &dyn Tree,
        search: impl FnOnce(&dyn Tree) -> Result<T, FileFailure>,
    ) -> Result<T, FileFailure> {
        let small = SmallFiles {
            tree,
            max_bytes: MAX_STEPS / self.pattern.steps_per_byte(),
            has_refused: Cell::new(false),
        };
        let mut outcome = search(&small);
        if let Err(failure) = &mut outcome
            && failure.reason == FailureReason::TargetUnreadable
            && small.has_refused.get()
        {
            failure.reason = FailureReason::Timeout;
        }
        outcome
    }
}

impl FileCheck {
    pub(crate) fn evaluate_briefly(
        &self,
        tree: &dyn Tree,
        prd: Option<&RepoPath>,
    ) -> Result<(), FileFailure> {
        match self {
            Self::Grep(search) | Self::NoGrep(search) => {
                search.briefly(tree, |tree| self.evaluate(tree, prd))
            }
            Self::Exists(_) | Self::Absent(_) => self.evaluate(tree, prd),
        }
    }
}

impl Tree for SmallFiles<'_> {
    fn entry(&self, path: &RepoPath) -> Entry {
        self.tree.entry(path)
    }

    fn read(&self, path: &RepoPath) -> io::Result<Vec<u8>> {
        let bytes = self.tree.read(path)?;
        if bytes.len() as u64 > self.max_bytes {
            self.has_refused.set(true);
            let why = "it is too large to search here; `zurdo check` searches it";
            return Err(io::Error::other(why));
        }
        Ok(bytes)
    }

    fn files(&self, under: &str) -> io::Result<Vec<RepoPath>> {
        self.tree.files(under)
    }
}
