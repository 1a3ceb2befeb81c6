//! How the suites stand before some work.

use std::time::{Duration, Instant};

use zurdo_checks::suite::TestResults;
use zurdo_compiler::Config;
use zurdo_host::git::TreeId;

use super::{NoReport, ServedSuite, Suites, compare};
use crate::gates::services::Services;
use crate::gates::{Checker, coverage};
use crate::model::{FoundSuite, SuiteBaseline};
use crate::project::detect;
use crate::worktree::Worktree;
use crate::{Cause, Error, Result};

const SLOW: Duration = Duration::from_secs(120);

/// The suites of the config, or else those that were found when the baseline was taken.
pub(in crate::gates) fn suites_of(config: &Config, baseline: &SuiteBaseline) -> Vec<ServedSuite> {
    let mut suites = config
        .enabled_integrity()
        .map(|it| it.suites.clone())
        .unwrap_or_default();
    if suites.is_empty() {
        suites.extend(baseline.found.iter().map(FoundSuite::suite));
    }
    let with_services = |suite| ServedSuite {
        suite,
        services: baseline.services.clone(),
    };
    suites.into_iter().map(with_services).collect()
}

pub(in crate::gates) fn results_of(
    suites: &Suites,
    baseline: &SuiteBaseline,
    suite: &ServedSuite,
) -> Option<TestResults> {
    suites.files.read(baseline.results.get(&suite.name)?)
}

/// The suites of the projects in the checker's tree, if the config names none.
pub(in crate::gates) fn find(suites: &Suites, checker: &Checker) -> Result<Vec<FoundSuite>> {
    if !suites_of(checker.config(), &SuiteBaseline::default()).is_empty() {
        return Ok(Vec::new());
    }
    let project = suites.project.moved_to(checker.workspace.root());
    let found = detect::suites(&project, checker.interrupts)?;
    Ok(found.iter().map(FoundSuite::of).collect())
}

pub(crate) struct Taking<'a> {
    pub checker: &'a Checker<'a>,
    pub suites: &'a Suites,
    pub tree: &'a Worktree,
    pub services: &'a [String],
    /// A snapshot that differs from the tree only by what hints have written.
    pub earlier: Option<&'a TreeId>,
    /// Whether no agent has been paid yet. Every command then has to show that it works.
    pub is_preflight: bool,
}

impl Taking<'_> {
    /// Runs each suite whose results on this tree are not known.
    pub(crate) fn take(&self) -> Result<SuiteBaseline> {
        let mut baseline = SuiteBaseline {
            services: self.services.to_vec(),
            found: find(self.suites, self.checker)?,
            ..SuiteBaseline::default()
        };
        let mut services = None;
        let mut all_tests = TestResults::default();
        for suite in suites_of(self.checker.config(), &baseline) {
            let now = self.tree.snapshot()?;
            let mut results = self.recall(&suite, now.as_ref());
            if results.is_none() {
                if services.is_none() {
                    services = Some(Services::start(self.checker, self.services)?);
                }
                match self.run(&suite)? {
                    Ok(ran) => {
                        all_tests.tests.extend(ran.tests.clone());
                        results = Some(ran);
                    }
                    Err(failure) if self.is_preflight || baseline.found.is_empty() => {
                        return Err(self.refusal(&failure));
                    }
                    Err(failure) => baseline.problems.push(failure.problem),
                }
            }
            if let Some(results) = results {
                // The suite may have written files that git sees.
                let after = self.tree.snapshot()?;
                let trees: Vec<&TreeId> = now.iter().chain(&after).collect();
                let hash = self.suites.remember(&suite, &results, &trees)?;
                baseline.results.insert(suite.name.clone(), hash);
            }
        }
        if self.is_preflight && services.is_some() {
            let suites = self
                .checker
                .config()
                .enabled_integrity()
                .map_or(&[][..], |it| &it.suites);
            coverage::require_unshared_reports(self.checker, suites, &all_tests)?;
        }
        let has_results = |found: &FoundSuite| baseline.results.contains_key(&found.suite().name);
        baseline.found = baseline
            .found
            .iter()
            .filter(|it| has_results(it))
            .cloned()
            .collect();
        Ok(baseline)
    }

    fn recall(&self, suite: &ServedSuite, now: Option<&TreeId>) -> Option<TestResults> {
        let trees = self.tree.trees()?;
        let mut candidates = now.into_iter().chain(self.earlier);
        candidates.find_map(|tree| self.suites.recall(suite, trees, tree))
    }

    fn run(&self, suite: &ServedSuite) -> Result<Result<TestResults, NoReport>> {
        let checker = self.checker;
        let started = Instant::now();
        let reported = match coverage::source_of(checker.config(), suite) {
            Some(source) if self.is_preflight => {
                let (reported, measured) = coverage::run_with_suite(checker, source, suite)?;
                if let Ok(results) = &reported {
                    coverage::require_first_report(checker, source, measured, results)?;
                }
                reported
            }
            _ => suite.run(checker)?,
        };
        if let (true, Ok(results)) = (self.is_preflight, &reported) {
            let tally = compare::tally(results);
            checker.events.note(format!(
                "Before any work, the suite {} has {tally}.",
                suite.name
            ));
        }
        if started.elapsed() > SLOW && checker.events.is_first("slow suite") {
            checker.events.note(format!(
                "The suite {} took {} minutes, and runs once for each task. To narrow it, leave \
                 the slow tests out of its `command` under `[[integrity.suite]]`, or split it \
                 into suites that each name their `paths`.",
                suite.name,
                started.elapsed().as_secs() / 60
            ));
        }
        Ok(reported)
    }

    fn refusal(&self, failure: &NoReport) -> Error {
        let remedy = if failure.timed_out {
            "mend the test that hangs, or raise `timeouts.suite_seconds`"
        } else {
            "make its `command` under `[[integrity.suite]]` in the config write its report; \
             failing tests are fine"
        };
        if self.is_preflight {
            let help = format!("{remedy}; no attempt was used");
            return Error::new(Cause::SuiteBroken, failure.summary(), help);
        }
        let message = format!(
            "the run stops, since no later task could be judged: {}",
            failure.summary()
        );
        let help = format!("undo the edits of a task that failed, or {remedy}");
        Error::new(Cause::LeftBroken, message, help)
    }
}
