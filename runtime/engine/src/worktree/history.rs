//! The snapshots of an earlier or a live run, for the commands that read what its tasks changed.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use zurdo_compiler::CONFIG_PATH;
use zurdo_host::git::{ChangeKind, Git, Snapshots, TreeId, Trees};
use zurdo_host::{TempFolder, names};

use super::transfer::shown;
use crate::error::Writing;
use crate::model::{TaskRecord, Work, WorkPeriod};
use crate::state::StateFolder;
use crate::{Cause, Error, Prd, Project, Result};

pub(crate) struct History {
    snapshots: Snapshots,
    root: PathBuf,
    /// The files that git does not ignore now.
    visible: HashSet<OsString>,
    /// No task may change these, so a change to them is the user's.
    inputs: [String; 2],
    _scratch: TempFolder,
}

impl History {
    /// `has_lock` says that no run of the PRD is using its index.
    pub(crate) fn open(project: &Project, prd: &Prd, has_lock: bool) -> Result<Self> {
        if !project.is_in_git() {
            return Err(Error::new(
                Cause::NoBaseline,
                "what a task changed is known only in a git work tree, and this folder is in none",
                "run `git init` before the next run",
            ));
        }
        let folder = StateFolder::of(project, prd);
        let scratch = TempFolder::new("history").writing(&std::env::temp_dir())?;
        let store = project.snapshot_store();
        let index = if has_lock {
            store.join(format!("{}.index", folder.slug()))
        } else {
            scratch.path().join("index")
        };
        let snapshots = Snapshots::new(project.workspace(), &store, index);
        snapshots.store().open().writing(&store)?;
        snapshots.leave_out(&folder.read_baseline().unwrap_or_default().ignored);
        let files = Git::of(project.workspace()).files();
        Ok(Self {
            snapshots,
            root: project.root().to_owned(),
            visible: files
                .map_err(Error::without_baseline)?
                .into_keys()
                .collect(),
            inputs: [prd.name().to_owned(), CONFIG_PATH.to_owned()],
            _scratch: scratch,
        })
    }

    pub(crate) fn trees(&self) -> &Trees {
        self.snapshots.trees()
    }

    /// The working tree as it is.
    pub(crate) fn now(&self) -> Result<TreeId> {
        self.snapshots.take().map_err(Error::without_baseline)
    }

    /// What a period of the task `id` changed in the user's tree. `None` if that is nothing.
    pub(crate) fn change_of(&self, id: &str, period: &WorkPeriod) -> Result<Option<Work>> {
        let mut now = None;
        if period.to.is_none() && !period.is_in_copy {
            now = Some(self.now()?);
        }
        let Some(work) = period.in_user_tree(now.as_ref()) else {
            return Ok(None);
        };
        let work = self.without_others_files(&work).map_err(|error| {
            if self.snapshots.recover(&work.from) && self.snapshots.recover(&work.to) {
                return error;
            }
            Error::new(
                Cause::NoBaseline,
                format!("the snapshots of what {id} changed are gone"),
                "the patches of its attempts are in the folder that `zurdo state where PRD` names",
            )
        })?;
        Ok((work.from != work.to).then_some(work))
    }

