//! For pre-flight: showing that a copy of the tree works, before an agent is paid to find out.

use zurdo_compiler::Task;
use zurdo_host::git::{TreeId, Trees};

use super::{Suites, baseline, trust};
use crate::Result;
use crate::gates::Checker;
use crate::gates::copy_tools::{self, Tools};
use crate::gates::scratch::Version;
use crate::model::SuiteBaseline;

pub(crate) struct CopyCheck<'a> {
    pub checker: &'a Checker<'a>,
    pub suites: &'a Suites,
    pub trees: &'a Trees,
    pub tree: &'a TreeId,
    /// How the suites stand on `tree`.
    pub baseline: &'a SuiteBaseline,
}

impl CopyCheck<'_> {
    /// For a run that needs a copy only for the old tests.
    pub(crate) fn warn_if_broken(&self) -> Result<()> {
        if let Some(distrust) = self.distrust()? {
            self.warn(&distrust);
        }
        Ok(())
    }

    /// For a run whose `tasks` work in copies, or are checked in one.
    pub(crate) fn require_working(&self, tasks: &[&Task]) -> Result<()> {
        let suites = baseline::suites_of(self.checker.config(), self.baseline);
        let commands = Vec::from_iter(suites.iter().map(|suite| suite.command.as_str()));
        let tools = Tools::of(self.checker, tasks, &commands);
        let found = self
            .suites
            .scratch
            .with(self.checker, self.version(), |copy| {
                Ok(tools.problem_in(self.checker.workspace.root(), copy))
            })?;
        let why = match found {
            Ok(Some(why)) | Err(why) => why,
            Ok(None) => match self.distrust()? {
                Some(distrust) if distrust.is_certain => distrust.why,
                Some(distrust) => {
                    self.warn(&distrust);
                    return Ok(());
                }
                None => return Ok(()),
            },
        };
        Err(copy_tools::refusal(
            &self.suites.project,
            self.checker.config(),
            &why,
        ))
    }

    fn warn(&self, distrust: &trust::Distrust) {
        let message = format!(
            "old tests cannot be tried in a copy of the tree, so a task that changes any gets a \
             doubt: {}",
            distrust.why
        );
        self.checker.events.warn(message, self.remedy());
    }

    fn version(&self) -> Version<'_> {
        Version {
            trees: self.trees,
            tree: self.tree,
            now: self.tree,
        }
    }

    fn distrust(&self) -> Result<Option<trust::Distrust>> {
        for suite in baseline::suites_of(self.checker.config(), self.baseline) {
            let Some(results) = baseline::results_of(self.suites, self.baseline, &suite) else {
                continue;
            };
            if results.tests.is_empty() {
                continue;
            }
            let proof = trust::prove(self.suites, self.checker, &suite, self.version(), &results)?;
            if let Err(distrust) = proof {
                return Ok(Some(distrust));
            }
        }
        Ok(None)
    }

    fn remedy(&self) -> String {
        copy_tools::remedy(&self.suites.project, self.checker.config())
    }
}
