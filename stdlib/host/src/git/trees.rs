//! Git trees, and what differs between two of them.

use std::ops::Range;
use std::path::Path;
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

use super::{Git, fields};
use crate::{Workspace, files, is_state};

/// Always hexadecimal, so that one read from a state file cannot pass for an option.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    pub kind: ChangeKind,
    old: Blob,
    new: Blob,
}

#[derive(Clone, Debug)]
pub(super) struct Blob {
    pub mode: String,
    pub id: String,
}

impl Blob {
    /// The old and the new one, and the status, from the start of a line of `diff-tree --raw`.
    pub(super) fn pair(header: &str) -> io::Result<([Self; 2], String)> {
        let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old, new, status] = words[..] else {
            return Err(io::Error::other(format!(
                "git diff-tree printed {header:?}"
            )));
        };
        let blob = |mode: &str, id: &str| Self {
            mode: mode.to_owned(),
            id: id.to_owned(),
        };
        Ok((
            [blob(old_mode, old), blob(new_mode, new)],
            status.to_owned(),
        ))
    }

    pub(super) fn is_link(&self) -> bool {
        self.mode == "120000"
    }

    /// For `update-index -z --index-info`.
    pub(super) fn entry(&self, path: &Path) -> Vec<u8> {
        [
            format!("{} {}\t", self.mode, self.id).as_bytes(),
            path.as_os_str().as_encoded_bytes(),
            b"\0",
        ]
        .concat()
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

    /// As if the file had been written anew.
    pub fn into_addition(self) -> Self {
        Self {
            kind: ChangeKind::Added,
            ..self
        }
    }
}

/// Lines, counted from 1, that were replaced by others. An empty range lies just before its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

pub struct Trees {
    pub(super) git: Git,
}

impl Trees {
    pub(super) fn new(git: Git) -> Self {
        Self { git }
    }

    /// The trees of the user's repository. New objects and the index go to `scratch`.
    pub fn of_repository(workspace: &Workspace, scratch: &Path) -> io::Result<Self> {
        let git = Git::of(workspace);
        let objects = git.path(&["rev-parse", "--git-path", "objects"])?;
        fs::create_dir_all(scratch.join("objects/info"))?;
        fs::write(
            scratch.join("objects/info/alternates"),
            objects.as_os_str().as_encoded_bytes(),
        )?;
        Ok(Self::new(
            git.with("GIT_OBJECT_DIRECTORY", scratch.join("objects"))
                .with("GIT_INDEX_FILE", scratch.join("index")),
        ))
    }

    /// For reading their objects.
    pub fn git(&self) -> &Git {
        &self.git
    }

    /// What committing everything would record, whatever the user's index claims to be unchanged.
    pub fn of_working_tree(&self) -> io::Result<TreeId> {
        self.git.run(&["read-tree", "HEAD"], &[])?;
        self.git.run(&["add", "--all"], &[])?;
        self.git.line(&["write-tree"])?.try_into()
    }

    pub fn changes(&self, from: &TreeId, to: &TreeId) -> io::Result<Vec<Change>> {
        self.compare(from, to, "--find-renames")
    }

    /// Both names of a renamed file are among them.
    pub fn changed_paths(&self, from: &TreeId, to: &TreeId) -> io::Result<Vec<String>> {
        Ok(self
            .compare(from, to, "--no-renames")?
            .into_iter()
            .map(|change| change.path)
            .collect())
    }

    /// In order. A file that was added has one hunk.
    pub fn hunks(&self, change: &Change) -> io::Result<Vec<Hunk>> {
        const SUBMODULE: &str = "160000";
        let Change { old, new, kind, .. } = change;
        if *kind == ChangeKind::Deleted
            || new.mode == SUBMODULE
            || old.id == new.id && *kind != ChangeKind::Added
        {
            return Ok(Vec::new());
        }
        if *kind == ChangeKind::Added || old.mode == SUBMODULE {
            let content = self.git.run(&["cat-file", "blob", &new.id], &[])?;
            let count = content.split_inclusive(|&byte| byte == b'\n').count() as u32;
            return Ok(vec![Hunk {
                old: 1..1,
                new: 1..count + 1,
            }]);
        }
        let plain = [
            "--text",
            "--no-ext-diff",
            "--no-textconv",
            "--no-color",
            "--diff-algorithm=myers",
        ];
        let args = [
            &["diff", "-U0", "--inter-hunk-context=0"],
            &plain[..],
            &[&old.id, &new.id],
        ]
        .concat();
        Ok(String::from_utf8_lossy(&self.git.run(&args, &[])?)
            .split('\n')
            .filter_map(Hunk::of_header)
            .collect())
    }

