//! A PRD's state as it lies on disk, for the commands that look at a run.

use std::io;
use std::path::Path;
use zurdo_host::files::AppendFile;

use super::folder::{JOURNAL, OUTLINE, RECORD};
use super::outline::{OutlinedCriterion, UNCATEGORIZED};
use super::review_log::Withdrawal;
use super::store::write_json;
use super::{Outline, OutlinedTask, ReviewLog, RunRecord, SignOff, StateFolder, Status, journal};
use crate::model::TaskRecord;
use crate::{Error, Prd, Project, Result};

pub(crate) struct Stored {
    pub folder: StateFolder,
    /// Its tasks have the statuses that the sign-offs bear out.
    pub record: RunRecord,
    /// Its `prd_hash` is the record's only if it is surely the plan that was run.
    pub outline: Outline,
    pub review_log: ReviewLog,
}

impl Stored {
    /// Takes no lock, and needs neither the config nor the PRD to compile.
    pub(crate) fn read(project: &Project, prd: &Prd) -> Result<Self> {
        let folder = StateFolder::of(project, prd);
        let record = folder.require_record(prd)?;
        let current = || {
            let compiled = project.compile(prd.clone()).ok()?;
            Some(Outline::new(&compiled.plan, &compiled.prd_hash()))
        };
        Ok(Self::new(folder, record, current))
    }

    /// `current` stands in where the state has no `plan.json`.
    pub(super) fn new(
        folder: StateFolder,
        mut record: RunRecord,
        current: impl FnOnce() -> Option<Outline>,
    ) -> Self {
        let outline = match folder.read_outline(&record) {
            Some(outline) => outline,
            None => fitted(current().unwrap_or_default(), &record),
        };
        let review_log = ReviewLog::read(&folder, &record);
        review_log.settle(&mut record, &outline);
        Self {
            folder,
            record,
            outline,
            review_log,
        }
    }

    pub(crate) fn task(&self, id: &str) -> Result<&TaskRecord> {
        self.record.task(id).ok_or_else(|| {
            let ids = self.record.tasks().map(|(id, _)| id.as_str());
            Error::unknown_task(id, ids)
        })
    }

    pub(crate) fn knows_its_plan(&self) -> bool {
        self.outline.prd_hash == self.record.prd_hash
    }

    /// State that Zurdo 1.x wrote has no `plan.json`, without which no later edit of the PRD can be
    /// understood.
    pub(crate) fn save_outline(&self) -> Result<()> {
        write_json(&self.folder.path().join(OUTLINE), &self.outline)
    }

    /// Completes a sign-off that a crash left in the log alone. The caller holds the lock.
    pub(crate) fn catch_up(&self) -> Result<()> {
        if self.review_log.is_ahead {
            self.save_record()
        } else {
            Ok(())
        }
    }

    /// The caller holds the lock.
    pub(crate) fn save_record(&self) -> Result<()> {
        write_json(&self.folder.path().join(RECORD), &self.record)
    }

    /// Voids the task's sign-offs. The caller holds the lock.
    pub(crate) fn add_withdrawal(&mut self, withdrawal: Withdrawal) -> Result<()> {
        self.save_outline()?;
        self.review_log.withdraw(withdrawal);
        self.review_log.write(&self.folder)?;
        self.review_log.settle(&mut self.record, &self.outline);
        self.save_record()
    }

    /// Tells the journal of a task's new status. That stands even if this cannot be written.
    pub(crate) fn log_status(&self, id: &str) {
        if let Some(task) = self.record.task(id) {
            let line = format!("{}\n", journal::status_entry(id, task));
            let _ = append_line(&self.folder.path().join(JOURNAL), &line);
        }
    }

    /// Returns the task's status afterwards. The caller holds the lock.
    pub(crate) fn add_sign_off(mut self, sign_off: SignOff) -> Result<Status> {
        self.save_outline()?;

        let id = sign_off.task_id.clone();
        self.review_log.append(sign_off);
        self.review_log.write(&self.folder)?;
        self.review_log.settle(&mut self.record, &self.outline);
        self.save_record()?;

        let status = self
            .record
            .task(&id)
            .map(|it| it.status)
            .unwrap_or_default();
        if status == Status::Passed {
            self.log_status(&id);
        }
        Ok(status)
    }
}

/// `outline` with exactly the tasks of `record`.
fn fitted(mut outline: Outline, record: &RunRecord) -> Outline {
    outline.tasks.retain(|task| record.task(&task.id).is_some());
    for (id, task) in record.tasks() {
        if !outline.tasks.iter().any(|known| known.id == *id) {
            outline.tasks.push(from_results(id, task));
        }
    }
    outline
}

/// Outlines a task of which only the results are left. Each recorded hint stands for a criterion.
fn from_results(id: &str, task: &TaskRecord) -> OutlinedTask {
    let mut criteria = Vec::new();
    if let Some(findings) = task.latest_results() {
        for result in &findings.criteria_results {
            criteria.push(criterion_of(&result.hint, &result.hint));
        }
    } else {
        for result in task.preflight_results.iter().flatten() {
            criteria.push(criterion_of(&result.criterion, &result.hint));
        }
    }
    OutlinedTask {
        id: id.to_owned(),
        title: id.to_owned(),
        category: UNCATEGORIZED.to_owned(),
        criteria,
        ..OutlinedTask::default()
    }
}

fn criterion_of(text: &str, hint: &str) -> OutlinedCriterion {
    OutlinedCriterion {
        text: text.to_owned(),
        hints: vec![hint.to_owned()],
        ..OutlinedCriterion::default()
    }
}

fn append_line(path: &Path, line: &str) -> io::Result<()> {
    let file = AppendFile::open(path)?;
    file.end_torn_line()?;
    file.append(line.as_bytes())
}
