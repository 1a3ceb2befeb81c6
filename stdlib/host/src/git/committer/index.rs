//! Bringing the user's index along with new commits.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Committer;
use super::blobs::{self, index_entries};
use crate::git::trees::Blob;
use crate::git::{TreeId, fields};

/// Both are input for `git update-index --index-info`.
pub(super) struct Update {
    forwards: Vec<u8>,
    backwards: Vec<u8>,
}

impl Update {
    /// Merges the change from `old` to `new` with what the user has staged. Where the two clash,
    /// the entry stays: the user has then staged the file with later changes.
    pub(super) fn new(committer: &Committer, old: &TreeId, new: &TreeId) -> io::Result<Self> {
        let Committer { git, trees, .. } = committer;
        let mut staged = HashMap::new();
        for entry in git.index_entries()? {
            let line = String::from_utf8_lossy(&entry.line).into_owned();
            if let [mode, id, ..] = line.split(' ').collect::<Vec<_>>()[..] {
                staged.insert(entry.path, Blob::new(mode, id));
            }
        }
        // `git add --intent-to-add` stages no content.
        let args = ["diff-files", "--diff-filter=A", "--name-only", "-z"];
        for path in fields(&git.run(&args, &[])?) {
            staged.remove(Path::new(OsStr::from_bytes(path)));
        }

        let edits = trees.edits(old, new)?;
        let mut paths: Vec<&Path> = edits.iter().map(|edit| &*edit.path).collect();
        let ours = blobs::put(trees, old, paths.iter().map(|&it| (it, staged.get(it))))?;
        let merged = trees.merge(old, &ours, new)?;
        paths.retain(|path| !merged.conflicts.iter().any(|it| it == path));
        let result = blobs::of(trees, &merged.tree)?;
        Ok(Self {
            forwards: index_entries(old, paths.iter().map(|&it| (it, result.get(it)))),
            backwards: index_entries(old, paths.iter().map(|&it| (it, staged.get(it)))),
        })
    }

    pub(super) fn apply(&self, committer: &Committer) -> io::Result<()> {
        write(committer, &self.forwards)
    }

    pub(super) fn take_back(&self, committer: &Committer) -> io::Result<()> {
        write(committer, &self.backwards)
    }
}

fn write(committer: &Committer, entries: &[u8]) -> io::Result<()> {
    let args = ["update-index", "--replace", "-z", "--index-info"];
    committer.when_unlocked(&args, entries)?;
    // The new entries have no file times yet. This fails only for files that differ.
    let _ = committer.git.run(&["update-index", "-q", "--refresh"], &[]);
    Ok(())
}
