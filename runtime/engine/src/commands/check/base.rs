//! `check --base`: the commit that the working tree is compared with.

use std::io;

use tempfile::TempDir;
use zurdo_compiler::{CONFIG_PATH, Glob};
use zurdo_host::git::{Git, TreeId, Trees};

use crate::error::Writing;
use crate::gates::{Diff, Subject};
use crate::model::{Violation, Work};
use crate::project::globs::any_covers;
use crate::{Cause, Error, Project, Result};

pub struct Base {
    pub(super) commit: String,
    pub(super) config: Option<Vec<u8>>,
    tree: TreeId,
    trees: Trees,
    _scratch: TempDir,
}

impl Base {
    pub fn find(project: &Project, revision: &str) -> Result<Self> {
        let unknown = |why: &dyn std::fmt::Display| {
            let message = format!("cannot compare with `{revision}`: {why}");
            let help = "name a branch, tag or commit of this repository; a shallow clone may have \
                        to fetch it first";
            Error::new(Cause::Usage, message, help)
        };
        if project.git_dir().is_none() {
            return Err(unknown(&"this folder is not the top of a git work tree"));
        }
        let git = Git::of(project.workspace());
        let commit = resolve(&git, revision, "commit").map_err(|error| unknown(&error))?;
        let tree = resolve(&git, &commit, "tree").map_err(|error| unknown(&error))?;
        let tree = tree.try_into().map_err(|error| unknown(&error))?;
        let config = config_at(&git, &commit).map_err(|error| unknown(&error))?;
        let scratch = tempfile::tempdir().writing(&std::env::temp_dir())?;
        let trees =
            Trees::of_repository(project.workspace(), scratch.path()).writing(scratch.path())?;
        Ok(Self {
            commit,
            config,
            tree,
            trees,
            _scratch: scratch,
        })
    }
}

fn resolve(git: &Git, revision: &str, kind: &str) -> io::Result<String> {
    let name = format!("{revision}^{{{kind}}}");
    git.line(&["rev-parse", "--verify", "--end-of-options", &name])
}

fn config_at(git: &Git, commit: &str) -> io::Result<Option<Vec<u8>>> {
    if git
        .line(&["ls-tree", commit, "--", CONFIG_PATH])?
        .is_empty()
    {
        return Ok(None);
    }
    let blob = format!("{commit}:{CONFIG_PATH}");
    git.run(&["cat-file", "blob", &blob], &[]).map(Some)
}

/// What the working tree has that its base lacks. Without a base, nothing is known of that.
pub(super) struct BranchWork<'a> {
    pub base: Option<&'a Base>,
    pub protected: Vec<Glob>,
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
        let mut violations = Vec::new();
        for path in base
            .trees
            .changed_paths(&base.tree, &now)
            .map_err(Error::without_baseline)?
        {
            if any_covers(&self.protected, &path) {
                violations.push(Violation {
                    path,
                    what: Violation::CHANGED,
                });
            }
        }
        Ok(violations)
    }

    fn before(&self) -> Option<(&Trees, TreeId)> {
        let base = self.base?;
        Some((&base.trees, base.tree.clone()))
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
