//! The scratch copy, in which gates try the work with something put back or taken out. There is
//! one for a run, so that its dependencies and its build stay warm.

use std::path::Path;

use zurdo_compiler::{Glob, Isolation};
use zurdo_host::Workspace;
use zurdo_host::git::{Git, TreeId, Trees};

use super::{TreeCopy, WarmCopy, cargo_build};
use crate::Result;
use crate::error::Writing;

/// What the copy is given where the config says nothing under `[isolation]`.
const DEPENDENCY_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "vendor"];

pub(crate) struct ScratchCopy {
    files: TreeCopy,
    /// The paths that `git clean` must spare.
    kept: Vec<String>,
}

impl ScratchCopy {
    /// It has no ignored file yet.
    pub(crate) fn new(original: &Workspace, parent: &Path) -> Result<Self> {
        Ok(Self {
            files: TreeCopy::of(original, &Isolation::default(), parent)?,
            kept: vec![".zurdo".to_owned()],
        })
    }

    /// `isolation`, or if it supplies nothing, the usual folders of dependencies in `source`.
    pub(crate) fn with_usual_dependencies(isolation: &Isolation, source: &Workspace) -> Isolation {
        let mut isolation = isolation.clone();
        if isolation.setup.is_some() || !isolation.copy.is_empty() {
            return isolation;
        }
        for path in Git::of(source).ignored().unwrap_or_default() {
            // A folder that ignores its own content, as a virtual environment does, is listed
            // entry by entry.
            let is_dependencies =
                |it: &&Path| DEPENDENCY_FOLDERS.iter().any(|name| it.ends_with(name));
            if let Some(folder) = Path::new(&path).ancestors().filter(is_dependencies).last()
                && let Ok(glob) = Glob::new(&folder.to_string_lossy())
                && !isolation.copy.contains(&glob)
            {
                isolation.copy.push(glob);
            }
        }
        isolation
    }

    /// Brings the ignored files that `isolation` names from `source`, in place of earlier ones.
    pub(crate) fn supply(&mut self, source: &Workspace, isolation: &Isolation) -> Result<()> {
        for glob in &isolation.copy {
            self.kept.push(glob.to_string());
        }
        self.files.replace_ignored(source, isolation)
    }

    pub(crate) fn switch_to(&self, trees: &Trees, tree: &TreeId) -> Result<()> {
        let root = self.files.workspace.root();
        let index = self.files.scratch().join("index");
        trees.check_out_over(tree, root, &index).writing(root)?;
        trees
            .clean(tree, &self.files.workspace, &index, &self.kept)
            .writing(root)
    }

    /// Spares a new `copy` a cold build. If this fails, it only has to build more.
    pub(crate) fn share_build(&self, copy: &WarmCopy) {
        if let Some(made_at) = copy.made_at
            && let Err(error) =
                cargo_build::bring(&self.files.workspace, copy.files.workspace.root(), made_at)
        {
            tracing::debug!("a build is not shared: {error}");
        }
    }

    pub(crate) fn workspace(&self) -> Workspace {
        // Python would take a file that changes twice in one second for unchanged.
        let mut workspace = self
            .files
            .workspace
            .with_var("PYTHONDONTWRITEBYTECODE", "1");
        // Two trees that share a build folder would run each other's tests.
        if workspace.var("CARGO_TARGET_DIR").is_some() {
            let folder = self.files.scratch().join("target");
            let _ = std::fs::create_dir(&folder);
            workspace = workspace.with_var("CARGO_TARGET_DIR", &folder);
            workspace = workspace.may_write([folder]);
        }
        workspace
    }
}
