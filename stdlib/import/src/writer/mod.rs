//! Turns a draft into the markdown of a PRD.

mod text;

use std::collections::{HashMap, HashSet};

#[cfg(test)]
pub(crate) use self::text::NoFiles;
use self::text::Quoter;
use crate::draft::{Check, Criterion, Draft, Task};
use crate::{Format, Imported, Options, checks};

const MARKER: &str = "<!-- zurdo:scaffold unreviewed -->";
/// A longer criterion or title is cut, and its whole text goes into the description.
const LONGEST_LINE: usize = 2_000;
const LONGEST_ID: usize = 48;

struct Writer<'a> {
    quoter: Quoter,
    effort: &'a str,
    task_ids: HashMap<String, String>,
    /// For each file that some task removes or renames, the position of the last such task.
    removed: HashMap<String, usize>,
    checked_tasks: usize,
}

pub(crate) fn write(mut draft: Draft, format: Format, options: &Options) -> Imported {
    let mut writer = Writer {
        quoter: Quoter::new(),
        effort: options.effort,
        task_ids: ids("task", draft.tasks.iter().map(|task| &task.key)),
        removed: removed_files(&draft.tasks),
        checked_tasks: 0,
    };
    let mut shared = Vec::new();
    for command in &draft.shared_checks {
        match writer.quoter.hint("shell", command) {
            Some(hint) => shared.push(format!("- [ ] The plan's validation passes {hint}")),
            None => draft.context.push(format!("Validate with: {command}")),
        }
    }
    let origin = options.origin;
    let source = format!("This PRD was imported from the {format} plan `{origin}`.");
    draft.context.insert(0, source);

    let title = writer.quoter.title(&shortened(&draft.title));
    let mut parts = vec![format!("# PRD: {title}"), MARKER.to_owned()];
    parts.push(format!(
        "## Context\n\n{}",
        writer.quoter.blocks(&draft.context)
    ));
    if !shared.is_empty() {
        parts.push(format!("## Every Task\n\n{}", shared.join("\n")));
    }
    for (position, task) in draft.tasks.iter().enumerate() {
        parts.push(writer.task(position, task));
    }
    let appendix = writer.quoter.blocks(&draft.appendix);
    if !appendix.is_empty() {
        parts.push(format!("## Other text of the plan\n\n{appendix}"));
    }
    draft.notes.sort_by_key(|note| note.line);
    draft.notes.dedup();
    Imported {
        prd: parts.join("\n\n") + "\n",
        tasks: draft.tasks.len(),
        checked_tasks: writer.checked_tasks,
        shared_checks: shared.len(),
        left_out: draft.left_out,
        notes: draft.notes,
    }
}

