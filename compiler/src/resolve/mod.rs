//! Puts the lowered chunks together: all that depends on more than one task, or on the config.

mod every_task;
mod fold;
mod graph;
mod ports;
mod settings;

use std::sync::Arc;

pub(crate) use fold::fold_repeats;
pub(crate) use settings::lumen_disabled;

use crate::admission::{Admitted, admit};
use crate::config::ConfigFile;
use crate::db::{self, Db, PrdFile};
use crate::diagnostic::{Finding, MAX_DIAGNOSTICS};
use crate::ir::Dependencies;
use crate::limits::{MAX_PROBLEMS, too_many_problems};
use crate::lower::{Identity, LoweredTask};
use crate::notes::Allow;
use crate::parse::Prose;
use crate::text::excerpt;
use crate::{Config, Plan, Span, Task, lints};

/// A PRD with every finding about it, before lint levels are applied. Spans are in the whole file.
#[derive(Default)]
pub(crate) struct Document<'db> {
    title: Option<(&'db str, Span)>,
    context: Vec<&'db str>,
    pub(crate) tasks: Vec<Placed<'db>>,
    /// Each `## Every Task`.
    shared: Vec<Placed<'db>>,
    graph: Dependencies,
    pub(crate) allows: Vec<Allow>,
    pub(crate) findings: Vec<Finding>,
}

/// The title, the context and the tasks.
#[derive(Debug, PartialEq)]
pub(crate) struct Meaning(Option<String>, String, Vec<Task>);

#[derive(Clone, Copy)]
pub(crate) struct Placed<'db> {
    pub(crate) offset: usize,
    pub(crate) lowered: &'db LoweredTask,
}

impl<'db> Document<'db> {
    pub(crate) fn new(db: &'db dyn Db, file: PrdFile, config: Option<&ConfigFile>) -> Self {
        let mut document = Self::default();
        let mut first_prose = None;
        let mut has_open_block = false;
        let mut errors = 0;
        let Admitted { chunks, excess } = admit(db, file);
        for &(offset, chunk) in chunks {
            if errors > MAX_DIAGNOSTICS {
                return document;
            }
            if document.findings.len() > MAX_PROBLEMS {
                return document.cut_short(too_many_problems(Span::at(offset)));
            }
            let notes = db::notes(db, chunk);
            errors += notes
                .findings
                .iter()
                .filter(|finding| finding.is_error())
                .count();
            let mut lints = db::lint_chunk(db, chunk).to_vec();
            if chunk.key(db).is_some() {
                document.tasks.push(Placed {
                    offset,
                    lowered: db::lower_task(db, chunk),
                });
            } else {
                let prose = db::parse_prose(db, chunk);
                has_open_block |= prose.has_open_block;
                first_prose = first_prose.or(prose.heading.map(|_| (offset, prose)));
                if document.explain_cut_task(offset, prose) {
                    lints.clear();
                }
                document.add_prose(offset, prose);
                if let Some(lowered) = db::with_criteria(db, chunk) {
                    document.shared.push(Placed { offset, lowered });
                }
            }
            let findings = notes.findings.iter().cloned().chain(lints);
            document
                .findings
                .extend(findings.map(|finding| finding.moved(|span| span.shifted(offset))));
            document.allows.extend(notes.allows.iter().map(|it| Allow {
                comment: it.comment.shifted(offset),
                ..*it
            }));
        }
        if let Some(excess) = excess {
            return document.cut_short(excess);
        }
        if !has_open_block {
            document.require_title_and_tasks(file.text(db), first_prose);
        }
        document.graph = graph::link(&document.tasks, &mut document.findings);
        let (tasks, shared) = (&document.tasks, &document.shared);
        settings::check(tasks, shared, config, &mut document.findings);
        every_task::check(tasks, shared, &mut document.findings);
        lints::skill_resolution::fold(&mut document.findings);
        document
    }

    fn cut_short(mut self, excess: Finding) -> Self {
        self.findings.push(excess);
        self
    }

    /// With no title and no valid id, the file was written for some other tool.
    pub(crate) fn is_foreign(&self) -> bool {
        self.title.is_none()
            && !self
                .tasks
                .iter()
                .any(|task| matches!(task.lowered.identity, Identity::Valid(_)))
    }

    /// Only for a document without errors.
    pub(crate) fn into_plan(self, config: Option<Arc<Config>>) -> Plan {
        let title = self.title.map_or("", |(title, _)| title).to_owned();
        let context = Some(self.context.join("\n\n")).filter(|context| !context.is_empty());
        let tasks = every_task::whole_tasks(&self.tasks, &self.shared);
        Plan::new(title, context, config, tasks, self.graph)
    }

    /// All that the PRD says, without the places where it says it.
    pub(crate) fn meaning(&self) -> Meaning {
        let tasks = self
            .tasks
            .iter()
            .chain(&self.shared)
            .map(|it| it.lowered.task.clone().moved(|_| Span::default()));
        Meaning(
            self.title.map(|(title, _)| title.to_owned()),
            self.context.join("\n\n"),
            tasks.collect(),
        )
    }

