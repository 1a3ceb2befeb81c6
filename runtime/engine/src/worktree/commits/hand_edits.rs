//! What a person has done to a task's files since the task. The task's commit does not have that.

use std::collections::BTreeMap;

use super::{Source, Step};
use crate::model::Work;
use crate::worktree::PATHS_RECORDED;
use crate::{Cause, Error, Result};

/// Each edited file, with the last task that changed it.
#[derive(Default)]
pub(super) struct HandEdits(BTreeMap<String, String>);

impl HandEdits {
    pub(super) fn find(steps: &[Step], source: &Source) -> Result<Self> {
        let history = source.history;
        let now = history.now()?;
        let mut edited = BTreeMap::new();
        for (batch, _) in steps {
            for period in &batch.periods {
                let Some(work) = history.change_of(&batch.task_id, period)? else {
                    continue;
                };
                let since = history.paths_of(&Work {
                    from: work.to.clone(),
                    to: now.clone(),
                })?;
                for path in history.paths_of(&work)? {
                    if since.contains(&path) {
                        edited.insert(path, batch.task_id.clone());
                    } else {
                        edited.remove(&path);
                    }
                }
            }
        }
        Ok(Self(edited))
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// Whether the edit of `path` was there when a doubt was closed.
    pub(super) fn closed_doubt_on(&self, path: &str, source: &Source) -> bool {
        let record = self.0.get(path).and_then(|id| source.record.task(id));
        record.is_some_and(|it| it.integrity.mended.contains(path))
    }

    /// Fails if a commit would have the work that raised a doubt, and not the fix that closed it.
    pub(super) fn require_no_fix_among(&self, paths: &[String], source: &Source) -> Result<()> {
        let was_mended = |id: &String| {
            let record = source.record.task(id);
            record.is_some_and(|it| !it.integrity.mended.is_empty())
        };
        let mut files = Vec::from_iter(paths.iter().map(String::as_str));
        files.retain(|path| self.0.get(*path).is_some_and(was_mended));
        let Some(first) = files.first() else {
            return Ok(());
        };
        let id = &self.0[*first];
        files.truncate(PATHS_RECORDED);
        Err(Error::new(
            Cause::Entangled,
            format!(
                "the commit of {id} would have the work that raised its doubt, and not your fix in {}",
                files.join(", ")
            ),
            "nothing was committed; commit your fix with git, then try again",
        ))
    }
}
