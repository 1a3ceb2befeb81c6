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
    /// The line's number in the old file for a removed line, and otherwise in the new one.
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
    let trees = snapshots.trees();
    let patch = scratch.path().join("patch");
    let start = trees.comparable(&start, &now).map_err(failed)?;
    trees.write_patch(&start, &now, &patch).map_err(failed)?;
    read(&patch)
}

fn read(path: &Path) -> Diff {
    let patch = files::read_regular(path, MAX_PATCH_BYTES + 1).map_err(unreadable)?;
    if patch.is_empty() {
        return Err("No file differs from the baseline.".to_owned());
    }
    parse(&patch)
}

pub(super) fn parse(patch: &[u8]) -> Diff {
    if patch.len() as u64 > MAX_PATCH_BYTES {
        return Err(format!(
            "The diff is over {} MiB. `zurdo diff PRD > FILE` saves it.",
            MAX_PATCH_BYTES >> 20
        ));
    }
    let mut diffs = Vec::new();
    for file in PatchSet::parse_bytes(patch, ParseOptions::gitdiff()) {
        diffs.push(FileDiff::new(&file.map_err(unreadable)?));
    }
    Ok(diffs)
}

fn unreadable(why: impl std::fmt::Display) -> String {
    visible(&format!("The diff cannot be read: {why}"))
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
        if file.old_mode() != file.new_mode() {
            change += match file.new_mode() {
                Some(FileMode::Executable) => ", executable",
                Some(FileMode::Symlink) => ", a link",
                Some(FileMode::Gitlink) => ", a submodule",
                Some(FileMode::Regular) if file.old_mode().is_some() => ", no longer executable",
                _ => "",
            };
        }
        if file.patch().is_binary() {
            change += ", binary";
        }
        let mut lines = Vec::new();
        if let Some(patch) = file.patch().as_text() {
            for hunk in patch.hunks() {
                lines.extend(lines_of(hunk));
            }
        }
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
    let mut lines = vec![remark(heading)];
    let mut old_number = hunk.old_range().start();
    let mut new_number = hunk.new_range().start();
    for line in hunk.lines() {
        let (kind, number, content) = match line {
            diffy::Line::Context(content) => (LineKind::Context, new_number, content),
            diffy::Line::Delete(content) => (LineKind::Removed, old_number, content),
            diffy::Line::Insert(content) => (LineKind::Added, new_number, content),
        };
        if kind != LineKind::Added {
            old_number += 1;
        }
        if kind != LineKind::Removed {
            new_number += 1;
        }
        lines.push(DiffLine {
            kind,
            number: Some(number),
            text: text(content),
        });
        if !content.ends_with(b"\n") {
            lines.push(remark(r"\ No newline at end of file".to_owned()));
        }
    }
    lines
}

fn remark(text: String) -> DiffLine {
    DiffLine {
        kind: LineKind::Heading,
        number: None,
        text,
    }
}
fn text(bytes: &[u8]) -> String {
    let line = bytes.strip_suffix(b"\n").unwrap_or(bytes);
    visible(&String::from_utf8_lossy(line))
}