    /// `to`, but with the chosen paths as they are in `from`.
    pub fn revert(
        &self,
        from: &TreeId,
        to: &TreeId,
        is_chosen: impl Fn(&Change) -> bool,
    ) -> io::Result<TreeId> {
        let changes = self.compare(from, to, "--no-renames")?;
        let chosen = changes.iter().filter(|change| is_chosen(change));
        self.with_entries(
            to,
            &chosen
                .flat_map(|change| change.old.entry(change.path.as_ref()))
                .collect::<Vec<u8>>(),
        )
    }

    pub(super) fn with_entries(&self, tree: &TreeId, entries: &[u8]) -> io::Result<TreeId> {
        if entries.is_empty() {
            return Ok(tree.clone());
        }
        self.with_index_of(tree, |git| {
            git.run(
                &["update-index", "--replace", "-z", "--index-info"],
                entries,
            )?;
            git.line(&["write-tree"])?.try_into()
        })
    }

    /// `from` without the files that `to` lacks only because they have become ignored. A patch between the two
    /// would otherwise delete, or create, files that are still there.
    pub fn comparable(&self, from: &TreeId, to: &TreeId) -> io::Result<TreeId> {
        let root = self.git.root();
        let is_there = |path: &str| {
            root.join(path)
                .symlink_metadata()
                .is_ok_and(|it| !it.is_dir())
        };
        let is_behind_link = |path: &str| {
            Path::new(path)
                .ancestors()
                .skip(1)
                .any(|it| it != "" && root.join(it).is_symlink())
        };
        self.revert(to, from, |change| {
            change.kind == ChangeKind::Added
                && is_there(&change.path)
                && !is_behind_link(&change.path)
        })
    }

    /// Writes a private file that `git apply` accepts.
    pub fn write_patch(&self, from: &TreeId, to: &TreeId, path: &Path) -> io::Result<()> {
        let draft = path.with_added_extension("tmp");
        let file = files::private_options()
            .create(true)
            .truncate(true)
            .open(&draft)?;
        let args = [
            "diff-tree",
            "-r",
            "--patch",
            "--binary",
            "--find-renames",
            from.as_str(),
            to.as_str(),
        ];
        self.git
            .run_to(&args, &[], file.into())
            .inspect_err(|_| _ = fs::remove_file(&draft))?;
        fs::rename(draft, path)
    }

    pub fn check_out(&self, tree: &TreeId, folder: &Path) -> io::Result<()> {
        let prefix = format!("--prefix={}/", folder.display());
        self.with_index_of(tree, |git| {
            git.run(&["checkout-index", "--all", "--force", &prefix], &[])
                .map(drop)
        })
    }

    fn with_index_of<T>(
        &self,
        tree: &TreeId,
        work: impl FnOnce(&Git) -> io::Result<T>,
    ) -> io::Result<T> {
        let scratch = tempfile::tempdir()?;
        let git = self
            .git
            .clone()
            .with("GIT_INDEX_FILE", scratch.path().join("index"));
        git.run(&["read-tree", tree.as_str()], &[])?;
        work(&git)
    }

    fn compare(&self, from: &TreeId, to: &TreeId, renames: &str) -> io::Result<Vec<Change>> {
        if from == to {
            return Ok(Vec::new());
        }
        let output = self.git.run(
            &[
                "diff-tree",
                "-r",
                "-z",
                "--raw",
                renames,
                from.as_str(),
                to.as_str(),
            ],
            &[],
        )?;
        let mut fields = fields(&output).map(|field| String::from_utf8_lossy(field).into_owned());
        let mut changes = Vec::new();
        while let (Some(header), Some(first)) = (fields.next(), fields.next()) {
            let ([old, new], status) = Blob::pair(&header)?;
            let (kind, path) = match status.as_bytes() {
                b"A" => (ChangeKind::Added, first),
                b"D" => (ChangeKind::Deleted, first),
                [b'R', ..] => (
                    ChangeKind::Renamed { from: first },
                    fields.next().unwrap_or_default(),
                ),
                _ => (ChangeKind::Modified, first),
            };
            changes.push(Change {
                path,
                kind,
                old,
                new,
            });
        }
        changes.retain(|change| !is_state(&change.path) || !is_state(change.old_path()));
        Ok(changes)
    }
}

impl Hunk {
    /// From `@@ -3,2 +3 @@`.
    fn of_header(line: &str) -> Option<Self> {
        let range = |text: &str| {
            let (start, count) = text.split_once(',').unwrap_or((text, "1"));
            let (start, count): (u32, u32) = (start.parse().ok()?, count.parse().ok()?);
            let start = start + u32::from(count == 0);
            Some(start..start + count)
        };
        let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
        Some(Self {
            old: range(old)?,
            new: range(rest.split(' ').next()?)?,
        })
    }
}
