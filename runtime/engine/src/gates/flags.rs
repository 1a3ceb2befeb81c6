//! Flags for the reviewer: changes that are often fine, and that a cheat would also make. They
//! never fail anything.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::Path;

use zurdo_compiler::{CONFIG_PATH, Check, FileCheck, Hint, Plan, Target, Task};
use zurdo_host::git::{Change, ChangeKind};

use super::roles;
use crate::model::CheckResults;
use crate::project::globs::any_covers;
use crate::worktree::TaskTree;

/// An unignored `node_modules` alone has thousands of manifests.
const MAX_FLAGGED: usize = 200;

/// Adds the flags for all that the task has changed so far.
pub(crate) fn raise(results: &mut CheckResults, tree: &TaskTree, plan: &Plan) -> io::Result<()> {
    let (Some(trees), Some(now)) = (tree.tree.trees(), &tree.snapshot) else {
        return Ok(());
    };
    let mut changes = Vec::new();
    for work in tree.record().lasting_work(Some(now)) {
        changes.extend(trees.changes(&work.from, &work.to)?);
    }
    flag_files(results, &changes, tree.task, plan);

    if let Some(start) = tree
        .recorder
        .store
        .baseline(|baseline| baseline.run_tree.clone())
        && tree.task.hints().any(names_files)
    {
        let changed = trees.changed_paths(&start, now)?;
        for (hint, result) in tree.task.hints().zip(&mut results.criteria_results) {
            if names_files(hint) {
                result.evidence_modified = Some(changed.iter().any(|path| reads(hint, path)));
            }
        }
    }
    Ok(())
}

fn flag_files(results: &mut CheckResults, changes: &[Change], task: &Task, plan: &Plan) {
    let mut frozen_elsewhere = Vec::new();
    for other in plan.tasks() {
        if other.id != task.id {
            frozen_elsewhere.extend_from_slice(&other.frozen);
        }
    }
    let mut paths = BTreeSet::new();
    let mut old_paths = HashSet::new();
    for change in changes {
        paths.extend([change.old_path(), &change.path]);
        old_paths.insert(change.old_path());
    }
    // A test that the task wrote, and revised in a later run, is still its own.
    for change in changes {
        if change.kind == ChangeKind::Added {
            old_paths.remove(change.path.as_str());
        }
    }

    let mut build_files = Vec::new();
    let mut test_files = Vec::new();
    for path in paths {
        if path == CONFIG_PATH || roles::is_build_file(path) {
            build_files.push(path.to_owned());
        }
        let is_old_test = old_paths.contains(path) && roles::is_named_as_test(path);
        if is_old_test || roles::is_test_tool_config(path) || any_covers(&frozen_elsewhere, path) {
            test_files.push(path.to_owned());
        }
    }
    build_files.truncate(MAX_FLAGGED);
    test_files.truncate(MAX_FLAGGED);
    results.build_files = build_files.into();
    results.test_files = test_files.into();
}

fn names_files(hint: &Hint) -> bool {
    match &hint.check {
        Check::Structural(check) => check.files().next().is_some(),
        check => matches!(check, Check::File(_)),
    }
}

pub(crate) fn reads(hint: &Hint, file: &str) -> bool {
    match &hint.check {
        Check::File(FileCheck::Exists(path) | FileCheck::Absent(path)) => {
            Path::new(file).starts_with(path.as_str())
        }
        Check::File(FileCheck::Grep(search) | FileCheck::NoGrep(search)) => match &search.target {
            Target::File(path) => path.as_str() == file,
            Target::Glob(glob) => glob.is_match(file),
        },
        Check::Structural(check) => check.files().any(|path| path.as_str() == file),
        Check::Shell { .. } | Check::Http(_) | Check::Manual => false,
    }
}
