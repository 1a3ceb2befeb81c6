use std::collections::{BTreeMap, HashSet};

use super::Subject;
use crate::diagnostic::Finding;
use crate::ir::read_target;
use crate::notes::PlacedSearch;
use crate::resolve::Document;
use crate::text::excerpt;
use crate::{Scrutiny, Search, Tree};

lint! {
    /// A `grep` that proves nothing: it matches already, it matches any file, or it misses its own text.
    ///
    /// A check should be red before the work and green after it. One that matches already passes with no work done, and
    /// so does a pattern that matches the empty string, such as `.*` or `a||b`. If a file has the pattern's very text and
    /// still does not match, the pattern has regex characters that were meant literally; a `no-grep` then passes falsely.
    ///
    /// `run`, `check` and `verify` do not look for matches, since they meet finished work. `validate` leaves out the
    /// tasks that an agent finished in this working tree. To lint a PRD whose work was done elsewhere, use
    /// `validate --authoring-state`.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] there is a parser for lists [grep: fn parse in src/lib.rs]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] there is a parser for lists [grep: fn parse_list in src/lib.rs]
    /// ```
    "grep-tautology", Strict
}

const MATCHES_ALREADY: &str = "this pattern matches already, so it passes with no work done";
const REGEX_CHARACTERS: &str = r"\.+*?()|[]{}^$";

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    subject
        .notes
        .searches
        .iter()
        .filter_map(|search| finding(subject, search))
        .collect()
}

fn finding(subject: &Subject<'_>, placed: &PlacedSearch) -> Option<Finding> {
    let PlacedSearch {
        search,
        must_match,
        pattern,
        ..
    } = placed;
    if *must_match && search.pattern.matches_anything() {
        let finding = LINT.at(
            *pattern,
            "this pattern matches the empty string, so it matches any file",
        );
        return Some(
            finding.help("name some text that must be there; look for a stray `|`, `*` or `?`"),
        );
    }
    // Most `no-grep` patterns are plain words, and are spared the search.
    let special = special_characters(search);
    if !subject.looks(Scrutiny::Validate) || !must_match && special.is_empty() {
        return None;
    }
    let first_match = |tree: &dyn Tree| search.first_match(tree, subject.around.prd);
    match search.briefly(&subject.around, first_match).ok()? {
        // A standing rule is meant to hold all along.
        Some(place) => (*must_match && subject.task.is_some()).then(|| {
            LINT.at(*pattern, MATCHES_ALREADY)
                .label(*pattern, format!("matches at {place}"))
                .help("look for something that only the finished work has")
        }),
        None if special.is_empty() => None,
        None => {
            let text = search.pattern.as_str();
            let has_text = |bytes: Vec<u8>| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
            let files = search.files(&subject.around, subject.around.prd).ok()?;
            let file = files
                .iter()
                .find(|file| read_target(&subject.around, file).is_ok_and(has_text))?;
            let message = format!(
                "{file} has this very text, but the regex meaning of {special} keeps it from matching"
            );
            Some(LINT.at(*pattern, message).help(format!(
                "to match it, write `{}`",
                excerpt(&regex::escape(text))
            )))
        }
    }
}

/// Drops the matches of finished work. `finished` gives the id of a task and the source of a hint
/// for each that an agent has turned green.
pub(crate) fn excuse(
    document: &mut Document,
    finished: impl FnOnce() -> HashSet<(String, String)>,
) {
    let is_match = |finding: &Finding| finding.message == MATCHES_ALREADY;
    if !document.findings.iter().any(is_match) {
        return;
    }
    let finished = finished();
    let mut excused = BTreeMap::new();
    for placed in &document.tasks {
        let task = &placed.lowered.task;
        for hint in task.hints() {
            if finished.contains(&(task.id.to_string(), hint.source.clone())) {
                let span = placed.place(hint.span);
                excused.insert(span.start, span.end);
            }
        }
    }
    document.findings.retain(|finding| {
        let before = excused.range(..=finding.span.start).next_back();
        !is_match(finding) || before.is_none_or(|(_, end)| *end < finding.span.end)
    });
}

/// Each in backticks.
fn special_characters(search: &Search) -> String {
    let used = REGEX_CHARACTERS
        .chars()
        .filter(|&c| search.pattern.as_str().contains(c));
    used.map(|c| format!("`{c}`"))
        .collect::<Vec<_>>()
        .join(", ")
}
