use super::Editor;
use crate::resolve::Placed;
use crate::text::excerpt;
use crate::{Span, TaskId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    Task,
    Requirement,
    Criterion,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutlineItem {
    pub kind: OutlineKind,
    /// Never empty.
    pub name: String,
    pub detail: String,
    pub span: Span,
    /// The part of `span` to jump to.
    pub focus: Span,
    pub children: Vec<OutlineItem>,
}

impl Editor<'_> {
    /// `## Every Task` and the tasks, each with its requirements and criteria.
    pub fn outline(&self) -> Vec<OutlineItem> {
        let parts = self
            .chunks
            .iter()
            .filter_map(|(at, _)| self.criteria_at(*at));
        parts.map(|part| self.outline_task(part)).collect()
    }

    /// Each task's id, and the place of its heading.
    pub fn task_headings(&self) -> Vec<(TaskId, Span)> {
        let mut headings = Vec::new();
        for placed in self.tasks() {
            let id = placed.lowered.task.id.clone();
            headings.push((id, placed.place(placed.lowered.heading)));
        }
        headings
    }

    fn outline_task(&self, placed: Placed<'_>) -> OutlineItem {
        let task = &placed.lowered.task;
        let item = |kind, name: &str, detail: &str, span| {
            let span = placed.place(span);
            let name = if name.trim().is_empty() {
                span.of(self.source.text()).lines().next().unwrap_or("?")
            } else {
                name
            };
            OutlineItem {
                kind,
                name: excerpt(name),
                detail: excerpt(detail),
                span,
                focus: span,
                children: Vec::new(),
            }
        };
        let requirements = task
            .requirements
            .iter()
            .map(|it| item(OutlineKind::Requirement, it.id.as_str(), &it.text, it.span));
        let criteria = task.criteria.iter().map(|criterion| {
            let hints: Vec<_> = criterion
                .hints
                .iter()
                .map(|hint| format!("[{}]", hint.source))
                .collect();
            item(
                OutlineKind::Criterion,
                &criterion.text,
                &hints.join(" "),
                criterion.span,
            )
        });
        OutlineItem {
            focus: placed.place(placed.lowered.heading),
            children: requirements.chain(criteria).collect(),
            ..item(OutlineKind::Task, task.id.as_str(), &task.title, task.span)
        }
    }
}
