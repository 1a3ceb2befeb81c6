//! Putting work into a tree that someone may be editing, and taking it out again.

use std::io;
use std::path::{Path, PathBuf};

use zurdo_host::git::{Snapshots, TreeId};
use zurdo_host::names;

use super::{UserTree, Worktree};
use crate::model::{Events, MergeResult, Work};
use crate::state::{Merge, Recorder};
use crate::{Cause, Error, Result};

/// How often a merge starts over because the user saved one of its files just then.
const TRIES: usize = 3;
pub(crate) const PATHS_RECORDED: usize = 50;

pub(crate) struct Transfer<'a> {
    /// The user's tree, or a copy of it.
    pub into: &'a Worktree,
    pub user_tree: &'a UserTree<'a>,
    pub recorder: &'a Recorder<'a>,
}

impl Transfer<'_> {
    /// Returns what that changed in the tree, or why nothing was changed. `source` is the tree
    /// where the work was done, if it still exists.
    pub(crate) fn put_in(
        &self,
        work: &Work,
        source: Option<&Path>,
    ) -> Result<Result<Merge, MergeResult>> {
        let snapshots = self.snapshots()?;
        let trees = snapshots.trees();
        let staging = self.staging();
        let mut blocked = Vec::new();
        for _ in 0..TRIES {
            let before = snapshots.take().map_err(Error::without_baseline)?;
            let merged = trees
                .merge(&work.from, &before, &work.to)
                .map_err(cannot_merge)?;
            if !merged.conflicts.is_empty() {
                let conflicts = shown(&merged.conflicts);
                return Ok(Err(MergeResult {
                    conflicts,
                    ..MergeResult::default()
                }));
            }
            let switch = trees
                .switch(&before, &merged.tree, &staging)
                .map_err(cannot_merge)?;
            blocked = switch.obstacles();
            if !blocked.is_empty() {
                continue;
            }
            let merge = Merge {
                work: Work {
                    from: before,
                    to: merged.tree,
                },
                modes_before: switch.modes_in(self.into.root()),
                spared: switch.done_already().iter().map(names::to_text).collect(),
                head: self.into.head(),
            };
            if self.is_into_user_tree() {
                self.recorder.repository.require_unmoved()?;
                self.user_tree.copies.note_merging(Some(merge.clone()))?;
            }
            let modes = source.map(|root| switch.modes_in(root)).unwrap_or_default();
            let not_written = switch.carry_out(&modes);
            if self.is_into_user_tree() {
                self.user_tree.accept_frozen_changes(&merge.work)?;
            }
            if not_written.as_ref().is_ok_and(Vec::is_empty) {
                return Ok(Ok(merge));
            }
            self.take_out(&merge)?;
            blocked = not_written.map_err(cannot_merge)?;
        }
        let (conflicts, in_the_way) = shown(&blocked)
            .into_iter()
            .partition(|path| snapshots.holds(path));
        Ok(Err(MergeResult {
            conflicts,
            in_the_way,
            ..MergeResult::default()
        }))
    }

    /// Makes the latest merge stay, even if the run is killed.
    pub(crate) fn keep(&self) -> Result<()> {
        if self.is_into_user_tree() {
            self.user_tree.copies.note_merging(None)?;
        }
        Ok(())
    }

    pub(crate) fn take_out(&self, merge: &Merge) -> Result<()> {
        let undone = undo(
            self.snapshots()?,
            merge,
            &self.staging(),
            &self.recorder.events,
        );
        if !self.is_into_user_tree() {
            return undone;
        }
        if let Err(error) = undone {
            // No other merge may replace this one's note until the next run has undone it.
            self.user_tree.halt.stop_merging(error.clone());
            return Err(error);
        }
        self.user_tree.accept_frozen_changes(&merge.work)?;
        self.user_tree.copies.note_merging(None)
    }

    fn is_into_user_tree(&self) -> bool {
        self.into.copy.is_none()
    }

    fn snapshots(&self) -> Result<&Snapshots> {
        match &self.into.snapshots {
            Some(snapshots) => Ok(snapshots),
            None => Err(Error::without_baseline(io::ErrorKind::NotFound.into())),
        }
    }

    fn staging(&self) -> PathBuf {
        match &self.into.copy {
            Some(copy) => copy.scratch().join(".zurdo-merging"),
            None => self.recorder.folder().staging(),
        }
    }
}

/// Takes out as much of `merge` as is in the tree, and keeps what anyone has done to its files
/// since.
pub(super) fn undo(
    snapshots: &Snapshots,
    merge: &Merge,
    staging: &Path,
    events: &Events,
) -> Result<()> {
    let left = undo_what_can_be(snapshots, merge, staging).map_err(cannot_merge)?;
    if !left.is_empty() {
        let files = shown(&left).join(", ");
        events.warn_once(
            &format!("a merge could not be taken out of files that were edited meanwhile: {files}"),
            "you or a hint did that, and they are left with both changes; look at them",
        );
    }
    Ok(())
}

/// Returns the files that keep their part of the merge.
fn undo_what_can_be(
    snapshots: &Snapshots,
    merge: &Merge,
    staging: &Path,
) -> io::Result<Vec<PathBuf>> {
    let trees = snapshots.trees();
    let Work {
        from: before,
        to: after,
    } = &merge.work;
    let spared: Vec<PathBuf> = merge.spared.iter().map(|it| names::to_path(it)).collect();
    let switch = |from: &TreeId, to: &TreeId, except: &[PathBuf]| {
        trees
            .switch(from, to, staging)?
            .leaving_out(except)
            .leaving_out(&spared)
            .carry_out(&merge.modes_before)
    };
    let mut left = switch(after, before, &[])?;
    for _ in 0..TRIES {
        if left.is_empty() {
            break;
        }
        let now = snapshots.take()?;
        let merged = trees.merge(after, &now, before)?;
        // Only a clash within a file can be told apart from the rest of the merge.
        if merged.conflicts.iter().all(|path| left.contains(path)) {
            left = switch(&now, &merged.tree, &merged.conflicts)?;
            left.extend(merged.conflicts);
        }
    }
    Ok(left)
}

pub(crate) fn shown(paths: &[PathBuf]) -> Vec<String> {
    paths
        .iter()
        .take(PATHS_RECORDED)
        .map(names::to_text)
        .collect()
}

fn cannot_merge(error: io::Error) -> Error {
    let message = format!("cannot merge into the working tree: {error}");
    let help =
        "check the disk space and that you may write there, then run again; the work is kept";
    Error::new(Cause::Io, message, help).unless_store_is_damaged(&error)
}
