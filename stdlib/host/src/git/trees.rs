//! Git trees, and what differs between two of them.

use std::ops::Range;
use std::path::Path;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

use super::working_tree::WorkingTree;
use super::{Git, fields, folders_above, push_field, text};
use crate::{TempFolder, is_state, names};

pub(super) const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";
/// A diff gives this mode to the side that lacks the file.
pub(super) const ABSENT_MODE: &str = "000000";

/// The id of a git tree. It is always hexadecimal, so that an id from a state file cannot pass for
/// an option on git's command line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct TreeId(String);

impl TreeId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for TreeId {
    type Error = io::Error;

    fn try_from(text: String) -> io::Result<Self> {
        if text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(Self(text));
        }
        Err(io::Error::other(format!(
            "{text:?} is not the id of a git tree"
        )))
    }
}

impl fmt::Display for TreeId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// A file that differs between two trees.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
    old: Blob,
    new: Blob,
}

/// One version of a file, as a tree lists it.
#[derive(Clone, Debug)]
pub(super) struct Blob {
    pub mode: String,
    pub id: String,
}

impl Blob {
    pub(super) fn new(mode: &str, id: &str) -> Self {
        Self {
            mode: mode.to_owned(),
            id: id.to_owned(),
        }
    }

    pub(super) fn is_link(&self) -> bool {
        self.mode == LINK_MODE
    }

    /// `None` if this stands for the side of a diff that lacks the file.
    pub(super) fn if_present(self) -> Option<Self> {
        if self.mode == ABSENT_MODE {
            return None;
        }
        Some(self)
    }

    /// The input that makes `git update-index -z --index-info` put this blob at `path`.
    pub(super) fn index_entry(&self, path: &Path) -> Vec<u8> {
        let mut entry = format!("{} {}\t", self.mode, self.id).into_bytes();
        push_field(&mut entry, path.as_os_str().as_encoded_bytes());
        entry
    }
}

/// What `git diff-tree --raw` prints before the path of each file.
pub(super) struct DiffHeader {
    pub old: Blob,
    pub new: Blob,
    status: String,
}

impl DiffHeader {
    pub(super) fn parse(field: &[u8]) -> io::Result<Self> {
        let header = String::from_utf8_lossy(field);
        let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, status] = words[..] else {
            let message = format!("git diff-tree printed {header:?}");
            return Err(io::Error::other(message));
        };
        Ok(Self {
            old: Blob::new(old_mode, old_id),
            new: Blob::new(new_mode, new_id),
            status: status.to_owned(),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed { from: String },
}

impl Change {
    pub fn old_path(&self) -> &str {
        if let ChangeKind::Renamed { from } = &self.kind {
            from
        } else {
            &self.path
        }
    }

    /// The same change, as if the whole file had been written anew.
    pub fn into_addition(self) -> Self {
        Self {
            kind: ChangeKind::Added,
            ..self
        }
    }
}

/// A range of lines that was replaced by another. Lines are counted from 1, and an empty range
/// stands for the gap just before its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl Git {
    /// Stores the index as a tree.
    pub(super) fn write_tree(&self) -> io::Result<TreeId> {
        TreeId::try_from(self.line(&["write-tree"])?)
    }
}

/// The trees of one repository, to compare, merge and check out.
#[derive(Clone)]
pub struct Trees {
    pub(super) git: Git,
    /// `None` for a snapshot store.
    pub(super) working_tree: Option<Box<WorkingTree>>,
}

impl Trees {
    pub(super) fn new(git: Git) -> Self {
        Self {
            git,
            working_tree: None,
        }
    }

    /// The repository that holds these trees, for reading their objects.
    pub fn git(&self) -> &Git {
        &self.git
    }

    pub fn changes(&self, from: &TreeId, to: &TreeId) -> io::Result<Vec<Change>> {
        self.compare(from, to, "--find-renames")
    }

    /// The paths that differ between two trees. Both names of a renamed file are among them.
    pub fn changed_paths(&self, from: &TreeId, to: &TreeId) -> io::Result<Vec<String>> {
        let mut paths = Vec::new();
        for change in self.compare(from, to, "--no-renames")? {
            paths.push(change.path);
        }
        Ok(paths)
    }

    /// The hunks of a changed file, from its top to its bottom. A file that was added has one.
    pub fn hunks(&self, change: &Change) -> io::Result<Vec<Hunk>> {
        let Change { old, new, kind, .. } = change;
        if *kind == ChangeKind::Deleted || new.mode == SUBMODULE_MODE {
            return Ok(Vec::new());
        }
        let is_added = *kind == ChangeKind::Added;
        if old.id == new.id && !is_added {
            return Ok(Vec::new());
        }
        if is_added || old.mode == SUBMODULE_MODE {
            let content = self.git.run(&["cat-file", "blob", &new.id], &[])?;
            let count = content.split_inclusive(|&byte| byte == b'\n').count() as u32;
            return Ok(vec![Hunk {
                old: 1..1,
                new: 1..count + 1,
            }]);
        }

        // Every option is spelled out, so that the user's config cannot change the result.
        let args = [
            "diff",
            "-U0",
            "--inter-hunk-context=0",
            "--text",
            "--no-ext-diff",
            "--no-textconv",
            "--no-color",
            "--diff-algorithm=myers",
            &old.id,
            &new.id,
        ];
        let diff = self.git.run(&args, &[])?;
        let diff = String::from_utf8_lossy(&diff);
        Ok(diff.split('\n').filter_map(Hunk::of_header).collect())
    }

