//! OpenSpec: the sections of a change's `tasks.md`, with its proposal and its specs.

use crate::checklist::{self, Group, is_checkbox, numbered};
use crate::draft::{Criterion, Draft, Task};
use crate::markdown::{self, Kind, Line};
use crate::{Result, Source};

pub(super) fn read(source: &Source, all: bool) -> Result<Draft> {
    let lines = checklist::read(&source.text)?;
    let proposal = checklist::read(source.companion())?;
    let title = markdown::title(&proposal).or(markdown::title(&lines));
    let mut draft = Draft {
        title: title.unwrap_or_default().to_owned(),
        context: vec![markdown::join(&proposal)],
        ..Draft::default()
    };
    let level = section_level(&lines);
    for part in checklist::parts(&lines, |line| line.level() <= level) {
        let mut section = Group::new(part, is_checkbox);
        if section.steps.is_empty() {
            checklist::keep_as_context(part, &mut draft);
            continue;
        }
        (section.key, section.title) = match numbered(&section.title) {
            Some((number, title)) => (number.to_owned(), title.to_owned()),
            None if section.title.is_empty() => ("1".to_owned(), source.stem()),
            None => (section.title.clone(), section.title.clone()),
        };
        if !all {
            section.drop_finished(&mut draft);
        }
        for (task, _) in section.tasks() {
            draft.push_in_turn(task);
        }
    }

    for (name, text) in &source.companions {
        if !name.starts_with("specs/") {
            continue;
        }
        let spec = checklist::read(text)?;
        draft
            .context
            .push(format!("# {name}\n\n{}", markdown::join(&spec)));
        // No section says which requirement it serves, so all must hold when the last is done.
        if let Some(last) = draft.tasks.last_mut() {
            require(&spec, last);
        }
    }
    Ok(draft)
}

/// The level of the numbered headings, which is usually the second.
fn section_level(lines: &[Line]) -> Option<usize> {
    let with_numbers = lines.iter().filter(|line| numbered(line.text).is_some());
    with_numbers.filter_map(Line::level).min().max(Some(2))
}

fn require(spec: &[Line], task: &mut Task) {
    let mut is_wanted = true;
    for (at, line) in spec.iter().enumerate() {
        if line.level() == Some(2) {
            is_wanted = !regex!(r"(?i)^(removed|renamed)").is_match(line.text);
        }
        let name = line.text.strip_prefix("Requirement:").map(str::trim);
        let Some(name) = name.filter(|_| is_wanted && line.level().is_some()) else {
            continue;
        };
        let mut statement = Vec::new();
        let mut scenarios = Vec::new();
        for line in &markdown::section(spec, at)[1..] {
            if line.level().is_some() {
                scenarios.push(line.text.trim_start_matches("Scenario:").trim());
            } else if scenarios.is_empty() && line.kind != Kind::Blank {
                statement.push(line.text);
            }
        }
        task.require(name, &format!("{name}. {}", statement.join(" ")));
        let text = match scenarios.is_empty() {
            true => format!("The requirement holds: {name}"),
            false => format!("The scenarios of \"{name}\" hold: {}", scenarios.join("; ")),
        };
        task.criteria.push(Criterion {
            proves: vec![name.to_owned()],
            ..Criterion::manual(text)
        });
    }
}
