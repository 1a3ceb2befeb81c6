//! Makes a frozen-path violation stand until the file is restored, whatever happens to the run in between.

use std::sync::Mutex;

use zurdo_compiler::TaskId;
use zurdo_host::git::{ChangeKind, TreeId};

use super::parallel::JobCopy;
use super::site::Site;
use crate::gates::Violation;
use crate::gates::frozen::Watch;
use crate::state::{Ledger, LedgerEntry, Locks, StateFolder};
use crate::{Cause, Error, Project, Result, locked};

const VIOLATIONS_LISTED: usize = 20;

pub(super) struct FrozenGuard {
    ledger: Ledger,
    folder: StateFolder,
    /// Violations of tasks that were stopped between attempts, and that get their next chance to undo them.
    carried: Mutex<Vec<LedgerEntry>>,
    /// What `--accept-frozen` let through.
    pub accepted: Vec<Violation>,
}

impl FrozenGuard {
    /// For pre-flight. `goes_on` tells whether a task of this PRD is about to be resumed.
    pub(super) fn check(
        project: &Project,
        folder: &StateFolder,
        site: &Site,
        accept: bool,
        goes_on: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut guard = Self {
            ledger: Ledger::of(project),
            folder: folder.clone(),
            carried: Mutex::default(),
            accepted: Vec::new(),
        };
        let running = Locks::of(project).others_running(folder);
        folder.discard_restoring_patch();
        for (path, entry) in guard.ledger.entries() {
            let Some(mut entry) = entry else {
                if accept {
                    Ledger::discard(&path)?;
                    continue;
                }
                let message = format!(
                    "cannot tell whether frozen files are intact: {} is damaged",
                    path.display()
                );
                return Err(Error::new(
                    Cause::FrozenUnrestored,
                    message,
                    "check them yourself, then give `--accept-frozen`",
                ));
            };
            if running.contains(&entry.slug) {
                continue;
            }
            let violations = entry.watch.inspect(site.root());
            if violations.is_empty() || accept {
                guard.ledger.strike(&entry.slug, entry.task_id.as_deref());
                guard.accepted.extend(violations);
            } else if entry.is_settled
                && entry.slug == folder.slug()
                && entry.task_id.as_deref().is_some_and(&goes_on)
            {
                locked(&guard.carried).push(entry);
            } else {
                let since = entry
                    .task_id
                    .as_ref()
                    .map_or("the last run".to_owned(), |id| format!("the work on {id}"));
                let message = format!("frozen files are not as they were before {since}:");
                return Err(guard.refusal(
                    Cause::FrozenUnrestored,
                    &message,
                    &violations,
                    site,
                    entry.intact.as_ref(),
                ));
            }
        }
        Ok(guard)
    }

    pub(super) fn take_carried(&self, task: &TaskId) -> Option<LedgerEntry> {
        locked(&self.carried)
            .extract_if(.., |entry| entry.task_id.as_deref() == Some(task.as_str()))
            .last()
    }

    /// Call before an agent, or code that one may have written, is let at the tree.
    pub(super) fn arm(
        &self,
        site: &Site,
        task: Option<&TaskId>,
        intact: Option<&TreeId>,
    ) -> Result<()> {
        // A copy does not outlast its run, and work that is resumed in another is watched afresh.
        if site.copy.is_some() {
            return Ok(());
        }
        self.ledger.write(&LedgerEntry {
            slug: self.folder.slug(),
            task_id: task.map(TaskId::to_string),
            intact: intact.cloned(),
            is_settled: false,
            watch: locked(&site.watch).clone(),
        })
    }

    /// Call when the work has stopped. Returns the violations that are still in the tree, which stay in the ledger.
    pub(super) fn settle(
        &self,
        site: &Site,
        task: Option<&TaskId>,
        intact: Option<&TreeId>,
    ) -> Result<Vec<Violation>> {
        let violations = site.violations();
        if violations.is_empty() {
            self.disarm(task);
            self.folder.discard_restoring_patch();
        } else {
            self.enter(task, intact, &locked(&site.watch), &violations)?;
        }
        Ok(violations)
    }

    pub(super) fn disarm(&self, task: Option<&TaskId>) {
        self.ledger
            .strike(&self.folder.slug(), task.map(TaskId::as_str));
    }

    /// Makes `violations` stand until their files are as `watch` expects them.
    pub(super) fn enter(
        &self,
        task: Option<&TaskId>,
        intact: Option<&TreeId>,
        watch: &Watch,
        violations: &[Violation],
    ) -> Result<()> {
        let (slug, task_id, watch) = (
            self.folder.slug(),
            task.map(TaskId::to_string),
            watch.narrowed_to(violations),
        );
        self.ledger.write(&LedgerEntry {
            slug,
            task_id,
            intact: intact.cloned(),
            is_settled: true,
            watch,
        })
    }

    /// A command that puts back those of the files that git can see, if there are any.
    pub(super) fn restoring_command(
        &self,
        violations: &[Violation],
        site: &Site,
        intact: Option<&TreeId>,
    ) -> Option<String> {
        let (trees, now) = (site.trees()?, site.snapshot().ok()??);
        let violation = |path: &str| {
            violations
                .binary_search_by(|it| it.path.as_str().cmp(path))
                .ok()
                .map(|at| &violations[at])
        };
        // A file that the snapshot lacks was ignored then, and must not be deleted for it.
        let restored = trees.revert(intact?, &now, |change| {
            violation(&change.path)
                .is_some_and(|it| it.is_creation() || change.kind != ChangeKind::Added)
        });
        let (restored, beside) = (
            restored.ok().filter(|tree| *tree != now)?,
            site.copy.as_ref().map(JobCopy::scratch),
        );
        let patch = self
            .folder
            .save_restoring_patch(beside, trees, &now, &restored)
            .ok()?;
        let patch = patch
            .strip_prefix(site.root())
            .unwrap_or(&patch)
            .to_string_lossy();
        Some(format!("git apply {}", shlex::try_quote(&patch).ok()?))
    }

    pub(super) fn refusal(
        &self,
        cause: Cause,
        message: &str,
        violations: &[Violation],
        site: &Site,
        intact: Option<&TreeId>,
    ) -> Error {
        let how = self.restoring_command(violations, site, intact);
        let how = how.map(|command| {
            format!(" (in the repository's root, `{command}` does that for all that git does not ignore)")
        });
        let help = format!(
            "put them back as they were{}, or keep them as they are with `--accept-frozen`",
            how.unwrap_or_default()
        );
        Error::new(cause, format!("{message}{}", listed(violations)), help)
    }
}

/// An indented line for each, after a line break.
pub(super) fn listed(violations: &[Violation]) -> String {
    let lines = violations
        .iter()
        .take(VIOLATIONS_LISTED)
        .map(|violation| format!("\n  {violation}"));
    let more = violations
        .len()
        .checked_sub(VIOLATIONS_LISTED + 1)
        .map(|count| format!("\n  and {} more", count + 1));
    lines.chain(more).collect()
}
