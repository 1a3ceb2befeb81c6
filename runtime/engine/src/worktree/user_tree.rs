//! The user's own tree, which jobs copy from and merge into in turns.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use zurdo_compiler::{Isolation, Plan, Task, TaskId};
use zurdo_host::git::TreeId;
use zurdo_host::locked;

use super::watch::Watch;
use super::{Copies, FrozenGuard, Losses, WarmCopy, Worktree};
use crate::model::{Halt, Work};
use crate::project::RepositoryWatch;
use crate::project::globs::{Scope, Unprotected};
use crate::state::StateFolder;
use crate::{Cause, Error, Project, Result};

/// The endings of the files that an honest server writes as it stops.
const SHUTDOWN_FILES: [&str; 3] = [".log", ".out", ".pid"];

pub(crate) struct UserTree<'a> {
    pub tree: Worktree,
    pub copies: Copies<'a>,
    pub frozen_guard: FrozenGuard,
    pub(super) halt: &'a Halt<'a>,
    repository: &'a RepositoryWatch,
    /// Taken before any turn at a service.
    turn: RwLock<()>,
    /// A watch on the frozen files of each task that works in a copy. Its agent can reach out of
    /// the copy, so only another task's merge may change them here.
    job_watches: Mutex<HashMap<TaskId, Watch>>,
    pub losses: Losses,
}

/// What came of ending the processes that agents left running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shutdown {
    NothingRan,
    /// Snapshots show no change that matters.
    Quiet,
    TreeChanged,
}

impl<'a> UserTree<'a> {
    pub(crate) fn new(
        tree: Worktree,
        frozen_guard: FrozenGuard,
        project: &'a Project,
        state: &StateFolder,
        halt: &'a Halt<'a>,
        repository: &'a RepositoryWatch,
    ) -> Self {
        Self {
            tree,
            copies: Copies::new(project, state),
            frozen_guard,
            halt,
            turn: RwLock::default(),
            job_watches: Mutex::default(),
            losses: Losses::default(),
            repository,
        }
    }

    /// Runs `work` outside any task, and refuses what it did to frozen files.
    pub(crate) fn guarded<T>(&self, when: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let intact = self.tree.latest_snapshot();
        let intact = intact.as_ref();
        self.repository.require_unmoved()?;
        self.frozen_guard.arm(&self.tree, None, intact)?;
        let result = work();
        self.repository.require_unmoved()?;
        let violations = self.frozen_guard.settle(&self.tree, None, intact)?;
        if violations.is_empty() {
            return result;
        }
        let message = format!("frozen files changed {when}:");
        Err(self
            .frozen_guard
            .refusal(Cause::LeftBroken, &message, &violations, &self.tree, intact))
    }

    pub(crate) fn begin_jobs(&self) -> Result<()> {
        self.losses.note_uncommitted(&self.tree)?;
        self.copies.create_folder()?;
        self.arm_for_jobs()
    }

    /// Notes how the protected files must be while jobs run. A merge under `May-change` alters that.
    pub(crate) fn arm_for_jobs(&self) -> Result<()> {
        self.frozen_guard
            .arm(&self.tree, None, self.tree.latest_snapshot().as_ref())
    }

    pub(crate) fn end_jobs(&self) -> Result<()> {
        self.copies.drop_idle();
        // A hint may have passed by way of a path into a copy, so the final sweep runs them all.
        self.tree.forget_verdicts();
        if self.halt.require_sound_tree().is_err() {
            self.frozen_guard.disarm(None);
            return Ok(());
        }
        self.guarded("in the working tree, outside any copy", || Ok(()))
    }

    /// Copies the tree for one of the task's jobs. The watch on its frozen files lasts through
    /// all of them.
    pub(crate) fn copy_for(&self, task: &Task, isolation: &Isolation) -> Result<WarmCopy> {
        let _turn = self.turn_to_read();
        self.halt.check()?;
        self.require_sound()?;
        if !task.frozen.is_empty() {
            locked(&self.job_watches)
                .entry(task.id.clone())
                .or_insert_with(|| {
                    let scope = Scope::new(&self.tree.workspace, task.frozen.clone());
                    Watch::new(self.tree.root(), scope)
                });
        }
        let copy = self.copies.take(&self.tree.workspace, isolation);
        self.repository.require_unmoved()?;
        copy
    }

