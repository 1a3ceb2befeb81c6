//! A file for each format, and telling them apart by their content.

mod beads;
mod kiro;
mod openspec;
mod ralph;
mod spec_kit;
mod task_headings;
mod task_master;

use std::fmt;

use crate::checklist::{is_checkbox, numbered};
use crate::draft::Draft;
use crate::{Result, Source, files, markdown};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    SpecKit,
    Kiro,
    OpenSpec,
    TaskMaster,
    Ralph,
    /// ralphex and superpowers.
    TaskHeadings,
    Beads,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SpecKit => "spec-kit",
            Self::Kiro => "Kiro",
            Self::OpenSpec => "OpenSpec",
            Self::TaskMaster => "task-master",
            Self::Ralph => "Ralph",
            Self::TaskHeadings => "ralphex or superpowers",
            Self::Beads => "beads",
        })
    }
}

impl Format {
    pub(crate) const ALL_NAMES: &str =
        "the plans of spec-kit, Kiro, OpenSpec, task-master, Ralph, ralphex, superpowers and beads";

    /// The format of a file, by its content alone. A PRD has none.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.len() > files::MAX_BYTES {
            return None;
        }
        Self::among(&files::plain(str::from_utf8(bytes).ok()?), &[])
    }

    /// `beside` names the files next to it, which tell Kiro's lists from OpenSpec's.
    pub(crate) fn among(text: &str, beside: &[String]) -> Option<Self> {
        if text.trim_start().starts_with('{') || beads::is_plan(text) {
            return Self::of_json(text);
        }
        let lines = markdown::lines(text);
        let mut headings = lines.iter().filter(|line| line.level().is_some());
        if headings.any(|line| regex!(r"(?i)^task\s*:\s*task-").is_match(line.text)) {
            return None;
        }
        let has = |name: &str| beside.iter().any(|it| it == name);
        let boxes: Vec<_> = lines.iter().filter(|line| is_checkbox(line)).collect();
        let with_numbers = boxes
            .iter()
            .filter(|it| numbered(it.text).is_some())
            .count();
        let with_ids = lines.iter().filter(|it| spec_kit::is_step(it)).count();
        let has_task_headings = lines.iter().any(task_headings::is_task);
        let is_numbered =
            with_numbers > 0 && (!has_task_headings || with_numbers * 2 > boxes.len());
        let mut headings = lines.iter().filter(|line| line.level().is_some());
        let has_sections = !has_task_headings && headings.any(|it| numbered(it.text).is_some());

        let lists_ids =
            with_ids > with_numbers && (!has_task_headings || with_ids * 2 > boxes.len());
        if lists_ids || !has_task_headings && lines.iter().any(spec_kit::is_step_heading) {
            Some(Self::SpecKit)
        } else if has("proposal.md") && !boxes.is_empty() {
            Some(Self::OpenSpec)
        } else if is_numbered && (has("requirements.md") || text.contains("_Requirements:")) {
            Some(Self::Kiro)
        } else if has_task_headings && (!is_numbered || task_headings::has_commands(&lines)) {
            Some(Self::TaskHeadings)
        } else if is_numbered && has_sections {
            Some(Self::OpenSpec)
        } else {
            is_numbered.then_some(Self::Kiro)
        }
    }

    fn of_json(text: &str) -> Option<Self> {
        let fields = crate::json::fields(text);
        if ralph::is_plan(&fields) {
            Some(Self::Ralph)
        } else if task_master::is_plan(&fields) {
            Some(Self::TaskMaster)
        } else {
            beads::is_plan(text).then_some(Self::Beads)
        }
    }

    /// The file beside the tasks that the format carries over.
    pub(crate) fn companion(self) -> Option<&'static str> {
        match self {
            Self::SpecKit => Some("spec.md"),
            Self::Kiro => Some("requirements.md"),
            Self::OpenSpec => Some("proposal.md"),
            _ => None,
        }
    }

    pub(crate) fn read(self, source: &Source, all: bool) -> Result<Draft> {
        let mut draft = match self {
            Self::SpecKit => spec_kit::read(source, all),
            Self::Kiro => kiro::read(source, all),
            Self::OpenSpec => openspec::read(source, all),
            Self::TaskMaster => task_master::read(source, all),
            Self::Ralph => ralph::read(source, all),
            Self::TaskHeadings => task_headings::read(source, all),
            Self::Beads => beads::read(source, all),
        }?;
        let says_nothing = regex!(r"(?i)^(tasks?|implementation (plan|tasks)|実装計画)?$");
        if says_nothing.is_match(&draft.title) {
            draft.title = source.stem();
        }
        Ok(draft)
    }
}
