//! What the reviewer is shown.

use diffy::DiffOptions;
use serde_json::json;
use zurdo_compiler::Task;
use zurdo_source::FileChange;

use crate::gates::changes::Changes;
use crate::gates::roles;
use crate::{Compiled, template};

const TEMPLATE: &str = include_str!("../../../templates/review.md");
const DIFF_BYTES: usize = 200 << 10;
const CONTEXT_LINES: usize = 12;
const NAMES_LISTED: usize = 100;

pub(super) struct Prompt {
    pub text: String,
    /// The task and the diff, as the reviewer sees them.
    pub quotable: String,
    /// Whether text that the work wrote is missing from the diff.
    pub is_cut: bool,
}

impl Prompt {
    pub(super) fn new(compiled: &Compiled, task: &Task, changes: &Changes) -> Self {
        let mut patches = Vec::new();
        for file in changes.files.iter().filter(|it| !is_lock_file(&it.path)) {
            patches.push((&file.path, patch(file)));
        }
        // A huge generated file must not push the code out.
        patches.sort_by_key(|(_, patch)| patch.len());
        let count = patches.len();
        let mut size = 0;
        patches.retain(|(_, patch)| {
            size += patch.len();
            size <= DIFF_BYTES
        });
        patches.sort();
        let mut left_out = changes.paths.clone();
        left_out.retain(|path| !patches.iter().any(|(shown, _)| *shown == path));
        left_out.truncate(NAMES_LISTED);
        let is_cut = patches.len() < count;
        let diff: String = patches.into_iter().map(|(_, patch)| patch).collect();

        let criteria: Vec<&str> = task.criteria.iter().map(|it| it.text.as_str()).collect();
        let values = json!({
            "title": task.title,
            "description": task.description.trim(),
            "criteria": criteria,
            "context": compiled.plan.context,
            "diff": diff,
            "left_out": left_out,
        });
        let without_signs: Vec<&str> = diff.lines().map(without_sign).collect();
        let quotable = [
            task.title.as_str(),
            &task.description,
            &criteria.join("\n"),
            &diff,
            &without_signs.join("\n"),
            &left_out.join("\n"),
        ];
        Self {
            text: compiled.masked(&template::render(TEMPLATE, &values)),
            quotable: compiled.masked(&quotable.join("\n")),
            is_cut,
        }
    }
}

pub(super) fn without_sign(line: &str) -> &str {
    line.strip_prefix(['+', '-']).unwrap_or(line)
}

fn is_lock_file(path: &str) -> bool {
    roles::is_manifest(path) && (path.contains("lock") || path.ends_with(".sum"))
}

fn patch(file: &FileChange) -> String {
    let old = file.old.replace("\r\n", "\n");
    let new = file.new.replace("\r\n", "\n");
    let mut options = DiffOptions::new();
    options.set_context_len(CONTEXT_LINES);
    options.set_original_filename(format!("a/{}", file.path));
    options.set_modified_filename(format!("b/{}", file.path));
    options.create_patch(&old, &new).to_string()
}