    /// All that these tasks changed, without what happened between their periods. It has several
    /// parts only where a period builds on what someone else did in between.
    pub(crate) fn net_change<'t>(
        &self,
        tasks: impl IntoIterator<Item = (&'t str, &'t TaskRecord)>,
    ) -> Result<Vec<Work>> {
        let mut periods = Vec::new();
        for (id, record) in tasks {
            periods.extend(record.periods.iter().map(|period| (id, period)));
        }
        periods.sort_by_key(|(_, period)| period.landed_at());
        let mut parts: Vec<Work> = Vec::new();
        for (id, period) in periods {
            let Some(work) = self.change_of(id, period)? else {
                continue;
            };
            if let Some(last) = parts.last_mut()
                && let Ok(Ok(joined)) = self.apply(&last.to, &work.from, &work.to)
            {
                last.to = joined;
            } else {
                parts.push(work);
            }
        }
        parts.retain(|work| work.from != work.to);
        Ok(parts)
    }

    pub(crate) fn paths_of(&self, work: &Work) -> Result<Vec<String>> {
        let paths = self.trees().changed_paths(&work.from, &work.to);
        paths.map_err(Error::without_baseline)
    }

    pub(crate) fn without_files(&self, work: &Work, paths: &[String]) -> Result<Work> {
        let from = work.from.clone();
        let mut to = work.to.clone();
        if !paths.is_empty() {
            let reverted = self
                .trees()
                .revert(&from, &to, |it| paths.contains(&it.path));
            to = reverted.map_err(Error::without_baseline)?;
        }
        Ok(Work { from, to })
    }

    /// The files that these tasks changed, and that are now as they were before them.
    pub(crate) fn missing_work<'t>(
        &self,
        tasks: impl IntoIterator<Item = (&'t str, &'t TaskRecord)>,
    ) -> Result<Vec<String>> {
        let now = self.now()?;
        let mut missing = Vec::new();
        for work in self.net_change(tasks)? {
            let mut paths = self.paths_of(&work)?;
            let to = now.clone();
            let still_changed = HashSet::<String>::from_iter(self.paths_of(&Work { to, ..work })?);
            paths.retain(|path| !still_changed.contains(path));
            missing.extend(paths);
        }
        Ok(missing)
    }

    /// `prefix` is a folder to put before each path.
    pub(crate) fn patch(&self, parts: &[Work], prefix: Option<&Path>) -> Result<Vec<u8>> {
        let mut patch = Vec::new();
        for Work { from, to } in parts {
            let part = self.trees().patch(from, to, prefix);
            patch.extend(part.map_err(Error::without_baseline)?);
        }
        Ok(patch)
    }

    /// Leaves out the PRD, the config, and the files that only seem deleted because they became
    /// ignored.
    pub(crate) fn without_others_files(&self, work: &Work) -> Result<Work> {
        let to = self.trees().revert(&work.from, &work.to, |change| {
            let has_become_ignored =
                change.kind == ChangeKind::Deleted && self.is_ignored(&change.path);
            has_become_ignored || self.inputs.contains(&change.path)
        });
        Ok(Work {
            from: work.from.clone(),
            to: to.map_err(Error::without_baseline)?,
        })
    }

    fn is_ignored(&self, path: &str) -> bool {
        let path = names::to_path(path);
        let file = self.root.join(&path);
        let is_there = file.symlink_metadata().is_ok_and(|it| !it.is_dir());
        let is_behind_link = file
            .parent()
            .is_some_and(|it| it.canonicalize().ok().as_deref() != Some(it));
        is_there && !is_behind_link && !self.visible.contains(path.as_os_str())
    }

    /// `tree` with the change from `from` to `to`, or else the files in which the two clash.
    pub(crate) fn apply(
        &self,
        tree: &TreeId,
        from: &TreeId,
        to: &TreeId,
    ) -> Result<Result<TreeId, Vec<String>>> {
        let merged = self.trees().merge(from, tree, to);
        let merged = merged.map_err(|error| self.cannot_merge(error, Error::without_baseline))?;
        if merged.conflicts.is_empty() {
            Ok(Ok(merged.tree))
        } else {
            Ok(Err(shown(&merged.conflicts)))
        }
    }

    /// `otherwise` explains the error, unless git is too old.
    pub(super) fn cannot_merge(
        &self,
        error: io::Error,
        otherwise: fn(io::Error) -> Error,
    ) -> Error {
        if self.trees().git().can_merge_trees().unwrap_or(true) {
            return otherwise(error);
        }
        Error::git_too_old("separating a task's changes from later ones", "upgrade git")
    }
}
