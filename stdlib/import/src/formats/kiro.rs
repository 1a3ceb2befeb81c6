//! Kiro: numbered steps, which cite the acceptance criteria of `requirements.md`.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::checklist::{self, Group, Step, is_checkbox, numbered};
use crate::draft::{Draft, Task};
use crate::markdown::{self, Kind, Line};
use crate::{Result, Source};

/// The criteria of `requirements.md`, by their numbers, such as `2.3`.
type Requirements = IndexMap<String, String>;

pub(super) fn read(source: &Source, all: bool) -> Result<Draft> {
    let lines = checklist::read(&source.text)?;
    let title = markdown::title(&lines).unwrap_or_default();
    let mut draft = Draft {
        title: title
            .trim_start_matches("Implementation Plan:")
            .trim()
            .to_owned(),
        ..Draft::default()
    };
    let mut groups: Vec<Group> = Vec::new();
    for part in checklist::parts(&lines, |_| true) {
        let section = Group::new(part, is_checkbox);
        if section.steps.iter().any(|it| number(it).is_some()) {
            split(section, &mut groups, &mut draft);
        } else {
            checklist::keep_as_context(part, &mut draft);
        }
    }

    let document = checklist::read(source.companion())?;
    let requirements = requirements(&document);
    for mut group in with_checkpoints_merged(groups) {
        if !all {
            group.drop_finished(&mut draft);
        }
        for (mut task, steps) in group.tasks() {
            for line in steps.iter().flat_map(Step::lines) {
                cite(line, &requirements, &mut task, &mut draft);
            }
            draft.push_in_turn(task);
        }
    }
    draft.context.push(uncited(&document, &draft));
    Ok(draft)
}

fn number<'a>(step: &Step<'a>) -> Option<&'a str> {
    numbered(step.line.text).map(|(number, _)| number)
}

/// Makes a group of each top-level item with its steps. Where the steps have no such parent, their
/// heading takes its place.
fn split<'a>(section: Group<'a>, groups: &mut Vec<Group<'a>>, draft: &mut Draft) {
    let is_phase = regex!(r"(?i)^\W*(phase|stage|milestone)\b").is_match(&section.title);
    let mut intro = section.intro;
    let mut parent: Option<Step> = None;
    let first = groups.len();
    for mut step in section.steps {
        let is_nested = parent
            .as_ref()
            .is_some_and(|it| step.line.indent() > it.line.indent());
        let (written, title) = numbered(step.line.text).unwrap_or_default();
        let major = written.split('.').next().unwrap_or_default();
        let is_top = !written.is_empty() && major == written && !is_nested;
        let is_same =
            is_nested || major.is_empty() || groups.last().is_some_and(|it| it.key == major);
        if is_top || !is_same || groups.is_empty() {
            let title = if is_top { title } else { &section.title };
            groups.push(Group {
                key: major.to_owned(),
                title: numbered(title)
                    .map_or(title, |(_, rest)| rest)
                    .replace("**", ""),
                line: step.line.number,
                ..Group::default()
            });
            parent = is_top.then(|| step.clone());
        }
        // Kiro ticks a parent whose optional steps were skipped.
        let is_skipped = parent.as_ref().is_some_and(|it| it.is_done);
        step.is_done |= is_skipped && markdown::is_optional(&step.line);
        if let Some(group) = groups.last_mut() {
            if group.steps.is_empty() && !is_top {
                group.intro = std::mem::take(&mut intro);
            }
            group.steps.push(step);
        }
    }
    if is_phase && groups[first..].iter().all(is_one_line) && groups.len() > first + 1 {
        let others = groups.split_off(first + 1);
        groups[first]
            .steps
            .extend(others.into_iter().flat_map(|it| it.steps));
        groups[first].title.clone_from(&section.title);
    }
    if let Some(group) = groups.last_mut() {
        group.outro.extend(section.outro);
    }
    let is_title = groups
        .last()
        .is_some_and(|it| section.title.contains(&it.title));
    let has_text = intro.iter().any(|line| line.kind != Kind::Blank);
    if !is_title && (has_text || is_phase) {
        draft
            .context
            .push(format!("## {}\n{}", section.title, markdown::join(&intro)));
    } else {
        draft.context.push(markdown::join(&intro));
    }
}

fn is_one_line(group: &Group) -> bool {
    match &group.steps[..] {
        [only] => only.details.iter().all(|line| line.kind == Kind::Blank),
        _ => false,
    }
}

