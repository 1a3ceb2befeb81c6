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
    let end = record.and_then(|record| record.periods.last()?.to.as_ref());
    let changed = end
        .and_then(|end| healer.snapshots.trees().changed_paths(baseline, end).ok())
        .unwrap_or_default();
    let target = search_of(&suspect.hint).map(|search| &search.target);
    let aim = target.map(ToString::to_string).unwrap_or_default();

    // What the task touched comes first, and then what is named most like the target.
    let mut files = layout::files(healer.project, healer.prd.repo_path().as_ref());
    files.sort_by_cached_key(|path| {
        Reverse((
            changed.iter().any(|it| it == path.as_str()),
            likeness(path, &aim),
        ))
    });
    let (aimed_at, others): (Vec<&RepoPath>, Vec<&RepoPath>) =
        files.iter().partition(|path| match target {
            Some(Target::Glob(glob)) => glob.is_match(path.as_str()),
            _ => path.as_str() == aim,
        });
    let is_worth_reading = |path: &&&RepoPath| {
        changed.iter().any(|it| it == path.as_str()) || likeness(path, &aim) > 70
    };
    let disk = DiskTree::new(healer.project.workspace());
    let room = TARGET_BYTES / aimed_at.len().clamp(1, FILES_SHOWN);
    let recent = &suspect.failures[suspect.failures.len().saturating_sub(FAILURES_SHOWN)..];
    json!({
        "task": prompt::describe_task(&healer.plan, &suspect.task),
        "hint": suspect.hint.source,
        "kind": suspect.hint.kind(),
        "failures": recent.iter().map(prompt::describe_failure).collect::<Vec<_>>(),
        "message": record.and_then(|record| record.iterations.last()?.agent_message.as_ref()),
        "targets": contents(&disk, aimed_at.iter(), room),
        "similar": contents(&disk, others.iter().filter(is_worth_reading), OTHER_BYTES),
        "names": others.iter().take(NAMES_LISTED).map(|path| path.as_str()).collect::<Vec<_>>(),
        "changed": changed.iter().take(NAMES_LISTED).collect::<Vec<_>>(),
        "lessons": library.advice(&suspect.situation()),
    })
}

/// Of the files' own names, in percent.
fn likeness(path: &RepoPath, aim: &str) -> u32 {
    let [one, other] = [path.as_str(), aim].map(|it| it.rsplit('/').next().unwrap_or_default());
    (strsim::normalized_levenshtein(one, other) * 100.0) as u32
}

/// Path and text of the first few that are text. Of a long one, both ends.
fn contents<'a>(
    tree: &dyn Tree,
    paths: impl Iterator<Item = &'a &'a RepoPath>,
    room: usize,
) -> Vec<(&'a str, String)> {
    let shown = |path: &&'a RepoPath| {
        let text = String::from_utf8(tree.read(path).ok()?).ok()?;
        let ends = || {
            format!(
                "{}\n[… the middle is left out …]\n{}",
                first_bytes(&text, room / 2),
                last_bytes(&text, room / 2)
            )
        };
        Some((path.as_str(), if text.len() > room { ends() } else { text }))
    };
    paths.filter_map(shown).take(FILES_SHOWN).collect()
}
