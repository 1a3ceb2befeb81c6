use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use zurdo_grammar::value::is_id;

use super::{Identity, Lowerer, Patterns};
use crate::diagnostic::Finding;
use crate::notes::Notes;
use crate::parse::{Joined, ListItem, TaskSyntax};
use crate::text::{excerpt, slug, suggest, tidy};
use crate::{Requirement, RequirementId, Span, Task, TaskId};

/// A task with whatever could be made of it, and the places of the names that only the whole PRD or the config
/// can judge. Spans are relative to the task. It goes into a plan only if nothing at all is in error.
#[derive(Debug, PartialEq)]
pub(crate) struct LoweredTask {
    pub(crate) task: Task,
    pub(crate) identity: Identity,
    pub(crate) effort: Option<Span>,
    pub(crate) agent: Option<Span>,
    pub(crate) frozen: Option<Span>,
    /// With any repeats.
    pub(crate) dependencies: Vec<Name>,
    pub(crate) services: Vec<Name>,
    pub(crate) skills: Vec<Name>,
    /// The place of the id of each of the task's requirements.
    pub(crate) requirement_ids: Vec<Span>,
    /// Every id in a `[proves: …]`.
    pub(crate) proofs: Vec<Name>,
    pub(crate) heading: Span,
    pub(crate) has_criteria_section: bool,
    pub(crate) notes: Notes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Name {
    pub(crate) text: String,
    pub(crate) span: Span,
}

/// The requirements that `[proves: …]` may name.
#[derive(Default)]
struct Requirements {
    valid: IndexMap<String, (Requirement, Span)>,
    /// The valid id nearest to each invalid one.
    misspelt: HashSet<String>,
    any_without_id: bool,
}

pub(crate) fn lower_task(text: &str, syntax: &TaskSyntax, patterns: Patterns<'_>) -> LoweredTask {
    let mut lowerer = Lowerer::new(text, patterns);
    let (identity, title) = match &syntax.heading {
        Some(heading) => lowerer.heading(heading, syntax.heading_line),
        None => (Identity::Missing, String::new()),
    };
    // After the heading, so that of several errors on that line its own comes first.
    lowerer.notes.absorb(syntax.notes.clone(), |span| span);
    let task = Task {
        id: TaskId::new(if let Identity::Valid(id) = identity {
            id.of(text)
        } else {
            ""
        }),
        title,
        effort: String::new(),
        agent: None,
        depends_on: Vec::new(),
        max_attempts: None,
        agent_timeout: None,
        skills: Vec::new(),
        category: "Uncategorized".to_owned(),
        frozen: Vec::new(),
        may_change: Vec::new(),
        coverage: None,
        services: Vec::new(),
        always_run: false,
        requirements: Vec::new(),
        description: syntax.description.clone(),
        criteria: Vec::new(),
        span: Span::new(0, text.len()).trimmed(text),
    };
    let mut lowered = LoweredTask {
        task,
        identity,
        effort: None,
        agent: None,
        frozen: None,
        dependencies: Vec::new(),
        services: Vec::new(),
        skills: Vec::new(),
        requirement_ids: Vec::new(),
        proofs: Vec::new(),
        heading: syntax.heading_line,
        has_criteria_section: syntax.has_criteria_section,
        notes: Notes::default(),
    };
    for entry in &syntax.metadata {
        if let Some(value) = entry.value {
            lowerer.metadata(entry.key, entry.key_span, value, &mut lowered);
        }
    }
    let distinct: IndexSet<_> = lowered.dependencies.iter().map(|name| &name.text).collect();
    lowered.task.depends_on = distinct.into_iter().map(|id| TaskId::new(id)).collect();

    let mut requirements = Requirements::default();
    for item in &syntax.requirements {
        if let Err(finding) = requirements.add(text, item)
            && !syntax.requirements_in_doubt
        {
            lowerer.notes.report(*finding);
        }
    }
    for item in &syntax.criteria {
        let Some((criterion, proves)) = lowerer.criterion(item) else {
            continue;
        };
        for unknown in proves.iter().filter_map(|name| requirements.unknown(name)) {
            lowerer.notes.report(unknown);
        }
        lowered.task.criteria.push(criterion);
        lowered.proofs.extend(proves);
    }
    (lowered.task.requirements, lowered.requirement_ids) = requirements.valid.into_values().unzip();
    lowered.notes = lowerer.notes;
    lowered
}

impl Requirements {
    fn add(&mut self, source: &str, item: &ListItem) -> Result<(), Box<Finding>> {
        let mut pieces = [&item.pieces[..], &item.asides].concat();
        pieces.sort_unstable();
        let joined = Joined::new(source, &pieces);
        let parts = zurdo_grammar::requirement(&joined.text, Span::new(0, joined.text.len()));
        let Some((id, text)) = parts.filter(|(_, text)| !text.is_empty()) else {
            self.any_without_id = true;
            let finding = Finding::error(
                "malformed-requirement",
                item.span(),
                "a requirement needs an id and a text",
            );
            return Err(finding.help("write `- req-name: What must hold.`").into());
        };
        let (place, id) = (joined.place(id), id.of(&joined.text));
        if !is_id("req-", id) {
            let nearest = slug("req-", id);
            let finding = Finding::error(
                "invalid-requirement-id",
                place,
                format!("`{}` is not a requirement id", excerpt(id)),
            )
            .help(format!(
                "an id is `req-` and then a-z, 0-9 or `-`, such as `{nearest}`"
            ));
            self.misspelt.insert(nearest);
            return Err(finding.into());
        }
        if let Some((_, first)) = self.valid.get(id) {
            let message = format!("the task has two requirements called `{}`", excerpt(id));
            let finding = Finding::error("duplicate-requirement", place, message)
                .label(*first, "first defined here");
            return Err(finding.help("give each its own id").into());
        }
        let requirement = Requirement {
            id: RequirementId::new(id),
            text: tidy(text.of(&joined.text)),
            span: item.span(),
        };
        self.valid.insert(id.to_owned(), (requirement, place));
        Ok(())
    }

    fn unknown(&self, name: &Name) -> Option<Finding> {
        if self.valid.contains_key(&name.text)
            || self.any_without_id
            || self.misspelt.contains(&slug("req-", &name.text))
        {
            return None;
        }
        let help = if self.valid.is_empty() {
            "define it under `### Requirements` in this task".to_owned()
        } else {
            suggest(&name.text, self.valid.keys().map(String::as_str))
        };
        let message = format!(
            "this task has no requirement called `{}`",
            excerpt(&name.text)
        );
        Some(Finding::error("unknown-requirement", name.span, message).help(help))
    }
}
