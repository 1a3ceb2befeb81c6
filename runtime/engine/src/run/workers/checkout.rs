//! A worker's picture of the user's tree. Its jobs copy this as local jobs copy the real one.

use std::fs;
use std::path::{Path, PathBuf};

use zurdo_host::TempFolder;
use zurdo_host::git::{Git, Snapshots, TreeId, Trees};

use super::protocol::{Assignment, Setup};
use crate::error::Writing;
use crate::gates::Checker;
use crate::project::{manifests, write_ignore_file};
use crate::run::sync;
use crate::{Cause, Compiled, Error, Project, Result};

/// All that a worker writes is in here, and goes when this is dropped.
pub(super) struct Checkout {
    pub project: Project,
    store: Snapshots,
    folder: TempFolder,
}

impl Checkout {
    /// It has no files yet.
    pub(super) fn create(setup: &Setup) -> Result<Self> {
        let parent = std::env::temp_dir();
        TempFolder::remove_abandoned(&parent);
        let folder = TempFolder::new("worker").writing(&parent)?;
        let root = folder.path().join("tree").join(&setup.folder);
        for path in [&root, &folder.path().join("copies")] {
            fs::create_dir_all(path).writing(path)?;
        }
        let project = Project::find(Some(&root))?.with_layers(setup.layers.clone());
        let git = Git::of(project.workspace());
        if !git.can_merge_trees().unwrap_or(false) {
            return Err(Error::git_too_old("a worker", "install it there"));
        }
        let (config, _) = project.config_from(Some(setup.config.as_bytes()))?;
        // The user may have git ignore these in a way that is not sent.
        let excluded = Vec::from_iter(config.isolation.copy.iter().map(|glob| format!("/{glob}")));
        git.create_receiving(&excluded).writing(&root)?;
        let store = Snapshots::new(
            project.workspace(),
            &project.snapshot_store(),
            folder.path().join("index"),
        );
        store.store().open().writing(&root)?;
        Ok(Self {
            project,
            store,
            folder,
        })
    }

    pub(super) fn trees(&self) -> &Trees {
        self.store.trees()
    }

    pub(super) fn folder_of_copies(&self) -> PathBuf {
        self.folder.path().join("copies")
    }

    /// Makes it the tree of `assignment`.
    pub(super) fn receive(&self, assignment: &Assignment, pack: &[u8]) -> Result<()> {
        let root = self.project.root();
        self.trees().add_pack(pack).writing(root)?;
        Git::of(self.project.workspace())
            .commit_received(self.store.store().path(), &assignment.tree)
            .writing(root)?;
        write_ignore_file(&self.project)?;
        if let (Some(path), Some(patch)) = (&assignment.record.unmerged.patch, &assignment.patch) {
            write_new(&root.join(path), patch.as_bytes())?;
        }
        Ok(())
    }

    /// Adds what was not sent: the dependencies, unless they are those of `earlier`, and the PRD
    /// and the config if git ignores them.
    pub(super) fn complete(
        &self,
        checker: &Checker,
        compiled: &Compiled,
        tree: &TreeId,
        earlier: Option<&TreeId>,
    ) -> Result<()> {
        let has_new_dependencies = match earlier {
            Some(earlier) => manifests::differ(self.trees(), earlier, tree)?,
            None => true,
        };
        if has_new_dependencies && checker.config().isolation.sync.is_some() {
            if let Some(failed) = sync::run(checker)? {
                let message = format!("`isolation.sync` fails there: {}", failed.summary());
                let help =
                    "it must work in a tree without ignored files; install what it needs there";
                return Err(Error::new(Cause::SetupFailed, message, help));
            }
            let git = Git::of(self.project.workspace());
            git.restore_received().writing(self.project.root())?;
        }
        write_new(compiled.prd.file(), &compiled.prd_bytes)?;
        write_new(
            &self.project.config_path(),
            compiled.config_bytes.as_deref().unwrap_or_default(),
        )
    }
}

fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(path)).writing(path)?;
    fs::write(path, bytes).writing(path)
}
