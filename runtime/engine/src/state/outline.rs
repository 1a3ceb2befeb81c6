//! `plan.json`: what a PRD meant when it was run, so that a later edit can be told from a
//! reformatting.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;
use zurdo_compiler::{Plan, Task, TaskCoverage};

pub(crate) const UNCATEGORIZED: &str = "Uncategorized";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outline {
    /// Ties this file to the `prd.json` beside it.
    pub prd_hash: String,
    pub title: String,
    pub context: Option<String>,
    pub default_max_attempts: u32,
    pub stall_attempts: u32,
    pub tasks: Vec<OutlinedTask>,
}

/// Only what the PRD says: a changed default in the config is no change of plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OutlinedTask {
    pub id: String,
    pub title: String,
    pub effort: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub depends_on: Vec<String>,
    pub max_attempts: Option<u32>,
    pub agent_timeout_seconds: Option<u64>,
    pub skills: Vec<String>,
    pub category: String,
    pub frozen: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub may_change: Vec<String>,
    pub coverage: Option<String>,
    pub services: Vec<String>,
    pub always_run: bool,
    pub requirements: IndexMap<String, String>,
    pub description: String,
    pub criteria: Vec<OutlinedCriterion>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OutlinedCriterion {
    pub text: String,
    /// Named as in `criteria_results`.
    pub hints: Vec<String>,
    pub proves: Vec<String>,
    pub temporary: bool,
}

/// Task ids, by what happened to them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PlanChanges {
    pub added: Vec<String>,
    pub changed: Vec<String>,
    /// Those of `changed` whose words ask for something that no new hint checks.
    pub reworded: Vec<String>,
    /// Changed only in which criteria are `[temporary]`, which has no bearing on their own
    /// verdicts.
    pub marked: Vec<String>,
    pub removed: Vec<String>,
    pub context: bool,
}

impl PlanChanges {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Outline {
    pub(crate) fn new(plan: &Plan, prd_hash: &str) -> Self {
        Self {
            prd_hash: prd_hash.to_owned(),
            title: plan.title.clone(),
            context: plan.context.clone(),
            default_max_attempts: plan.config.defaults.max_attempts,
            stall_attempts: plan.config.reason.stall_attempts,
            tasks: plan.tasks().iter().map(OutlinedTask::new).collect(),
        }
    }

    pub(crate) fn changes_since(&self, earlier: &Self) -> PlanChanges {
        let mut before = HashMap::new();
        for task in &earlier.tasks {
            before.insert(task.id.as_str(), task);
        }
        let mut changes = PlanChanges {
            context: self.context != earlier.context,
            ..PlanChanges::default()
        };
        for task in &self.tasks {
            match before.remove(&*task.id) {
                None => changes.added.push(task.id.clone()),
                Some(old) if old == task => {}
                Some(old) if old.unmarked() == task.unmarked() => {
                    changes.marked.push(task.id.clone())
                }
                Some(old) => {
                    changes.changed.push(task.id.clone());
                    if task.is_reworded_from(old) {
                        changes.reworded.push(task.id.clone());
                    }
                }
            }
        }
        for task in &earlier.tasks {
            if before.contains_key(task.id.as_str()) {
                changes.removed.push(task.id.clone());
            }
        }
        changes
    }
}

impl OutlinedCriterion {
    pub(crate) fn is_manual(&self) -> bool {
        self.hints.iter().any(|hint| hint == HintResult::MANUAL)
    }
}

impl OutlinedTask {
    /// The number and text of each `[manual]` criterion.
    pub(crate) fn manual_criteria(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..)
            .zip(&self.criteria)
            .filter(|(_, it)| it.is_manual())
            .map(|(number, it)| (number, it.text.as_str()))
    }

    fn is_reworded_from(&self, old: &Self) -> bool {
        let is_old_hint = |hint: &String| {
            hint == HintResult::MANUAL || old.criteria.iter().any(|it| it.hints.contains(hint))
        };
        let asks_for_more = |criterion: &OutlinedCriterion| {
            !old.criteria.iter().any(|it| it.text == criterion.text)
                && criterion.hints.iter().all(is_old_hint)
        };
        self.title != old.title
            || self.description != old.description
            || self.requirements != old.requirements
            || self.criteria.iter().any(asks_for_more)
    }

    fn unmarked(&self) -> Self {
        let mut task = self.clone();
        for criterion in &mut task.criteria {
            criterion.temporary = false;
        }
        task
    }

    fn new(task: &Task) -> Self {
        fn strings(items: &[impl ToString]) -> Vec<String> {
            items.iter().map(ToString::to_string).collect()
        }
        let mut criteria = Vec::new();
        for criterion in &task.criteria {
            let mut hints = Vec::new();
            for hint in &criterion.hints {
                hints.push(HintResult::name_of(hint).to_owned());
            }
            criteria.push(OutlinedCriterion {
                text: criterion.text.clone(),
                hints,
                proves: strings(&criterion.proves),
                temporary: criterion.temporary,
            });
        }
        let mut requirements = IndexMap::new();
        for requirement in &task.requirements {
            requirements.insert(requirement.id.to_string(), requirement.text.clone());
        }
        let coverage = match &task.coverage {
            Some(TaskCoverage::Threshold(percent)) => Some(percent.to_string()),
            Some(TaskCoverage::Exempt { .. }) => Some("exempt".to_owned()),
            None => None,
        };
        Self {
            id: task.id.to_string(),
            title: task.title.clone(),
            effort: task.effort.clone(),
            agent: task.agent.clone(),
            depends_on: strings(&task.depends_on),
            max_attempts: task.max_attempts,
            agent_timeout_seconds: task.agent_timeout.map(|timeout| timeout.as_secs()),
            skills: task.skills.clone(),
            category: task.category.clone(),
            frozen: strings(&task.frozen),
            may_change: strings(&task.may_change),
            coverage,
            services: task.services.clone(),
            always_run: task.always_run,
            requirements,
            description: task.description.clone(),
            criteria,
        }
    }
}
