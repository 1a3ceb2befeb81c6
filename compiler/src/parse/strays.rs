//! Hints and metadata in places where they are not compiled.

use zurdo_grammar::{Entry, Line, LineKind, loose_entry};

use super::Key;
use super::list::{List, is_criterion};
use crate::Span;
use crate::diagnostic::Finding;
use crate::lower::{mentions_hint, states_hint};
use crate::notes::{Notes, Stray, StrayPlace};

/// Notes each hint among lines that are not criteria.
pub(super) fn note_hints(text: &str, lines: &[Line], place: StrayPlace, notes: &mut Notes) {
    if !lines.iter().any(|line| line.span.of(text).contains('[')) {
        return;
    }
    let list = List::new(text, lines);
    let has_hint = |line: &Span| states_hint(line.of(text));
    let mut strays: Vec<Span> = list.prose.iter().copied().filter(has_hint).collect();
    for item in &list.items {
        // Where criteria are expected, a hint in backticks is less likely to be a quotation.
        let is_quoted_hint =
            |line: &Span| place != StrayPlace::Prose && mentions_hint(line.of(text));
        if is_criterion(text, item)
            || item
                .pieces
                .iter()
                .any(|line| has_hint(line) || is_quoted_hint(line))
        {
            strays.push(item.span());
        }
        strays.extend(item.asides.iter().copied().filter(has_hint));
    }
    strays.sort_unstable();
    notes
        .strays
        .extend(strays.into_iter().map(|span| Stray { span, place }));
}

/// The lines that read as metadata, with their keys.
pub(super) fn metadata<'a>(
    text: &'a str,
    lines: &'a [Line],
) -> impl Iterator<Item = (Key, Span)> + 'a {
    lines.iter().filter_map(move |line| {
        let content = line.span.trimmed(text);
        let key = match &line.kind {
            LineKind::Metadata(entries) => Key::named(entries.first()?.key.of(text)),
            LineKind::Item(item) if item.checkbox.is_none() => loose_key(text, item.text),
            LineKind::Text => loose_key(text, content),
            _ => None,
        };
        Some((key.filter(|_| !mentions_hint(content.of(text)))?, content))
    })
}

/// Without its bold marks `Coverage: …` is likely prose, but a missed `Frozen: …` costs too much.
fn loose_key(text: &str, line: Span) -> Option<Key> {
    let is_bold = line.of(text).starts_with(['*', '_']);
    let may_be_key = is_bold
        || line
            .of(text)
            .get(.."frozen".len())
            .and_then(Key::named)
            .is_some();
    let Entry { key, .. } = may_be_key.then(|| loose_entry(text, line))??;
    Key::named(key.of(text))
}

/// For a line that cannot be anything but misplaced metadata.
pub(super) fn misplaced(key: Key, line: Span) -> Finding {
    Finding::error(
        "section-order",
        line,
        format!("`{}` is outside the metadata block", key.as_str()),
    )
    .help("move it up, directly under the task's heading")
}

/// For a line that may also be prose.
pub(super) fn ignored(key: Key, line: Span) -> Finding {
    Finding::warning(
        "ignored-text",
        line,
        format!(
            "`{}` has no effect outside a task's metadata block",
            key.as_str()
        ),
    )
    .help("move it directly under a task's heading, or reword it if it is only prose")
}
