use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Glob, Hint};
use crate::Span;

macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub struct $name(Arc<str>);

        impl $name {
            pub(crate) fn new(id: &str) -> Self {
                Self(id.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id_type! {
    /// `task-…`, unique in its plan.
    TaskId
}

id_type! {
    /// `req-…`, unique in its task.
    RequirementId
}

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub id: TaskId,
    pub title: String,
    pub effort: String,
    /// The provider that does it, in place of the executor and its fallbacks.
    pub agent: Option<String>,
    pub depends_on: Vec<TaskId>,
    pub max_attempts: Option<u32>,
    pub agent_timeout: Option<Duration>,
    pub skills: Vec<String>,
    pub category: String,
    pub frozen: Vec<Glob>,
    /// Tests and checks that the author expects the task to change.
    pub may_change: Vec<Glob>,
    pub coverage: Option<TaskCoverage>,
    pub services: Vec<String>,
    pub always_run: bool,
    pub requirements: Vec<Requirement>,
    pub description: String,
    pub criteria: Vec<Criterion>,
    /// From the heading to the task's last text.
    pub span: Span,
}

impl Task {
    /// The hints of all its criteria, in order.
    pub fn hints(&self) -> impl Iterator<Item = &Hint> {
        self.criteria.iter().flat_map(|criterion| &criterion.hints)
    }

    /// [`hints`](Self::hints), without those of `## Every Task`, which say nothing of this work.
    pub fn own_hints(&self) -> impl Iterator<Item = &Hint> {
        let own = self.criteria.iter().filter(|it| !it.is_shared);
        own.flat_map(|criterion| &criterion.hints)
    }

    /// The same task, with each of its spans mapped by `place`.
    pub(crate) fn moved(mut self, place: impl Fn(Span) -> Span) -> Self {
        self.span = place(self.span);
        self.requirements
            .iter_mut()
            .for_each(|requirement| requirement.span = place(requirement.span));
        for criterion in &mut self.criteria {
            criterion.span = place(criterion.span);
            criterion
                .hints
                .iter_mut()
                .for_each(|hint| hint.span = place(hint.span));
        }
        self
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TaskCoverage {
    /// A percentage, 0 to 100.
    Threshold(f64),
    Exempt {
        reason: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub id: RequirementId,
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Criterion {
    /// Without the hints.
    pub text: String,
    /// At least one. `proves` and `temporary` check nothing, so they are not among them.
    pub hints: Vec<Hint>,
    pub proves: Vec<RequirementId>,
    pub temporary: bool,
    /// It is from `## Every Task`. Those come after the task's own.
    pub is_shared: bool,
    pub span: Span,
}
