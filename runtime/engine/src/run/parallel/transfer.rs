//! Putting work into a tree that someone may be editing, and taking it out again.

use std::io;
use std::path::{Path, PathBuf};

use zurdo_host::git::{Git, Snapshots, TreeId};

use crate::gates::MergeResult;
use crate::run::Run;
use crate::run::site::Site;
use crate::state::{Merge, Work};
use crate::{Cause, Error, Event, Observer, Result};

/// How often a merge starts over because the user saved one of its files just then.
const TRIES: usize = 3;
pub(super) const PATHS_RECORDED: usize = 50;

impl Run<'_> {
    /// What that changed in the site, or why nothing was. `source` is the tree where the work was done, if it lasts.
    pub(super) fn bring_into(
        &self,
        site: &Site,
        work: &Work,
        source: Option<&Path>,
    ) -> Result<Result<Merge, MergeResult>> {
        let snapshots = site
            .snapshots
            .as_ref()
            .ok_or_else(|| Error::without_baseline(io::ErrorKind::NotFound.into()))?;
        let (trees, staging) = (snapshots.trees(), self.staging(site));
        let mut blocked = Vec::new();
        for _ in 0..TRIES {
            let before = snapshots.take().map_err(Error::without_baseline)?;
            let merged = trees
                .merge(&work.from, &before, &work.to)
                .map_err(cannot_merge)?;
            if !merged.conflicts.is_empty() {
                return Ok(Err(MergeResult {
                    conflicts: shown(&merged.conflicts),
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
                modes_before: switch.modes_in(site.root()),
                spared: switch
                    .done_already()
                    .iter()
                    .map(|path| path.display().to_string())
                    .collect(),
                head: head(site),
            };
            if site.copy.is_none() {
                self.note_merging(Some(merge.clone()))?;
            }
            let modes = source.map(|root| switch.modes_in(root)).unwrap_or_default();
            let outcome = switch.carry_out(&modes);
            self.accept_in_originals(site, &merge.work)?;
            match outcome {
                Ok(left) if left.is_empty() => return Ok(Ok(merge)),
                outcome => {
                    self.take_out(site, &merge)?;
                    blocked = outcome.map_err(cannot_merge)?;
                }
            }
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

    pub(super) fn take_out(&self, site: &Site, merge: &Merge) -> Result<()> {
        let undone = site
            .snapshots
            .iter()
            .try_for_each(|snapshots| undo(snapshots, merge, &self.staging(site), self));
        if site.copy.is_some() {
            return undone;
        }
        // Its note must stand until the next run has undone it.
        undone.inspect_err(|error| _ = self.crew.spoilt.get_or_init(|| error.clone()))?;
        self.accept_in_originals(site, &merge.work)?;
        self.note_merging(None)
    }

    fn staging(&self, site: &Site) -> PathBuf {
        site.copy.as_ref().map_or_else(
            || self.store.folder.staging(),
            |copy| copy.scratch().join(".zurdo-merging"),
        )
    }
}

pub(super) fn head(site: &Site) -> Option<String> {
    Git::of(&site.workspace)
        .line(&["rev-parse", "--verify", "HEAD"])
        .ok()
}

/// Takes out as much of `merge` as is in the tree, and keeps what anyone has done to its files since.
pub(super) fn undo(
    snapshots: &Snapshots,
    merge: &Merge,
    staging: &Path,
    observer: &dyn Observer,
) -> Result<()> {
    let (
        trees,
        Work {
            from: before,
            to: after,
        },
    ) = (snapshots.trees(), &merge.work);
    let spared: Vec<PathBuf> = merge.spared.iter().map(PathBuf::from).collect();
    let switch = |from: &TreeId, to: &TreeId, but: &[PathBuf]| {
        trees
            .switch(from, to, staging)?
            .leaving_out(but)
            .leaving_out(&spared)
            .carry_out(&merge.modes_before)
    };
    let attempt = || -> io::Result<Vec<PathBuf>> {
        let mut left = switch(after, before, &[])?;
        for _ in 0..TRIES {
            if left.is_empty() {
                break;
            }
            let now = snapshots.take()?;
            let merged = trees.merge(after, &now, before)?;
            // Only a clash within a file can be told apart from the rest of the merge.
            if merged.conflicts.iter().all(|path| left.contains(path)) {
                left = [
                    switch(&now, &merged.tree, &merged.conflicts)?,
                    merged.conflicts,
                ]
                .concat();
            }
        }
        Ok(left)
    };
    let left = attempt().map_err(cannot_merge)?;
    if !left.is_empty() {
        observer.observe(&Event::Warning {
            message: &format!(
                "a merge could not be taken out of files that were edited meanwhile: {}",
                shown(&left).join(", ")
            ),
            help: "you or a hint did that, and they are left with both changes; look at them",
        });
    }
    Ok(())
}

fn shown(paths: &[PathBuf]) -> Vec<String> {
    paths
        .iter()
        .take(PATHS_RECORDED)
        .map(|path| path.display().to_string())
        .collect()
}

fn cannot_merge(error: io::Error) -> Error {
    let help =
        "check the disk space and that you may write there, then run again; the work is kept";
    Error::new(
        Cause::Io,
        format!("cannot merge into the working tree: {error}"),
        help,
    )
}
