//! A tree that agents work in, with what watches over it.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use zurdo_host::git::{Git, Snapshots, TreeId, Trees};
use zurdo_host::process::Leftovers;
use zurdo_host::{Workspace, locked, names};
use zurdo_index::Lumen;

use super::watch::Watch;
use super::{JobCopy, sandbox};
use crate::model::{HintCaches, TaskRecord, Violation};
use crate::project::globs::Scope;
use crate::{Error, Result};

pub(crate) struct Worktree {
    pub workspace: Workspace,
    /// `None` outside git.
    pub snapshots: Option<Snapshots>,
    /// `None` if no hint needs it.
    pub index: Option<Arc<Lumen>>,
    pub(super) watch: Mutex<Watch>,
    green_hints: Mutex<GreenHints>,
    /// What agents left running. It comes before `copy`, so that it ends before the copy goes.
    pub processes: Processes,
    /// `None` for the user's tree.
    pub copy: Option<JobCopy>,
}

/// The hints that this process saw pass since the last agent call, and the tree that the call left.
#[derive(Default)]
struct GreenHints {
    tree: Option<TreeId>,
    caches: HintCaches,
}

impl Worktree {
    pub(crate) fn new(workspace: Workspace, snapshots: Option<Snapshots>) -> Self {
        Self {
            workspace,
            snapshots,
            index: None,
            watch: Mutex::default(),
            green_hints: Mutex::default(),
            processes: Processes::default(),
            copy: None,
        }
    }

    pub(crate) fn root(&self) -> &Path {
        self.workspace.root()
    }

    pub(crate) fn git(&self) -> Git {
        Git::of(&self.workspace)
    }

    /// The commit that is checked out.
    pub(super) fn head(&self) -> Option<String> {
        self.git().line(&["rev-parse", "--verify", "HEAD"]).ok()
    }

    pub(crate) fn trees(&self) -> Option<&Trees> {
        self.snapshots.as_ref().map(Snapshots::trees)
    }

    pub(crate) fn snapshot(&self) -> Result<Option<TreeId>> {
        match &self.snapshots {
            Some(snapshots) => Ok(Some(snapshots.take().map_err(Error::without_baseline)?)),
            None => Ok(None),
        }
    }

    pub(crate) fn latest_snapshot(&self) -> Option<TreeId> {
        self.snapshots.as_ref()?.latest()
    }

    /// Whether an earlier run's snapshot is still in the store.
    pub(crate) fn has_snapshot(&self, tree: &TreeId) -> bool {
        self.snapshots.as_ref().is_some_and(|it| it.recover(tree))
    }

    /// From now on these files must stay as they are, whichever task is worked on.
    pub(crate) fn protect(&self, scope: Scope) {
        *locked(&self.watch) = Watch::new(self.root(), scope);
    }

    /// Has the sandbox, if there is one, keep the files that are frozen now from being written.
    pub(crate) fn mount_frozen_files(&self) -> Result<()> {
        if !self.workspace.is_sandboxed() {
            return Ok(());
        }
        let violations = self.violations();
        let mut paths = locked(&self.watch).frozen_paths(&violations);
        paths.retain(|path| self.root().join(path).exists());
        sandbox::require_few(self.root(), &paths)?;
        self.workspace.freeze(paths);
        Ok(())
    }

    /// For a copy: what was brought or set up, and is no part of a snapshot.
    pub(crate) fn ignored_at_start(&self) -> Option<BTreeSet<String>> {
        self.copy.as_ref().map(JobCopy::ignored)
    }

    /// The files of `measured` that a task has put out of git's sight with a new ignore rule.
    pub(crate) fn hidden_files(&self, measured: &Scope, record: &TaskRecord) -> BTreeSet<String> {
        let (Some(snapshots), Some(first)) = (&self.snapshots, record.periods.first()) else {
            return BTreeSet::new();
        };
        let is_recent = |path: &str| match self.root().join(names::to_path(path)).metadata() {
            Ok(metadata) => metadata.ctime() + 1 >= first.started_at.as_second(),
            Err(_) => false,
        };
        let mut hidden = measured.list(self.root());
        hidden.retain(|path| !snapshots.holds(path) && is_recent(path));
        hidden
    }

    pub(crate) fn watch(&self) -> Watch {
        locked(&self.watch).clone()
    }

    /// Goes on with the watch of another process.
    pub(crate) fn take_over(&self, watch: Watch) {
        *locked(&self.watch) = watch;
    }

    pub(crate) fn violations(&self) -> Vec<Violation> {
        locked(&self.watch).inspect(self.root())
    }

    /// Forgets every verdict so far, and takes the snapshot that later ones are about.
    pub(crate) fn restart_verdicts(&self) -> Result<Option<TreeId>> {
        self.forget_verdicts();
        let tree = self.snapshot()?;
        if let Some(Err(error)) = self.snapshots.as_ref().map(Snapshots::pack_if_grown) {
            tracing::debug!("the snapshots are not packed: {error}");
        }
        locked(&self.green_hints).tree.clone_from(&tree);
        Ok(tree)
    }

    pub(crate) fn forget_verdicts(&self) {
        *locked(&self.green_hints) = GreenHints::default();
    }

    pub(crate) fn remember_verdicts(&self, verdicts: HintCaches) {
        locked(&self.green_hints).caches.keep_green(verdicts);
    }

    /// What is known to pass on the tree as it is now.
    pub(crate) fn green_hints(&self) -> Result<HintCaches> {
        let now = self.snapshot()?;
        let green = locked(&self.green_hints);
        if now.is_some() && now == green.tree {
            Ok(green.caches.clone())
        } else {
            Ok(HintCaches::default())
        }
    }
}

/// What commands left running. It ends when this is dropped.
#[derive(Default)]
pub(crate) struct Processes(Mutex<Vec<Leftovers>>);

impl Processes {
    pub(crate) fn keep(&self, leftovers: Option<Leftovers>) {
        let mut kept = locked(&self.0);
        kept.retain_mut(Leftovers::are_running);
        kept.extend(leftovers);
    }

    pub(crate) fn end_all(&self) {
        locked(&self.0).clear();
    }

    pub(super) fn take(&self) -> Vec<Leftovers> {
        std::mem::take(&mut *locked(&self.0))
    }

    pub(super) fn adopt(&self, leftovers: Vec<Leftovers>) {
        locked(&self.0).extend(leftovers);
    }
}
