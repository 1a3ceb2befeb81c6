use zurdo_grammar::{Heading, Line, LineKind, SectionName};

use super::blocks::{check_blocks, markdown, section_lines};
use super::list::{List, is_criterion};
use super::metadata::Metadata;
use super::sections::{self, Section};
use super::{Key, ListItem, MetadataEntry, strays};
use crate::Span;
use crate::diagnostic::Finding;
use crate::limits;
use crate::lower::{mentions_hint, states_hint};
use crate::notes::{Notes, Stray, StrayPlace};

const MAX_ITEMS: usize = 100_000;
const MAX_CRITERIA_BYTES: usize = 4 << 20;

/// A task as written. Its structure has been checked; its values and hints have not.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct TaskSyntax {
    pub(crate) heading: Option<Heading>,
    pub(crate) heading_line: Span,
    pub(crate) metadata: Vec<MetadataEntry>,
    pub(crate) requirements: Vec<ListItem>,
    /// The section is misplaced, and may be part of the description: its items are not to be judged.
    pub(crate) requirements_in_doubt: bool,
    pub(crate) description: String,
    pub(crate) criteria: Vec<ListItem>,
    pub(crate) has_criteria_section: bool,
    pub(crate) notes: Notes,
}

/// `text` runs from a task's heading to the next part of the PRD.
pub(crate) fn parse_task(text: &str) -> TaskSyntax {
    let mut task = TaskSyntax::default();
    let lines = section_lines(text, &mut task.notes).unwrap_or_default();
    let Some((first, body)) = lines.split_first() else {
        return task;
    };
    task.heading_line = first.span.trimmed(text);
    if let LineKind::Heading(heading) = first.kind {
        task.heading = Some(heading);
    }

    let has_open_block = check_blocks(text, body, &mut task.notes);
    let (before_sections, sections) = sections::split(text, body, &mut task.notes);
    let has = |name| sections.iter().any(|section| section.name == name);
    task.has_criteria_section = has(SectionName::Criteria);
    let metadata = Metadata::new(
        text,
        before_sections,
        has(SectionName::Description),
        &mut task.notes,
    );
    task.metadata = metadata.entries;
    strays::note_hints(text, before_sections, StrayPlace::Prose, &mut task.notes);

    for section in &sections {
        task.add_misplaced_metadata(text, section);
        match section.name {
            SectionName::Requirements => task.add_requirements(text, section),
            SectionName::Criteria => task.add_criteria(text, section, has_open_block),
            SectionName::Description => {
                task.description = markdown(text, section.lines);
                strays::note_hints(text, section.lines, StrayPlace::Prose, &mut task.notes);
            }
        }
    }

    task.requirements.sort_by_key(|item| item.bullet);
    task.refuse_if_too_large();

    // What seems to be missing may be inside the open block.
    if !has_open_block {
        task.require_metadata();
        task.require_description(has(SectionName::Description), metadata.prose);
        task.require_criteria();
    }
    task
}

impl TaskSyntax {
    pub(super) fn refuse_if_too_large(&mut self) {
        let bytes: usize = self.criteria.iter().map(|item| item.span().len()).sum();
        let message = if self.requirements.len() + self.criteria.len() > MAX_ITEMS {
            "the task has more than 100,000 criteria and requirements"
        } else if bytes > MAX_CRITERIA_BYTES {
            "the task has more than 4 MiB of criteria"
        } else {
            return;
        };
        self.notes
            .report(limits::exceeded(self.heading_line, message, "split it"));
        self.requirements = Vec::new();
        self.criteria = Vec::new();
    }

    fn add_misplaced_metadata(&mut self, text: &str, section: &Section<'_>) {
        for (key, line) in strays::metadata(text, section.lines) {
            if section.name == SectionName::Description && key != Key::Frozen {
                self.notes.report(strays::ignored(key, line));
            } else {
                self.metadata.push(MetadataEntry {
                    key,
                    key_span: line,
                    value: None,
                });
                self.notes.report(strays::misplaced(key, line));
            }
        }
    }

    fn add_requirements(&mut self, text: &str, section: &Section<'_>) {
        let list = self.list(text, section);
        self.requirements_in_doubt |= !section.in_place;
        let mut lines = list.prose.clone();
        for item in list.items {
            if is_criterion(text, &item) {
                self.notes.strays.push(Stray {
                    span: item.span(),
                    place: StrayPlace::Prose,
                });
            } else {
                lines.extend(item.pieces.iter().chain(&item.asides));
                self.requirements.push(item);
            }
        }
        let with_hints = lines.into_iter().filter(|line| states_hint(line.of(text)));
        self.notes.strays.extend(with_hints.map(|span| Stray {
            span,
            place: StrayPlace::Prose,
        }));
        for line in list
            .prose
            .into_iter()
            .filter(|line| line.of(text).starts_with("req-"))
        {
            self.notes
                .deviate(Span::at(line.start), "a requirement is a list item", "- ");
            let bullet = Span::at(line.start);
            self.requirements.push(ListItem {
                bullet,
                checkbox: None,
                pieces: vec![line],
                unindented: vec![],
                asides: vec![],
            });
        }
    }

