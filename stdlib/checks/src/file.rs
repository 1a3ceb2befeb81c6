//! `file-exists`, `file-absent`, `grep` and `no-grep`, on the working tree.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use zurdo_compiler::{Entry, FileCheck, RepoPath, Tree};

use crate::{DiskTree, HintResult};

/// Once `is_abandoned` is set, no further file is searched.
pub(crate) fn run(
    check: &FileCheck,
    disk: &DiskTree,
    prd: Option<&RepoPath>,
    is_abandoned: &AtomicBool,
) -> HintResult {
    match check.evaluate(&UntilAbandoned { disk, is_abandoned }, prd) {
        Ok(()) => HintResult::green(),
        Err(failure) => HintResult::red(failure.reason, &failure.message),
    }
}

struct UntilAbandoned<'a> {
    disk: &'a DiskTree,
    is_abandoned: &'a AtomicBool,
}

impl Tree for UntilAbandoned<'_> {
    fn entry(&self, path: &RepoPath) -> Entry {
        self.disk.entry(path)
    }

    fn read(&self, path: &RepoPath) -> io::Result<Vec<u8>> {
        if self.is_abandoned.load(Ordering::Relaxed) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.disk.read(path)
    }

    fn files(&self, under: &str) -> io::Result<Vec<RepoPath>> {
        self.disk.files(under)
    }
}