/// A checkpoint only says to run the tests, which is no work for a call of its own.
fn with_checkpoints_merged(groups: Vec<Group>) -> Vec<Group> {
    let mut merged: Vec<Group> = Vec::new();
    for mut group in groups {
        let is_checkpoint = regex!(r"(?i)^(final )?checkpoint\b").is_match(&group.title);
        match merged.last_mut() {
            Some(last) if is_checkpoint && group.steps.len() == 1 => {
                group.steps[0]
                    .lead
                    .splice(..0, last.outro.drain(..).chain(group.intro));
                last.steps.append(&mut group.steps);
                last.outro = group.outro;
            }
            _ => merged.push(group),
        }
    }
    merged
}

/// The number of the requirement whose heading this is.
fn requirement_number<'a>(line: &Line<'a>) -> Option<&'a str> {
    let heading = regex!(r"^(?:\p{L}+[\s-]*)?([0-9]+(?:\.[0-9]+)*)");
    line.level()?;
    Some(heading.captures(line.text)?.get(1)?.as_str())
}

/// Each criterion's number, with the lines that state it.
fn criteria<'a, 'b>(document: &'b [Line<'a>]) -> Vec<(String, &'b [Line<'a>])> {
    let mut found = Vec::new();
    let mut current = None;
    let mut end = 0;
    for (at, line) in document.iter().enumerate() {
        if line.level().is_some_and(|level| level <= 3) || requirement_number(line).is_some() {
            current = requirement_number(line);
        }
        let (Some(requirement), Some((own, _))) = (current, numbered(line.raw)) else {
            continue;
        };
        if at < end || !line.is_prose() {
            continue;
        }
        let wrapped = document[at + 1..].iter().take_while(|it| it.indent() > 0);
        end = at + 1 + wrapped.count();
        let key = match own.contains('.') {
            true => own.to_owned(),
            false => format!("{requirement}.{own}"),
        };
        found.push((key, &document[at..end]));
    }
    found
}

fn requirements(document: &[Line]) -> Requirements {
    let mut requirements = Requirements::new();
    for (key, lines) in criteria(document) {
        let texts: Vec<&str> = lines.iter().map(|line| line.text).collect();
        requirements.entry(key).or_insert(texts.join(" "));
    }
    requirements
}

/// Gives `task` the requirements that `line` cites.
fn cite(line: &Line, requirements: &Requirements, task: &mut Task, draft: &mut Draft) {
    let citation = regex!(
        r"(?i)(?:(?:^|[_*(])(?:requirements?|要件|要求|需求|요구사항|requisitos)[_*]*\s*[:：]|validates:\s*requirements?)(.*)"
    );
    let Some(found) = citation.captures(line.text).filter(|_| line.is_prose()) else {
        return;
    };
    let range = regex!(r"([0-9]+(?:\.[0-9]+)*)(?:\s*[-–~]\s*([0-9]+(?:\.[0-9]+)+))?");
    let mut is_resolved = range.is_match(&found[1]);
    for range in range.captures_iter(&found[1]).take(100) {
        let first = &range[1];
        let last = range.get(2).map_or(first, |it| it.as_str());
        let ends = requirements
            .get_index_of(first)
            .zip(requirements.get_index_of(last));
        let prefix = format!("{first}.");
        let mut is_found = false;
        for (at, (key, text)) in requirements.iter().enumerate() {
            if ends.is_some_and(|(from, to)| (from..=to).contains(&at)) || key.starts_with(&prefix)
            {
                task.require(key, text);
                is_found = true;
            }
        }
        is_resolved &= is_found;
    }
    if !is_resolved {
        let message = "this cites something that is not in requirements.md, and is kept as text";
        draft.note(line.number, message);
    }
}

/// `requirements.md` without the criteria that went into a task.
fn uncited(document: &[Line], draft: &Draft) -> String {
    let mut cited = HashSet::new();
    for task in &draft.tasks {
        cited.extend(task.requirements.iter().map(|it| it.key.as_str()));
    }
    let mut placed = HashSet::new();
    for (key, lines) in criteria(document) {
        if cited.remove(key.as_str()) {
            placed.extend(lines.iter().map(|line| line.number));
        }
    }
    markdown::join(document.iter().filter(|it| !placed.contains(&it.number)))
}