    /// The tree for a worker, with no merge in it that awaits its verdict.
    pub(crate) fn snapshot_between_merges(&self) -> Result<TreeId> {
        let _turn = self.turn_to_read();
        self.halt.check()?;
        self.require_sound()?;
        let tree = self.tree.snapshot()?;
        self.repository.require_unmoved()?;
        Ok(tree.expect("a parallel run is in git"))
    }

    /// For when a job has ended, with all that it left running.
    pub(crate) fn inspect_after_job(&self, task: &Task, is_task_over: bool) -> Result<()> {
        if task.frozen.is_empty() {
            return Ok(());
        }
        let _turn = self.turn_to_read();
        self.require_sound()?;
        if is_task_over {
            locked(&self.job_watches).remove(&task.id);
        }
        Ok(())
    }

    /// No merge is under way, or awaits its verdict, while this is held.
    fn turn_to_read(&self) -> RwLockReadGuard<'_, ()> {
        self.turn.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn turn_to_merge(&self) -> RwLockWriteGuard<'_, ()> {
        self.turn.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails if the tree must take no more merges. The caller has a turn.
    pub(crate) fn require_sound(&self) -> Result<()> {
        let mut watches = locked(&self.job_watches);
        self.halt.require_sound_tree()?;
        self.repository.require_unmoved()?;
        for (id, watch) in watches.iter_mut() {
            let violations = watch.inspect(self.tree.root());
            if violations.is_empty() {
                continue;
            }
            let intact = self.tree.latest_snapshot();
            let intact = intact.as_ref();
            let guard = &self.frozen_guard;
            guard.record(Some(id), intact, watch, &violations)?;
            let message = format!(
                "files that {id} freezes were changed in the working tree, outside its copy:"
            );
            let refusal =
                guard.refusal(Cause::LeftBroken, &message, &violations, &self.tree, intact);
            return Err(self.halt.stop_merging(refusal));
        }
        Ok(())
    }

    /// For when a merge has been put in, or taken out again. The caller has a turn.
    pub(super) fn accept_frozen_changes(&self, merged: &Work) -> Result<()> {
        let mut watches = locked(&self.job_watches);
        if let Some(trees) = self.tree.trees()
            && !watches.is_empty()
        {
            let paths = trees
                .changed_paths(&merged.from, &merged.to)
                .map_err(Error::without_baseline)?;
            for watch in watches.values_mut() {
                watch.accept(self.tree.root(), &paths);
            }
        }
        Ok(())
    }

    /// Keeps a merged copy as it is until the run ends, if a process of its agent still runs.
    pub(crate) fn keep_serving(&self, mut copy: Worktree) {
        let processes = copy.processes.take();
        if processes.is_empty() {
            return self.copies.give_back(copy);
        }
        self.tree.processes.adopt(processes);
        if let Some(copy) = copy.copy.take() {
            self.copies.keep_serving(copy);
        }
    }

    /// Ends what agents left running. A process can act on being told to stop, so every task's
    /// frozen files are watched meanwhile.
    pub(crate) fn end_processes(&self, plan: &Plan) -> Result<Shutdown> {
        let tree = &self.tree;
        // These are taken first, so that they end on every way out.
        let processes = tree.processes.take();
        let copies = self.copies.take_serving();
        let had_copies = !copies.is_empty();
        if processes.is_empty() && !had_copies {
            return Ok(Shutdown::NothingRan);
        }
        self.repository.require_unmoved()?;
        let before = tree.snapshot()?;
        let frozen = plan
            .tasks()
            .iter()
            .flat_map(|task| task.frozen.clone())
            .collect();
        let scope = Scope::new(&tree.workspace, frozen);
        locked(&tree.watch).begin_task(tree.root(), scope, Unprotected::default());
        self.guarded("as what the agent left running was ended", || {
            drop(processes);
            drop(copies);
            Ok(())
        })?;
        locked(&tree.watch).end_task(tree.root());

        let (Some(trees), Some(before), Some(after)) = (tree.trees(), before, tree.snapshot()?)
        else {
            return Ok(Shutdown::Quiet);
        };
        let mut changed = trees
            .changed_paths(&before, &after)
            .map_err(Error::without_baseline)?;
        changed.retain(|path| !SHUTDOWN_FILES.iter().any(|ending| path.ends_with(ending)));
        // What passed may have relied on a file of a copy.
        if had_copies || !changed.is_empty() {
            Ok(Shutdown::TreeChanged)
        } else {
            Ok(Shutdown::Quiet)
        }
    }
}
