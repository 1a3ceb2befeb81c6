//! What parsing and lowering notice on the way, besides their result.

use crate::diagnostic::Finding;
use crate::limits::MAX_PROBLEMS;
use crate::{Search, Span};

/// Errors, and the facts that lints judge.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Notes {
    pub(crate) findings: Vec<Finding>,
    pub(crate) deviations: Vec<Deviation>,
    pub(crate) strays: Vec<Stray>,
    pub(crate) searches: Vec<PlacedSearch>,
    pub(crate) spaced_paths: Vec<SpacedPath>,
    pub(crate) allows: Vec<Allow>,
    pub(crate) scaffold_markers: Vec<Span>,
}

/// Text that was understood, but is not the canonical way to write it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Deviation {
    pub(crate) span: Span,
    pub(crate) what: &'static str,
    /// `None` when rewriting the text could change what it checks.
    pub(crate) canonical: Option<String>,
}

/// Text with a hint, in a place where hints are not compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stray {
    pub(crate) span: Span,
    pub(crate) place: StrayPlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StrayPlace {
    /// A description, or any other prose.
    Prose,
    /// Under a heading that follows a task's criteria.
    AfterCriteria,
    /// Under an `### Acceptance Criteria` that belongs to no task.
    NoTask,
    /// A bullet under a criterion.
    Note,
    /// The text of a criterion.
    Sentence,
}

/// A path that would guard or check nothing if it was meant as several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SpacedPath {
    pub(crate) path: String,
    pub(crate) span: Span,
    pub(crate) is_frozen: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PlacedSearch {
    pub(crate) search: Search,
    /// False for `no-grep`.
    pub(crate) must_match: bool,
    pub(crate) pattern: Span,
    pub(crate) target: Span,
}

/// `<!-- zurdo: allow FAMILY -->`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Allow {
    pub(crate) family: &'static str,
    pub(crate) comment: Span,
}

impl Notes {
    /// Records a finding. The `None` lets a caller give up in the same expression.
    pub(crate) fn reject<T>(&mut self, finding: Finding) -> Option<T> {
        self.report(finding);
        None
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_error)
    }

    /// One problem past the limit has the file refused, so more need not be kept.
    pub(crate) fn report(&mut self, finding: Finding) {
        if self.findings.len() <= MAX_PROBLEMS {
            self.findings.push(finding);
        }
    }

    pub(crate) fn deviate(&mut self, span: Span, what: &'static str, canonical: impl Into<String>) {
        if self.deviations.len() > MAX_PROBLEMS {
            return;
        }
        self.deviations.push(Deviation {
            span,
            what,
            canonical: Some(canonical.into()),
        });
    }

    /// Notes a deviation unless `span` already reads `canonical`.
    pub(crate) fn expect(&mut self, text: &str, span: Span, what: &'static str, canonical: &str) {
        if span.of(text) != canonical {
            self.deviate(span, what, canonical);
        }
    }

    /// Notes `path` if it has something in it that separates the items of a list.
    pub(crate) fn note_spacing(&mut self, path: &str, span: Span, is_frozen: bool) {
        let has_bare_comma = zurdo_grammar::value::list(path, Span::new(0, path.len())).len() > 1;
        if has_bare_comma || path.contains(|c: char| c.is_whitespace() || ";|，、".contains(c)) {
            self.spaced_paths.push(SpacedPath {
                path: path.to_owned(),
                span,
                is_frozen,
            });
        }
    }

    /// Takes in the notes on another text, whose spans `place` maps to this one.
    pub(crate) fn absorb(&mut self, other: Self, place: impl Fn(Span) -> Span) {
        let Self {
            findings,
            deviations,
            strays,
            searches,
            spaced_paths,
            allows,
            scaffold_markers,
        } = other;
        for finding in findings {
            self.report(finding.moved(&place));
        }
        self.deviations
            .extend(deviations.into_iter().map(|it| Deviation {
                span: place(it.span),
                ..it
            }));
        self.strays.extend(strays.into_iter().map(|it| Stray {
            span: place(it.span),
            ..it
        }));
        self.spaced_paths
            .extend(spaced_paths.into_iter().map(|it| SpacedPath {
                span: place(it.span),
                ..it
            }));
        self.scaffold_markers
            .extend(scaffold_markers.into_iter().map(&place));
        self.allows.extend(allows.into_iter().map(|it| Allow {
            comment: place(it.comment),
            ..it
        }));
        let placed = |it: PlacedSearch| PlacedSearch {
            pattern: place(it.pattern),
            target: place(it.target),
            ..it
        };
        self.searches.extend(searches.into_iter().map(placed));
    }
}
