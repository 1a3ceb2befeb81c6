//! What the final sweep found.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;
use zurdo_compiler::TaskId;

use super::CommandResult;
use crate::model::{Finding, Flags};

/// Stands in a regression's `hint` when the clean room could not be set up.
const SETUP: &str = "isolation.setup";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FinalSweep {
    pub status: SweepStatus,
    pub ran_at: Timestamp,
    pub failures: Vec<Regression>,
    /// What other gates found on the final tree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gate_findings: Vec<Finding>,
    /// The tasks that left tests failing. `--retry-failed` reopens them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks_at_fault: Vec<String>,
    #[serde(default, skip_serializing_if = "Flags::is_empty")]
    pub flags: Flags,
}

impl FinalSweep {
    /// Whether it found red what the task has to mend.
    pub(crate) fn blames(&self, id: &str) -> bool {
        let owns = |failure: &Regression| failure.task_id.as_deref() == Some(id);
        self.failures.iter().any(owns) || self.tasks_at_fault.iter().any(|it| it == id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SweepStatus {
    Passed,
    Failed,
    /// Red, under `final_sweep = "warn"`.
    Warned,
}

/// A hint that held once, and is red on the final tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Regression {
    /// `None` for a standing rule, and for the clean room's set-up.
    pub task_id: Option<String>,
    /// It is red only there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub clean_room: bool,
    /// The task after which it turned red, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub broken_by: Option<String>,
    #[serde(flatten)]
    pub result: HintResult,
}

impl Regression {
    /// The red ones among the hints of `tasks` and the `standing` rules.
    pub(crate) fn among(
        tasks: &[SweptTask],
        standing: &[HintResult],
        clean_room: bool,
    ) -> Vec<Self> {
        let mut all = Vec::new();
        for task in tasks {
            for result in &task.criteria_results {
                all.push(Self {
                    task_id: Some(task.id.to_string()),
                    clean_room,
                    broken_by: None,
                    result: result.clone(),
                });
            }
        }
        for result in standing {
            all.push(Self {
                task_id: None,
                clean_room,
                broken_by: None,
                result: result.clone(),
            });
        }
        all.retain(|regression| !regression.result.passed);
        all
    }

    pub(crate) fn of_setup(setup: CommandResult) -> Self {
        let result = HintResult {
            hint: SETUP.to_owned(),
            exit_code: setup.exit_code,
            timed_out: setup.timed_out,
            duration_ms: setup.duration_ms,
            stdout_truncated: setup.stdout_truncated,
            stderr_truncated: setup.stderr_truncated,
            ..HintResult::default()
        };
        Self {
            task_id: None,
            clean_room: true,
            broken_by: None,
            result,
        }
    }

    /// Whose check it is, and where it ran.
    pub fn owner(&self) -> String {
        let owner = match &self.task_id {
            Some(id) => id,
            None if self.result.hint == SETUP => "the set-up",
            None => "a standing rule",
        };
        if self.clean_room {
            format!("{owner} (clean room)")
        } else if let Some(later) = &self.broken_by {
            format!("{owner} (red since {later})")
        } else {
            owner.to_owned()
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct SweptTask {
    pub id: TaskId,
    pub passed: bool,
    pub criteria_results: Vec<HintResult>,
    /// The hints that are `[temporary]`, or that a later task undoes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
}

impl SweptTask {
    pub(crate) fn new(id: TaskId, criteria_results: Vec<HintResult>, skipped: Vec<String>) -> Self {
        let passed = criteria_results.iter().all(|result| result.passed);
        Self {
            id,
            passed,
            criteria_results,
            skipped,
        }
    }
}
