//! A tree as the version of each of its files.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::git::trees::{ABSENT_MODE, Blob};
use crate::git::{TreeId, Trees, fields};

/// A path with its version, or with `None` if the file is to be absent.
pub(super) type Version<'a> = (&'a Path, Option<&'a Blob>);

pub(super) fn of(trees: &Trees, tree: &TreeId) -> io::Result<HashMap<PathBuf, Blob>> {
    let listing = trees
        .git
        .run(&["ls-tree", "-r", "-z", tree.as_str()], &[])?;
    let mut blobs = HashMap::new();
    for entry in fields(&listing) {
        let mut parts = entry.splitn(2, |&byte| byte == b'\t');
        let header = String::from_utf8_lossy(parts.next().unwrap_or_default());
        let path = OsStr::from_bytes(parts.next().unwrap_or_default());
        if let [mode, _, id] = header.split(' ').collect::<Vec<_>>()[..] {
            blobs.insert(path.into(), Blob::new(mode, id));
        }
    }
    Ok(blobs)
}

/// Returns `tree` with these versions.
pub(super) fn put<'a>(
    trees: &Trees,
    tree: &TreeId,
    versions: impl Iterator<Item = Version<'a>>,
) -> io::Result<TreeId> {
    trees.with_entries(tree, &index_entries(tree, versions))
}

/// Input for `git update-index -z --index-info`. `tree` is any of the repository's, and tells how
/// long its ids are.
pub(super) fn index_entries<'a>(
    tree: &TreeId,
    versions: impl Iterator<Item = Version<'a>>,
) -> Vec<u8> {
    let absent = Blob::new(ABSENT_MODE, &"0".repeat(tree.as_str().len()));
    let mut versions = Vec::from_iter(versions);
    // A file may take the place of a folder, so what goes comes first.
    versions.sort_by_key(|(_, blob)| blob.is_some());
    let mut entries = Vec::new();
    for (path, blob) in versions {
        entries.extend(blob.unwrap_or(&absent).index_entry(path));
    }
    entries
}
