//! What the integrity gates need to know about some work, beside its changes.

use std::collections::BTreeMap;

use zurdo_compiler::{Glob, Plan, Task};

use crate::model::{Flag, SuiteBaseline, TaskRecord, WorkPeriod};

#[derive(Clone, Default)]
pub(crate) struct Background {
    /// `None` if no suite ran before the work. The scratch copy then stands in.
    pub baseline: Option<SuiteBaseline>,
    /// The tests and checks that the work is expected to change.
    pub may_change: Vec<Glob>,
    /// The tests that it may break, since it or a later task is expected to change them.
    pub may_leave_failing: Vec<Glob>,
    /// The ids of the other tasks that have passed.
    pub finished: Vec<String>,
    /// The snapshot files that hints wrote, each with the id of its content.
    pub written_by_checks: BTreeMap<String, String>,
    /// For the final sweep: each task that has passed, by id, in the order in which they did.
    pub records: Vec<(String, TaskRecord)>,
    /// For the final sweep of a run that was given `--task`.
    pub has_tasks_to_come: bool,
    /// For a task that a person has sent back: the work on it since.
    pub since_rejection: Option<Vec<WorkPeriod>>,
}

impl Background {
    pub(crate) fn of_task(
        plan: &Plan,
        task: &Task,
        record: TaskRecord,
        finished: Vec<String>,
    ) -> Self {
        let mut may_leave_failing = Vec::new();
        // A task that the final sweep sent back is there to mend what it left failing.
        if !record.regressed {
            may_leave_failing.extend_from_slice(&task.may_change);
        }
        for later in plan.dependents_of(&task.id) {
            if !later.may_change.is_empty() && !finished.iter().any(|id| id == later.id.as_str()) {
                may_leave_failing.extend_from_slice(&later.may_change);
            }
        }
        Self {
            since_rejection: record.since_rejection().map(<[_]>::to_vec),
            baseline: record.integrity.baseline,
            may_change: task.may_change.clone(),
            may_leave_failing,
            finished,
            written_by_checks: record.integrity.written_by_checks,
            ..Self::default()
        }
    }

    /// The task whose latest checks raised this flag.
    pub(crate) fn task_that_flagged(&self, flag: Flag, text: &str) -> Option<String> {
        let has_it = |record: &TaskRecord| {
            record
                .latest_results()
                .is_some_and(|it| it.flags.has(flag, text))
        };
        let (id, _) = self.records.iter().rfind(|(_, record)| has_it(record))?;
        Some(id.clone())
    }

    pub(crate) fn has_work_from_workers(&self) -> bool {
        self.records
            .iter()
            .any(|(_, record)| record.has_work_from_worker())
    }

    /// Whether a task already has a doubt about this test. A worker could make one up that the
    /// sweep then closes, so those do not count.
    pub(super) fn has_doubt_on(&self, test: &str) -> bool {
        let mut doubts = self
            .records
            .iter()
            .filter(|(_, record)| !record.has_work_from_worker())
            .flat_map(|(_, record)| &record.integrity.doubts);
        doubts.any(|held| held.doubt.tests.iter().any(|id| id == test))
    }
}
