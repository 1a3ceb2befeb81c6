//! Keeping a copy's clone like its original, without making it again when nothing has changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Git;
use crate::files::Stamp;

/// How a clone and its original were when the clone was made.
pub struct CloneState {
    /// The original's commit and branch.
    position: Vec<u8>,
    /// All of the clone's git directory but its index.
    files: BTreeMap<PathBuf, Option<Stamp>>,
    has_nested: bool,
}

impl Git {
    /// Makes `folder` what [`clone_without_checkout`](Self::clone_without_checkout) would, unless
    /// it still is.
    pub fn update_clone(
        &self,
        folder: &Path,
        earlier: Option<CloneState>,
    ) -> io::Result<CloneState> {
        let args = ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"];
        // Before the first commit there is no position.
        let position = self.run(&args, &[]).unwrap_or_default();
        if let Some(earlier) = earlier
            && !earlier.has_nested
            && earlier.position == position
            && earlier.files == stamps(&folder.join(".git"))
            && self.has_same_index(&self.at(folder))
        {
            return Ok(earlier);
        }
        Ok(CloneState {
            position,
            has_nested: self.clone_with_nested(folder)?,
            files: stamps(&folder.join(".git")),
        })
    }

    /// By its entries, since even `git status` rewrites the file.
    fn has_same_index(&self, other: &Self) -> bool {
        let entries = |git: &Self| git.run(&["ls-files", "-z", "--stage", "-v"], &[]).ok();
        let own = entries(self);
        own.is_some() && own == entries(other)
    }
}

fn stamps(git_directory: &Path) -> BTreeMap<PathBuf, Option<Stamp>> {
    let mut stamps = BTreeMap::new();
    let mut folders = vec![git_directory.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            } else {
                stamps.insert(entry.path(), Stamp::of(&entry.path()));
            }
        }
    }
    stamps.remove(&git_directory.join("index"));
    stamps
}