    fn add_prose(&mut self, offset: usize, prose: &'db Prose) {
        self.context.extend(
            prose
                .context
                .as_deref()
                .filter(|context| !context.is_empty()),
        );
        let Some((title, line)) = &prose.title else {
            return;
        };
        let line = line.shifted(offset);
        if let Some((_, first)) = self.title {
            let finding = Finding::error(
                "duplicate-title",
                line,
                "the file has a second `# PRD:` title",
            );
            return self.findings.push(
                finding
                    .label(first, "the first is here")
                    .help("give each PRD its own file"),
            );
        }
        if !self.tasks.is_empty() {
            let finding = Finding::error("section-order", line, "the title comes after a task");
            self.findings
                .push(finding.help("move it to the top of the file"));
        }
        self.title = Some((title, line));
    }

    /// A `##` heading in a description ends the task and strands its criteria. That is one mistake, so the task's
    /// error points to the heading, and the caller drops the warnings about the stranded criteria.
    fn explain_cut_task(&mut self, offset: usize, prose: &Prose) -> bool {
        let Some(task) = self
            .tasks
            .last()
            .filter(|task| !task.lowered.has_criteria_section)
        else {
            return false;
        };
        let Some((_, line)) = prose.heading.filter(|_| !prose.notes.strays.is_empty()) else {
            return false;
        };
        let mut own = self
            .findings
            .iter_mut()
            .rev()
            .take_while(|finding| finding.span.start >= task.offset);
        if let Some(missing) =
            own.find(|finding| finding.code == "missing-section" && finding.labels.is_empty())
        {
            *missing = missing
                .clone()
                .label(line.shifted(offset), "the task has ended by this heading")
                .help(
                    "a `#` or `##` heading ends a task; inside a description, use `###` or deeper",
                );
        }
        true
    }

    fn require_title_and_tasks(&mut self, text: &str, first_prose: Option<(usize, &Prose)>) {
        let first_line = zurdo_grammar::lines(text)
            .map(|line| line.span.trimmed(text))
            .find(|line| !line.is_empty());
        let first_line = first_line.unwrap_or_default();
        if self.title.is_none() {
            let missing =
                |span| Finding::error("missing-title", span, "the file has no `# PRD:` title");
            let top_heading =
                first_prose.and_then(|(offset, prose)| Some((offset, prose.heading?)));
            self.findings.push(
                match top_heading.filter(|(_, (heading, _))| heading.level() == 1) {
                    Some((offset, (heading, line))) => {
                        let words = heading.text.shifted(offset);
                        let name = without_label(words.of(text));
                        let (finding, label) = (
                            missing(line.shifted(offset)),
                            Span::new(words.start, words.end - name.len()),
                        );
                        // In `PRD-042: Rates`, the number is no more the title than the label.
                        match name.eq_ignore_ascii_case("PRD")
                            || !label.is_empty() && name.starts_with(char::is_numeric)
                        {
                            true => finding.help("write `# PRD: Title`"),
                            false => finding
                                .fix(label, "PRD: ")
                                .help(format!("write `# PRD: {}`", excerpt(name))),
                        }
                    }
                    None => missing(first_line).help("start the file with `# PRD: Title`"),
                },
            );
        }
        if self.tasks.is_empty() {
            let none = |message| {
                Finding::error(
                    "no-tasks",
                    self.title.map_or(first_line, |(_, line)| line),
                    message,
                )
            };
            self.findings.push(match buried_task(text) {
                Some(heading) => none(
                    "the PRD has no tasks outside code blocks, comments and quotes",
                )
                .label(heading, "this is not read as a heading")
                .help("remove the fence or comment around it, or the `>` or indentation before it"),
                None => none("the PRD has no tasks")
                    .help("start each task with `## Task: task-id — Title`"),
            });
        }
    }
}

/// The start of a line that by itself would begin a task. A pasted PRD is often fenced, quoted or indented.
fn buried_task(text: &str) -> Option<Span> {
    let mut labels = text
        .match_indices("## Task:")
        .map(|(start, label)| Span::new(start, start + label.len()));
    labels.find(|label| {
        text[..label.start]
            .trim_end_matches([' ', '\t', '>'])
            .ends_with(['\n', '\r'])
    })
}

/// The `Name` of a heading such as `PRD — Name`, whose label lacks only its colon.
fn without_label(heading: &str) -> &str {
    let is_gap = |c: char| c.is_whitespace() || "-–—：".contains(c);
    let name = heading
        .split_once(is_gap)
        .filter(|(first, _)| first.eq_ignore_ascii_case("prd"));
    name.map(|(_, name)| name.trim_start_matches(is_gap))
        .filter(|name| !name.is_empty())
        .unwrap_or(heading)
}

impl Placed<'_> {
    /// A span of the task, as a span of the whole file.
    pub(crate) fn place(&self, span: Span) -> Span {
        span.shifted(self.offset)
    }
}
