use super::{Editor, Id, IdKind};
use crate::lower::{COMPARISONS, SYMBOL_KINDS};
use crate::resolve::Placed;
use crate::text::{excerpt, printable};
use crate::{Check, FileCheck, HttpCheck, Relation, Span, StructuralCheck, Symbol, TaskId};

const MAX_LISTED_DEPENDENTS: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub span: Span,
    /// Plain text.
    pub lines: Vec<String>,
    /// The task described, whose last status only the caller can know.
    pub task: Option<TaskId>,
}

impl Editor<'_> {
    pub fn hover(&self, offset: usize) -> Option<Hover> {
        let mut hover = self.id_at(offset).and_then(|id| self.id_hover(&id));
        hover = hover.or_else(|| self.hint_hover(offset)).or_else(|| {
            let task = self.task_at(offset)?;
            let heading = task.place(task.lowered.heading);
            heading
                .range()
                .contains(&offset)
                .then(|| self.task_hover(task, heading))
        });
        let Hover { span, lines, task } = hover?;
        Some(Hover {
            span,
            lines: lines
                .iter()
                .map(|line| line.chars().map(printable).collect())
                .collect(),
            task,
        })
    }

    fn id_hover(&self, id: &Id) -> Option<Hover> {
        let task = self.task_at(id.definition?.start)?;
        if id.kind == IdKind::Task {
            return Some(self.task_hover(task, id.span));
        }
        let task = &task.lowered.task;
        let requirement = task
            .requirements
            .iter()
            .find(|requirement| requirement.id.as_str() == id.name)?;
        let mut lines = vec![format!("{}: {}", id.name, requirement.text)];
        let proofs = task
            .criteria
            .iter()
            .filter(|criterion| criterion.proves.contains(&requirement.id));
        lines.extend(proofs.map(|criterion| format!("Proved by: {}", excerpt(&criterion.text))));
        lines.extend(
            id.uses
                .is_empty()
                .then(|| "No criterion proves it.".to_owned()),
        );
        Some(Hover {
            span: id.span,
            lines,
            task: None,
        })
    }

    fn task_hover(&self, placed: Placed<'_>, span: Span) -> Hover {
        let task = &placed.lowered.task;
        let model = match self.config() {
            Some(config) => config
                .effort_map
                .get(task.agent.as_ref().unwrap_or(&config.roles.executor))
                .and_then(|efforts| efforts.get(&task.effort))
                .map_or("unknown", String::as_str),
            None => "unknown without a config",
        };
        let others = self.tasks().map(|other| &other.lowered.task);
        let mut dependents: Vec<_> = others
            .filter(|it| it.depends_on.contains(&task.id))
            .map(|it| it.id.as_str())
            .collect();
        if dependents.len() > MAX_LISTED_DEPENDENTS {
            dependents.splice(MAX_LISTED_DEPENDENTS.., ["and more"]);
        }
        let agent = match &task.agent {
            Some(name) => format!(", agent {name}"),
            None => String::new(),
        };
        let lines = vec![
            format!("{} — {}", task.id, task.title),
            format!("Model: {model} (effort {}{agent})", task.effort),
            format!(
                "Dependents: {}",
                if dependents.is_empty() {
                    "none".to_owned()
                } else {
                    dependents.join(", ")
                }
            ),
        ];
        Hover {
            span,
            lines,
            task: Some(task.id.clone()),
        }
    }

    fn hint_hover(&self, offset: usize) -> Option<Hover> {
        let (hint, span) = self.hint_at(offset)?;
        let mut lines = vec![format!("Passes when {}.", self.condition(&hint.check))];
        if let Check::Http(check) = &hint.check {
            for (name, _) in &check.headers {
                lines.push(format!("It sends the header `{}`.", excerpt(name)));
            }
            lines.extend(
                check
                    .body
                    .iter()
                    .map(|it| format!("It sends the body `{}`.", excerpt(it))),
            );
            for name in check.variables() {
                lines.push(format!(
                    "It reads `{name}` from the environment, and never records it."
                ));
            }
        }
        if let Check::File(check) = &hint.check {
            lines.push(match self.around.evaluate(check) {
                Ok(()) => "It holds now.".to_owned(),
                Err(failure) => format!("It does not hold now: {}.", failure.message),
            });
        }
        Some(Hover {
            span,
            lines,
            task: None,
        })
    }

    fn condition(&self, check: &Check) -> String {
        match check {
            Check::Shell { command, timeout } => {
                let default = || {
                    self.config()
                        .cloned()
                        .unwrap_or_default()
                        .timeouts
                        .criterion
                };
                let seconds = timeout.unwrap_or_else(default).as_secs();
                format!(
                    "`{}` exits 0 within {seconds} s, run by sh in the repository's root",
                    excerpt(command)
                )
            }
            Check::Http(HttpCheck {
                method,
                url,
                status,
                contains,
                ..
            }) => {
                let body = contains
                    .as_ref()
                    .map(|text| format!(" and a body that has `{}`", excerpt(text)));
                format!(
                    "{method} {url} is answered with status {status}{}",
                    body.unwrap_or_default()
                )
            }
            Check::File(FileCheck::Exists(path)) => format!("there is a file or folder at {path}"),
            Check::File(FileCheck::Absent(path)) => format!("there is nothing at {path}"),
            Check::File(FileCheck::Grep(it)) => format!(
                "the regex `{}` matches in {}",
                it.pattern.as_str(),
                it.target
            ),
            Check::File(FileCheck::NoGrep(it)) => {
                format!(
                    "{} can be read and has no match for the regex `{}`",
                    it.target,
                    it.pattern.as_str()
                )
            }
            Check::Structural(check) => structural_condition(check),
            Check::Manual => "a person signs it off".to_owned(),
        }
    }
}

fn structural_condition(check: &StructuralCheck) -> String {
    let named = |Symbol { kind, name, file }: &Symbol| {
        let kind = SYMBOL_KINDS
            .iter()
            .find(|(_, known)| known == kind)
            .map_or("", |(word, _)| word);
        format!("the {kind} `{name}` in {file}")
    };
    let noun = |relation: &Relation| {
        if *relation == Relation::Callers {
            "calls"
        } else {
            "uses"
        }
    };
    match check {
        StructuralCheck::Defines(symbol) => format!("{} is defined exactly once", named(symbol)),
        StructuralCheck::Within {
            relation,
            target,
            scope,
        } => {
            format!("{} {} {}", named(scope), noun(relation), named(target))
        }
        StructuralCheck::Count {
            relation,
            path,
            comparison,
            bound,
        } => {
            let operator = COMPARISONS
                .iter()
                .find(|(_, known)| known == comparison)
                .map_or("", |(sign, _)| sign);
            format!(
                "the number of {} of `{path}` in the repository is {operator} {bound}",
                noun(relation)
            )
        }
    }
}
