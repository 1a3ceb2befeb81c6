//! Changes a working tree from one snapshot to another while its owner may be editing it.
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
use super::replacing::{self, is_executable, regular_file};
use super::trees::{Blob, DiffHeader};
use super::{TreeId, Trees, fields, folders_above};
use crate::files;

/// A file that differs between two trees. A side is `None` if that tree lacks the file.
pub(super) struct Edit {
    pub path: PathBuf,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

/// The permissions of some files and folders, by path. Git does not keep them.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Modes(BTreeMap<String, u32>);

impl Modes {
    fn of(&self, path: &Path) -> Option<Permissions> {
        let mode = self.0.get(&*path.to_string_lossy())?;
        Some(Permissions::from_mode(*mode))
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
        let folder = match self {
            Old => "old",
            New => "new",
        };
        Path::new(folder).join(&edit.path)
    }
}

/// The edits between two trees, with both versions of each file at hand.
pub struct Switch<'a> {
    root: &'a Path,
    scratch: &'a Path,
    /// Deletions come first, because a file may take the place of a folder.
    edits: Vec<Edit>,
}

impl Trees {
    /// Prepares to change the working tree, by checking out both versions of each edited file.
    /// They go to `scratch`, which is emptied, and must be on the working tree's file system.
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
        let mut entries = Vec::new();
        for edit in &switch.edits {
            for side in [Old, New] {
                if let Some(blob) = side.of(edit) {
                    entries.extend(blob.index_entry(&side.place(edit)));
                }
            }
        }
        if !entries.is_empty() {
            files::create_private_dir(scratch)?;
            let git = self
                .git
                .clone()
                .with_env("GIT_INDEX_FILE", scratch.join("index"))
                .with_env("GIT_WORK_TREE", scratch);
            git.run(&["update-index", "-z", "--index-info"], &entries)?;
            git.run(&["checkout-index", "--all"], &[])?;
        }
        Ok(switch)
    }

    /// The files that differ between two trees, zurdo's own state among them.
    pub(super) fn edits(&self, from: &TreeId, to: &TreeId) -> io::Result<Vec<Edit>> {
        let output = self.raw_diff(from, to, "--no-renames")?;
        let mut fields = fields(&output);
        let mut edits = Vec::new();
        while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
            let header = DiffHeader::parse(header)?;
            edits.push(Edit {
                path: OsStr::from_bytes(path).into(),
                old: header.old.if_present(),
                new: header.new.if_present(),
            });
        }
        Ok(edits)
    }
}

