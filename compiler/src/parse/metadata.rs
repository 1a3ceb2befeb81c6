//! The lines between a task's heading and its first section.

use zurdo_grammar::{Entry, Line, LineKind, loose_entry};

use crate::Span;
use crate::diagnostic::Finding;
use crate::notes::Notes;
use crate::text::{closest, excerpt, suggest};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Effort,
    DependsOn,
    Agent,
    MaxAttempts,
    AgentTimeout,
    Skills,
    Category,
    Frozen,
    MayChange,
    Coverage,
    Services,
    AlwaysRun,
}

const KEYS: [(&str, Key); 12] = [
    ("Effort", Key::Effort),
    ("Depends-on", Key::DependsOn),
    ("Agent", Key::Agent),
    ("Max-Attempts", Key::MaxAttempts),
    ("Agent-timeout", Key::AgentTimeout),
    ("Skills", Key::Skills),
    ("Category", Key::Category),
    ("Frozen", Key::Frozen),
    ("May-change", Key::MayChange),
    ("Coverage", Key::Coverage),
    ("Services", Key::Services),
    ("Always-run", Key::AlwaysRun),
];

impl Key {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        KEYS.iter().map(|(_, key)| *key)
    }

    pub(crate) fn as_str(self) -> &'static str {
        KEYS.iter()
            .find(|(_, key)| *key == self)
            .map_or("", |(name, _)| name)
    }

    pub(crate) fn named(written: &str) -> Option<Self> {
        KEYS.iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(written))
            .map(|(_, key)| *key)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MetadataEntry {
    pub(crate) key: Key,
    pub(crate) key_span: Span,
    /// `None` when the entry has been reported already, and its value is not to be judged.
    pub(crate) value: Option<Span>,
}

#[derive(Default)]
pub(super) struct Metadata {
    /// At most one for each key.
    pub(super) entries: Vec<MetadataEntry>,
    /// The first line that is not metadata.
    pub(super) prose: Option<Span>,
}

impl Metadata {
    pub(super) fn new(
        text: &str,
        lines: &[Line],
        has_description: bool,
        notes: &mut Notes,
    ) -> Self {
        let mut metadata = Self::default();
        let mut after_entry = false;
        for pair in lines.windows(2) {
            if let [
                Line {
                    kind: LineKind::Blank,
                    span,
                },
                Line {
                    kind: LineKind::Metadata(_),
                    ..
                },
            ] = pair
            {
                notes.deviate(
                    *span,
                    "no blank line belongs before or inside the metadata",
                    "",
                );
            }
        }
        for line in lines {
            let content = line.span.trimmed(text);
            let loose = match &line.kind {
                LineKind::Text => loose_entry(text, content),
                LineKind::Item(item) if item.checkbox.is_none() => loose_entry(text, item.text),
                _ => None,
            };
            after_entry = match (
                &line.kind,
                loose.filter(|entry| Key::named(entry.key.of(text)).is_some()),
            ) {
                (LineKind::Blank | LineKind::Rule | LineKind::Comment(_), _) => false,
                (LineKind::Metadata(entries), _) => metadata.add_line(text, entries, notes),
                (_, Some(entry)) => metadata.add(
                    text,
                    Entry {
                        label: content.to(entry.label),
                        ..entry
                    },
                    notes,
                ),
                (LineKind::Text, None)
                    if metadata.prose.is_none()
                        && let Some(entry) = without_colon(text, content) =>
                {
                    metadata.reject_colonless(entry, notes);
                    false
                }
                // Without a description's heading, this is more likely the description.
                (LineKind::Text | LineKind::Item(_), None) if after_entry && has_description => {
                    metadata.reject_wrapped(text, line, notes);
                    true
                }
                _ => {
                    metadata.prose.get_or_insert(content);
                    false
                }
            };
        }
        metadata
    }

    fn add_line(&mut self, text: &str, entries: &[Entry], notes: &mut Notes) -> bool {
        for pair in entries.windows(2) {
            let gap = Span::new(pair[0].value.end, pair[1].label.start);
            notes.deviate(gap, "each metadata key belongs on a line of its own", "\n");
        }
        let mut added = false;
        for entry in entries {
            added = self.add(text, *entry, notes);
        }
        added
    }

