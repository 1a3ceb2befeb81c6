//! What the integrity gates keep in a task's record.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use zurdo_compiler::{Glob, RepoPath, Suite, SuiteFormat};

use super::{Doubt, HeldDoubt, Work};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TaskIntegrity {
    /// How the suites stood before its first attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<SuiteBaseline>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<HeldDoubt>,
    /// Its files that had been edited when the final sweep closed a doubt. The task's own work
    /// still has what raised that doubt.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub mended: BTreeSet<String>,
    /// The highest number that a doubt has had. None is used twice.
    last_number: u32,
    /// The topics of the doubts that the agent has been sent back for.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    answered: BTreeSet<String>,
    /// The agent's reason for each path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    explanations: BTreeMap<String, String>,
    /// The work that was green, but for a doubt, when the agent was last sent back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Vec<Work>>,
    /// The snapshot files that its hints wrote, each with the id of its content.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub written_by_checks: BTreeMap<String, String>,
}

impl TaskIntegrity {
    pub(super) fn is_empty(&self) -> bool {
        self.baseline.is_none()
            && self.last_number == 0
            && self.answered.is_empty()
            && self.explanations.is_empty()
            && self.fallback.is_none()
            && self.written_by_checks.is_empty()
    }

    /// Whether the agent has neither been told of one of `doubts`, nor explained it.
    pub(crate) fn has_new(&self, doubts: &[Doubt]) -> bool {
        let mut doubts = doubts.iter().filter(|doubt| doubt.is_for_the_agent());
        doubts.any(|doubt| !self.answered.contains(&doubt.topic()) && self.reason(doubt).is_none())
    }

    /// Takes note of an attempt's prompt and reply.
    pub(super) fn hear(&mut self, exchange: Exchange) {
        self.answered.extend(exchange.topics);
        self.explanations.extend(exchange.explanations);
    }

    pub(crate) fn explain(&self, doubts: &mut [Doubt]) {
        for doubt in doubts {
            doubt.explanation = self.reason(doubt).cloned();
        }
    }

    fn reason(&self, doubt: &Doubt) -> Option<&String> {
        doubt.paths().find_map(|path| self.explanations.get(path))
    }

    /// Makes `doubts` the task's. One that it had already keeps its number.
    pub(super) fn hold(&mut self, mut doubts: Vec<Doubt>) {
        self.explain(&mut doubts);
        let earlier = std::mem::take(&mut self.doubts);
        for doubt in doubts {
            let same = earlier
                .iter()
                .find(|it| it.doubt.digest() == doubt.digest());
            let number = match same {
                Some(same) => same.number,
                None => {
                    self.last_number += 1;
                    self.last_number
                }
            };
            self.doubts.push(HeldDoubt { number, doubt });
        }
    }

    /// For when the task's work is out of the tree. No doubt's number is used twice.
    pub(super) fn forget_work(&mut self) {
        *self = Self {
            last_number: self.last_number,
            ..Self::default()
        };
    }

    /// For a fresh budget of attempts. The baseline stays.
    pub(super) fn reopen(&mut self) {
        self.answered.clear();
        self.fallback = None;
    }
}

/// What an attempt's prompt and reply said about doubts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Exchange {
    /// Those of the doubts in the prompt.
    pub topics: Vec<String>,
    pub explanations: BTreeMap<String, String>,
}

/// The results of the suites on one tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SuiteBaseline {
    /// The services that ran beside them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<String>,
    /// For each suite's name, the hash that names the file of its results.
    pub results: BTreeMap<String, String>,
    /// The suites that zurdo found by itself. They are kept, so that the work cannot hide one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub found: Vec<FoundSuite>,
    /// Why a suite that was found is left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FoundSuite {
    name: String,
    command: String,
    format: SuiteFormat,
    report: Option<String>,
    paths: Vec<String>,
}

impl FoundSuite {
    pub(crate) fn of(suite: &Suite) -> Self {
        Self {
            name: suite.name.clone(),
            command: suite.command.clone(),
            format: suite.format,
            report: suite.report.as_ref().map(ToString::to_string),
            paths: suite.paths.iter().map(ToString::to_string).collect(),
        }
    }

    pub(crate) fn suite(&self) -> Suite {
        Suite {
            name: self.name.clone(),
            command: self.command.clone(),
            format: self.format,
            report: self.report.as_ref().and_then(|it| RepoPath::new(it).ok()),
            paths: self.paths.iter().flat_map(|it| Glob::new(it)).collect(),
            coverage: None,
        }
    }
}
