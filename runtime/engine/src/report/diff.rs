//! What a run changed, file by file and line by line.

use std::io;
use std::path::Path;

use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchSet};
use serde::Serialize;
use zurdo_host::git::Snapshots;
use zurdo_host::{files, visible};

use crate::state::{Locks, StateFolder};
use crate::{Prd, Project};

const MAX_PATCH_BYTES: u64 = 64 << 20;

/// The files, or why there is nothing to show. All their text is safe for a terminal.
pub type Diff = Result<Vec<FileDiff>, String>;

#[derive(Clone, Debug, Serialize)]
pub struct FileDiff {
    pub path: String,
    /// Such as `added`, or `renamed from old.rs`.
    pub change: String,
    pub added: usize,
    pub removed: usize,
    pub lines: Vec<DiffLine>,
}

#[derive(Clone, Debug, Serialize)]
pub struct DiffLine {
    pub kind: LineKind,
    /// In the old file for a removed line, and otherwise in the new one.
    pub number: Option<usize>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LineKind {
    Heading,
    Context,
    Added,
    Removed,
}

/// From the baseline to where the run stopped, whatever has happened to the tree since.
pub fn of_run(project: &Project, prd: &Prd) -> Diff {
    let folder = StateFolder::of(project, prd);
    let locks = Locks::of(project);
    // The patch of a run that is going on, or was killed, is that of an earlier invocation.
    if folder.run_diff().exists() && !locks.is_running(&folder) && !locks.is_stale(&folder) {
        return read(&folder.run_diff());
    }
    of_working_tree(project, prd)
}

/// From the baseline to the tree as it is now.
pub fn of_working_tree(project: &Project, prd: &Prd) -> Diff {
    let baseline = StateFolder::of(project, prd)
        .read_baseline()
        .unwrap_or_default();
    let start = baseline
        .run_tree
        .ok_or("This run has no baseline to compare with, as happens outside git.")?;
    let failed = |error: io::Error| {
        visible(&format!(
            "The tree cannot be compared with its baseline: {error}"
        ))
    };
    let scratch = tempfile::tempdir().map_err(failed)?;
    let snapshots = Snapshots::new(
        project.workspace(),
        &project.snapshot_store(),
        scratch.path().join("index"),
    );
    snapshots.leave_out(&baseline.ignored);
    let now = snapshots.take().map_err(failed)?;
    if !snapshots.recover(&start) {
        return Err("The snapshot that this run began with is gone.".to_owned());
    }
    let (trees, patch) = (snapshots.trees(), scratch.path().join("patch"));
    trees
        .comparable(&start, &now)
        .and_then(|start| trees.write_patch(&start, &now, &patch))
        .map_err(failed)?;
    read(&patch)
}

fn read(path: &Path) -> Diff {
    let unreadable =
        |why: &dyn std::fmt::Display| visible(&format!("The diff cannot be read: {why}"));
    let patch =
        files::read_regular(path, MAX_PATCH_BYTES + 1).map_err(|error| unreadable(&error))?;
    if patch.is_empty() {
        return Err("No file differs from the baseline.".to_owned());
    }
    if patch.len() as u64 > MAX_PATCH_BYTES {
        return Err(format!(
            "The diff is over {} MiB. See run-diff.patch in the state folder.",
            MAX_PATCH_BYTES >> 20
        ));
    }
    let files = PatchSet::parse_bytes(&patch, ParseOptions::gitdiff());
    files
        .map(|file| {
            file.map(|file| FileDiff::new(&file))
                .map_err(|error| unreadable(&error))
        })
        .collect()
}

impl FileDiff {
    fn new(file: &FilePatch<[u8]>) -> Self {
        let operation = file.operation();
        // Only the paths of a rename come without `a/` and `b/`.
        let (path, mut change) = match operation.strip_prefix(usize::from(!operation.is_rename())) {
            FileOperation::Create(path) | FileOperation::Copy { to: path, .. } => {
                (text(&path), "added".to_owned())
            }
            FileOperation::Delete(path) => (text(&path), "deleted".to_owned()),
            FileOperation::Modify { modified, .. } => (text(&modified), "modified".to_owned()),
            FileOperation::Rename { from, to } => {
                (text(&to), format!("renamed from {}", text(&from)))
            }
        };
        change += match file
            .new_mode()
            .filter(|_| file.old_mode() != file.new_mode())
        {
            Some(FileMode::Executable) => ", executable",
            Some(FileMode::Symlink) => ", a link",
            Some(FileMode::Gitlink) => ", a submodule",
            Some(FileMode::Regular) if file.old_mode().is_some() => ", no longer executable",
            _ => "",
        };
        if file.patch().is_binary() {
            change += ", binary";
        }
        let hunks = file
            .patch()
            .as_text()
            .into_iter()
            .flat_map(diffy::Patch::hunks);
        let lines: Vec<DiffLine> = hunks.flat_map(lines_of).collect();
        let count = |kind| lines.iter().filter(|line| line.kind == kind).count();
        Self {
            path,
            change,
            added: count(LineKind::Added),
            removed: count(LineKind::Removed),
            lines,
        }
    }
}

fn lines_of(hunk: &diffy::Hunk<[u8]>) -> Vec<DiffLine> {
    let context = hunk.function_context().map(text).unwrap_or_default();
    let heading = format!(
        "@@ -{} +{} @@ {context}",
        hunk.old_range(),
        hunk.new_range()
    );
    let (mut old, mut new) = (hunk.old_range().start().., hunk.new_range().start()..);
    let remark = |text: String| DiffLine {
        kind: LineKind::Heading,
        number: None,
        text,
    };
    let lines = hunk.lines().iter().flat_map(|line| {
        let (kind, number, content) = match line {
            diffy::Line::Context(content) => {
                (LineKind::Context, old.next().and(new.next()), content)
            }
            diffy::Line::Delete(content) => (LineKind::Removed, old.next(), content),
            diffy::Line::Insert(content) => (LineKind::Added, new.next(), content),
        };
        let unended =
            (!content.ends_with(b"\n")).then(|| remark(r"\ No newline at end of file".to_owned()));
        [DiffLine {
            kind,
            number,
            text: text(content),
        }]
        .into_iter()
        .chain(unended)
    });
    [remark(heading)].into_iter().chain(lines).collect()
}

fn text(bytes: &[u8]) -> String {
    visible(&String::from_utf8_lossy(
        bytes.strip_suffix(b"\n").unwrap_or(bytes),
    ))
}
