//! `zurdo undo`: taking a task's changes out of the tree, and making it pending.
//!
//! The record notes the undo before any file changes, so that a second try can finish it.

mod steps;

use std::path::PathBuf;

use jiff::Timestamp;
use zurdo_host::git::{ChangeKind, Modes};

use self::steps::Planner;
use crate::model::{Transition, Work};
use crate::project::manifests;
use crate::state::{
    Channel, Locks, Purpose, RecordChange, RunLock, StateFolder, Stored, Undoing, Withdrawal,
    WithdrawalAction,
};
use crate::worktree::{History, shown};
use crate::{Cause, Error, Prd, Project, Result};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    pub task_id: String,
    pub with_dependents: bool,
    /// Files and folders to leave as they are, from the root.
    pub keep: Vec<PathBuf>,
    /// Go on although the tree has none of the task's changes.
    pub allow_missing: bool,
}

/// An undo that holds the PRD's lock, and has changed nothing yet.
pub struct Undo<'a> {
    project: &'a Project,
    stored: Stored,
    history: History,
    undoing: Undoing,
    /// From the tree as it is now to the tree without the tasks.
    work: Work,
    _lock: RunLock,
}

/// What will happen to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Deleted,
    Restored,
    Reverted,
}

impl<'a> Undo<'a> {
    pub fn prepare(project: &'a Project, prd: &Prd, request: &Request) -> Result<Self> {
        let folder = StateFolder::of(project, prd);
        folder.require_record(prd)?;
        let lock = Locks::of(project).acquire(&folder, Purpose::Undo)?;
        let stored = Stored::read(project, prd)?;
        stored.catch_up()?;
        let history = History::open(project, prd, true)?;
        let planner = Planner {
            prd,
            stored: &stored,
            history: &history,
            request,
        };
        let (undoing, work) = planner.plan()?;
        Ok(Self {
            project,
            stored,
            history,
            undoing,
            work,
            _lock: lock,
        })
    }

    /// The task that was named comes first.
    pub fn task_ids(&self) -> Vec<String> {
        let steps = self.undoing.steps.iter().rev();
        steps.map(|step| step.task_id.clone()).collect()
    }

    /// Those of the tasks whose work from an earlier pass stays in the tree.
    pub fn partly_kept(&self) -> Vec<String> {
        let steps = self.undoing.steps.iter().filter(|it| it.periods_kept > 0);
        steps.map(|step| step.task_id.clone()).collect()
    }

    pub fn files(&self) -> Result<Vec<(Effect, String)>> {
        let changes = self.history.trees().changes(&self.work.from, &self.work.to);
        let mut files = Vec::new();
        for change in changes.map_err(Error::without_baseline)? {
            let effect = match change.kind {
                ChangeKind::Added => Effect::Restored,
                ChangeKind::Deleted => Effect::Deleted,
                ChangeKind::Modified => Effect::Reverted,
                ChangeKind::Renamed { from } => {
                    files.push((Effect::Deleted, from));
                    Effect::Restored
                }
            };
            files.push((effect, change.path));
        }
        Ok(files)
    }

    /// `isolation.sync`, if a manifest is among the files.
    pub fn sync_command(&self) -> Option<String> {
        let command = self.project.config().ok()?.0.isolation.sync.clone()?;
        let Work { from, to } = &self.work;
        manifests::differ(self.history.trees(), from, to)
            .ok()?
            .then_some(command)
    }

    /// Returns the path, from the root, of the patch that brings back what was taken out.
    pub fn carry_out(mut self) -> Result<Option<String>> {
        let is_resumed = self.stored.record.undoing.is_some();
        if !is_resumed {
            self.note_start()?;
        }
        if let Err(error) = self.change_files() {
            if is_resumed {
                return Err(error);
            }
            return Err(self.roll_back(error));
        }
        self.reopen_tasks()?;
        self.write_run_diff();
        Ok(self.undoing.patch)
    }

    fn note_start(&mut self) -> Result<()> {
        let Work { from, to } = self.work.clone();
        if from != to {
            let folder = &self.stored.folder;
            let redoing = Work { from: to, to: from };
            let id = &self.task_ids()[0];
            let patch = folder.save_undone_patch(id, self.history.trees(), &redoing)?;
            self.undoing.patch = Some(self.project.shown(&patch));
        }
        self.stored.record.undoing = Some(self.undoing.clone());
        self.stored.save_record()
    }

    fn change_files(&self) -> Result<()> {
        let failed = |error: std::io::Error| {
            let message = format!("cannot change the working tree: {error}");
            let help = "check the disk space and that you may write there, then try again";
            Error::new(Cause::Io, message, help)
        };
        let staging = self.stored.folder.staging();
        let Work { from, to } = &self.work;
        let switch = self.history.trees().switch(from, to, &staging);
        let switch = switch.map_err(failed)?;
        let mut blocked = switch.obstacles();
        if blocked.is_empty() {
            blocked = switch.carry_out(&Modes::default()).map_err(failed)?;
        }
        if blocked.is_empty() {
            return Ok(());
        }
        let files = shown(&blocked).join(", ");
        Err(Error::new(
            Cause::Entangled,
            format!("these files have just been edited, or an ignored file is in the way: {files}"),
            "try again, with `--keep PATH` for each that is to stay as it is",
        ))
    }

    /// Puts back the files that were changed before `error` came.
    fn roll_back(&mut self, error: Error) -> Error {
        let staging = self.stored.folder.staging();
        let Work { from, to } = &self.work;
        let switch = self.history.trees().switch(to, from, &staging);
        if switch
            .and_then(|it| it.carry_out(&Modes::default()))
            .is_err()
        {
            return error.with_help_after("only some files were changed");
        }
        self.stored.record.undoing = None;
        match self.stored.save_record() {
            Ok(()) => error.with_help_after("nothing was changed"),
            Err(error) => error,
        }
    }

    fn reopen_tasks(&mut self) -> Result<()> {
        for step in &self.undoing.steps {
            if self.stored.review_log.has_sign_off(&step.task_id) {
                self.stored.add_withdrawal(Withdrawal {
                    action: WithdrawalAction::Undo,
                    task_id: step.task_id.clone(),
                    note: None,
                    at: Timestamp::now(),
                    by: self.project.user_name(),
                    channel: Channel::Cli,
                })?;
            }
        }
        let record = &mut self.stored.record;
        for step in &self.undoing.steps {
            let undone = Transition::Undone {
                periods_kept: step.periods_kept,
                work: step.work.clone(),
            };
            record.transition(&step.task_id, undone);
        }
        record.apply(RecordChange::ClosingChecksDropped);
        record.undoing = None;
        self.stored.save_record()?;
        for step in &self.undoing.steps {
            self.stored.log_status(&step.task_id);
        }
        Ok(())
    }

    /// The report should not show what is gone. The undo stands even if this fails.
    fn write_run_diff(&self) {
        let folder = &self.stored.folder;
        let trees = self.history.trees();
        if let Some(start) = folder.read_baseline().and_then(|it| it.run_tree)
            && let Ok(start) = trees.comparable(&start, &self.work.to)
        {
            let _ = folder.save_run_diff(trees, &start, &self.work.to);
        }
    }
}
