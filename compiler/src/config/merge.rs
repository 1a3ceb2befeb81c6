//! Lays the layers of a config over each other.
//!
//! Their spans are moved apart, as if the texts were one file that starts with the repository's. So
//! one reading judges the result, and each span still tells which layer it is in.

use std::ops::Range;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::table::INVALID;
use super::{CONFIG_PATH, Origin};
use crate::diagnostic::Finding;
use crate::text::excerpt;
use crate::{Source, Span};

/// These decide a verdict, so they must be the same for everyone.
const REPOSITORY_TABLES: [&str; 4] = ["verification", "coverage", "integrity", "lints"];
/// Hidden checks lie outside the repository, in a place that differs from person to person.
const PERSONAL_KEY: (&str, &str) = ("integrity", "hidden");

/// A layer's text, and its place among the others.
pub(super) struct Part {
    pub(super) origin: Origin,
    pub(super) source: Arc<Source>,
    pub(super) offset: usize,
}

impl Part {
    pub(super) fn holds(&self, span: Span) -> bool {
        (self.offset..=self.offset + self.source.text().len()).contains(&span.start)
    }
}

/// The same table, with all of its spans `offset` further on.
pub(super) fn shifted(table: DeTable<'_>, offset: usize) -> DeTable<'_> {
    let mut moved = DeTable::new();
    for (key, value) in table {
        let key = Spanned::new(shift(key.span(), offset), key.into_inner());
        moved.insert(key, shifted_value(value, offset));
    }
    moved
}

fn shifted_value(value: Spanned<DeValue<'_>>, offset: usize) -> Spanned<DeValue<'_>> {
    let span = shift(value.span(), offset);
    let value = match value.into_inner() {
        DeValue::Table(table) => DeValue::Table(shifted(table, offset)),
        DeValue::Array(items) => {
            let items = items.into_iter().map(|item| shifted_value(item, offset));
            DeValue::Array(items.collect())
        }
        plain => plain,
    };
    Spanned::new(span, value)
}

fn shift(span: Range<usize>, offset: usize) -> Range<usize> {
    span.start + offset..span.end + offset
}

/// Tables are merged key by key, and any other value replaces the earlier one whole. The places of
/// what was replaced are added to `replaced`.
pub(super) fn overlaid<'a>(
    below: &DeTable<'a>,
    above: &DeTable<'a>,
    replaced: &mut Vec<Span>,
) -> DeTable<'a> {
    // The order of an effort map counts, and the fuller table is the one that states it.
    let (fuller, other) = if above.len() > below.len() {
        (above, below)
    } else {
        (below, above)
    };
    let mut merged = DeTable::new();
    for (key, value) in fuller.iter().chain(other) {
        if merged.contains_key(key) {
            continue;
        }
        let (Some((old_key, old)), Some((key, new))) =
            (below.get_key_value(key), above.get_key_value(key))
        else {
            merged.insert(key.clone(), value.clone());
            continue;
        };
        replaced.push(old_key.span().into());
        let value = match (old.get_ref(), new.get_ref()) {
            (DeValue::Table(old), DeValue::Table(new)) => {
                DeValue::Table(overlaid(old, new, replaced))
            }
            (_, value) => {
                replaced.push(old.span().into());
                value.clone()
            }
        };
        merged.insert(key.clone(), Spanned::new(new.span(), value));
    }
    merged
}

/// Takes out of a personal layer what only the repository may set, and reports each such key.
pub(super) fn refuse_shared_keys(
    layer: &mut DeTable<'_>,
    repository: &DeTable<'_>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for name in REPOSITORY_TABLES {
        let Some((key, value)) = layer.remove_entry(name) else {
            continue;
        };
        let span = value.span();
        let entries = match value.into_inner() {
            DeValue::Table(entries) if !entries.is_empty() => entries,
            _ => {
                findings.push(refusal(name, &key));
                continue;
            }
        };
        let mut allowed = DeTable::new();
        for (inner, value) in entries {
            let path = format!("{name}.{}", inner.get_ref());
            if (name, inner.get_ref().as_ref()) != PERSONAL_KEY {
                findings.push(refusal(&path, &inner));
            } else if repository.contains_key(name) {
                allowed.insert(inner, value);
            } else {
                // The table alone would switch gates on that the team does not have.
                let message = format!("`{path}` needs an `[{name}]` table in {CONFIG_PATH}");
                let help = "add that table, which `zurdo init --sync` prints, or remove this key";
                findings.push(Finding::error(INVALID, inner.span().into(), message).help(help));
            }
        }
        if !allowed.is_empty() {
            layer.insert(key, Spanned::new(span, DeValue::Table(allowed)));
        }
    }
    findings
}

fn refusal(path: &str, key: &Spanned<DeString<'_>>) -> Finding {
    let message = format!("`{}` can be set only in {CONFIG_PATH}", excerpt(path));
    Finding::error(INVALID, key.span().into(), message)
        .help("move it there; what decides a verdict must be the same for everyone")
}
