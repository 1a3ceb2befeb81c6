//! How the rest of a run reads its record, and changes it.

use std::fs;
use std::path::Path;

use zurdo_compiler::{Check, LOCAL_CONFIG_PATH, Origin, Task, TaskId};

use super::{RecordChange, StateFolder, Store};
use crate::error::Writing;
use crate::model::{Doubt, Events, Status, TaskRecord, Transition};
use crate::project::{RepositoryWatch, layers, write_ignore_file};
use crate::{Compiled, Project, Result};

#[derive(Clone)]
pub(crate) struct Recorder<'a> {
    pub store: &'a Store,
    pub project: &'a Project,
    pub compiled: &'a Compiled,
    pub repository: &'a RepositoryWatch,
    pub events: Events<'a>,
}

impl Recorder<'_> {
    pub(crate) fn folder(&self) -> &StateFolder {
        &self.store.folder
    }

    /// The task's record as it is now.
    pub(crate) fn task(&self, id: &TaskId) -> TaskRecord {
        self.store
            .read(|record| record.task(id.as_str()).cloned().unwrap_or_default())
    }

    pub(crate) fn status(&self, id: &TaskId) -> Status {
        self.store.read(|record| record.status(id))
    }

    /// The ids of the tasks that have passed.
    pub(crate) fn finished_tasks(&self) -> Vec<String> {
        self.store.read(|record| {
            let passed = record.tasks().filter(|(_, task)| task.status.is_passed());
            passed.map(|(id, _)| id.clone()).collect()
        })
    }

    /// Whether a person has signed each of the task's `[manual]` criteria, and accepted each of
    /// `doubts`.
    pub(crate) fn is_signed(&self, task: &Task, doubts: &[Doubt]) -> bool {
        let mut manual = Vec::new();
        for (number, criterion) in (1..).zip(&task.criteria) {
            if criterion
                .hints
                .iter()
                .any(|hint| hint.check == Check::Manual)
            {
                manual.push((number, criterion.text.as_str()));
            }
        }
        let log = &self.store.review_log;
        let id = task.id.as_str();
        log.has_all(id, manual) && doubts.iter().all(|it| log.acceptance(id, it).is_some())
    }

    /// Changes the task in memory. The next write carries the change along.
    pub(crate) fn stage(&self, id: &TaskId, transition: Transition) {
        self.store.stage(RecordChange::task(id, transition));
    }

    /// Changes the task, and returns once that is safely on disk.
    pub(crate) fn save(&self, id: &TaskId, transition: Transition) -> Result<()> {
        self.save_all(vec![RecordChange::task(id, transition)])
    }

    /// Makes all of `changes` in one write, so that no crash can leave some without the others.
    pub(crate) fn save_all(&self, changes: Vec<RecordChange>) -> Result<()> {
        self.repair()?;
        self.store.save(changes)
    }

    /// Writes what has been staged.
    pub(crate) fn flush(&self) -> Result<()> {
        self.save_all(Vec::new())
    }

    /// Puts back what an agent or a hint destroyed, as `git clean -fdx` does.
    pub(crate) fn repair(&self) -> Result<()> {
        let _turn = self.store.turn_to_repair();
        if self.store.repair()? {
            self.events.warn(
                "this run's state was edited or deleted, and has been written again from memory",
                "an agent or a check did this; transcripts of earlier attempts may be gone",
            );
        }
        self.put_back(self.compiled.prd.file(), &self.compiled.prd_bytes)?;
        if let Some(config) = &self.compiled.config_bytes
            && self.put_back(&self.project.config_path(), config)?
        {
            write_ignore_file(self.project)?;
        }
        self.put_back_local_config()
    }

    /// Git ignores the file, so `git clean -fdx` takes it and nothing else could bring it back.
    fn put_back_local_config(&self) -> Result<()> {
        let path = self.project.root().join(LOCAL_CONFIG_PATH);
        if let Some(bytes) = layers::content(&self.compiled.layers, Origin::Local)
            && path.symlink_metadata().is_err()
            && !self.repository.has_git_moved_the_tree()
        {
            write_ignore_file(self.project)?;
            fs::write(&path, bytes).writing(&path)?;
            self.events.warn(
                format!("{LOCAL_CONFIG_PATH} was deleted, and has been put back"),
                "if you meant to delete it, do so when the run has ended",
            );
        }
        Ok(())
    }

    /// Writes the file if it is missing, and says whether it did. One that a switch of branch or a
    /// stash has taken would be in git's way when it comes back.
    fn put_back(&self, path: &Path, bytes: &[u8]) -> Result<bool> {
        let is_there = || path.symlink_metadata().is_ok();
        if is_there() || self.repository.has_git_moved_the_tree() || is_there() {
            return Ok(false);
        }
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).writing(path)?;
        }
        fs::write(path, bytes).writing(path)?;
        self.events.warn(
            format!("{} was deleted, and has been put back", path.display()),
            "commit it, so that `git clean` spares it",
        );
        Ok(true)
    }
}
