//! task-master: `tasks.json`, with or without tags.

use serde_json::Value;
use serde_json::value::RawValue;

use crate::draft::{Check, Criterion, Draft, Task};
use crate::json::{self, Entry, Fields};
use crate::{Result, Source, checks, order};

pub(super) fn is_plan(fields: &Fields) -> bool {
    !tags(fields).is_empty()
}

/// Each tag's name and tasks. A file without tags has one, with no name.
fn tags<'a>(fields: &Fields<'a>) -> Vec<(String, &'a RawValue)> {
    if let Some(tasks) = json::array(fields, &["tasks"]) {
        return vec![(String::new(), tasks)];
    }
    let mut tags = Vec::new();
    for (name, tag) in fields {
        if let Some(tasks) = json::array(&json::fields(tag.get()), &["tasks"]) {
            tags.push((name.clone(), tasks));
        }
    }
    tags
}

pub(super) fn read(source: &Source, all: bool) -> Result<Draft> {
    let mut draft = Draft::default();
    let mut tags = tags(&json::fields(&source.text));
    tags.retain(|(_, tasks)| tasks.get().contains(|c: char| !"[] \n\t".contains(c)));
    order::require_few(tags.len() * 10)?;
    for (tag, tasks) in &tags {
        // Each tag numbers its tasks from 1.
        let prefix = if tags.len() > 1 {
            format!("{tag} ")
        } else {
            String::new()
        };
        for entry in json::entries(&source.text, tasks, &mut draft)? {
            let task = task(&entry, &prefix, all, &mut draft);
            draft.tasks.push(task);
        }
    }
    Ok(draft)
}

fn task(entry: &Entry, prefix: &str, all: bool, draft: &mut Draft) -> Task {
    let item = &entry.value;
    let mut id = json::text(item, &["id"]);
    if id.is_empty() {
        id = format!("line {} item {}", entry.line, draft.tasks.len() + 1);
    }
    let mut task = Task {
        key: format!("{prefix}{id}"),
        title: json::text(item, &["title", "name"]),
        line: entry.line,
        is_left_out: json::is_finished(item) && !all,
        description: vec![json::text(item, &["description"])],
        ..Task::default()
    };
    if task.is_left_out {
        draft.left_out += 1;
    }
    for wanted in json::list(item, &["dependencies"]) {
        // `3.2` is a subtask of task 3.
        match wanted.split_once('.') {
            Some((parent, _)) if parent == id => {}
            Some((parent, _)) => task.after.push(format!("{prefix}{parent}")),
            None => task.after.push(format!("{prefix}{wanted}")),
        }
    }
    add_details(item, &mut task);
    add_criteria(item, &mut task);

    let subtasks = item["subtasks"].as_array().map_or(&[][..], Vec::as_slice);
    for subtask in subtasks {
        if json::is_finished(subtask) && !all {
            draft.left_out += 1;
            continue;
        }
        add_subtask(subtask, &id, &mut task);
        for wanted in json::list(subtask, &["dependencies"]) {
            if let Some((parent, _)) = wanted.split_once('.').filter(|it| it.0 != id) {
                task.rather_after.push(format!("{prefix}{parent}"));
            }
        }
    }
    task
}

fn add_details(item: &Value, task: &mut Task) {
    task.describe("Details", &json::text(item, &["details"]));
    if json::text(item, &["status"]) == "deferred" {
        task.description
            .push("The plan marks this task as deferred.".to_owned());
    }
}

fn add_criteria(item: &Value, task: &mut Task) {
    for text in json::list(item, &["testStrategy", "test_strategy"]) {
        // A strategy is a paragraph or a list, which a person signs as one.
        let sentences = text.lines().flat_map(|line| line.split_inclusive(". "));
        let mut criterion = Criterion::manual(&text);
        for sentence in sentences {
            let sentence = sentence.trim().trim_start_matches(['-', '*', ' ']);
            for found in checks::of_step(sentence) {
                let is_command = |it: &_| matches!(it, Check::Command(_));
                criterion
                    .checks
                    .splice(..0, found.checks.into_iter().filter(is_command));
            }
        }
        task.criteria.push(criterion);
    }
    for text in json::list(item, &["acceptanceCriteria"]) {
        task.criteria.push(checks::of_criterion(&text));
    }
}

fn add_subtask(subtask: &Value, parent: &str, task: &mut Task) {
    if !subtask.is_object() {
        task.describe("Subtask", &json::as_text(subtask));
        return;
    }
    let id = json::text(subtask, &["id"]);
    let title = json::text(subtask, &["title"]).replace('\n', " ");
    let mut parts = vec![format!("## Subtask {parent}.{id}: {title}")];
    let after = json::list(subtask, &["dependencies"]);
    if !after.is_empty() {
        parts.push(format!("It comes after subtask {}.", after.join(", ")));
    }
    parts.push(json::text(subtask, &["description"]));
    parts.push(json::text(subtask, &["details"]));
    parts.push(json::text(subtask, &["subtasks"]));
    task.description.push(parts.join("\n\n"));
    add_criteria(subtask, task);
}
