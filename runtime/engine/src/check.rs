//! `zurdo check`: the final sweep on the tree as it is, with no agent and no state, so that CI can judge any branch.

use std::collections::BTreeSet;

use serde::Serialize;
use tempfile::TempDir;
use zurdo_checks::HintResult;
use zurdo_compiler::{CONFIG_PATH, CleanRoom, Config, Task};
use zurdo_host::Interrupts;
use zurdo_host::git::{Git, TreeId, Trees};

use crate::error::Writing;
use crate::gates::sweep::Known;
use crate::gates::{
    Checker, CleanRoomResult, CoverageResult, CoverageStatus, SweptTask, changed_lines, coverage,
};
use crate::{Cause, Compiled, Error, Observer, Prd, Project, Result};

#[derive(Clone, Debug, Serialize)]
pub struct Checked {
    pub ok: bool,
    pub tasks: Vec<SweptTask>,
    pub standing_results: Vec<HintResult>,
    /// The commit that `--base` named.
    pub base: Option<String>,
    pub frozen_violations: Vec<String>,
    pub coverage: Option<CoverageResult>,
    pub clean_room: Option<CleanRoomResult>,
}

pub struct Check<'a> {
    pub project: &'a Project,
    /// Empty for all tasks.
    pub only: &'a [String],
    pub base: Option<Base>,
    pub clean_room: bool,
    pub interrupts: &'a Interrupts,
    pub observer: &'a dyn Observer,
}

impl Check<'_> {
    /// Under the base's config if it has one, so that a branch cannot loosen the gates that judge it.
    pub fn compile(&self, prd: Prd) -> Result<Compiled> {
        let Some(Base {
            commit,
            config: Some(config),
            ..
        }) = &self.base
        else {
            return self.project.compile(prd);
        };
        self.project
            .compile_under(prd, Some(config.clone()))
            .map_err(|error| match error.cause {
                Cause::DoesNotCompile => Error {
                    message: format!("{} under the config of {commit}", error.message),
                    ..error
                },
                _ => error,
            })
    }

    pub fn run(&self, compiled: &Compiled) -> Result<Checked> {
        let (plan, config) = (&compiled.plan, &*compiled.plan.config);
        let named = crate::run::named_tasks(plan, self.only)?;
        let is_wanted = |task: &&Task| named.is_empty() || named.iter().any(|it| it.id == task.id);
        let selected: Vec<&Task> = plan.order().into_iter().filter(is_wanted).collect();
        let checker = Checker::new(
            compiled,
            self.project.workspace(),
            self.interrupts,
            self.observer,
        );

        let mut violations = self.violations(config)?;
        let (tasks, standing_results) = checker.sweep(&selected, &mut Known::default())?;
        violations.extend(self.violations(config)?);
        let mut ok = tasks.iter().all(|task| task.passed)
            && standing_results.iter().all(|it| it.passed)
            && violations.is_empty();

        let coverage = if ok { self.coverage(&checker)? } else { None };
        ok &= coverage
            .as_ref()
            .is_none_or(|coverage| coverage.status != CoverageStatus::Failed);
        let mode = if ok && self.clean_room {
            CleanRoom::Tree
        } else {
            CleanRoom::Off
        };
        let clean_room = checker.clean_room(mode, None, |room| {
            let (tasks, standing) = room.sweep(&selected, &mut Known::default())?;
            Ok(tasks
                .into_iter()
                .flat_map(|task| task.criteria_results)
                .chain(standing)
                .collect())
        })?;
        ok &= clean_room.as_ref().is_none_or(|room| room.passed);

        let base = self.base.as_ref().map(|base| base.commit.clone());
        Ok(Checked {
            ok,
            tasks,
            standing_results,
            base,
            frozen_violations: violations.into_iter().collect(),
            coverage,
            clean_room,
        })
    }

    fn violations(&self, config: &Config) -> Result<BTreeSet<String>> {
        let (Some(base), protected) = (&self.base, config.verification.protected()) else {
            return Ok(BTreeSet::new());
        };
        let changed = base.compare(|now| base.trees.changed_paths(&base.tree, now))?;
        Ok(changed
            .into_iter()
            .filter(|path| protected.iter().any(|glob| glob.covers(path)))
            .collect())
    }

    fn coverage(&self, checker: &Checker) -> Result<Option<CoverageResult>> {
        let (Some(base), Some(table)) = (&self.base, coverage::enabled(&checker.plan.config))
        else {
            return Ok(None);
        };
        let is_wanted = |path: &str| coverage::is_measured(table, path);
        let changed = base
            .compare(|now| changed_lines::of(&base.trees, &[(&base.tree, now)], now, &is_wanted))?;
        if !changed.is_empty() {
            checker.require_coverage_tools()?;
        }
        checker
            .coverage(table, table.threshold, &changed, &BTreeSet::new())
            .map(Some)
    }
}

/// The commit that the working tree is compared with.
pub struct Base {
    commit: String,
    tree: TreeId,
    config: Option<Vec<u8>>,
    trees: Trees,
    _scratch: TempDir,
}

impl Base {
    pub fn find(project: &Project, revision: &str) -> Result<Self> {
        let git = Git::of(project.workspace());
        let unknown = |why: &dyn std::fmt::Display| {
            let help = "name a branch, tag or commit of this repository; a shallow clone may have to fetch it first";
            Error::new(
                Cause::Usage,
                format!("cannot compare with `{revision}`: {why}"),
                help,
            )
        };
        project
            .git_dir()
            .ok_or_else(|| unknown(&"this folder is not the top of a git work tree"))?;
        let resolve = |name: String| {
            git.line(&["rev-parse", "--verify", "--end-of-options", &name])
                .map_err(|error| unknown(&error))
        };
        let commit = resolve(format!("{revision}^{{commit}}"))?;
        let tree = resolve(format!("{commit}^{{tree}}"))?
            .try_into()
            .map_err(|error| unknown(&error))?;
        let has_config = !git
            .line(&["ls-tree", &commit, "--", CONFIG_PATH])
            .map_err(|error| unknown(&error))?
            .is_empty();
        let config = has_config.then(|| {
            git.run(
                &["cat-file", "blob", &format!("{commit}:{CONFIG_PATH}")],
                &[],
            )
        });
        let scratch = tempfile::tempdir().writing(&std::env::temp_dir())?;
        let trees =
            Trees::of_repository(project.workspace(), scratch.path()).writing(scratch.path())?;
        Ok(Self {
            commit,
            tree,
            config: config.transpose().map_err(|error| unknown(&error))?,
            trees,
            _scratch: scratch,
        })
    }

    fn compare<T>(&self, with: impl FnOnce(&TreeId) -> std::io::Result<T>) -> Result<T> {
        self.trees
            .of_working_tree()
            .and_then(|now| with(&now))
            .map_err(Error::without_baseline)
    }
}
