//! Work that a task did and that the tree no longer has, as after a stash or a `git restore`.

use super::{Source, Step};
use crate::worktree::PATHS_RECORDED;
use crate::{Cause, Error, Result};

/// Takes out of `paths` those that later work, which gets no commit now, has changed again.
pub(super) fn excuse_later_work(
    paths: &mut Vec<String>,
    steps: &[Step],
    source: &Source,
) -> Result<()> {
    let committed = Vec::from_iter(steps.iter().flat_map(|(batch, _)| &batch.periods));
    let start = committed.iter().map(|period| period.landed_at()).min();
    for (id, record) in source.record.tasks() {
        for period in record.periods.iter().chain(&record.reverts) {
            let is_committed = committed
                .iter()
                .any(|it| it.started_at == period.started_at);
            if paths.is_empty() || is_committed || Some(period.landed_at()) < start {
                continue;
            }
            if let Some(work) = source.history.change_of(id, period)? {
                let changed = source.history.paths_of(&work)?;
                paths.retain(|path| !changed.contains(path));
            }
        }
    }
    Ok(())
}

pub(super) fn refusal(paths: &[String]) -> Error {
    let files = paths[..paths.len().min(PATHS_RECORDED)].join(", ");
    Error::new(
        Cause::CannotCommit,
        format!("the working tree no longer has what the tasks changed in {files}"),
        "nothing was committed; bring that back with `git stash pop` or by switching back, or \
         give `--allow-missing` to leave those files out",
    )
}
