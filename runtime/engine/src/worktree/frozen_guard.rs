//! Makes a violation of a frozen path stand until the file is restored, whatever happens to the
//! run in between.

use std::sync::Mutex;

use zurdo_compiler::TaskId;
use zurdo_host::git::{Change, ChangeKind, TreeId};
use zurdo_host::locked;

use super::watch::Watch;
use super::{JobCopy, Worktree};
use crate::model::Violation;
use crate::state::{Ledger, LedgerEntry, Locks, StateFolder};
use crate::{Cause, Error, Project, Result};

const VIOLATIONS_LISTED: usize = 20;

pub(crate) struct FrozenGuard {
    project: Project,
    ledger: Ledger,
    folder: StateFolder,
    /// The violations of tasks that were stopped between attempts. Each task gets its next chance
    /// to undo them.
    carried: Mutex<Vec<LedgerEntry<Watch>>>,
    /// What `--accept-frozen` let through.
    pub accepted: Vec<Violation>,
}

impl FrozenGuard {
    /// For pre-flight. `resumed` are the tasks of this PRD that are about to go on.
    pub(crate) fn check(
        project: &Project,
        folder: &StateFolder,
        tree: &Worktree,
        accept: bool,
        resumed: &[String],
    ) -> Result<Self> {
        let mut guard = Self {
            project: project.clone(),
            ledger: Ledger::of(project),
            folder: folder.clone(),
            carried: Mutex::default(),
            accepted: Vec::new(),
        };
        // The entries are read first. A run that starts in between would pass for a dead one.
        let entries = guard.ledger.entries::<Watch>();
        let running = Locks::of(project).others_running(folder);
        folder.discard_restoring_patch();
        for (path, entry) in entries {
            let Some(mut entry) = entry else {
                if accept {
                    Ledger::discard(&path)?;
                    continue;
                }
                let message = format!(
                    "cannot tell whether frozen files are intact: {} is damaged",
                    path.display()
                );
                let help = "check them yourself, then give `--accept-frozen`";
                return Err(Error::new(Cause::FrozenUnrestored, message, help));
            };
            if running.contains(&entry.slug) {
                continue;
            }
            let violations = entry.watch.inspect(tree.root());
            let goes_on = entry.is_settled
                && entry.slug == folder.slug()
                && entry
                    .task_id
                    .as_ref()
                    .is_some_and(|id| resumed.contains(id));
            if violations.is_empty() || accept {
                guard.ledger.remove(&entry.slug, entry.task_id.as_deref());
                guard.accepted.extend(violations);
            } else if goes_on {
                locked(&guard.carried).push(entry);
            } else {
                let since = match &entry.task_id {
                    Some(id) => format!("the work on {id}"),
                    None => "the last run".to_owned(),
                };
                let message = format!("frozen files are not as they were before {since}:");
                let intact = entry.intact.as_ref();
                return Err(guard.refusal(
                    Cause::FrozenUnrestored,
                    &message,
                    &violations,
                    tree,
                    intact,
                ));
            }
        }
        Ok(guard)
    }

    pub(super) fn take_carried(&self, task: &TaskId) -> Option<LedgerEntry<Watch>> {
        let mut carried = locked(&self.carried);
        carried
            .extract_if(.., |entry| entry.task_id.as_deref() == Some(task.as_str()))
            .last()
    }

    /// Call this before an agent, or code that one may have written, runs in the tree. `intact` is
    /// a snapshot that has the frozen files as they must be.
    pub(super) fn arm(
        &self,
        tree: &Worktree,
        task: Option<&TaskId>,
        intact: Option<&TreeId>,
    ) -> Result<()> {
        // A copy does not outlast its run, and work that is resumed in another is watched afresh.
        if tree.copy.is_some() {
            return Ok(());
        }
        self.ledger.write(&LedgerEntry {
            slug: self.folder.slug(),
            task_id: task.map(TaskId::to_string),
            intact: intact.cloned(),
            is_settled: false,
            watch: &*locked(&tree.watch),
        })
    }

    /// Call this when the work has stopped. Returns the violations that are still in the tree,
    /// which stay in the ledger.
    pub(super) fn settle(
        &self,
        tree: &Worktree,
        task: Option<&TaskId>,
        intact: Option<&TreeId>,
    ) -> Result<Vec<Violation>> {
        let violations = tree.violations();
        if violations.is_empty() {
            self.disarm(task);
            self.folder.discard_restoring_patch();
        } else {
            self.record(task, intact, &locked(&tree.watch), &violations)?;
        }
        Ok(violations)
    }

    pub(super) fn disarm(&self, task: Option<&TaskId>) {
        self.ledger
            .remove(&self.folder.slug(), task.map(TaskId::as_str));
    }

    /// Makes `violations` stand until their files are as `watch` expects them.
    pub(super) fn record(
        &self,
        task: Option<&TaskId>,
        intact: Option<&TreeId>,
        watch: &Watch,
        violations: &[Violation],
    ) -> Result<()> {
        self.ledger.write(&LedgerEntry {
            slug: self.folder.slug(),
            task_id: task.map(TaskId::to_string),
            intact: intact.cloned(),
            is_settled: true,
            watch: watch.narrowed_to(violations),
        })
    }

    /// A command that puts back those of the files that git can see, if there are any.
    pub(super) fn restoring_command(
        &self,
        violations: &[Violation],
        tree: &Worktree,
        intact: Option<&TreeId>,
    ) -> Option<String> {
        let trees = tree.trees()?;
        let now = tree.snapshot().ok()??;
        let restored = trees
            .revert(intact?, &now, |change| is_restorable(change, violations))
            .ok()?;
        if restored == now {
            return None;
        }
        let beside = tree.copy.as_ref().map(JobCopy::scratch);
        let patch = self
            .folder
            .save_restoring_patch(beside, trees, &now, &restored)
            .ok()?;
        let patch = patch
            .strip_prefix(tree.root())
            .unwrap_or(&patch)
            .to_string_lossy();
        Some(self.project.apply_command_in(&tree.workspace, &patch))
    }

    pub(super) fn refusal(
        &self,
        cause: Cause,
        message: &str,
        violations: &[Violation],
        tree: &Worktree,
        intact: Option<&TreeId>,
    ) -> Error {
        let mut help = "put them back as they were".to_owned();
        if let Some(command) = self.restoring_command(violations, tree, intact) {
            help += &format!(
                " (in the repository's root, `{command}` does that for all that git does not \
                 ignore)"
            );
        }
        help += ", or keep them as they are with `--accept-frozen`";
        Error::new(
            cause,
            format!("{message}{}", list_violations(violations)),
            help,
        )
    }
}

/// `violations` are sorted by path.
fn is_restorable(change: &Change, violations: &[Violation]) -> bool {
    match violations.binary_search_by(|it| it.path.cmp(&change.path)) {
        // A file that the snapshot lacks was ignored then, and must not be deleted for that.
        Ok(index) => violations[index].is_creation() || change.kind != ChangeKind::Added,
        Err(_) => false,
    }
}

/// An indented line for each, after a line break.
pub(crate) fn list_violations(violations: &[Violation]) -> String {
    let mut lines = String::new();
    for violation in violations.iter().take(VIOLATIONS_LISTED) {
        lines += &format!("\n  {violation}");
    }
    if violations.len() > VIOLATIONS_LISTED {
        lines += &format!("\n  and {} more", violations.len() - VIOLATIONS_LISTED);
    }
    lines
}