    fn add_criteria(&mut self, text: &str, section: &Section<'_>, has_open_block: bool) {
        let list = self.list(text, section);
        let has_hint = list.prose.iter().any(|line| mentions_hint(line.of(text)));
        if list.items.is_empty() && !has_hint && section.in_place && !has_open_block {
            self.notes.report(
                Finding::error(
                    "missing-section",
                    section.heading,
                    "the task has no acceptance criteria",
                )
                .help("add at least one, such as `- [ ] the tests pass [shell: cargo test]`"),
            );
        }
        self.add_criteria_from(text, list);
    }

    pub(super) fn add_criteria_from(&mut self, text: &str, list: List) {
        for &line in list.prose.iter().filter(|it| mentions_hint(it.of(text))) {
            self.notes.report(
                Finding::error(
                    "malformed-hint",
                    line,
                    "this line has a hint, but is not a criterion",
                )
                .help("start the line with `- [ ]`"),
            );
        }
        let asides = list
            .items
            .iter()
            .flat_map(|item| &item.asides)
            .filter(|aside| mentions_hint(aside.of(text)));
        self.notes.strays.extend(asides.map(|&span| Stray {
            span,
            place: StrayPlace::Note,
        }));
        self.criteria.extend(list.items);
    }

    /// The list of a section. Another `###` heading ends it and starts free prose.
    fn list(&mut self, text: &str, section: &Section<'_>) -> List {
        let ends_list =
            |line: &Line| matches!(line.kind, LineKind::Heading(heading) if heading.level() == 3);
        let end = section
            .lines
            .iter()
            .position(ends_list)
            .unwrap_or(section.lines.len());
        let (lines, prose) = section.lines.split_at(end);
        let place = if section.name == SectionName::Criteria {
            StrayPlace::AfterCriteria
        } else {
            StrayPlace::Prose
        };
        strays::note_hints(text, prose, place, &mut self.notes);

        let list = List::new(text, lines);
        for line in list.items.iter().flat_map(|item| &item.unindented) {
            self.notes.deviate(
                Span::at(line.start),
                "this line continues the item above, but is not indented",
                "  ",
            );
        }
        list
    }

    fn require_metadata(&mut self) {
        let lacks = |key| self.metadata.iter().all(|entry| entry.key != key);
        let (missing, example) = match (lacks(Key::Effort), lacks(Key::DependsOn)) {
            (true, true) => (
                "`Effort` and no `Depends-on`",
                "the lines `**Effort**: medium` and `**Depends-on**: []`",
            ),
            (true, false) => ("`Effort`", "`**Effort**: medium`"),
            (false, true) => (
                "`Depends-on`",
                "`**Depends-on**: []`, or a list of task ids,",
            ),
            (false, false) => return,
        };
        let finding = Finding::error(
            "missing-metadata",
            self.heading_line,
            format!("the task has no {missing}"),
        );
        self.notes
            .report(finding.help(format!("add {example} under the heading")));
    }

    fn require_description(&mut self, present: bool, prose: Option<Span>) {
        let missing = Finding::error(
            "missing-section",
            self.heading_line,
            "the task has no `### Description`",
        );
        self.notes.report(match (present, prose) {
            (true, None) => return,
            (true, Some(prose)) => Finding::warning("ignored-text", prose, "this text does not reach the agent")
                .help("move it under `### Description`"),
            (false, Some(prose)) => missing
                .label(prose, "this looks like the description")
                .help("put the heading `### Description` above the text that tells the agent what to do"),
            (false, None) => missing.help("add it before the criteria, and tell the agent there what to do"),
        });
    }

    fn require_criteria(&mut self) {
        if self.has_criteria_section {
            return;
        }
        let finding = Finding::error(
            "missing-section",
            self.heading_line,
            "the task has no `### Acceptance Criteria`",
        );
        // Stray checkboxes are this same mistake.
        let finding = match std::mem::take(&mut self.notes.strays).first() {
            Some(stray) => finding
                .label(stray.span, "this looks like a criterion")
                .help("put that heading above it"),
            None => finding
                .help("add it after the description, with at least one `- [ ] criterion [hint]`"),
        };
        self.notes.report(finding);
    }
}
