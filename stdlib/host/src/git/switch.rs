//! Changing a working tree from one snapshot to another while its owner may be editing it.
//!
//! Each file is replaced whole, and only if at that moment it is as the first snapshot has it.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use self::Side::{New, Old};
use super::trees::Blob;
use super::{TreeId, Trees, fields};
use crate::files;

/// `None` stands for no file.
pub(super) struct Edit {
    pub path: PathBuf,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

/// The permissions of some files and folders, which git does not keep. By path.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Modes(BTreeMap<String, u32>);

impl Modes {
    fn of(&self, path: &Path) -> Option<Permissions> {
        self.0
            .get(&*path.to_string_lossy())
            .map(|&mode| Permissions::from_mode(mode))
    }
}

#[derive(Clone, Copy)]
enum Side {
    Old,
    New,
}

impl Side {
    fn of(self, edit: &Edit) -> Option<&Blob> {
        match self {
            Old => edit.old.as_ref(),
            New => edit.new.as_ref(),
        }
    }

    /// Where this version of the file is in the scratch folder.
    fn place(self, edit: &Edit) -> PathBuf {
        Path::new(if let Old = self { "old" } else { "new" }).join(&edit.path)
    }
}

/// The edits between two trees, with both versions of each file at hand.
pub struct Switch<'a> {
    root: &'a Path,
    scratch: &'a Path,
    /// Deletions first, since a file may take the place of a folder.
    edits: Vec<Edit>,
}

impl Trees {
    /// `scratch` is emptied, and must be on the work tree's file system.
    pub fn switch<'a>(
        &'a self,
        from: &TreeId,
        to: &TreeId,
        scratch: &'a Path,
    ) -> io::Result<Switch<'a>> {
        let _ = fs::remove_dir_all(scratch);
        let mut edits = self.edits(from, to)?;
        edits.sort_by_key(|edit| edit.new.is_some());
        let switch = Switch {
            root: self.git.root(),
            scratch,
            edits,
        };
        let versions =
            |edit| [Old, New].map(|side| side.of(edit).map(|blob| blob.entry(&side.place(edit))));
        let entries: Vec<u8> = switch
            .edits
            .iter()
            .flat_map(versions)
            .flatten()
            .flatten()
            .collect();
        if !entries.is_empty() {
            files::create_private_dir(scratch)?;
            let git = self
                .git
                .clone()
                .with("GIT_INDEX_FILE", scratch.join("index"))
                .with("GIT_WORK_TREE", scratch);
            git.run(&["update-index", "-z", "--index-info"], &entries)?;
            git.run(&["checkout-index", "--all"], &[])?;
        }
        Ok(switch)
    }

    /// Unlike a [`Change`](super::Change), an edit keeps a name that is no UTF-8.
    pub(super) fn edits(&self, from: &TreeId, to: &TreeId) -> io::Result<Vec<Edit>> {
        if from == to {
            return Ok(Vec::new());
        }
        let output = self.git.run(
            &[
                "diff-tree",
                "-r",
                "-z",
                "--raw",
                "--no-renames",
                from.as_str(),
                to.as_str(),
            ],
            &[],
        )?;
        let edit = |pair: &[&[u8]]| {
            let ([old, new], _) = Blob::pair(&String::from_utf8_lossy(pair[0]))?;
            let present = |blob: Blob| (blob.mode != "000000").then_some(blob);
            Ok(Edit {
                path: OsStr::from_bytes(pair[1]).into(),
                old: present(old),
                new: present(new),
            })
        };
        fields(&output)
            .collect::<Vec<_>>()
            .chunks_exact(2)
            .map(edit)
            .collect()
    }
}

