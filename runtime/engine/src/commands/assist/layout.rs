//! The repository's files, in as few lines as a prompt can spare.

use std::collections::BTreeMap;

use zurdo_checks::DiskTree;
use zurdo_compiler::{RepoPath, Tree};

use crate::Project;

const PATHS_LISTED: usize = 300;
const FOLDERS_LISTED: usize = 100;

/// The files that git does not ignore, less zurdo's own.
pub(super) fn files(project: &Project, prd: Option<&RepoPath>) -> Vec<RepoPath> {
    let mut files = DiskTree::new(project.workspace())
        .files("")
        .unwrap_or_default();
    files.retain(|path| !path.quotes_hints(prd) && !path.as_str().contains("/skills/zurdo-"));
    files
}

/// The shallowest files by name, and the rest as a count for each folder.
pub(super) fn describe(project: &Project) -> String {
    let mut files = files(project, None);
    files.sort_by_key(|path| path.as_str().matches('/').count());
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for path in files.split_off(PATHS_LISTED.min(files.len())) {
        let folders = path
            .as_str()
            .split_inclusive('/')
            .filter(|part| part.ends_with('/'));
        *counts.entry(folders.take(2).collect()).or_default() += 1;
    }
    let mut lines: Vec<String> = files.iter().map(ToString::to_string).collect();
    for (folder, count) in counts.iter().take(FOLDERS_LISTED) {
        lines.push(format!("{folder}… ({count} more files)"));
    }
    lines.sort();
    lines.join("\n")
}
