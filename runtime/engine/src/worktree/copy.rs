//! A copy of the working tree without its ignored files, outside the repository.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use zurdo_compiler::Isolation;
use zurdo_host::git::{Git, TreeId, Trees};
use zurdo_host::{Area, IgnoreRules, TempFolder, Workspace, files, names};

use super::environment;
use crate::Result;
use crate::error::Writing;
use crate::project::globs;

/// Deleted when dropped.
pub(crate) struct TreeCopy {
    pub workspace: Workspace,
    /// The files that it lacks because they cannot be read.
    pub unreadable: Vec<PathBuf>,
    /// A package is copied with the whole of its repository, since it may need its neighbours.
    pub(super) top: PathBuf,
    pub(super) original_top: PathBuf,
    scratch: TempFolder,
}

impl TreeCopy {
    /// The tree as it is now, somewhere under `parent`.
    pub(crate) fn of(original: &Workspace, isolation: &Isolation, parent: &Path) -> Result<Self> {
        let mut copy = Self::empty(original, parent)?;
        copy.clone_repository(original)?;
        copy.bring_visible(original, |_| true)?;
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
        copy.clone_repository(original)?;
        copy.bring_visible(original, |file| !file.starts_with(original.root()))?;
        let folder = copy.workspace.root();
        trees.check_out(tree, folder).writing(folder)?;
        copy.bring_ignored(original, isolation)?;
        Ok(copy)
    }

    /// A private folder beside the copy, which is deleted with it.
    pub(crate) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub(super) fn empty(original: &Workspace, parent: &Path) -> Result<Self> {
        let parent = parent.canonicalize().writing(parent)?;
        let scratch = TempFolder::within(&parent, "copy").writing(&parent)?;
        let location = Git::of(original).location();
        let original_top = match &location {
            Some(location) => location.top.clone(),
            None => original.root().to_owned(),
        };
        // The copy keeps the folder's name, which some build tools take for the project's.
        let name = original_top.file_name().unwrap_or("tree".as_ref());
        let top = scratch.path().join(name);
        let mut root = top.clone();
        if let Some(location) = &location {
            root.extend(&location.prefix);
        }
        fs::create_dir_all(&root).writing(&root)?;
        Ok(Self {
            workspace: original.moved_to(&root),
            unreadable: Vec::new(),
            top,
            original_top,
            scratch,
        })
    }

    /// For hints and build scripts that ask git something.
    fn clone_repository(&self, original: &Workspace) -> Result<()> {
        if !Git::is_repository(&self.original_top) {
            return Ok(());
        }
        Git::of(&original.moved_to(&self.original_top))
            .clone_without_checkout(&self.top)
            .writing(&self.top)
    }

    fn bring_visible(
        &mut self,
        original: &Workspace,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let from = &self.original_top;
        for path in visible_files(&original.moved_to(from)).writing(&self.top)? {
            if is_wanted(&from.join(&path))
                && !copy_file(from, &self.top, &path).writing(&self.top)?
            {
                self.unreadable.push(path);
            }
        }
        Ok(())
    }

    /// Brings the ignored files anew, from `source`.
    pub(super) fn replace_ignored(
        &mut self,
        source: &Workspace,
        isolation: &Isolation,
    ) -> Result<()> {
        let folder = self.workspace.root();
        for path in globs::matching(folder, &isolation.copy, &IgnoreRules::default()) {
            fs::remove_file(folder.join(names::to_path(&path))).writing(folder)?;
        }
        self.bring_ignored(source, isolation)
    }

    pub(super) fn bring_ignored(
        &mut self,
        original: &Workspace,
        isolation: &Isolation,
    ) -> Result<()> {
        let folder = self.workspace.root();
        let mut paths = globs::matching(original.root(), &isolation.copy, &IgnoreRules::default());
        paths.insert(".zurdo/.gitignore".to_owned());
        let mut venvs = Vec::new();
        for path in paths {
            let file = names::to_path(&path);
            if folder.join(&file).symlink_metadata().is_err() {
                if !copy_file(original.root(), folder, &file).writing(folder)? {
                    self.unreadable.push(file);
                }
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
    Ok(files.iter().map(|it| names::to_path(it)).collect())
}

/// Returns false for a file that cannot be read. One that has vanished since it was listed is left
/// out too.
pub(super) fn copy_file(from: &Path, to: &Path, path: &Path) -> io::Result<bool> {
    match copy_and_relink(from, to, path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
        Err(_) if fs::File::open(from.join(path)).is_err() => Ok(false),
        Err(error) => {
            let message = format!("{}: {error}", path.display());
            Err(io::Error::new(error.kind(), message))
        }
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