impl Switch<'_> {
    pub fn leaving_out(mut self, paths: &[PathBuf]) -> Self {
        self.edits.retain(|edit| !paths.contains(&edit.path));
        self
    }

    /// The files that are as in neither tree, or that have something else in their way. Changes nothing.
    pub fn obstacles(&self) -> Vec<PathBuf> {
        let deleted: HashSet<&Path> = self
            .edits
            .iter()
            .filter(|it| it.new.is_none())
            .map(|it| &*it.path)
            .collect();
        let is_free = |edit: &Edit| {
            let mut folders = folders_above(&edit.path);
            let replaces_a_file = folders.any(|folder| deleted.contains(folder));
            let replaces_a_folder = edit.old.is_none() && self.holds_only(&edit.path, &deleted);
            replaces_a_file || replaces_a_folder || self.is_as(Old, edit) || self.is_as(New, edit)
        };
        self.edits
            .iter()
            .filter(|edit| !is_free(edit))
            .map(|edit| edit.path.clone())
            .collect()
    }

    /// The files that need no edit. A snapshot lacks such a file if git ignores it.
    pub fn done_already(&self) -> Vec<PathBuf> {
        self.edits
            .iter()
            .filter(|edit| self.is_as(New, edit))
            .map(|edit| edit.path.clone())
            .collect()
    }

    /// Those that the edited files, and the folders above them, have in the tree at `root`.
    pub fn modes_in(&self, root: &Path) -> Modes {
        let mode = |path: &Path| {
            let metadata = root
                .join(path)
                .symlink_metadata()
                .ok()
                .filter(|it| !it.is_symlink())?;
            Some((path.to_string_lossy().into_owned(), metadata.mode() & 0o777))
        };
        Modes(
            self.edits
                .iter()
                .flat_map(|edit| edit.path.ancestors())
                .filter_map(mode)
                .collect(),
        )
    }

    /// Makes every edit that it can, and returns the paths of the others. What it creates gets its permissions from
    /// `modes`, and a folder that it empties goes unless it is there.
    pub fn carry_out(self, modes: &Modes) -> io::Result<Vec<PathBuf>> {
        let is_young = |edit: &Edit| {
            self.root.join(&edit.path).metadata().is_ok_and(|old| {
                self.staged(New, edit)
                    .metadata()
                    .is_ok_and(|new| (new.len(), new.mtime()) == (old.len(), old.mtime()))
            })
        };
        if self.edits.iter().any(is_young) {
            files::wait_for_the_next_second();
        }
        let mut blocked = Vec::new();
        for edit in &self.edits {
            let named = |error: io::Error| {
                io::Error::new(error.kind(), format!("{}: {error}", edit.path.display()))
            };
            if !self.is_as(New, edit) && !self.make(edit, modes).map_err(named)? {
                blocked.push(edit.path.clone());
            }
        }
        Ok(blocked)
    }

    fn make(&self, edit: &Edit, modes: &Modes) -> io::Result<bool> {
        let (target, new, displaced) = (
            self.root.join(&edit.path),
            self.staged(New, edit),
            self.scratch.join("displaced"),
        );
        if let Some(metadata) = new
            .symlink_metadata()
            .ok()
            .filter(|it| edit.new.is_some() && it.is_file())
        {
            let file = File::open(&new)?;
            if let Some(old) = target.symlink_metadata().ok().filter(fs::Metadata::is_file) {
                let mode = match old.mode() & 0o7777 {
                    mode if is_executable(&old) == is_executable(&metadata) => mode,
                    mode if is_executable(&metadata) => mode | 0o100 | (mode & 0o044) >> 2,
                    mode => mode & !0o111,
                };
                file.set_permissions(Permissions::from_mode(mode))?;
                // Or a power cut could leave an empty file in place of the user's.
                file.sync_data()?;
            } else if let Some(mode) = modes
                .of(&edit.path)
                .filter(|it| (it.mode() & 0o100 != 0) == is_executable(&metadata))
            {
                file.set_permissions(mode)?;
            }
            file.set_modified(SystemTime::now())?;
        }
        if edit.old.is_none() && self.holds_only(&edit.path, &HashSet::new()) {
            fs::remove_dir_all(&target)?;
        }
        let _ = fs::remove_file(&displaced);
        if !self.is_as(Old, edit) {
            return Ok(false);
        }
        let is_kept = fs::hard_link(&target, &displaced).is_ok();
        if edit.new.is_some() {
            let created: Vec<&Path> = folders_above(&edit.path)
                .filter(|it| !self.root.join(it).exists())
                .collect();
            target.parent().map_or(Ok(()), fs::create_dir_all)?;
            for (folder, mode) in created
                .into_iter()
                .filter_map(|folder| Some((folder, modes.of(folder)?.mode())))
            {
                fs::set_permissions(self.root.join(folder), Permissions::from_mode(mode | 0o700))?;
            }
            fs::rename(&new, &target)?;
        } else {
            fs::remove_file(&target)?;
        }
        // Someone may have written to it between the look and the rename.
        if is_kept && !is_same(&displaced, &self.staged(Old, edit)) {
            return fs::rename(&displaced, &target).map(|()| false);
        }
        if edit.new.is_none() {
            let mut emptied =
                folders_above(&edit.path).take_while(|folder| modes.of(folder).is_none());
            let _ = emptied.try_for_each(|folder| fs::remove_dir(self.root.join(folder)));
        }
        Ok(true)
    }

    fn is_as(&self, side: Side, edit: &Edit) -> bool {
        // What is reached through a link is somewhere else.
        let is_reachable = folders_above(&edit.path).all(|it| {
            self.root
                .join(it)
                .symlink_metadata()
                .map_or(true, |it| it.is_dir())
        });
        let target = self.root.join(&edit.path);
        match (side.of(edit), side) {
            (Some(_), _) => is_reachable && is_same(&target, &self.staged(side, edit)),
            (None, New) => {
                !is_reachable || target.symlink_metadata().map_or(true, |it| it.is_dir())
            }
            (None, Old) => {
                is_reachable
                    && target
                        .symlink_metadata()
                        .is_err_and(|error| error.kind() == ErrorKind::NotFound)
            }
        }
    }

    /// Whether `path` is a folder with no other files than these, at any depth.
    fn holds_only(&self, path: &Path, files: &HashSet<&Path>) -> bool {
        let is_accounted_for = |entry: io::Result<fs::DirEntry>| {
            entry
                .map(|entry| path.join(entry.file_name()))
                .is_ok_and(|it| files.contains(&*it) || self.holds_only(&it, files))
        };
        let folder = self.root.join(path);
        !folder.is_symlink()
            && fs::read_dir(folder).is_ok_and(|mut entries| entries.all(is_accounted_for))
    }

    fn staged(&self, side: Side, edit: &Edit) -> PathBuf {
        self.scratch.join(side.place(edit))
    }
}

impl Drop for Switch<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.scratch);
    }
}

fn folders_above(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|folder| *folder != "")
}

fn is_executable(metadata: &fs::Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

/// As far as git can tell.
fn is_same(one: &Path, other: &Path) -> bool {
    let compare = || -> io::Result<bool> {
        let (a, b) = (one.symlink_metadata()?, other.symlink_metadata()?);
        if a.is_symlink() {
            return Ok(fs::read_link(one)? == fs::read_link(other)?);
        }
        let is_alike = a.is_file()
            && b.is_file()
            && a.len() == b.len()
            && is_executable(&a) == is_executable(&b);
        Ok(is_alike && fs::read(one)? == fs::read(other)?)
    };
    compare().unwrap_or(false)
}
