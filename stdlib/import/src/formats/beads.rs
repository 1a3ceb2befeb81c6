//! beads: `issues.jsonl`, with an issue on each line.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::Value;

use crate::checklist::MOST_STEPS;
use crate::draft::{Criterion, Draft, Task};
use crate::json::{self, Entry};
use crate::{Result, Source, checks, markdown, order};

/// A loop of parents would otherwise never end.
const DEEPEST: usize = 16;

struct Issue {
    task: Task,
    parent: Option<String>,
    /// It has a title and no other text.
    is_one_line: bool,
}

pub(super) fn is_plan(text: &str) -> bool {
    // The first lines may be broken, as after a merge.
    let mut start = text.lines().filter(|line| !line.trim().is_empty()).take(3);
    start.any(|line| {
        let fields = json::fields(line);
        fields.contains_key("id") && fields.contains_key("title") && !line.starts_with(' ')
    })
}

pub(super) fn read(source: &Source, all: bool) -> Result<Draft> {
    let mut draft = Draft::default();
    let mut entries = entries(source, &mut draft)?;
    // The file is sorted by id, which is random. Of equally urgent issues, the oldest comes first.
    entries.sort_by_cached_key(|entry| json::text(&entry.value, &["created_at"]));
    entries.sort_by(|a, b| json::priority(&a.value).total_cmp(&json::priority(&b.value)));
    let mut issues = IndexMap::new();
    for entry in &entries {
        let issue = issue(entry, all, &mut draft);
        issues.insert(issue.task.key.clone(), issue);
    }
    link_families(&mut issues);
    group_one_liners(&mut issues);
    draft.tasks = issues.into_values().map(|issue| issue.task).collect();
    Ok(draft)
}

fn entries(source: &Source, draft: &mut Draft) -> Result<Vec<Entry>> {
    order::require_few(
        source
            .text
            .lines()
            .filter(|it| !it.trim().is_empty())
            .count(),
    )?;
    let mut entries = IndexMap::new();
    for (line, text) in (1..).zip(source.text.lines()) {
        if text.trim().is_empty() {
            continue;
        }
        let Some(entry) = Entry::read(line, text, draft) else {
            continue;
        };
        let id = json::text(&entry.value, &["id"]);
        if id.is_empty() {
            draft.note(line, "this has no id, and is kept as text");
            draft.appendix.push(text.to_owned());
        } else if let Some(earlier) = entries.insert(id, entry) {
            let message = format!("line {line} has the same id, so this one is kept as text");
            draft.note(earlier.line, message);
            draft.appendix.push(earlier.value.to_string());
        }
    }
    Ok(entries.into_values().collect())
}

fn issue(entry: &Entry, all: bool, draft: &mut Draft) -> Issue {
    let item = &entry.value;
    let is_deleted = json::text(item, &["status"]) == "tombstone";
    let description = json::text(item, &["description"]);
    let mut task = Task {
        key: json::text(item, &["id"]),
        title: json::text(item, &["title", "id"]),
        line: entry.line,
        is_left_out: is_deleted || json::is_finished(item) && !all,
        criteria: criteria(item, &description),
        ..Task::default()
    };
    draft.left_out += usize::from(task.is_left_out && !is_deleted);
    if !description.is_empty() {
        task.description.push(description);
    }
    task.describe("Design", &json::text(item, &["design"]));
    task.describe("Notes", &json::text(item, &["notes"]));
    for comment in item["comments"].as_array().into_iter().flatten() {
        task.describe("Comment", &json::text(comment, &["text", "body"]));
    }
    let acceptance = json::text(item, &["acceptance_criteria"]);
    if acceptance.contains('\n') {
        task.describe("Acceptance", &acceptance);
    }
    let is_one_line = task.description.is_empty() && task.criteria.is_empty();

    let mut parent = None;
    for edge in item["dependencies"].as_array().into_iter().flatten() {
        let other = match edge {
            Value::Object(_) => json::text(edge, &["depends_on_id", "id"]),
            _ => json::as_text(edge),
        };
        match json::text(edge, &["type", "dependency_type"]).as_str() {
            "parent-child" => parent = Some(other),
            "blocks" | "waits-for" | "" if !other.starts_with("external:") => {
                task.after.push(other)
            }
            kind @ ("blocks" | "waits-for" | "conditional-blocks") if !task.is_left_out => {
                let message = format!("a PRD cannot wait for `{other}`, so that is kept as text");
                draft.note(entry.line, message);
                task.description
                    .push(format!("It depends on `{other}` ({kind})."));
            }
            _ => {}
        }
    }
    Issue {
        task,
        parent,
        is_one_line,
    }
}

