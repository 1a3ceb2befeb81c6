//! What the analyzer is shown of a hint that failed.

use std::cmp::Reverse;

use serde_json::{Value, json};
use zurdo_checks::DiskTree;
use zurdo_compiler::{RepoPath, Target, Tree};
use zurdo_host::git::TreeId;
use zurdo_host::{first_bytes, last_bytes};

use super::{Healer, Suspect, search_of};
use crate::advice::lessons::Library;
use crate::agent::prompt;
use crate::commands::assist::layout;

const FAILURES_SHOWN: usize = 5;
const FILES_SHOWN: usize = 4;
const TARGET_BYTES: usize = 48 << 10;
const OTHER_BYTES: usize = 12 << 10;
const NAMES_LISTED: usize = 30;

pub(super) fn gather(
    healer: &Healer,
    library: &Library,
    suspect: &Suspect,
    baseline: &TreeId,
) -> Value {
    let record = healer.stored.record.task(suspect.task.id.as_str());
    let mut changed = Vec::new();
    if let Some(record) = record
        && let Some(period) = record.periods.last()
        && let Some(end) = &period.to
    {
        let trees = healer.snapshots.trees();
        changed = trees.changed_paths(baseline, end).unwrap_or_default();
    }
    let is_changed = |path: &RepoPath| changed.iter().any(|it| it == path.as_str());
    let target = search_of(&suspect.hint).map(|search| &search.target);
    let aim = target.map(ToString::to_string).unwrap_or_default();

    // What the task touched comes first, and then what is named most like the target.
    let mut files = layout::files(healer.project, healer.prd.repo_path().as_ref());
    files.sort_by_cached_key(|path| Reverse((is_changed(path), likeness(path, &aim))));
    let mut aimed_at = Vec::new();
    let mut similar = Vec::new();
    let mut names = Vec::new();
    for path in &files {
        let is_aimed_at = match target {
            Some(Target::Glob(glob)) => glob.is_match(path.as_str()),
            _ => path.as_str() == aim,
        };
        if is_aimed_at {
            aimed_at.push(path);
            continue;
        }
        if is_changed(path) || likeness(path, &aim) > 70 {
            similar.push(path);
        }
        if names.len() < NAMES_LISTED {
            names.push(path.as_str());
        }
    }
    let disk = DiskTree::new(healer.project.workspace());
    let room = TARGET_BYTES / aimed_at.len().clamp(1, FILES_SHOWN);
    let recent = &suspect.failures[suspect.failures.len().saturating_sub(FAILURES_SHOWN)..];
    json!({
        "task": prompt::describe_task(&healer.plan, &suspect.task),
        "hint": suspect.hint.source,
        "kind": suspect.hint.kind(),
        "failures": recent.iter().map(prompt::describe_failure).collect::<Vec<_>>(),
        "message": record.and_then(|record| record.iterations.last()?.agent_message.as_ref()),
        "targets": contents(&disk, &aimed_at, room),
        "similar": contents(&disk, &similar, OTHER_BYTES),
        "names": names,

    "changed": changed.iter().take(NAMES_LISTED).collect::<Vec<_>>(),
        "lessons": library.advice(&suspect.situation()),
    })
}

/// How alike the two file names are, in percent. Their folders do not count.
fn likeness(path: &RepoPath, aim: &str) -> u32 {
    let name = path.as_str().rsplit('/').next().unwrap_or_default();
    let aimed_name = aim.rsplit('/').next().unwrap_or_default();
    (strsim::normalized_levenshtein(name, aimed_name) * 100.0) as u32
}

/// The path and text of the first few files that are text. A long one is cut to its two ends.
fn contents<'a>(tree: &dyn Tree, paths: &[&'a RepoPath], room: usize) -> Vec<(&'a str, String)> {
    let mut shown = Vec::new();
    for path in paths {
        let Ok(bytes) = tree.read(path) else {
            continue;
        };
        let Ok(mut text) = String::from_utf8(bytes) else {
            continue;
        };
        if text.len() > room {
            let start = first_bytes(&text, room / 2);
            let end = last_bytes(&text, room / 2);
            text = format!("{start}\n[… the middle is left out …]\n{end}");
        }
        shown.push((path.as_str(), text));
        if shown.len() == FILES_SHOWN {
            break;
        }
    }
    shown
}