impl Switch<'_> {
    pub fn leaving_out(mut self, paths: &[PathBuf]) -> Self {
        self.edits.retain(|edit| !paths.contains(&edit.path));
        self
    }

    /// Each edit, with the places where its old and its new version have been checked out.
    pub(super) fn versions(&self) -> impl Iterator<Item = (&Edit, PathBuf, PathBuf)> {
        let edits = self.edits.iter();
        edits.map(|edit| (edit, self.staged(Old, edit), self.staged(New, edit)))
    }

    /// The files that match neither tree, or that have something else in their way. This only
    /// looks, and changes nothing.
    pub fn obstacles(&self) -> Vec<PathBuf> {
        let mut deleted = HashSet::new();
        for edit in &self.edits {
            if edit.new.is_none() {
                deleted.insert(edit.path.as_path());
            }
        }
        let mut obstacles = Vec::new();
        for edit in &self.edits {
            // What is in the way does not count if the switch itself deletes it.
            let replaces_a_file = folders_above(&edit.path).any(|folder| deleted.contains(folder));
            let replaces_a_folder = edit.old.is_none() && self.holds_only(&edit.path, &deleted);
            if replaces_a_file || replaces_a_folder {
                continue;
            }
            if !self.is_as(Old, edit) && !self.is_as(New, edit) {
                obstacles.push(edit.path.clone());
            }
        }
        obstacles
    }

    /// The files that already match the second tree. The first may lack such a file because git
    /// ignores it.
    pub fn done_already(&self) -> Vec<PathBuf> {
        let mut done = Vec::new();
        for edit in &self.edits {
            if self.is_as(New, edit) {
                done.push(edit.path.clone());
            }
        }
        done
    }

    /// The permissions that the edited files, and the folders above them, have under `root`.
    pub fn modes_in(&self, root: &Path) -> Modes {
        let mut modes = BTreeMap::new();
        for edit in &self.edits {
            for path in edit.path.ancestors() {
                if let Ok(metadata) = root.join(path).symlink_metadata()
                    && !metadata.is_symlink()
                {
                    modes.insert(path.to_string_lossy().into_owned(), metadata.mode() & 0o777);
                }
            }
        }
        Modes(modes)
    }

    /// Makes every edit that it can, and returns the paths of the others. A file or folder that it
    /// creates gets its permissions from `modes`. A folder that it empties is removed, unless
    /// `modes` lists it.
    pub fn carry_out(self, modes: &Modes) -> io::Result<Vec<PathBuf>> {
        if self.edits.iter().any(|edit| self.would_go_unnoticed(edit)) {
            files::wait_for_the_next_second();
        }
        let mut blocked = Vec::new();
        for edit in &self.edits {
            if self.is_as(New, edit) {
                continue;
            }
            match self.make(edit, modes) {
                Ok(true) => {}
                Ok(false) => blocked.push(edit.path.clone()),
                Err(error) => {
                    let message = format!("{}: {error}", edit.path.display());
                    return Err(io::Error::new(error.kind(), message));
                }
            }
        }
        Ok(blocked)
    }

    /// Whether the new version has the same size as the file on disk, and was written in the same
    /// second. A tool that goes by size and time would not see such a change.
    fn would_go_unnoticed(&self, edit: &Edit) -> bool {
        let Ok(old) = self.root.join(&edit.path).metadata() else {
            return false;
        };
        let Ok(new) = self.staged(New, edit).metadata() else {
            return false;
        };
        new.len() == old.len() && new.mtime() == old.mtime()
    }

    /// Makes one edit. Returns false, and leaves the file alone, if someone else has changed it.
    fn make(&self, edit: &Edit, modes: &Modes) -> io::Result<bool> {
        let target = self.root.join(&edit.path);
        let mut is_replaceable = true;
        if edit.new.is_some() {
            is_replaceable = self.prepare_new_version(edit, modes)?;
        }
        // A new file may take the place of a folder that has no files left in it.
        if edit.old.is_none() && self.holds_only(&edit.path, &HashSet::new()) {
            fs::remove_dir_all(&target)?;
        }

        let displaced = self.scratch.join("displaced");
        let _ = fs::remove_file(&displaced);
        if !self.is_as(Old, edit) {
            return Ok(false);
        }
        if !is_replaceable && replacing::overwrite(&target, &self.staged(New, edit))? {
            return Ok(true);
        }
        let is_kept = fs::hard_link(&target, &displaced).is_ok();
        if edit.new.is_some() {
            self.create_folders_above(&edit.path, modes)?;
            fs::rename(self.staged(New, edit), &target)?;
            if edit.old.is_none() {
                replacing::give_to_owner_of_folder(&target);
            }
        } else {
            fs::remove_file(&target)?;
        }
        // Someone may have written to the file after it was compared. The hard link has kept what
        // they wrote, so it can be put back.
        if is_kept && !is_same(&displaced, &self.staged(Old, edit)) {
            fs::rename(&displaced, &target)?;
            return Ok(false);
        }

        if edit.new.is_none() {
            self.remove_empty_folders_above(&edit.path, modes);
        }
        Ok(true)
    }

    /// Gives the staged new version of a regular file its permissions and the present time. Says
    /// whether it can take the place of the old one with nothing lost.
    fn prepare_new_version(&self, edit: &Edit, modes: &Modes) -> io::Result<bool> {
        let staged = self.staged(New, edit);
        let Some(new) = regular_file(&staged) else {
            return Ok(true);
        };
        let file = File::open(&staged)?;
        file.set_modified(SystemTime::now())?;
        let target = self.root.join(&edit.path);
        if let Some(old) = regular_file(&target) {
            return replacing::make_like(&file, &target, &old);
        }
        if let Some(permissions) = modes.of(&edit.path)
            && is_executable(permissions.mode()) == is_executable(new.mode())
        {
            file.set_permissions(permissions)?;
        }
        Ok(true)
    }

    /// Creates the folders that lead to `path`. One that `modes` lists gets those permissions, but
    /// its owner always has full access.
    fn create_folders_above(&self, path: &Path, modes: &Modes) -> io::Result<()> {
        let mut missing = Vec::new();
        for folder in folders_above(path) {
            if !self.root.join(folder).exists() {
                missing.push(folder);
            }
        }
        if let Some(parent) = self.root.join(path).parent() {
            fs::create_dir_all(parent)?;
        }
        for folder in missing.into_iter().rev() {
            replacing::give_to_owner_of_folder(&self.root.join(folder));
            if let Some(permissions) = modes.of(folder) {
                let permissions = Permissions::from_mode(permissions.mode() | 0o700);
                fs::set_permissions(self.root.join(folder), permissions)?;
            }
        }
        Ok(())
    }

    /// Removes the folders above `path`, up to the first that is not empty or that `modes` lists.
    fn remove_empty_folders_above(&self, path: &Path, modes: &Modes) {
        for folder in folders_above(path) {
            if modes.of(folder).is_some() {
                return;
            }
            if fs::remove_dir(self.root.join(folder)).is_err() {
                return;
            }
        }
    }

    /// Whether the working tree has the file as this side of the edit has it.
    fn is_as(&self, side: Side, edit: &Edit) -> bool {
        let is_reachable = self.is_reachable(&edit.path);
        let target = self.root.join(&edit.path);
        if side.of(edit).is_some() {
            return is_reachable && is_same(&target, &self.staged(side, edit));
        }
        match (side, target.symlink_metadata()) {
            // A file that is to be created needs its place to be free.
            (Old, Ok(_)) => false,
            (Old, Err(error)) => is_reachable && error.kind() == ErrorKind::NotFound,
            // A file that is to be deleted is gone even if a folder has taken its place.
            (New, Ok(metadata)) => !is_reachable || metadata.is_dir(),
            (New, Err(_)) => true,
        }
    }

    /// Whether all that exists on the way to `path` is a real folder. What is reached through a
    /// link is somewhere else.
    fn is_reachable(&self, path: &Path) -> bool {
        for folder in folders_above(path) {
            if let Ok(metadata) = self.root.join(folder).symlink_metadata()
                && !metadata.is_dir()
            {
                return false;
            }
        }
        true
    }

    /// Whether `path` is a folder with no other files than these, at any depth.
    fn holds_only(&self, path: &Path, files: &HashSet<&Path>) -> bool {
        let folder = self.root.join(path);
        if folder.is_symlink() {
            return false;
        }
        let Ok(entries) = fs::read_dir(folder) else {
            return false;
        };
        for entry in entries {
            let Ok(entry) = entry else { return false };
            let inner = path.join(entry.file_name());
            if !files.contains(inner.as_path()) && !self.holds_only(&inner, files) {
                return false;
            }
        }
        true
    }

    /// Where this side's version of the file has been checked out.
    fn staged(&self, side: Side, edit: &Edit) -> PathBuf {
        self.scratch.join(side.place(edit))
    }
}

impl Drop for Switch<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.scratch);
    }
}

/// Whether git would store the same for both paths. What cannot be read counts as different.
fn is_same(one: &Path, other: &Path) -> bool {
    compare(one, other).unwrap_or(false)
}

fn compare(one: &Path, other: &Path) -> io::Result<bool> {
    let first = one.symlink_metadata()?;
    let second = other.symlink_metadata()?;
    if first.is_symlink() {
        return Ok(fs::read_link(one)? == fs::read_link(other)?);
    }
    let is_alike = first.is_file()
        && second.is_file()
        && first.len() == second.len()
        && is_executable(first.mode()) == is_executable(second.mode());
    Ok(is_alike && fs::read(one)? == fs::read(other)?)
}
