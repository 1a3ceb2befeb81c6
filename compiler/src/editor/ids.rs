//! Task and requirement ids: where each is defined and used.

use zurdo_grammar::value::is_id;

use super::Editor;
use crate::Span;
use crate::lower::{Identity, Name};
use crate::resolve::Placed;
use crate::text::{excerpt, slug};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdKind {
    Task,
    Requirement,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Id {
    pub kind: IdKind,
    pub name: String,
    /// The occurrence that was asked about.
    pub span: Span,
    pub definition: Option<Span>,
    /// In `Depends-on` or `[proves: …]`.
    pub uses: Vec<Span>,
}

impl Editor<'_> {
    /// The id at `offset` or just before it.
    pub fn id_at(&self, offset: usize) -> Option<Id> {
        let task = self.task_at(offset)?;
        let found = [IdKind::Task, IdKind::Requirement]
            .into_iter()
            .find_map(|kind| {
                let mut all = definitions(task, kind).into_iter().chain(uses(task, kind));
                all.find(|(_, span)| span.start <= offset && offset <= span.end)
                    .map(|(name, span)| (kind, name, span))
            });
        let (kind, name, span) = found?;
        let scope = self.scope(task, kind);
        let named = |(found, span): (&str, Span)| (found == name).then_some(span);
        let mut defined = scope
            .iter()
            .flat_map(|&task| definitions(task, kind))
            .filter_map(named)
            .peekable();
        // Of two with one id, the one under the cursor is meant: renaming it is how the clash is mended.
        let first = defined.peek().copied();
        let definition = defined.find(|&defined| defined == span).or(first);
        let uses = scope
            .iter()
            .filter(|_| definition == first)
            .flat_map(|&task| uses(task, kind))
            .filter_map(named);
        Some(Id {
            kind,
            name: name.to_owned(),
            span,
            definition,
            uses: uses.collect(),
        })
    }

    /// Why `id` cannot be called `new_name`.
    pub fn objection_to_rename(&self, id: &Id, new_name: &str) -> Option<String> {
        let prefix = if id.kind == IdKind::Task {
            "task-"
        } else {
            "req-"
        };
        if !is_id(prefix, new_name) {
            let nearest = slug(prefix, new_name);
            return Some(format!(
                "an id is `{prefix}` and then a-z, 0-9 or `-`, such as `{nearest}`"
            ));
        }
        let scope = self.scope(self.task_at(id.span.start)?, id.kind);
        let is_taken = scope
            .iter()
            .flat_map(|&task| definitions(task, id.kind))
            .any(|(name, _)| name == new_name);
        (is_taken && new_name != id.name).then(|| format!("`{}` is taken", excerpt(new_name)))
    }
}

impl<'a> Editor<'a> {
    /// The tasks in which an id of `task` is visible.
    fn scope(&self, task: Placed<'a>, kind: IdKind) -> Vec<Placed<'a>> {
        if kind == IdKind::Task {
            self.tasks().collect()
        } else {
            vec![task]
        }
    }
}

fn definitions(task: Placed<'_>, kind: IdKind) -> Vec<(&str, Span)> {
    let lowered = task.lowered;
    match (kind, &lowered.identity) {
        (IdKind::Task, Identity::Valid(span)) => {
            vec![(lowered.task.id.as_str(), task.place(*span))]
        }
        (IdKind::Task, _) => Vec::new(),
        (IdKind::Requirement, _) => {
            let requirements = lowered
                .task
                .requirements
                .iter()
                .zip(&lowered.requirement_ids);
            requirements
                .map(|(requirement, span)| (requirement.id.as_str(), task.place(*span)))
                .collect()
        }
    }
}

fn uses(task: Placed<'_>, kind: IdKind) -> impl Iterator<Item = (&str, Span)> {
    let names: &[Name] = if kind == IdKind::Task {
        &task.lowered.dependencies
    } else {
        &task.lowered.proofs
    };
    names
        .iter()
        .map(move |name| (name.text.as_str(), task.place(name.span)))
}
