//! `node --test`, with the spec and TAP reporters. A file that reports no test is itself counted as one that passed.

use std::path::Path;

use zurdo_compiler::{RepoPath, Runner, Tree};
use zurdo_host::Workspace;

use super::{Dialect, Launch, Tally, number_after};
use crate::DiskTree;
use crate::test_runs::text_at;

const MAX_BARE_FILES: usize = 1000;
const MAX_PATH_BYTES: usize = 4096;

pub(super) const PASSED: &str = r"(#|ℹ|\t?<!--) pass +\d+( -->)?$";

pub(super) const DIALECT: Dialect = Dialect {
    runner: Runner::Node,
    name: "node --test",
    signs: &[
        (PASSED, |line, tally| {
            tally.summary(number_after(" pass ", line), 0)
        }),
        (
            r"(#|ℹ|\t?<!--) (fail|cancelled) +\d+( -->)?$",
            |line, tally| {
                tally.add_failures(
                    number_after(" fail ", line).max(number_after(" cancelled ", line)),
                );
            },
        ),
        (r"(ok \d+ -|✔) \S.*\.[cm]?[jt]s( \([\d.]+ms\))?$", bare_file),
        (
            r#"\t<testcase name="[^"\r\n]+\.[cm]?[jt]s" .*/>$"#,
            |line, tally| note_bare_file(line.split('"').nth(1), tally),
        ),
    ],
};

fn bare_file(line: &str, tally: &mut Tally) {
    let name = line.split_once("✔ ").or_else(|| line.split_once(" - "));
    let path = name.map(|(_, name)| match name.rsplit_once(" (") {
        Some((path, _)) if name.ends_with("ms)") => path,
        _ => name,
    });
    note_bare_file(path, tally);
}

fn note_bare_file(path: Option<&str>, tally: &mut Tally) {
    if let Some(path) = path
        && path.len() < MAX_PATH_BYTES
        && tally.bare_files.len() < MAX_BARE_FILES
    {
        tally.bare_files.push(path.to_owned());
    }
}

/// A plain script that exits 0 is a test, unless tests were asked for by name. A file that uses
/// `node:test` and reports nothing is none: its tests were filtered out, or it exited before them.
pub(super) fn discount_bare_files(tally: &mut Tally, launches: &[Launch], workspace: &Workspace) {
    let of_node: Vec<&Launch> = launches
        .iter()
        .filter(|it| it.runner == Some(Runner::Node))
        .collect();
    let is_unfiltered = !of_node.is_empty() && of_node.iter().all(|it| !it.is_filtered);
    let is_filtered = !of_node.is_empty() && of_node.iter().all(|it| it.is_filtered);
    let mut listing = None;
    for path in std::mem::take(&mut tally.bare_files) {
        let Some(source) = source_of(&path, &of_node, workspace, &mut listing) else {
            continue;
        };
        let uses_runner = source.contains("node:test");
        if uses_runner || is_filtered {
            tally.passed = tally.passed.saturating_sub(1);
        }
        if uses_runner && is_unfiltered && tally.is_shown() && source.lines().any(declares_test) {
            tally.begin(0);
        }
    }
}

fn declares_test(line: &str) -> bool {
    ["test(", "it(", "describe(", "suite("]
        .iter()
        .any(|it| line.starts_with(it))
}

/// `path` starts where the runner did. If that is not known, it is the end of some file's path.
fn source_of(
    path: &str,
    launches: &[&Launch],
    workspace: &Workspace,
    listing: &mut Option<Vec<RepoPath>>,
) -> Option<String> {
    let root = workspace.root();
    let folders: Vec<&Path> = launches
        .iter()
        .filter_map(|it| it.folder.as_deref())
        .collect();
    let mut in_folders = folders.iter().map(|folder| root.join(folder).join(path));
    if let Some(source) = in_folders.find_map(|file| text_at(&file)) {
        return Some(source);
    }
    // Where the folder is known, this was a test with a name like a file's.
    if !launches.is_empty() && folders.len() == launches.len() {
        return None;
    }
    text_at(&root.join(path)).or_else(|| {
        let files =
            listing.get_or_insert_with(|| DiskTree::new(workspace).files("").unwrap_or_default());
        let file = files
            .iter()
            .find(|file| Path::new(file.as_str()).ends_with(path))?;
        text_at(&root.join(file.as_str()))
    })
}
