//! What each task changed, as a patch and file by file.

use zurdo_host::files;
use zurdo_host::git::Git;

use super::diff::{self, Diff};
use crate::model::TaskRecord;
use crate::state::Stored;
use crate::worktree::History;
use crate::{Prd, Project, Result};

/// The changes of a run's tasks. It takes no lock, so it works during the run too.
pub struct Changes<'a> {
    project: &'a Project,
    stored: Stored,
    history: History,
}

impl<'a> Changes<'a> {
    pub fn read(project: &'a Project, prd: &Prd) -> Result<Self> {
        Ok(Self {
            project,
            stored: Stored::read(project, prd)?,
            history: History::open(project, prd, false)?,
        })
    }

    /// The ids of the tasks, in the order of the PRD.
    pub fn task_ids(&self) -> impl Iterator<Item = &str> {
        self.stored.record.tasks().map(|(id, _)| id.as_str())
    }

    /// The net change of one task or of all, for `git apply`.
    pub fn patch(&self, task: Option<&str>) -> Result<Vec<u8>> {
        // Git reads a patch's paths from the top of the work tree, wherever it is started.
        let location = Git::of(self.project.workspace()).location();
        let prefix = location.filter(|it| !it.is_top()).map(|it| it.prefix);
        self.patch_under(task, prefix.as_deref())
    }

    /// The same change, with paths from the root.
    pub fn files(&self, task: Option<&str>) -> Result<Diff> {
        let patch = self.patch_under(task, None)?;
        if patch.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        Ok(diff::parse(&patch))
    }

    /// Whether the task's work was done in a copy, and is only in a patch.
    pub fn is_unmerged(&self, task: &str) -> bool {
        self.stored
            .task(task)
            .is_ok_and(|it| self.unmerged(it).is_some())
    }

    fn patch_under(&self, task: Option<&str>, prefix: Option<&std::path::Path>) -> Result<Vec<u8>> {
        let Some(id) = task else {
            let tasks = self.stored.record.tasks();
            let changes = self
                .history
                .net_change(tasks.map(|(id, it)| (id.as_str(), it)))?;
            return self.history.patch(&changes, prefix);
        };
        let record = self.stored.task(id)?;
        if let Some(patch) = self.unmerged(record) {
            return Ok(patch);
        }
        let changes = self.history.net_change([(id, record)])?;
        self.history.patch(&changes, prefix)
    }

    fn unmerged(&self, record: &TaskRecord) -> Option<Vec<u8>> {
        let is_only_in_copies = record.periods.iter().all(|period| period.is_in_copy);
        if !is_only_in_copies || !record.has_work_to_judge() {
            return None;
        }
        let path = self.project.root().join(record.unmerged.patch.as_ref()?);
        files::read_regular(&path, u64::MAX).ok()
    }
}
