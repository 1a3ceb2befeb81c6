//! A copy of the working tree without its ignored files, outside the repository.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;
use zurdo_compiler::Isolation;
use zurdo_host::git::{Git, TreeId, Trees};
use zurdo_host::{Area, IgnoreRules, Workspace, files};

use super::environment;
use crate::Result;
use crate::error::Writing;
use crate::project::globs;

/// Deleted when dropped.
pub(crate) struct TreeCopy {
    pub workspace: Workspace,
    scratch: TempDir,
}

impl TreeCopy {
    /// The tree as it is now, somewhere under `parent`.
    pub(crate) fn of(original: &Workspace, isolation: &Isolation, parent: &Path) -> Result<Self> {
        let mut copy = Self::empty(original, parent)?;
        let folder = copy.workspace.root();
        for path in visible_files(original).writing(folder)? {
            copy_file(original.root(), folder, &path).writing(folder)?;
        }
        copy.bring_ignored(original, isolation)?;
        Ok(copy)
    }

    /// The tree as it was in a snapshot.
    pub(crate) fn of_snapshot(
        original: &Workspace,
        isolation: &Isolation,
        trees: &Trees,
        tree: &TreeId,
    ) -> Result<Self> {
        let mut copy = Self::empty(original, &std::env::temp_dir())?;
        let folder = copy.workspace.root();
        trees.check_out(tree, folder).writing(folder)?;
        copy.bring_ignored(original, isolation)?;
        Ok(copy)
    }

    /// A private folder beside the copy, which is deleted with it.
    pub(crate) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    fn empty(original: &Workspace, parent: &Path) -> Result<Self> {
        let scratch = tempfile::Builder::new()
            .prefix("zurdo-copy-")
            .tempdir_in(parent)
            .writing(parent)?;
        // The copy keeps the folder's name, which some build tools take for the project's.
        let name = original.root().file_name().unwrap_or("tree".as_ref());
        let folder = scratch
            .path()
            .canonicalize()
            .writing(scratch.path())?
            .join(name);
        fs::create_dir(&folder).writing(&folder)?;
        if Git::is_repository(original.root()) {
            // For hints and build scripts that ask git something.
            Git::of(original)
                .clone_without_checkout(&folder)
                .writing(&folder)?;
        }
        Ok(Self {
            workspace: original.moved_to(&folder),
            scratch,
        })
    }

    /// Brings the ignored files anew, from `source`.
    pub(super) fn replace_ignored(
        &mut self,
        source: &Workspace,
        isolation: &Isolation,
    ) -> Result<()> {
        let folder = self.workspace.root();
        for path in globs::matching(folder, &isolation.copy, &IgnoreRules::default()) {
            fs::remove_file(folder.join(path)).writing(folder)?;
        }
        self.bring_ignored(source, isolation)
    }

    fn bring_ignored(&mut self, original: &Workspace, isolation: &Isolation) -> Result<()> {
        let folder = self.workspace.root();
        let mut paths = globs::matching(original.root(), &isolation.copy, &IgnoreRules::default());
        paths.insert(".zurdo/.gitignore".to_owned());
        let mut venvs = Vec::new();
        for path in paths {
            if folder.join(&path).symlink_metadata().is_err() {
                copy_file(original.root(), folder, path.as_ref()).writing(folder)?;
                venvs.extend(path.strip_suffix("/pyvenv.cfg").map(|it| folder.join(it)));
            }
        }
        for venv in venvs {
            environment::relocate_venv(&venv, original.root(), folder).writing(&venv)?;
        }
        self.workspace = environment::for_copy(original, folder, isolation);
        Ok(())
    }
}

fn visible_files(workspace: &Workspace) -> io::Result<Vec<PathBuf>> {
    if Git::is_repository(workspace.root()) {
        let files = Git::of(workspace).files()?;
        return Ok(files.into_keys().map(PathBuf::from).collect());
    }
    let rules = IgnoreRules::capture(workspace, &[Area::EVERYTHING]);
    let files = rules.list(workspace.root(), &Area::EVERYTHING);
    Ok(files.into_iter().map(PathBuf::from).collect())
}

/// A file that has vanished since it was listed is left out.
fn copy_file(from: &Path, to: &Path, path: &Path) -> io::Result<()> {
    match copy_and_relink(from, to, path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            let message = format!("{}: {error}", path.display());
            Err(io::Error::new(error.kind(), message))
        }
        _ => Ok(()),
    }
}

fn copy_and_relink(from: &Path, to: &Path, path: &Path) -> io::Result<()> {
    let source = from.join(path);
    let target = to.join(path);
    files::copy_entry(&source, &target)?;
    // An absolute link would lead back to the original, and to its ignored files.
    if let Ok(link) = fs::read_link(&source)
        && let Ok(inside) = link.strip_prefix(from)
    {
        fs::remove_file(&target)?;
        symlink(to.join(inside), &target)?;
    }
    Ok(())
}
