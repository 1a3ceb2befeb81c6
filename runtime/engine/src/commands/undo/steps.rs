//! Working out which tasks an undo takes out, and the tree that it leaves.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use zurdo_host::git::TreeId;
use zurdo_host::names;

use super::Request;
use crate::model::{Status, TaskRecord, Work};
use crate::state::{Stored, UndoStep, Undoing};
use crate::worktree::History;
use crate::{Cause, Error, Prd, Result};

pub(super) struct Planner<'a> {
    pub prd: &'a Prd,
    pub stored: &'a Stored,
    pub history: &'a History,
    pub request: &'a Request,
}

impl Planner<'_> {
    /// Also returns the change to make to the tree as it is now.
    pub(super) fn plan(&self) -> Result<(Undoing, Work)> {
        let id = &self.request.task_id;
        let now = self.history.now()?;
        if let Some(undoing) = &self.stored.record.undoing
            && let (Some(first), Some(last)) = (undoing.steps.first(), undoing.steps.last())
            && last.task_id == *id
        {
            let whole = Work {
                from: last.work.to.clone(),
                to: first.work.from.clone(),
            };
            let to = self.take_out(id, &now, &whole)?;
            return Ok((undoing.clone(), Work { from: now, to }));
        }
        self.stored.record.require_no_half_undo(self.prd)?;

        let record = self.stored.task(id)?;
        self.require_finished(record)?;
        let mut tasks = Vec::new();
        if self.periods_kept(id, record)? == 0 {
            tasks = self.finished_dependents()?;
        }
        tasks.push((id, record));
        let paths = self.paths_to_undo(&tasks)?;
        let mut steps = Vec::new();
        let mut tree = now.clone();
        for (id, record) in tasks {
            let step = self.step(id, record, tree)?;
            tree = step.work.to.clone();
            steps.push(step);
        }
        if tree == now && !paths.is_empty() && !self.request.allow_missing {
            return Err(Error::new(
                Cause::Entangled,
                format!("the working tree has none of the changes of {id}"),
                "nothing was changed; bring them back with `git stash pop` or by switching back, \
                 or give `--allow-missing` if you have taken them out yourself",
            ));
        }
        let undoing = Undoing { steps, patch: None };
        Ok((
            undoing,
            Work {
                from: now,
                to: tree,
            },
        ))
    }

    fn require_finished(&self, record: &TaskRecord) -> Result<()> {
        if is_finished(record) {
            return Ok(());
        }
        let id = &self.request.task_id;
        let status = record.status.as_str();
        let help = match record.status {
            Status::InProgress => {
                format!("let `zurdo run {}` finish it first", self.prd.argument())
            }
            _ => "there is nothing to do".to_owned(),
        };
        let message = format!("{id} is {status}, and only a passed or failed task can be undone");
        Err(Error::new(Cause::Entangled, message, help))
    }

    /// Those that are not kept. Fails if a path to keep is mistyped, which would cost its file.
    fn paths_to_undo(&self, tasks: &[(&String, &TaskRecord)]) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for (id, record) in tasks {
            let mut undone = (*record).clone();
            undone.periods.drain(..self.periods_kept(id, record)?);
            for work in self.history.net_change([(id.as_str(), &undone)])? {
                let of_work = self.history.paths_of(&work)?;
                paths.extend(of_work.iter().map(|path| names::to_path(path)));
            }
        }
        let is_mistyped = |kept: &&PathBuf| !paths.iter().any(|path| path.starts_with(kept));
        if let Some(kept) = self.request.keep.iter().find(is_mistyped) {
            let (id, prd) = (&self.request.task_id, self.prd.argument());
            return Err(Error::new(
                Cause::Usage,
                format!(
                    "`--keep {}` names no file that {id} changed",
                    kept.display()
                ),
                format!("nothing was changed; `zurdo diff {prd} {id} --stat` lists its files"),
            ));
        }
        paths.retain(|path| !self.is_kept(path));
        Ok(paths)
    }

    fn is_kept(&self, path: &Path) -> bool {
        self.request.keep.iter().any(|kept| path.starts_with(kept))
    }

    /// The last to land comes first.
    fn finished_dependents(&self) -> Result<Vec<(&String, &TaskRecord)>> {
        let id = &self.request.task_id;
        let mut ids = HashSet::from([id]);
        let mut has_grown = true;
        while has_grown {
            has_grown = false;
            for task in &self.stored.outline.tasks {
                if task.depends_on.iter().any(|it| ids.contains(it)) {
                    has_grown |= ids.insert(&task.id);
                }
            }
        }
        ids.remove(id);
        let mut dependents = Vec::from_iter(self.stored.record.tasks());
        dependents.retain(|(id, record)| ids.contains(id) && is_finished(record));
        if !dependents.is_empty() && !self.request.with_dependents {
            let ids: Vec<&str> = dependents.iter().map(|it| it.0.as_str()).collect();
            return Err(Error::new(
                Cause::Entangled,
                format!("finished tasks depend on {id}: {}", ids.join(", ")),
                "nothing was changed; give `--with-dependents` to undo them too",
            ));
        }
        dependents.sort_by_key(|(_, it)| Reverse(it.periods.last().map(|it| it.landed_at())));
        Ok(dependents)
    }

    /// When a retry has failed, the work that passed before it is still good.
    fn periods_kept(&self, id: &str, record: &TaskRecord) -> Result<usize> {
        let passed = record.periods_that_passed();
        if passed > 0 && record.status == Status::Failed && id == self.request.task_id {
            for period in &record.periods[passed..] {
                if self.history.change_of(id, period)?.is_some() {
                    return Ok(passed);
                }
            }
        }
        Ok(0)
    }

    fn step(&self, id: &str, record: &TaskRecord, tree: TreeId) -> Result<UndoStep> {
        let periods_kept = self.periods_kept(id, record)?;
        let mut without = tree.clone();
        for period in record.periods[periods_kept..].iter().rev() {
            if let Some(work) = self.history.change_of(id, period)? {
                without = self.take_out(id, &without, &work)?;
            }
        }
        Ok(UndoStep {
            task_id: id.to_owned(),
            work: Work {
                from: tree,
                to: without,
            },
            periods_kept,
        })
    }

    fn take_out(&self, id: &str, tree: &TreeId, work: &Work) -> Result<TreeId> {
        let trees = self.history.trees();
        let before = trees.revert(&work.to, &work.from, |change| {
            self.is_kept(&names::to_path(&change.path))
        });
        let before = before.map_err(Error::without_baseline)?;
        self.history
            .apply(tree, &work.to, &before)?
            .map_err(|files| {
                Error::new(
                    Cause::Entangled,
                    format!(
                        "later changes overlap those of {id} in {}",
                        files.join(", ")
                    ),
                    "nothing was changed; first take out your later edit or undo the later task, or \
                     leave a file as it is with `--keep PATH`",
                )
            })
    }
}

fn is_finished(record: &TaskRecord) -> bool {
    // A task that was reopened still has the work with which it passed.
    let is_reopened = record.status != Status::InProgress && record.periods_that_passed() > 0;
    record.status.is_passed() || record.status == Status::Failed || is_reopened
}
