//! Turning the bytes in a snapshot into what the user's git would store for them.

use std::collections::HashMap;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Committer, SnapshotChange, blobs};
use crate::git::trees::Blob;
use crate::git::{Git, TreeId, folders_above};

const PLAIN_MODE: &str = "100644";

/// A changed file. A version is `None` if the file is absent then.
pub(super) struct File {
    /// From the top of the work tree.
    pub path: PathBuf,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
    pub is_in_nested_repository: bool,
}

/// The files of `change`, to be applied to `tree`.
pub(super) fn of(
    committer: &Committer,
    tree: &TreeId,
    change: &SnapshotChange,
    scratch: &Path,
) -> io::Result<Vec<File>> {
    let git = &committer.git;
    let mut committed = HashMap::new();
    if let Some((before, last)) = change.commits {
        let before = committer.tree_of(before)?;
        let last = committer.tree_of(Some(last))?;
        for edit in committer.trees.edits(&before, &last)? {
            committed.insert(edit.path, edit.new);
        }
    }
    let file_mode = git.line(&["config", "--bool", "core.fileMode"]);
    let mut stored_modes = None;
    if file_mode.is_ok_and(|answer| answer == "false") {
        stored_modes = Some(blobs::of(&committer.trees, tree)?);
    }

    let switch = change.store.switch(change.from, change.to, scratch)?;
    let mut files = Vec::new();
    for (edit, old_file, new_file) in switch.versions() {
        let path = committer.prefix.join(&edit.path);
        let store = |blob: &Option<Blob>, file: &Path| -> io::Result<Option<Blob>> {
            let Some(blob) = blob else { return Ok(None) };
            let mut mode = blob.mode.as_str();
            // Git is told not to trust the executable bit of files here.
            if let Some(stored) = &stored_modes
                && !blob.is_link()
            {
                let stored = stored.get(&path).filter(|it| !it.is_link());
                mode = stored.map_or(PLAIN_MODE, |it| &it.mode);
            }
            Ok(Some(Blob::new(mode, &add_object(git, file, &path)?)))
        };
        // What has been committed of it is no part of the change any more.
        let old = match committed.remove(&path) {
            Some(version) => version,
            None => store(&edit.old, &old_file)?,
        };
        let new = store(&edit.new, &new_file)?;
        let is_repository = |folder: &Path| Git::is_repository(&git.root().join(folder));
        let is_in_nested_repository = folders_above(&path).any(is_repository);
        files.push(File {
            path,
            old,
            new,
            is_in_nested_repository,
        });
    }
    Ok(files)
}

/// Stores `file` as `git add` would if it were at `path`, and returns its id.
fn add_object(git: &Git, file: &Path, path: &Path) -> io::Result<String> {
    let path = path.to_string_lossy();
    let mut conversion = format!("--path={path}");
    let content = match fs::read_link(file) {
        Ok(target) => target.into_os_string().into_vec(),
        Err(_) => fs::read(file)?,
    };
    if file.is_symlink() || content.contains(&b'\r') && keeps_carriage_returns(git, &path) {
        conversion = "--no-filters".to_owned();
    }
    let id = git.run(&["hash-object", "-w", "--stdin", &conversion], &content)?;
    Ok(String::from_utf8_lossy(id.trim_ascii()).into_owned())
}

/// Where git only guesses what is text, `git add` leaves the line ends of a file that is stored
/// with carriage returns. `git hash-object` does not look at the index, so it would not.
fn keeps_carriage_returns(git: &Git, path: &str) -> bool {
    let args = ["--literal-pathspecs", "ls-files", "--eol", "--", path];
    let line = git.line(&args).unwrap_or_default();
    let (facts, _) = line.split_once('\t').unwrap_or_default();
    let words: Vec<&str> = facts.split_whitespace().collect();
    matches!(
        words[..],
        ["i/crlf" | "i/mixed", _, "attr/" | "attr/text=auto", ..]
    )
}
