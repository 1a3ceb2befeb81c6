//! `zurdo commit`

use crate::state::{Locks, Purpose, StateFolder, Stored};
pub use crate::worktree::NewCommit;
use crate::worktree::{Commits, History, Source};
use crate::{Error, Prd, Project, Result};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    pub branch: Option<String>,
    /// Leave out the files whose changes the tree no longer has.
    pub allow_missing: bool,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Committed {
    /// Oldest first.
    pub commits: Vec<NewCommit>,
    /// `None` if `HEAD` is detached.
    pub branch: Option<String>,
    /// The tasks that have not passed, and so have no commit.
    pub unpassed: Vec<String>,
    /// The tasks that passed with no work of an agent's, and so have no commit.
    pub without_work: Vec<String>,
    /// The files that are left out, since the tree no longer has their changes.
    pub missing: Vec<String>,
    /// The files that are committed as a task left them, and that a person has edited since.
    pub edited: Vec<String>,
    /// Why some passed tasks are not committed.
    pub stopped_by: Option<Error>,
}

/// An `Err` means that nothing was committed.
pub fn commit(project: &Project, prd: &Prd, request: &Request) -> Result<Committed> {
    let branch = request.branch.as_deref();
    let folder = StateFolder::of(project, prd);
    folder.require_record(prd)?;
    let _lock = Locks::of(project).acquire(&folder, Purpose::Commit)?;
    let mut stored = Stored::read(project, prd)?;
    stored.record.require_no_half_undo(prd)?;
    let mut commits = Commits::open(project)?;
    if let Some(branch) = branch {
        commits.require_usable(branch)?;
    }

    let base = folder.read_baseline().and_then(|it| it.commit);
    commits.prepare(&Source {
        prd,
        record: &stored.record,
        outline: &stored.outline,
        review_log: &stored.review_log,
        history: &History::open(project, prd, true)?,
        base: base.as_deref(),
        names_doubts: false,
        allows_missing: request.allow_missing,
    })?;
    for mark in commits.marks()? {
        stored.record.apply(mark);
    }
    stored.save_record()?;
    commits.publish(branch)?;
    if branch.is_some() {
        folder.note_branch(commits.position.branch.clone())?;
    }

    let mut unpassed = Vec::new();
    let mut without_work = Vec::new();
    for (id, record) in stored.record.tasks() {
        if !record.status.is_passed() {
            unpassed.push(id.clone());
        } else if record.periods.is_empty() {
            without_work.push(id.clone());
        }
    }
    Ok(Committed {
        commits: commits.made,
        branch: commits.position.branch,
        unpassed,
        without_work,
        missing: commits.missing,
        edited: commits.edited,
        stopped_by: commits.stopped_by,
    })
}
