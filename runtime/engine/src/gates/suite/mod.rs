//! The projects' test suites: running them, and remembering what they found on which tree.

pub(crate) mod baseline;
pub(super) mod compare;
pub(crate) mod copy_check;
mod run;
pub(super) mod trust;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use zurdo_checks::suite::TestResults;
use zurdo_host::git::{TreeId, Trees};
use zurdo_host::locked;

pub(super) use self::run::{NoReport, ServedSuite};
use super::Checker;
use super::scratch::{Scratch, Tried, Version};
use super::services::Services;
use crate::state::{ResultFiles, SuiteIndex};
use crate::{Project, Result};

/// What the integrity gates share for a whole run, or a whole `check`.
pub(crate) struct Suites {
    project: Project,
    pub scratch: Scratch,
    files: ResultFiles,
    /// A `check` reads what a run has stored, and stores nothing.
    is_read_only: bool,
    index: Mutex<SuiteIndex>,
    /// For each key, the tree on which the scratch copy last failed its proof, and why.
    distrust: Mutex<HashMap<String, (TreeId, trust::Distrust)>>,
    /// For each key, its latest run in the scratch copy.
    latest_in_scratch: Mutex<HashMap<String, (TreeId, Arc<TestResults>)>>,
}

/// One suite in one round of checks.
#[derive(Clone)]
pub(super) struct SuiteRound {
    pub suite: ServedSuite,
    pub baseline: Arc<TestResults>,
    pub current: Arc<TestResults>,
}

impl Suites {
    pub(crate) fn new(
        project: &Project,
        scratch: Scratch,
        files: ResultFiles,
        index: SuiteIndex,
    ) -> Self {
        Self {
            project: project.clone(),
            scratch,
            files,
            is_read_only: false,
            index: Mutex::new(index),
            distrust: Mutex::default(),
            latest_in_scratch: Mutex::default(),
        }
    }

    pub(crate) fn read_only(self) -> Self {
        Self {
            is_read_only: true,
            ..self
        }
    }

    pub(crate) fn files(&self) -> &ResultFiles {
        &self.files
    }

    pub(crate) fn index(&self) -> SuiteIndex {
        locked(&self.index).clone()
    }

    /// Stores `results` as those of each of `trees`, and returns their hash.
    pub(super) fn remember(
        &self,
        suite: &ServedSuite,
        results: &TestResults,
        trees: &[&TreeId],
    ) -> Result<String> {
        if self.is_read_only {
            return Ok(String::new());
        }
        let hash = self.files.write(results)?;
        for tree in trees {
            locked(&self.index).add(&suite.key(), tree, &hash);
        }
        Ok(hash)
    }

    /// The results on `tree`, or on the latest tree if no difference calls for the suite.
    pub(super) fn recall(
        &self,
        suite: &ServedSuite,
        trees: &Trees,
        tree: &TreeId,
    ) -> Option<TestResults> {
        let runs = locked(&self.index).runs_of(&suite.key());
        if let Some((_, hash)) = runs.iter().find(|(known, _)| known == tree) {
            return self.files.read(hash);
        }
        let (latest, hash) = runs.first()?;
        let changed = trees.changed_paths(latest, tree).ok()?;
        if changed.iter().any(|path| suite.is_called_for_by(path)) {
            return None;
        }
        self.files.read(hash)
    }

    pub(super) fn note_flaky(&self, id: &str) {
        locked(&self.index).flaky.insert(id.to_owned());
    }

    pub(super) fn is_flaky(&self, id: &str) -> bool {
        locked(&self.index).flaky.contains(id)
    }

    /// Runs the suite in the scratch copy, unless it has just run there on the same tree.
    pub(super) fn results_in_scratch(
        &self,
        checker: &Checker,
        suite: &ServedSuite,
        version: Version,
    ) -> Tried<Arc<TestResults>> {
        if let Some((tree, results)) = locked(&self.latest_in_scratch).get(&suite.key())
            && tree == version.tree
        {
            return Ok(Ok(Arc::clone(results)));
        }
        let results = match self.run_in_scratch(checker, suite, version)? {
            Ok(results) => Arc::new(results),
            Err(why) => return Ok(Err(why)),
        };
        let latest = (version.tree.clone(), Arc::clone(&results));
        locked(&self.latest_in_scratch).insert(suite.key(), latest);
        Ok(Ok(results))
    }

    pub(super) fn run_in_scratch(
        &self,
        checker: &Checker,
        suite: &ServedSuite,
        version: Version,
    ) -> Tried<TestResults> {
        let ran = self.scratch.with(checker, version, |checker| {
            let _services = Services::start(checker, &suite.services)?;
            suite.run(checker)
        })?;
        Ok(ran.and_then(|results| results.map_err(|it| it.summary())))
    }
}