    /// Returns whether the entry was kept.
    fn add(&mut self, text: &str, entry: Entry, notes: &mut Notes) -> bool {
        let written = entry.key.of(text);
        let (key, value) = match Key::named(written) {
            Some(key) => (key, Some(entry.value)),
            None if self.prose.is_some() => return false,
            None => match unknown_key(written, entry.key, notes) {
                Some(meant) => (meant, None),
                None => return false,
            },
        };
        let kept = MetadataEntry {
            key,
            key_span: entry.key,
            value,
        };
        if value.is_some() {
            notes.expect(
                text,
                entry.label,
                "this key is not in its canonical form",
                &format!("**{}**:", key.as_str()),
            );
        }
        match self.entries.iter_mut().find(|earlier| earlier.key == key) {
            None => self.entries.push(kept),
            Some(_) if value.is_none() => return false,
            Some(misspelt) if Key::named(misspelt.key_span.of(text)).is_none() => *misspelt = kept,
            Some(first) => {
                notes.report(
                    Finding::error(
                        "duplicate-metadata-key",
                        entry.key,
                        format!("`{}` is given twice", key.as_str()),
                    )
                    .label(first.key_span, "first given here")
                    .help("keep one of them"),
                );
                return false;
            }
        }
        true
    }

    /// Half of a wrapped `Frozen` list must not pass for the whole.
    fn reject_wrapped(&mut self, text: &str, line: &Line, notes: &mut Notes) {
        let Some(entry) = self.entries.last_mut() else {
            return;
        };
        let Some(value) = entry.value.take() else {
            return;
        };
        let content = line.span.trimmed(text);
        let message = format!(
            "the value of `{}` runs on to a second line",
            entry.key.as_str()
        );
        let finding = Finding::error("invalid-metadata-value", content, message);
        // A formatter that wraps paragraphs leaves a value that is plainly unfinished.
        let before = text[..content.start].trim_end();
        let is_unfinished = if value.is_empty() {
            before.ends_with(':')
        } else {
            before.len() == value.end && before.ends_with(',')
        };
        notes.report(match is_unfinished && line.kind == LineKind::Text {
            true => finding
                .help("join the two lines")
                .fix(Span::new(before.len(), content.start), " "),
            false => finding
                .help("keep a value on its key's line; prose belongs under `### Description`"),
        });
    }

    /// The key counts as given, so that it is not also reported as missing.
    fn reject_colonless(&mut self, entry: MetadataEntry, notes: &mut Notes) {
        let key = entry.key.as_str();
        let finding = Finding::error(
            "invalid-metadata-value",
            entry.key_span,
            format!("`{key}` has no `:` after it"),
        );
        notes.report(finding.rewrite(format!("**{key}**:")));
        if self.entries.iter().all(|earlier| earlier.key != entry.key) {
            self.entries.push(entry);
        }
    }
}

/// A line such as `**Effort** low`.
fn without_colon(text: &str, line: Span) -> Option<MetadataEntry> {
    let (name, _) = line.of(text).strip_prefix("**")?.split_once("**")?;
    let key_span = Span::new(line.start, line.start + name.len() + "****".len());
    Some(MetadataEntry {
        key: Key::named(name)?,
        key_span,
        value: None,
    })
}

/// Reports the key, and returns the one that was meant, so that it is not also reported as missing.
fn unknown_key(written: &str, span: Span, notes: &mut Notes) -> Option<Key> {
    let names = || KEYS.iter().map(|(name, _)| *name);
    let letters = |name: &str| {
        name.chars()
            .filter(|c| c.is_alphanumeric())
            .collect::<String>()
            .to_lowercase()
    };
    let meant = match letters(written).as_str() {
        "depends" | "dependencies" | "deps" => Some("Depends-on"),
        "timeout" => Some("Agent-timeout"),
        _ => closest(written, names()),
    };
    let finding = Finding::error(
        "unknown-metadata-key",
        span,
        format!("`{}` is not a metadata key", excerpt(written)),
    );
    notes.report(match meant {
        Some(name) if letters(name) == letters(written) => {
            finding.help(suggest(name, names())).fix(span, name)
        }
        Some(name) => finding.help(suggest(name, names())),
        None => finding.help(format!("remove it, or {}", suggest(written, names()))),
    });
    Key::named(meant?)
}
