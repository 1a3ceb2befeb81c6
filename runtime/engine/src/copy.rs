//! A copy of the working tree without its ignored files, outside the repository.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use zurdo_compiler::Isolation;
use zurdo_host::git::{Git, TreeId, Trees};
use zurdo_host::{Area, IgnoreRules, Workspace, files};

use crate::error::Writing;
use crate::{Result, globs};

/// Deleted when dropped.
pub(crate) struct TreeCopy {
    pub workspace: Workspace,
    scratch: TempDir,
}

impl TreeCopy {
    /// The tree as it is now, somewhere under `parent`.
    pub(crate) fn of(original: &Workspace, isolation: &Isolation, parent: &Path) -> Result<Self> {
        Self::fill(original, isolation, parent, |folder| {
            let root = original.root();
            let paths: Vec<PathBuf> = if Git::is_repository(root) {
                Git::of(original)
                    .files()?
                    .into_keys()
                    .map(PathBuf::from)
                    .collect()
            } else {
                let rules = IgnoreRules::capture(original, &[Area::EVERYTHING]);
                rules
                    .list(root, &Area::EVERYTHING)
                    .into_iter()
                    .map(PathBuf::from)
                    .collect()
            };
            paths.iter().try_for_each(|path| copy(root, folder, path))
        })
    }

    /// The tree as it was in a snapshot.
    pub(crate) fn of_snapshot(
        original: &Workspace,
        isolation: &Isolation,
        trees: &Trees,
        tree: &TreeId,
    ) -> Result<Self> {
        Self::fill(original, isolation, &std::env::temp_dir(), |folder| {
            trees.check_out(tree, folder)
        })
    }

    /// A private folder beside the copy, which goes with it.
    pub(crate) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    fn fill(
        original: &Workspace,
        isolation: &Isolation,
        parent: &Path,
        write: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<Self> {
        let scratch = tempfile::Builder::new()
            .prefix("zurdo-copy-")
            .tempdir_in(parent)
            .writing(parent)?;
        let root = original.root();
        // Under the same name, which some build tools take for the project's.
        let folder = scratch
            .path()
            .canonicalize()
            .writing(scratch.path())?
            .join(root.file_name().unwrap_or("tree".as_ref()));
        fs::create_dir(&folder).writing(&folder)?;
        if Git::is_repository(root) {
            // For hints and build scripts that ask git something.
            Git::of(original).lend_history(&folder).writing(&folder)?;
        }
        write(&folder).writing(&folder)?;
        let mut brought = globs::matching(root, &isolation.copy, &IgnoreRules::default());
        brought.insert(".zurdo/.gitignore".to_owned());
        let mut missing = brought
            .iter()
            .filter(|path| folder.join(path).symlink_metadata().is_err());
        missing
            .try_for_each(|path| copy(root, &folder, path.as_ref()))
            .writing(&folder)?;
        Ok(Self {
            workspace: original.moved_to(&folder),
            scratch,
        })
    }
}

/// A file that has vanished since it was listed is left out.
fn copy(from: &Path, to: &Path, path: &Path) -> io::Result<()> {
    let (source, target) = (from.join(path), to.join(path));
    // An absolute link would lead back to the original, and to its ignored files.
    let inside = fs::read_link(&source)
        .ok()
        .and_then(|link| Some(to.join(link.strip_prefix(from).ok()?)));
    let relink = |()| match inside {
        Some(link) => {
            fs::remove_file(&target).and_then(|()| std::os::unix::fs::symlink(link, &target))
        }
        None => Ok(()),
    };
    files::copy_entry(&source, &target)
        .and_then(relink)
        .or_else(|error| match error.kind() {
            io::ErrorKind::NotFound => Ok(()),
            kind => Err(io::Error::new(kind, format!("{}: {error}", path.display()))),
        })
}
