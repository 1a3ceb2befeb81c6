//! Decides whether a lint's finding is dropped, a warning or an error.

use std::collections::HashMap;

use zurdo_grammar::{LineKind, lines};

use super::{LINTS, Level};
use crate::diagnostic::Finding;
use crate::notes::Allow;
use crate::{Config, LintLevel, Severity, Span};

#[derive(Clone, Copy)]
pub(crate) struct Levels<'a> {
    pub(crate) config: Option<&'a Config>,
    pub(crate) strict: bool,
}

impl Levels<'_> {
    pub(crate) fn apply(self, finding: Finding) -> Option<Finding> {
        if !finding.is_lint {
            return Some(finding);
        }
        let severity = match self
            .config
            .and_then(|config| config.lints.get(finding.code))
        {
            Some(LintLevel::Allow) => return None,
            Some(LintLevel::Deny) => Severity::Error,
            _ if self.strict
                && LINTS
                    .iter()
                    .any(|it| it.name == finding.code && it.level == Level::Strict) =>
            {
                Severity::Error
            }
            Some(LintLevel::Warn) => Severity::Warning,
            None => finding.severity,
        };
        Some(Finding {
            severity,
            ..finding
        })
    }
}

/// The places that `zurdo: allow` comments cover, by family and in order.
#[derive(Default)]
pub(crate) struct Silenced(HashMap<&'static str, Vec<Span>>);

impl Silenced {
    /// `allows` must be in source order.
    pub(crate) fn new(text: &str, allows: &[Allow]) -> Self {
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        let mut covered = Span::default();
        for allow in allows {
            // Stacked comments cover the same line, which is looked for once.
            if allow.comment.end >= covered.end {
                covered = line_below(text, allow.comment.end);
            }
            places
                .entry(allow.family)
                .or_default()
                .push(Span::new(allow.comment.end, covered.end));
        }
        Self(places)
    }

    pub(crate) fn covers(&self, finding: &Finding) -> bool {
        let Some(places) = self.0.get(finding.code).filter(|_| finding.is_lint) else {
            return false;
        };
        let started = places.partition_point(|place| place.start <= finding.span.start);
        places[..started]
            .last()
            .is_some_and(|place| finding.span.start <= place.end)
    }
}

/// The first line after `offset` that is not blank or a comment, with the lines that it wraps on to.
fn line_below(text: &str, offset: usize) -> Span {
    let rest = &text[offset..];
    let mut below =
        lines(rest).skip_while(|line| matches!(line.kind, LineKind::Blank | LineKind::Comment(_)));
    let Some(first) = below.next() else {
        return Span::at(text.len());
    };
    let wrapped = below.take_while(|line| {
        line.kind == LineKind::Text && line.span.of(rest).starts_with([' ', '\t'])
    });
    first
        .span
        .to(wrapped.last().map_or(first.span, |line| line.span))
        .shifted(offset)
}
