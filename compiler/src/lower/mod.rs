//! From syntax to typed values. Lowering tolerates errors: it reports each one and carries on with the rest.

mod criterion;
mod heading;
mod hint;
mod kind;
mod metadata;
mod near_miss;
mod request;
mod structural;
mod task;
mod values;

pub(crate) use criterion::lower_standing_hint;
pub(crate) use heading::Identity;
pub(crate) use hint::METHODS;
pub(crate) use kind::{FORMS, Form, Kind, leaves_hint_open, mentions_hint, states_hint};
pub(crate) use structural::{COMPARISONS, KINDS as SYMBOL_KINDS};
pub(crate) use task::{LoweredTask, Name, lower_task};
pub(crate) use values::{MAX_SECONDS, is_http_url, path_finding};

use crate::notes::Notes;
use crate::{Glob, GlobError, Pattern, Span};

/// Where patterns and globs come from. By default each is compiled for itself.
pub(crate) trait Matchers {
    fn pattern(&self, source: &str) -> Pattern {
        Pattern::new(source)
    }

    fn glob(&self, source: &str) -> Result<Glob, GlobError> {
        Glob::new(source)
    }
}

pub(crate) type Patterns<'a> = &'a dyn Matchers;

/// The text being lowered, and what has been noticed in it.
struct Lowerer<'a> {
    text: &'a str,
    patterns: Patterns<'a>,
    notes: Notes,
}

impl<'a> Lowerer<'a> {
    fn new(text: &'a str, patterns: Patterns<'a>) -> Self {
        Self {
            text,
            patterns,
            notes: Notes::default(),
        }
    }

    fn at(&self, span: Span) -> &'a str {
        span.of(self.text)
    }
}