impl Writer<'_> {
    fn task(&mut self, position: usize, task: &Task) -> String {
        let id = &self.task_ids[&task.key];
        let title = self.quoter.title(&shortened(&task.title));
        let after: Vec<&str> = task.after.iter().map(|key| &*self.task_ids[key]).collect();
        // A suite that passes, or a file that an earlier task made, does not show that the work is
        // done. So no imported task may pass without an attempt.
        let mut parts = vec![format!(
            "## Task: {id} — {title}\n**Effort**: {}\n**Depends-on**: [{}]\n**Always-run**: true",
            self.effort,
            after.join(", ")
        )];

        let requirement_ids = ids("req", task.requirements.iter().map(|it| &it.key));
        let mut requirements = Vec::new();
        for requirement in &task.requirements {
            let text = self.quoter.requirement(&requirement.text);
            requirements.push(format!("- {}: {text}", requirement_ids[&requirement.key]));
        }
        if !requirements.is_empty() {
            parts.push(format!("### Requirements\n{}", requirements.join("\n")));
        }

        let criteria = complete_criteria(task);
        let mut blocks = task.description.clone();
        for text in criteria.iter().map(|it| &it.text).chain([&task.title]) {
            if text.len() > LONGEST_LINE {
                blocks.push(text.clone());
            }
        }
        let mut description = self.quoter.blocks(&blocks);
        if description.is_empty() {
            description = self
                .quoter
                .blocks(&[format!("The task is: {}", task.title)]);
        }
        parts.push(format!("### Description\n\n{description}"));

        let mut lines = Vec::new();
        let mut is_checked = false;
        for criterion in &criteria {
            let (text, mut hints) = self.hints(position, criterion);
            is_checked |= hints.iter().any(|hint| hint != "[manual]");
            for keys in criterion.proves.chunks(20) {
                let ids: Vec<&str> = keys.iter().map(|key| &*requirement_ids[key]).collect();
                hints.push(format!("[proves: {}]", ids.join(", ")));
            }
            let line = self.quoter.criterion(&shortened(&text), &hints.join(" "));
            lines.push(format!("- [ ] {line}"));
        }
        self.checked_tasks += usize::from(is_checked);
        parts.push(format!("### Acceptance Criteria\n{}", lines.join("\n")));
        parts.join("\n\n")
    }

    /// The criterion's text and hints. A check that no hint can hold is left to a person.
    fn hints(&mut self, position: usize, criterion: &Criterion) -> (String, Vec<String>) {
        let mut text = criterion.text.clone();
        let mut hints = Vec::new();
        let mut is_manual = false;
        for check in &criterion.checks {
            let (kind, payload) = match check {
                Check::Command(command) => ("shell", command),
                Check::FileExists(path) => ("file-exists", path),
                Check::Manual => {
                    is_manual = true;
                    continue;
                }
            };
            let Some(hint) = self.quoter.hint(kind, payload) else {
                is_manual = true;
                if !text.contains(payload) {
                    text += &format!(": {payload}");
                }
                continue;
            };
            hints.push(hint);
            if self
                .removed
                .get(payload)
                .is_some_and(|last| *last > position)
            {
                hints.push("[temporary]".to_owned());
            }
        }
        if is_manual {
            hints.push("[manual]".to_owned());
        }
        (text, hints)
    }
}

/// The task's criteria without repeats. There is at least one, and each requirement has its own.
fn complete_criteria(task: &Task) -> Vec<Criterion> {
    let mut criteria = Vec::new();
    let mut seen = HashSet::new();
    let mut proved = HashSet::new();
    for criterion in &task.criteria {
        proved.extend(&criterion.proves);
        if seen.insert(criterion) {
            criteria.push(criterion.clone());
        }
    }
    let mut unproved: Vec<String> = task.requirements.iter().map(|it| it.key.clone()).collect();
    unproved.retain(|key| !proved.contains(key));
    for keys in unproved.chunks(100) {
        criteria.push(Criterion {
            proves: keys.to_vec(),
            ..Criterion::manual("The work meets the task's requirements")
        });
    }
    if criteria.is_empty() {
        criteria.push(Criterion::manual("The work of the description is done"));
    }
    criteria
}

fn removed_files(tasks: &[Task]) -> HashMap<String, usize> {
    let removes = regex!(r"(?i)\b(delete|remove|rename|move)\W+(?:(?:the|file|old)\W+)*(\S+)");
    let mut removed = HashMap::new();
    for (position, task) in tasks.iter().enumerate() {
        let criteria = task.criteria.iter().map(|it| &it.text);
        for text in task.description.iter().chain(criteria) {
            for found in removes.captures_iter(text) {
                removed.extend(checks::paths(&found[2]).map(|it| (it.to_owned(), position)));
            }
        }
    }
    removed
}

/// A distinct id for each key.
fn ids<'a>(prefix: &str, keys: impl Iterator<Item = &'a String>) -> HashMap<String, String> {
    let mut ids = HashMap::new();
    let mut taken = HashSet::new();
    for (number, key) in (1..).zip(keys) {
        let mut id = prefix.to_owned();
        let words = key.split(|c: char| !c.is_ascii_alphanumeric());
        for word in words.filter(|word| !word.is_empty()) {
            if id.len() + word.len() < LONGEST_ID {
                id += &format!("-{}", word.to_ascii_lowercase());
            }
        }
        while id == prefix || !taken.insert(id.clone()) {
            id += &format!("-{number}");
        }
        ids.insert(key.clone(), id);
    }
    ids
}

fn shortened(text: &str) -> String {
    if text.len() <= LONGEST_LINE {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(LONGEST_LINE / 2)])
}
