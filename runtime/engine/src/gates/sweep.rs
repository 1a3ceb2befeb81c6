//! The final sweep: finished tasks are checked again on the tree as it is, since a later task can break an earlier one.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;
use zurdo_compiler::{Check, Hint, StandingRule, Task, TaskId};

use super::{Checker, CommandResult};
use crate::Result;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FinalSweep {
    pub status: SweepStatus,
    pub ran_at: Timestamp,
    pub failures: Vec<Regression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SweepStatus {
    Passed,
    Failed,
    /// Red, under `final_sweep = "warn"`.
    Warned,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Regression {
    /// `None` for a standing rule, and for the clean room's set-up.
    pub task_id: Option<String>,
    /// It is red only there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub clean_room: bool,
    #[serde(flatten)]
    pub result: HintResult,
}

const SETUP: &str = "isolation.setup";

impl Regression {
    pub(crate) fn among(
        tasks: Vec<SweptTask>,
        standing: Vec<HintResult>,
        clean_room: bool,
    ) -> Vec<Self> {
        let of_task = |task: SweptTask| {
            task.criteria_results
                .into_iter()
                .map(move |it| (Some(task.id.to_string()), it))
        };
        let all = tasks
            .into_iter()
            .flat_map(of_task)
            .chain(standing.into_iter().map(|result| (None, result)));
        all.filter(|(_, result)| !result.passed)
            .map(|(task_id, result)| Self {
                task_id,
                clean_room,
                result,
            })
            .collect()
    }

    pub(crate) fn of_setup(setup: CommandResult) -> Self {
        let CommandResult {
            exit_code,
            timed_out,
            duration_ms,
            stdout_truncated,
            stderr_truncated,
            ..
        } = setup;
        let (hint, rest) = (SETUP.to_owned(), HintResult::default());
        let result = HintResult {
            hint,
            exit_code,
            timed_out,
            duration_ms,
            stdout_truncated,
            stderr_truncated,
            ..rest
        };
        Self {
            task_id: None,
            clean_room: true,
            result,
        }
    }

    /// Whose check it is, and where it ran.
    pub fn owner(&self) -> String {
        let other = if self.result.hint == SETUP {
            "the set-up"
        } else {
            "a standing rule"
        };
        format!(
            "{}{}",
            self.task_id.as_deref().unwrap_or(other),
            if self.clean_room { " (clean room)" } else { "" }
        )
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

/// Verdicts on one tree, so that no hint is run twice on it.
#[derive(Clone, Default)]
pub(crate) struct Known(HashMap<(Vec<String>, String), HintResult>);

impl Known {
    pub(crate) fn insert(&mut self, services: &[String], result: &HintResult) {
        self.0
            .insert((services.to_vec(), result.hint.clone()), result.clone());
    }

    pub(crate) fn forget_red(&mut self) {
        self.0.retain(|_, result| result.passed);
    }

    pub(crate) fn forget(&mut self, hint: &Hint, services: &[String]) {
        self.0
            .remove(&(services.to_vec(), HintResult::name_of(hint).to_owned()));
    }

    /// Whether a sweep of `tasks` would have nothing to run.
    pub(crate) fn covers(&self, tasks: &[&Task], standing: &[StandingRule]) -> bool {
        tasks
            .iter()
            .all(|task| hints_of(task, false).all(|hint| self.get(&task.services, hint).is_some()))
            && standing
                .iter()
                .all(|rule| self.get(&[], &rule.hint).is_some())
    }

    fn get(&self, services: &[String], hint: &Hint) -> Option<&HintResult> {
        self.0
            .get(&(services.to_vec(), HintResult::name_of(hint).to_owned()))
    }
}

impl Checker<'_> {
    /// `tasks`, and then the standing rules.
    pub(crate) fn sweep(
        &self,
        tasks: &[&Task],
        known: &mut Known,
    ) -> Result<(Vec<SweptTask>, Vec<HintResult>)> {
        let tasks = self.sweep_tasks(tasks, known)?;
        let standing = self.standing_unless_known(|rule| known.get(&[], &rule.hint).cloned())?;
        standing.iter().for_each(|result| known.insert(&[], result));
        Ok((tasks, standing))
    }

    pub(crate) fn sweep_tasks(&self, tasks: &[&Task], known: &mut Known) -> Result<Vec<SweptTask>> {
        // Starting a service ends what agents left running, which the other tasks' hints may need.
        let (plain, served): (Vec<&Task>, Vec<&Task>) =
            tasks.iter().partition(|task| task.services.is_empty());
        plain
            .into_iter()
            .chain(served)
            .try_for_each(|task| self.run_unknown_hints(task, known))?;
        Ok(tasks
            .iter()
            .map(|task| self.swept_task(task, tasks, known))
            .collect())
    }

    fn run_unknown_hints(&self, task: &Task, known: &mut Known) -> Result<()> {
        let mut seen = HashSet::new();
        let new: Vec<&Hint> = hints_of(task, false)
            .filter(|hint| known.get(&task.services, hint).is_none() && seen.insert(&hint.source))
            .collect();
        if !new.is_empty() {
            let results = self.hints(&new, &self.start_services(task)?, &|_| {})?;
            results
                .iter()
                .for_each(|result| known.insert(&task.services, result));
        }
        Ok(())
    }

    fn swept_task(&self, task: &Task, swept: &[&Task], known: &Known) -> SweptTask {
        let mut skipped: Vec<String> = hints_of(task, true)
            .map(|hint| hint.source.clone())
            .collect();
        let mut criteria_results = Vec::new();
        for (hint, result) in
            hints_of(task, false).filter_map(|hint| Some((hint, known.get(&task.services, hint)?)))
        {
            if result.passed || !self.is_undone(hint, task, swept) {
                criteria_results.push(result.clone());
            } else {
                skipped.push(hint.source.clone());
            }
        }
        let passed = criteria_results.iter().all(|result| result.passed);
        SweptTask {
            id: task.id.clone(),
            passed,
            criteria_results,
            skipped,
        }
    }

    /// Whether one of `swept` depends on `task` and requires the opposite of `hint`.
    fn is_undone(&self, hint: &Hint, task: &Task, swept: &[&Task]) -> bool {
        let Check::File(check) = &hint.check else {
            return false;
        };
        let undoes = |later: &&Task| {
            later
                .hints()
                .any(|hint| matches!(&hint.check, Check::File(other) if check.contradicts(other)))
        };
        self.plan
            .dependents_of(&task.id)
            .into_iter()
            .filter(undoes)
            .any(|later| swept.iter().any(|it| it.id == later.id))
    }
}

fn hints_of(task: &Task, temporary: bool) -> impl Iterator<Item = &Hint> {
    task.criteria
        .iter()
        .filter(move |criterion| criterion.temporary == temporary)
        .flat_map(|criterion| &criterion.hints)
}