    /// Returns `to` with the chosen paths put back as they are in `from`.
    pub fn revert(
        &self,
        from: &TreeId,
        to: &TreeId,
        is_chosen: impl Fn(&Change) -> bool,
    ) -> io::Result<TreeId> {
        let mut entries = Vec::new();
        for change in self.compare(from, to, "--no-renames")? {
            if is_chosen(&change) {
                entries.extend(change.old.index_entry(&names::to_path(&change.path)));
            }
        }
        self.with_entries(to, &entries)
    }

    /// Returns `tree` with `entries` applied, each of which is a [`Blob::index_entry`].
    pub(super) fn with_entries(&self, tree: &TreeId, entries: &[u8]) -> io::Result<TreeId> {
        if entries.is_empty() {
            return Ok(tree.clone());
        }
        let scratch = TempFolder::new("index")?;
        let git = self.read_into_scratch_index(tree, scratch.path())?;
        let args = ["update-index", "--replace", "-z", "--index-info"];
        git.run(&args, entries)?;
        git.write_tree()
    }

    /// Returns `from` without the files that `to` lacks only because they have become ignored. A
    /// patch between the two would otherwise delete, or create, files that are still there.
    pub fn comparable(&self, from: &TreeId, to: &TreeId) -> io::Result<TreeId> {
        self.revert(to, from, |change| {
            change.kind == ChangeKind::Added && self.is_on_disk(&names::to_path(&change.path))
        })
    }

    /// Whether the working tree has a file or a link at `path`, with no link on the way to it.
    fn is_on_disk(&self, path: &Path) -> bool {
        let root = self.git.root();
        let Ok(metadata) = root.join(path).symlink_metadata() else {
            return false;
        };
        if metadata.is_dir() {
            return false;
        }
        !folders_above(path).any(|folder| root.join(folder).is_symlink())
    }

    pub fn check_out(&self, tree: &TreeId, folder: &Path) -> io::Result<()> {
        let scratch = TempFolder::new("index")?;
        let git = self.read_into_scratch_index(tree, scratch.path())?;
        let git = git.with_env("GIT_WORK_TREE", folder);
        fs::create_dir_all(folder)?;
        git.run(&["checkout-index", "--all", "--force"], &[])?;
        Ok(())
    }

    /// Reads `tree` into a new index in `scratch`, and returns a git that uses that index.
    fn read_into_scratch_index(&self, tree: &TreeId, scratch: &Path) -> io::Result<Git> {
        let index = scratch.join("index");
        let git = self.git.clone().with_env("GIT_INDEX_FILE", index);
        git.run(&["read-tree", tree.as_str()], &[])?;
        Ok(git)
    }

    /// The output of `git diff-tree --raw`, where `renames` is the flag that says whether to look
    /// for renames. Each file has a field for its [`DiffHeader`], and one for each of its paths.
    pub(super) fn raw_diff(
        &self,
        from: &TreeId,
        to: &TreeId,
        renames: &str,
    ) -> io::Result<Vec<u8>> {
        if from == to {
            return Ok(Vec::new());
        }
        let mut args = vec!["diff-tree", "-r", "-z", "--raw", renames];
        args.extend([from.as_str(), to.as_str()]);
        self.git.run(&args, &[])
    }

    /// The changes between two trees, except for those that concern only zurdo's own state.
    fn compare(&self, from: &TreeId, to: &TreeId, renames: &str) -> io::Result<Vec<Change>> {
        let output = self.raw_diff(from, to, renames)?;
        let mut fields = fields(&output);
        let mut changes = Vec::new();
        while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
            let DiffHeader { old, new, status } = DiffHeader::parse(header)?;
            let mut path = text(path);
            let kind = match status.as_str() {
                "A" => ChangeKind::Added,
                "D" => ChangeKind::Deleted,
                // The status of a rename is `R` and a score, and the new path follows the old one.
                _ if status.starts_with('R') => {
                    let from = path;
                    path = text(fields.next().unwrap_or_default());
                    ChangeKind::Renamed { from }
                }
                _ => ChangeKind::Modified,
            };
            let change = Change {
                path,
                kind,
                old,
                new,
            };
            if !is_state(&change.path) || !is_state(change.old_path()) {
                changes.push(change);
            }
        }
        Ok(changes)
    }
}

impl Hunk {
    /// Reads a line of a diff such as `@@ -3,2 +3 @@`. Any other line gives `None`.
    fn of_header(line: &str) -> Option<Self> {
        let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
        let new = rest.split(' ').next()?;
        Some(Self {
            old: line_range(old)?,
            new: line_range(new)?,
        })
    }
}

/// Reads `START,COUNT` from a hunk's header, or `START` alone for a single line.
fn line_range(text: &str) -> Option<Range<u32>> {
    let (start, count) = text.split_once(',').unwrap_or((text, "1"));
    let mut start: u32 = start.parse().ok()?;
    let count: u32 = count.parse().ok()?;
    if count == 0 {
        // Git names the line before an empty range, and a `Hunk` names the line after it.
        start += 1;
    }
    Some(start..start + count)
}
