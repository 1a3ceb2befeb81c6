//! What a task's prompt says of the other tasks: the plan's outline, and what its dependencies did.

use std::collections::{BTreeMap, HashSet, VecDeque};

use serde::{Deserialize, Serialize};
use zurdo_compiler::{Plan, Task, TaskId};
use zurdo_host::git::{ChangeKind, Trees};
use zurdo_host::{counted, first_bytes, printable};

use crate::model::{Status, TaskRecord};

/// With the template's own words around them, the two parts stay within 8 KiB.
const ALL_BYTES: usize = 7400;
const OUTLINE_BYTES: usize = 2048;
const FILES_BYTES: usize = 700;
const TITLE_BYTES: usize = 120;

/// The texts are markdown. The default says nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Inheritance {
    outline: String,
    dependencies: Vec<String>,
    /// How many dependencies there was no room for.
    left_out: usize,
    /// Some task depends on this one.
    wants_handoff: bool,
}

impl Inheritance {
    /// `trees` is `None` outside git, where no changed files are known.
    pub(crate) fn of(
        plan: &Plan,
        task: &Task,
        status_of: &dyn Fn(&TaskId) -> Status,
        record_of: &dyn Fn(&TaskId) -> TaskRecord,
        trees: Option<&Trees>,
    ) -> Self {
        if !plan.config.defaults.handoff || plan.tasks().len() == 1 {
            return Self::default();
        }
        let mut inheritance = Self {
            outline: outline(plan, task, status_of),
            wants_handoff: plan
                .tasks()
                .iter()
                .any(|it| it.depends_on.contains(&task.id)),
            ..Self::default()
        };
        let mut room = ALL_BYTES.saturating_sub(inheritance.outline.len());
        let dependencies = nearest_first(plan, task);
        for (position, dependency) in dependencies.iter().enumerate() {
            let Some(text) = legacy(dependency, &record_of(&dependency.id), trees) else {
                continue;
            };
            let Some(left) = room.checked_sub(text.len() + 2) else {
                inheritance.left_out = dependencies.len() - position;
                break;
            };
            room = left;
            inheritance.dependencies.push(text);
        }
        inheritance
    }
}

/// A line for each task, or for as many around this one as fit.
fn outline(plan: &Plan, task: &Task, status_of: &dyn Fn(&TaskId) -> Status) -> String {
    let order = plan.order();
    let line = |other: &Task| {
        let standing = match status_of(&other.id) {
            _ if other.id == task.id => "this task",
            Status::Passed | Status::PassedPendingReview => "done",
            Status::Failed => "failed",
            _ => "still to come",
        };
        format!("- {} ({standing})", heading(other))
    };
    let position = order.iter().position(|it| it.id == task.id).unwrap_or(0);
    let mut before = order[..position].iter().rev();
    let mut after = order[position + 1..].iter();
    let mut lines = VecDeque::from([line(task)]);
    let mut bytes = lines[0].len();
    while bytes < OUTLINE_BYTES && before.len() + after.len() > 0 {
        if let Some(other) = before.next() {
            lines.push_front(line(other));
        }
        if let Some(other) = after.next() {
            lines.push_back(line(other));
        }
        bytes = lines.iter().map(|line| line.len() + 1).sum();
    }
    if before.len() > 0 {
        lines.push_front(format!("- {} before these", counted(before.len(), "task")));
    }
    if after.len() > 0 {
        lines.push_back(format!("- {} after these", counted(after.len(), "task")));
    }
    Vec::from(lines).join("\n")
}

fn heading(task: &Task) -> String {
    let text = format!("{}: {}", task.id, task.title);
    first_bytes(&text, TITLE_BYTES).to_owned()
}

/// The tasks that `task` names, then those that they name, and so on.
fn nearest_first<'a>(plan: &'a Plan, task: &Task) -> Vec<&'a Task> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut queue = VecDeque::from_iter(&task.depends_on);
    while let Some(id) = queue.pop_front() {
        if seen.insert(id)
            && let Some(dependency) = plan.task(id.as_str())
        {
            queue.extend(&dependency.depends_on);
            found.push(dependency);
        }
    }
    found
}

/// What a dependency leaves to later tasks, if anything.
fn legacy(task: &Task, record: &TaskRecord, trees: Option<&Trees>) -> Option<String> {
    if !record.status.is_passed() {
        return None;
    }
    let mut parts = Vec::new();
    if let Some(files) = trees.and_then(|trees| changed_files(record, trees)) {
        parts.push(format!("It changed: {files}"));
    }
    if let Some(note) = handoff(record) {
        // Quoted, so that a heading in it cannot pass for a part of the prompt.
        let lines: Vec<String> = note.lines().map(|line| format!("> {line}")).collect();
        parts.push(format!("Its agent's note:\n\n{}", lines.join("\n")));
    }
    (!parts.is_empty()).then(|| format!("## {}\n\n{}", heading(task), parts.join("\n\n")))
}

/// If a later attempt ended red, the work that passed is that of the last green one.
fn handoff(record: &TaskRecord) -> Option<&str> {
    let attempts = &record.iterations;
    let green = attempts.iter().rfind(|it| it.results.is_green());
    green.or(attempts.last())?.handoff.as_deref()
}

/// The list only advises, so snapshots that have been pruned just leave it out.
fn changed_files(record: &TaskRecord, trees: &Trees) -> Option<String> {
    let mut files = BTreeMap::new();
    for work in record.lasting_work(None) {
        for change in trees.changes(&work.from, &work.to).ok()? {
            let remark = match change.kind {
                ChangeKind::Added => " (new)".to_owned(),
                ChangeKind::Deleted => " (deleted)".to_owned(),
                ChangeKind::Renamed { from } => format!(" (was {from})"),
                ChangeKind::Modified if files.contains_key(&change.path) => continue,
                ChangeKind::Modified => String::new(),
            };
            files.insert(change.path, remark);
        }
    }
    let mut listed = Vec::new();
    let mut bytes = 0;
    for (path, remark) in &files {
        let entry = printable(&format!("{path}{remark}")).replace('\n', " ");
        bytes += entry.len() + 2;
        if bytes > FILES_BYTES {
            listed.push(format!("and {} more", files.len() - listed.len()));
            break;
        }
        listed.push(entry);
    }
    (!listed.is_empty()).then(|| listed.join(", "))
}
