//! `zurdo commit`

use crate::state::{Locks, Purpose, StateFolder, Stored};
pub use crate::worktree::NewCommit;
use crate::worktree::{Commits, History, Source};
use crate::{Error, Prd, Project, Result};

#[derive(Debug)]
#[non_exhaustive]
pub struct Committed {
    /// Oldest first.
    pub commits: Vec<NewCommit>,
    /// `None` if `HEAD` is detached.
    pub branch: Option<String>,
    /// The tasks that have not passed, and so have no commit.
    pub unpassed: Vec<String>,
    /// Why some passed tasks are not committed.
    pub stopped_by: Option<Error>,
}

/// An `Err` means that nothing was committed.
pub fn commit(project: &Project, prd: &Prd, branch: Option<&str>) -> Result<Committed> {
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
    })?;
    for mark in commits.marks()? {
        stored.record.apply(mark);
    }
    stored.save_record()?;
    commits.publish(branch)?;
    if branch.is_some() {
        folder.note_branch(commits.position.branch.clone())?;
    }

    let unpassed = stored
        .record
        .tasks()
        .filter(|(_, it)| !it.status.is_passed());
    Ok(Committed {
        commits: commits.made,
        branch: commits.position.branch,
        unpassed: unpassed.map(|(id, _)| id.clone()).collect(),
        stopped_by: commits.stopped_by,
    })
}
