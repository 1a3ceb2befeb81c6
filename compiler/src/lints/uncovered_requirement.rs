use std::collections::HashSet;

use super::Subject;
use crate::diagnostic::Finding;
use crate::text::excerpt;

lint! {
    /// A requirement that no criterion proves.
    ///
    /// The task can pass without it. Add `[proves: …]` to the criterion that checks it, or write one.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// ### Requirements
    /// - req-empty: An empty file is refused.
    ///
    /// ### Description
    /// Refuse it.
    ///
    /// ### Acceptance Criteria
    /// - [ ] it is refused [shell: make check]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// ### Requirements
    /// - req-empty: An empty file is refused.
    ///
    /// ### Description
    /// Refuse it.
    ///
    /// ### Acceptance Criteria
    /// - [ ] it is refused [shell: make check] [proves: req-empty]
    /// ```
    "uncovered-requirement", Strict
}

/// After one of these, the proof may be in the part that could not be read.
const HIDING_ERRORS: [&str; 8] = [
    "malformed-hint",
    "unknown-hint",
    "unknown-requirement",
    "missing-section",
    "section-order",
    "unclosed-block",
    "limit-exceeded",
    "malformed-requirement",
];

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let Some(lowered) = subject
        .task
        .filter(|lowered| !lowered.task.requirements.is_empty())
    else {
        return Vec::new();
    };
    if subject
        .notes
        .findings
        .iter()
        .any(|finding| finding.is_error() && HIDING_ERRORS.contains(&finding.code))
    {
        return Vec::new();
    }
    let proved: HashSet<_> = lowered
        .proofs
        .iter()
        .map(|name| name.text.as_str())
        .collect();
    let ids = lowered
        .task
        .requirements
        .iter()
        .map(|requirement| requirement.id.as_str())
        .zip(&lowered.requirement_ids);
    let finding = |(id, span): (&str, &_)| {
        let id = excerpt(id);
        LINT.at(*span, format!("no criterion proves `{id}`"))
            .help(format!("add `[proves: {id}]` to the one that checks it"))
    };
    ids.filter(|(id, _)| !proved.contains(id))
        .map(finding)
        .collect()
}
