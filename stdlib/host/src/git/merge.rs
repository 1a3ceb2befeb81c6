//! Merges trees. Only git objects are written here, and `switch` puts a result on disk.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::trees::Blob;
use super::{Git, TreeId, Trees, fields, text};

/// The first version of git that has `merge-tree --write-tree`.
pub const OLDEST_MERGING_GIT: (u32, u32) = (2, 38);

pub struct Merged {
    /// The result of the merge. It has conflict markers unless `conflicts` is empty.
    pub tree: TreeId,
    pub conflicts: Vec<PathBuf>,
}

impl Git {
    /// Whether git is new enough for [`Trees::merge`]. A version that cannot be read passes.
    pub fn can_merge_trees(&self) -> io::Result<bool> {
        let version = self.line(&["version"])?;
        let mut numbers = Vec::new();
        for digits in version.split(|c: char| !c.is_ascii_digit()) {
            if let Ok(number) = digits.parse::<u32>() {
                numbers.push(number);
            }
        }
        match numbers[..] {
            [major, minor, ..] => Ok((major, minor) >= OLDEST_MERGING_GIT),
            _ => Ok(true),
        }
    }
}

impl Trees {
    /// Applies to `ours` what changed from `base` to `theirs`. Renames are followed.
    pub fn merge(&self, base: &TreeId, ours: &TreeId, theirs: &TreeId) -> io::Result<Merged> {
        if base == ours || base == theirs {
            let changed_side = if base == ours { theirs } else { ours };
            return Ok(Merged {
                tree: changed_side.clone(),
                conflicts: Vec::new(),
            });
        }

        // `git merge-tree` takes commits, and finds the base through their parents.
        let base = self.commit(base, None)?;
        let ours = self.commit(ours, Some(&base))?;
        let theirs = self.commit(theirs, Some(&base))?;
        let args = [
            "merge-tree",
            "--write-tree",
            "-z",
            "--name-only",
            "--no-messages",
            &ours,
            &theirs,
        ];
        let output = self.git.output(&args, &[], Stdio::piped())?;

        let mut fields = fields(&output.stdout);
        let Some(tree) = fields.next() else {
            return Err(self.git.failure(&args, &output));
        };
        let mut conflicts = Vec::new();
        for path in fields {
            conflicts.push(PathBuf::from(OsStr::from_bytes(path)));
        }
        if conflicts.is_empty() && !output.status.success() {
            // Some conflicts name no file, as when one side splits a folder that the other adds to.
            conflicts.push(".".into());
        }
        let tree = TreeId::try_from(text(tree))?;
        Ok(Merged { tree, conflicts })
    }

    /// Makes a throwaway commit of `tree`, and returns its id.
    fn commit(&self, tree: &TreeId, parent: Option<&str>) -> io::Result<String> {
        let mut args = vec!["-c", "user.name=zurdo", "-c", "user.email=zurdo"];
        args.extend(["-c", "core.fsync=none"]);
        args.extend(["commit-tree", "-m", "-", tree.as_str()]);
        if let Some(parent) = parent {
            args.extend(["-p", parent]);
        }
        self.git.line(&args)
    }

    /// Returns `from` and `to` with some symbolic links changed. A link that differs between the
    /// two, and points into this working tree, is made to point to the same place under `root`.
    pub fn relocate_links(
        &self,
        from: &TreeId,
        to: &TreeId,
        root: &Path,
    ) -> io::Result<[TreeId; 2]> {
        let new_from = self.relocate_links_in(from, to, root)?;
        let new_to = self.relocate_links_in(to, from, root)?;
        Ok([new_from, new_to])
    }

    /// Relocates those links of `tree` that are not the same in `other`.
    fn relocate_links_in(&self, tree: &TreeId, other: &TreeId, root: &Path) -> io::Result<TreeId> {
        let mut entries = Vec::new();
        for edit in self.edits(other, tree)? {
            let Some(blob) = edit.new else { continue };
            if !blob.is_link() {
                continue;
            }
            let target = self.git.run(&["cat-file", "blob", &blob.id], &[])?;
            let target = Path::new(OsStr::from_bytes(&target));
            let Ok(inside) = target.strip_prefix(self.git.root()) else {
                continue;
            };
            let new_target = root.join(inside);
            let content = new_target.as_os_str().as_bytes();
            let id = self.git.run(&["hash-object", "-w", "--stdin"], content)?;
            let relocated = Blob {
                mode: blob.mode,
                id: text(id.trim_ascii()),
            };
            entries.extend(relocated.index_entry(&edit.path));
        }
        self.with_entries(tree, &entries)
    }
}
