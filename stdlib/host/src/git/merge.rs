//! Merging trees. Only objects are written here; `switch` puts a result on disk.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::switch::Edit;
use super::trees::Blob;
use super::{Git, TreeId, Trees, fields};

/// It brought `merge-tree --write-tree`.
pub const OLDEST_MERGING_GIT: (u32, u32) = (2, 38);

pub struct Merged {
    /// Has conflict markers unless `conflicts` is empty.
    pub tree: TreeId,
    pub conflicts: Vec<PathBuf>,
}

impl Git {
    pub fn can_merge_trees(&self) -> io::Result<bool> {
        let version = self.line(&["version"])?;
        let mut numbers = version
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|number| number.parse::<u32>().ok());
        Ok(numbers
            .next()
            .zip(numbers.next())
            .is_none_or(|version| version >= OLDEST_MERGING_GIT))
    }
}

impl Trees {
    /// `ours`, with what changed from `base` to `theirs`. Renames are followed.
    pub fn merge(&self, base: &TreeId, ours: &TreeId, theirs: &TreeId) -> io::Result<Merged> {
        if base == ours || base == theirs {
            return Ok(Merged {
                tree: if base == ours { theirs } else { ours }.clone(),
                conflicts: Vec::new(),
            });
        }
        let commit = |tree: &TreeId, parent: &[&str]| {
            let identity = [
                "-c",
                "user.name=zurdo",
                "-c",
                "user.email=zurdo",
                "-c",
                "core.fsync=none",
            ];
            self.git.line(
                &[
                    &identity[..],
                    &["commit-tree", "-m", "-", tree.as_str()],
                    parent,
                ]
                .concat(),
            )
        };
        let base = commit(base, &[])?;
        let (ours, theirs) = (
            commit(ours, &["-p", &base])?,
            commit(theirs, &["-p", &base])?,
        );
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
        let tree = fields
            .next()
            .ok_or_else(|| super::complaint(&args, &output))?;
        let mut conflicts: Vec<PathBuf> =
            fields.map(|path| OsStr::from_bytes(path).into()).collect();
        if conflicts.is_empty() && !output.status.success() {
            // As when one side splits a folder that the other adds to.
            conflicts.push(".".into());
        }
        Ok(Merged {
            tree: String::from_utf8_lossy(tree).into_owned().try_into()?,
            conflicts,
        })
    }

    /// Both trees, with the links that differ between them and lead into this work tree leading into `root` instead.
    pub fn relocate_links(
        &self,
        from: &TreeId,
        to: &TreeId,
        root: &Path,
    ) -> io::Result<[TreeId; 2]> {
        let relocate = |from: &TreeId, to: &TreeId| {
            let mut entries = Vec::new();
            for Edit { path, new, .. } in self.edits(from, to)? {
                let Some(link) = new.filter(|blob| blob.is_link()) else {
                    continue;
                };
                let target = self.git.run(&["cat-file", "blob", &link.id], &[])?;
                if let Ok(inside) =
                    Path::new(OsStr::from_bytes(&target)).strip_prefix(self.git.root())
                {
                    let id = self.git.run(
                        &["hash-object", "-w", "--stdin"],
                        root.join(inside).as_os_str().as_bytes(),
                    )?;
                    entries.extend(
                        Blob {
                            id: String::from_utf8_lossy(id.trim_ascii()).into_owned(),
                            ..link
                        }
                        .entry(&path),
                    );
                }
            }
            self.with_entries(to, &entries)
        };
        Ok([relocate(to, from)?, relocate(from, to)?])
    }
}
