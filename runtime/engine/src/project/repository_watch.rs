//! Noticing when git puts other files into the working tree during a run. A verdict or a merge
//! would then be about a tree that the run was never meant for.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use zurdo_host::files::Stamp;
use zurdo_host::git::{Git, Move, Operation, Position};
use zurdo_host::locked;

use super::Project;
use crate::{Cause, Error, Result};

/// Git changes the files first, and then what it has checked out.
const CHECKOUT_PAUSE: Duration = Duration::from_millis(200);
const CHECKOUT_PAUSES: usize = 50;

pub(crate) struct RepositoryWatch {
    git: Git,
    files: Vec<PathBuf>,
    /// `None` outside git.
    seen: Option<Mutex<Seen>>,
    branches_at_start: BTreeSet<String>,
    /// An agent that works in this tree may start a branch, or a merge, as part of its task.
    has_agents: bool,
    reason_to_stop: OnceLock<Error>,
}

struct Seen {
    position: Position,
    /// Git is asked again only when one of these has changed.
    stamps: Vec<Option<Stamp>>,
}

impl RepositoryWatch {
    pub(crate) fn start(project: &Project, has_agents: bool) -> Self {
        let mut watch = Self {
            git: Git::of(project.workspace()),
            files: Vec::new(),
            seen: None,
            branches_at_start: BTreeSet::new(),
            has_agents,
            reason_to_stop: OnceLock::new(),
        };
        if project.is_in_git() {
            watch.files = watch.git.files_of_position().unwrap_or_default();
            watch.seen = watch.look().map(Mutex::new);
            watch.branches_at_start = watch.git.branches();
        }
        watch
    }

    /// As it was when it was last found in order.
    pub(crate) fn position(&self) -> Option<Position> {
        Some(locked(self.seen.as_ref()?).position.clone())
    }

    /// Once it has failed, it always does.
    pub(crate) fn require_unmoved(&self) -> Result<()> {
        let Some(seen) = &self.seen else {
            return Ok(());
        };
        let mut seen = locked(seen);
        if let Some(reason) = self.reason_to_stop.get() {
            return Err(reason.clone());
        }
        if seen.stamps == self.stamps() {
            return Ok(());
        }
        let Some(now) = self.look() else {
            return Ok(());
        };
        if let Some(change) = self.git.move_between(&seen.position, &now.position)
            && !self.may_be_part_of_a_task(change, &seen.position, &now.position)
        {
            let reason = explain(change, &seen.position, &now.position);
            return Err(self.reason_to_stop.get_or_init(|| reason).clone());
        }
        *seen = now;
        Ok(())
    }

    /// For a file that has just gone: whether git took it, and will want to put it back itself.
    pub(crate) fn has_git_moved_the_tree(&self) -> bool {
        if self.seen.is_some() && self.require_unmoved().is_ok() {
            let lock = self.git.path(&["rev-parse", "--git-path", "index.lock"]);
            for _ in 0..CHECKOUT_PAUSES {
                let was_at_work = lock.as_ref().is_ok_and(|lock| lock.exists());
                thread::sleep(CHECKOUT_PAUSE);
                if !was_at_work {
                    break;
                }
            }
        }
        self.require_unmoved().is_err()
    }

    fn may_be_part_of_a_task(&self, change: Move, earlier: &Position, now: &Position) -> bool {
        match change {
            _ if !self.has_agents => false,
            Move::Began(operation) => operation != Operation::Rebase,
            Move::Switched => self.is_new_branch(earlier, now),
            Move::Stashed | Move::Rebased => false,
        }
    }

    /// Whether a branch was started from where the run was, which leaves the files as they are.
    fn is_new_branch(&self, earlier: &Position, now: &Position) -> bool {
        let is_new = |name: &String| !self.branches_at_start.contains(name);
        let goes_on = match (&earlier.commit, &now.commit) {
            (Some(earlier), Some(now)) => self.git.is_ancestor(earlier, now),
            (earlier, _) => earlier.is_none(),
        };
        now.branch.as_ref().is_some_and(is_new) && goes_on
    }

    fn look(&self) -> Option<Seen> {
        let stamps = self.stamps();
        let position = self.git.position().ok()?;
        Some(Seen { position, stamps })
    }

    fn stamps(&self) -> Vec<Option<Stamp>> {
        self.files.iter().map(|file| Stamp::of(file)).collect()
    }
}

fn explain(change: Move, earlier: &Position, now: &Position) -> Error {
    let (what, way_back) = match change {
        Move::Switched => {
            let way_back = match &earlier.branch {
                Some(branch) => format!(
                    "git switch {}",
                    shlex::try_quote(branch).unwrap_or_default()
                ),
                None => format!("git switch --detach {}", short_commit(earlier)),
            };
            let (from, to) = (describe(earlier), describe(now));
            (
                format!("git has switched the working tree from {from} to {to}"),
                format!("go back with `{way_back}`"),
            )
        }
        Move::Stashed => (
            "`git stash` has taken changes out of the working tree".to_owned(),
            "bring them back with `git stash pop`, unless they are meant to stay out".to_owned(),
        ),
        Move::Rebased => (
            format!("a rebase has rewritten {}", describe(now)),
            "see that the tree is as you want it".to_owned(),
        ),
        Move::Began(operation) => (
            format!("a `git {}` is under way", operation.command()),
            "finish or abort it".to_owned(),
        ),
    };
    Error::new(
        Cause::TreeMoved,
        format!("the run stops, since {what}"),
        format!(
            "{way_back}, then run again; the work so far is kept, and this uses no attempt. To work \
             beside a run, use a `git worktree`"
        ),
    )
}

fn describe(position: &Position) -> String {
    match &position.branch {
        Some(branch) => format!("the branch `{branch}`"),
        None => format!("a detached HEAD at {}", short_commit(position)),
    }
}

fn short_commit(position: &Position) -> String {
    format!("{:.12}", position.commit.as_deref().unwrap_or_default())
}
