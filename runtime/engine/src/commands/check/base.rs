//! `check --base`: the commit that the working tree is compared with.

use std::io;

use zurdo_compiler::{CONFIG_PATH, Config, Glob, Task};
use zurdo_host::TempFolder;
use zurdo_host::git::{Git, TreeId, Trees};

use super::frozen;
use crate::error::Writing;
use crate::gates::{Background, Diff, Subject, snapshots_written};
use crate::model::{Violation, Work};
use crate::project::globs::{Unprotected, any_covers};
use crate::{Cause, Compiled, Error, Project, Result};

pub struct Base {
    pub(super) commit: String,
    pub(super) config: Option<Vec<u8>>,
    tree: TreeId,
    trees: Trees,
    _scratch: TempFolder,
}

impl Base {
    pub fn find(project: &Project, revision: &str) -> Result<Self> {
        let unknown = |why: &dyn std::fmt::Display| {
            let message = format!("cannot compare with `{revision}`: {why}");
            let help = "name a branch, tag or commit of this repository; a shallow clone may have \
                        to fetch it first";
            Error::new(Cause::Usage, message, help)
        };
        if !project.is_in_git() {
            return Err(unknown(&"this folder is in no git work tree"));
        }
        let git = Git::of(project.workspace());
        let commit = resolve(&git, revision).map_err(|error| unknown(&error))?;
        let config = file_at(&git, &commit, CONFIG_PATH).map_err(|error| unknown(&error))?;
        let scratch = TempFolder::new("base").writing(&std::env::temp_dir())?;
        let trees =
            Trees::of_repository(project.workspace(), scratch.path()).writing(scratch.path())?;
        let tree = trees.part_under_root(&commit);
        let tree = tree.map_err(|error| unknown(&error))?;
        Ok(Self {
            commit,
            config,
            tree,
            trees,
            _scratch: scratch,
        })
    }

    /// Whether it asks for all that `run` does. `config` is the one in use.
    pub(super) fn is_strict(&self, config: &Config) -> bool {
        self.config.is_some() && config.enabled_integrity().is_some()
    }

    /// git compares them, so that converted line endings are no difference.
    pub(super) fn has_other_config(&self, project: &Project) -> bool {
        let same = ["diff", "--quiet", &self.commit, "--", CONFIG_PATH];
        Git::of(project.workspace()).run(&same, &[]).is_err()
    }

    /// The name that the file at `path` had in this commit.
    fn name_of(&self, path: &str) -> io::Result<String> {
        if self.lacks(path) {
            let now = self.trees.of_working_tree()?;
            let changes = self.trees.changes(&self.tree, &now)?;
            if let Some(change) = changes.iter().find(|change| change.path == path) {
                return Ok(change.old_path().to_owned());
            }
        }
        Ok(path.to_owned())
    }

    fn lacks(&self, path: &str) -> bool {
        let name = format!("{}:{path}", self.tree);
        self.trees.git().line(&["cat-file", "-e", &name]).is_err()
    }
}

fn resolve(git: &Git, revision: &str) -> io::Result<String> {
    let name = format!("{revision}^{{commit}}");
    git.line(&["rev-parse", "--verify", "--end-of-options", &name])
}

fn file_at(git: &Git, commit: &str, path: &str) -> io::Result<Option<Vec<u8>>> {
    if git.line(&["ls-tree", commit, "--", path])?.is_empty() {
        return Ok(None);
    }
    let blob = format!("{commit}:./{path}");
    git.run(&["cat-file", "blob", &blob], &[]).map(Some)
}

/// What the working tree has that its base lacks. Without a base, nothing is known of that.
pub(super) struct BranchWork<'a> {
    base: Option<&'a Base>,
    protected: Vec<Glob>,
    /// The tasks of the base's PRD, if their `Frozen` lines hold.
    agreed_tasks: Vec<Task>,
    unprotected: Unprotected,
    background: Background,
    /// The tree before the hints ran, if what they write is of interest.
    before_hints: Option<TreeId>,
}

