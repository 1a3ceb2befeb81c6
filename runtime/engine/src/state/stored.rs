//! A PRD's state as it lies on disk, for the commands that look at a run.

use zurdo_checks::HintResult;
use zurdo_host::files::AppendFile;

use super::folder::{JOURNAL, OUTLINE, RECORD};
use super::outline::{OutlinedCriterion, UNCATEGORIZED};
use super::store::write_json;
use super::{Outline, OutlinedTask, ReviewLog, RunRecord, SignOff, StateFolder, Status, journal};
use crate::model::TaskRecord;
use crate::{Prd, Project, Result};

pub(crate) struct Stored {
    pub folder: StateFolder,
    /// With the statuses that the sign-offs bear out.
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
            project
                .compile(prd.clone())
                .ok()
                .map(|it| Outline::new(&it.plan, &it.prd_hash()))
        };
        Ok(Self::new(folder, record, current))
    }

    /// `current` stands in where the state has no `plan.json`.
    pub(super) fn new(
        folder: StateFolder,
        mut record: RunRecord,
        current: impl FnOnce() -> Option<Outline>,
    ) -> Self {
        let outline = folder
            .read_outline(&record)
            .unwrap_or_else(|| fitted(current().unwrap_or_default(), &record));
        let review_log = ReviewLog::read(&folder, &record);
        review_log.settle(&mut record, &outline);
        Self {
            folder,
            record,
            outline,
            review_log,
        }
    }

    pub(crate) fn knows_its_plan(&self) -> bool {
        self.outline.prd_hash == self.record.prd_hash
    }

    /// State that Zurdo 1.x wrote has no `plan.json`, without which no later edit of the PRD can be understood.
    pub(crate) fn save_outline(&self) -> Result<()> {
        write_json(&self.folder.path().join(OUTLINE), &self.outline)
    }

    /// Completes a sign-off that a crash left in the log alone. The caller holds the lock.
    pub(crate) fn catch_up(&self) -> Result<()> {
        if self.review_log.is_ahead {
            write_json(&self.folder.path().join(RECORD), &self.record)
        } else {
            Ok(())
        }
    }

    /// Returns the task's status afterwards. The caller holds the lock.
    pub(crate) fn add_sign_off(mut self, sign_off: SignOff) -> Result<Status> {
        let path = |name: &str| self.folder.path().join(name);
        self.save_outline()?;

        let id = sign_off.task_id.clone();
        self.review_log.append(sign_off);
        self.review_log.write(&self.folder)?;
        self.review_log.settle(&mut self.record, &self.outline);
        write_json(&path(RECORD), &self.record)?;

        let task = self.record.task(&id).cloned().unwrap_or_default();
        if task.status == Status::Passed {
            let line = format!("{}\n", journal::signed_entry(&id, &task));
            // The sign-off stands without it.
            let _ = AppendFile::open(&path(JOURNAL)).and_then(|journal| {
                journal
                    .end_torn_line()
                    .and_then(|()| journal.append(line.as_bytes()))
            });
        }
        Ok(task.status)
    }
}

/// `outline` with exactly the tasks of `record`.
fn fitted(mut outline: Outline, record: &RunRecord) -> Outline {
    outline.tasks.retain(|task| record.task(&task.id).is_some());
    let lost = record
        .tasks()
        .filter(|(id, _)| !outline.tasks.iter().any(|task| task.id == **id));
    let lost: Vec<OutlinedTask> = lost.map(|(id, task)| from_results(id, task)).collect();
    outline.tasks.extend(lost);
    outline
}

/// Each recorded hint has to stand for a criterion.
fn from_results(id: &str, task: &TaskRecord) -> OutlinedTask {
    let criterion = |text: &String, hint: &String| OutlinedCriterion {
        text: text.clone(),
        hints: vec![hint.clone()],
        ..OutlinedCriterion::default()
    };
    let of_result = |result: &HintResult| criterion(&result.hint, &result.hint);
    let criteria = match task.latest_results() {
        Some(findings) => findings.criteria_results.iter().map(of_result).collect(),
        None => task
            .preflight_results
            .iter()
            .flatten()
            .map(|it| criterion(&it.criterion, &it.hint))
            .collect(),
    };
    let (id, category) = (id.to_owned(), UNCATEGORIZED.to_owned());
    OutlinedTask {
        title: id.clone(),
        id,
        category,
        criteria,
        ..OutlinedTask::default()
    }
}
