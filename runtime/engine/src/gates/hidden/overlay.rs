//! Laying a task's hidden files over a copy of the tree.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// A folder that links to itself has no end.
const MAX_DEPTH: usize = 40;

/// The files are taken away again when this is dropped.
pub(super) struct Overlay(Vec<PathBuf>);

impl Overlay {
    /// A task need not have a folder.
    pub(super) fn lay(from: &Path, root: &Path) -> io::Result<Self> {
        let mut overlay = Self(Vec::new());
        if from.is_dir() {
            overlay.lay_folder(from, root, 0)?;
        }
        Ok(overlay)
    }

    fn lay_folder(&mut self, from: &Path, to: &Path, depth: usize) -> io::Result<()> {
        if depth > MAX_DEPTH {
            return Err(io::Error::other("the hidden files lie too deep"));
        }
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            let source = from.join(&name);
            let target = to.join(&name);
            make_room(&target, source.is_dir())?;
            if source.is_dir() {
                fs::create_dir_all(&target)?;
                self.lay_folder(&source, &target, depth + 1)?;
            } else if source.is_file() {
                fs::copy(&source, &target)?;
                self.0.push(target);
            }
        }
        Ok(())
    }
}

/// The agent may have left a link there, which would carry the hidden files out of the copy.
fn make_room(target: &Path, is_for_folder: bool) -> io::Result<()> {
    match target.symlink_metadata() {
        Ok(found) if found.is_dir() && is_for_folder => Ok(()),
        Ok(found) if found.is_dir() => fs::remove_dir_all(target),
        Ok(_) => fs::remove_file(target),
        Err(_) => Ok(()),
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        for file in &self.0 {
            // The checks ran the agent's code, which could have turned a folder into a link.
            if file.canonicalize().is_ok_and(|real| real == *file) {
                let _ = fs::remove_file(file);
            }
        }
    }
}