fn criteria(item: &Value, description: &str) -> Vec<Criterion> {
    let label = regex!(r"(?i)^((acceptance|success) criteria|acceptance|definition of done)$");
    let mut texts = markdown::list_under(&markdown::lines(description), label);
    let acceptance = json::text(item, &["acceptance_criteria"]);
    let lines = markdown::lines(&acceptance);
    let items = markdown::items(&lines);
    if items.is_empty() {
        texts.extend(
            lines
                .iter()
                .filter(|it| it.is_prose())
                .map(|it| it.text.to_owned()),
        );
    }
    texts.extend(items);
    texts
        .iter()
        .map(|text| checks::of_criterion(text))
        .collect()
}

/// As in beads, a child waits for what blocks its parents, and a parent is done after its children.
fn link_families(issues: &mut IndexMap<String, Issue>) {
    for at in 0..issues.len() {
        let mut parents = Vec::new();
        let mut child = at;
        while let Some(key) = &issues[child].parent
            && let Some(parent) = issues.get_index_of(key)
            && parent != at
            && parents.len() < DEEPEST
        {
            parents.push(parent);
            child = parent;
        }
        let Some(&parent) = parents.first() else {
            continue;
        };
        let mut inherited = Vec::new();
        for &ancestor in &parents {
            // A parent that lists its own children as blockers does not put them in an order.
            let key = Some(&issues[ancestor].task.key);
            for blocker in issues[ancestor].task.after.iter().take(100) {
                if issues
                    .get(blocker)
                    .is_some_and(|it| it.parent.as_ref() != key)
                {
                    inherited.push(blocker.clone());
                }
            }
        }
        let remark = format!("This is a part of \"{}\".", issues[parent].task.title);
        let task = &mut issues[at].task;
        task.rather_after.extend(inherited);
        task.description.push(remark);
        let key = task.key.clone();
        issues[parent].task.rather_after.push(key);
    }
}

/// Issues that are only a title, and that nothing orders, become the steps of one task: those with
/// one parent, and those whose titles start with the same code, such as `T010`.
fn group_one_liners(issues: &mut IndexMap<String, Issue>) {
    let mut blockers = HashSet::new();
    let mut parents = HashSet::new();
    for issue in issues.values() {
        blockers.extend(issue.task.after.iter().cloned());
        parents.extend(issue.parent.clone());
    }
    let mut groups: IndexMap<String, Vec<usize>> = IndexMap::new();
    for (
        at,
        Issue {
            task,
            parent,
            is_one_line,
        },
    ) in issues.values().enumerate()
    {
        let is_free = task.after.is_empty() && !blockers.contains(&task.key);
        if !is_one_line || !is_free || task.is_left_out || parents.contains(&task.key) {
            continue;
        }
        let code = regex!(r"^([A-Za-z]+-?[0-9]+)[_.:]").captures(&task.title);
        if let Some(name) = parent.clone().or(code.map(|found| found[1].to_owned())) {
            groups.entry(name).or_default().push(at);
        }
    }
    let mut grouped = HashSet::new();
    for (name, mut members) in groups {
        members.sort_by(|&a, &b| issues[a].task.title.cmp(&issues[b].task.title));
        let size = members.len().div_ceil(members.len().div_ceil(MOST_STEPS));
        for share in members.chunks(size).filter(|share| share.len() > 1) {
            let title = match issues.get(&name) {
                Some(parent) => parent.task.title.clone(),
                None => format!(
                    "{}, and {} more",
                    issues[share[0]].task.title,
                    share.len() - 1
                ),
            };
            merge(issues, share, title);
        }
        grouped.insert(name);
    }
    // A parent that is only a title has no work left once its children are done.
    for issue in issues.values_mut() {
        issue.task.is_left_out |= issue.is_one_line && grouped.contains(&issue.task.key);
    }
}

/// The first issue of `share` takes the work of all, and the others only pass on the waiting.
fn merge(issues: &mut IndexMap<String, Issue>, share: &[usize], title: String) {
    let key = issues[share[0]].task.key.clone();
    let mut steps = Vec::new();
    for &at in share {
        let task = &mut issues[at].task;
        steps.push(format!("- {} ({})", task.title, task.key));
        if at != share[0] {
            task.is_left_out = true;
            task.after.push(key.clone());
        }
    }
    let first = &mut issues[share[0]].task;
    first.title = title;
    first.description.push(steps.join("\n"));
}