impl<'a> BranchWork<'a> {
    /// `only` names the tasks that are checked, and is empty for all.
    pub(super) fn new(
        project: &Project,
        compiled: &Compiled,
        base: Option<&'a Base>,
        only: &[String],
    ) -> Result<Self> {
        let config = &compiled.plan.config;
        let mut background = Background::default();
        let mut before_hints = None;
        let mut agreed_tasks = Vec::new();
        if let Some(base) = base {
            let tasks = tasks_at(project, compiled, base);
            for task in &tasks {
                if only.is_empty() || only.iter().any(|id| id == task.id.as_str()) {
                    background.may_change.extend_from_slice(&task.may_change);
                }
            }
            if base.is_strict(config) {
                agreed_tasks = tasks;
            }
            if config.enabled_integrity().is_some() {
                before_hints = Some(
                    base.trees
                        .of_working_tree()
                        .map_err(Error::without_baseline)?,
                );
            }
        }
        Ok(Self {
            base,
            protected: config.verification.protected(),
            agreed_tasks,
            unprotected: Unprotected::new(&background.may_change, config),
            background,
            before_hints,
        })
    }
}

/// Only the base's version of the PRD counts, so that a branch cannot excuse itself.
fn tasks_at(project: &Project, compiled: &Compiled, base: &Base) -> Vec<Task> {
    let git = Git::of(project.workspace());
    let name = base.name_of(compiled.prd.name());
    let Ok(Some(bytes)) = name.and_then(|name| file_at(&git, &base.commit, &name)) else {
        return Vec::new();
    };
    let project = project.with_layers(compiled.layers.clone());
    let Ok(earlier) =
        project.compile_bytes(compiled.prd.clone(), bytes, compiled.config_bytes.clone())
    else {
        return Vec::new();
    };
    earlier.plan.tasks().to_vec()
}

impl Subject for BranchWork<'_> {
    fn violations(&self) -> Result<Vec<Violation>> {
        let Some(base) = self.base else {
            return Ok(Vec::new());
        };
        let now = base
            .trees
            .of_working_tree()
            .map_err(Error::without_baseline)?;
        let in_tree = base.trees.changed_paths(&base.tree, &now);
        let in_submodules = base.trees.changed_in_submodules(&base.tree);
        let mut changed = in_tree.map_err(Error::without_baseline)?;
        changed.extend(in_submodules.map_err(Error::without_baseline)?);
        let mut violations = Vec::new();
        for path in changed {
            let is_protected =
                any_covers(&self.protected, &path) && !self.unprotected.covers(&path);
            if is_protected || frozen::forbids(&self.agreed_tasks, &path, || base.lacks(&path)) {
                violations.push(Violation {
                    path,
                    what: Violation::CHANGED,
                });
            }
        }
        Ok(violations)
    }

    fn settle(&mut self) -> Result<()> {
        if let (Some(base), Some(before)) = (self.base, &self.before_hints) {
            let now = base
                .trees
                .of_working_tree()
                .map_err(Error::without_baseline)?;
            self.background.written_by_checks = snapshots_written(&base.trees, before, &now)?;
        }
        Ok(())
    }

    fn background(&self) -> Background {
        self.background.clone()
    }

    fn before(&self) -> Option<(&Trees, TreeId)> {
        let base = self.base?;
        Some((&base.trees, base.tree.clone()))
    }

    fn current(&self) -> Result<Option<(&Trees, TreeId)>> {
        Ok(self.diff()?.map(|diff| (diff.trees, diff.now)))
    }

    fn diff(&self) -> Result<Option<Diff<'_>>> {
        let Some((trees, from)) = self.before() else {
            return Ok(None);
        };
        let now = trees.of_working_tree().map_err(Error::without_baseline)?;
        let pieces = vec![Work {
            from,
            to: now.clone(),
        }];
        Ok(Some(Diff { trees, pieces, now }))
    }
}
