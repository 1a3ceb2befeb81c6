//! Reads a TOML table key by key. serde would stop at the first mistake; this notes each one and goes on.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use toml::de::DeTable;

use super::keys::{self, Key, Survey};
use super::value::Value;
use crate::Span;
use crate::diagnostic::Finding;
use crate::limits::Tally;
use crate::lower::Patterns;
use crate::notes::Notes;
use crate::text::{closest, excerpt, one_of, suggest};

pub(super) const INVALID: &str = "invalid-config";

/// Under these, a misspelt key would switch off a guard without a word.
const GUARDED_TABLES: [&str; 3] = ["verification", "coverage", "integrity"];

/// The state of one reading of a config file.
pub(super) struct Reader<'a> {
    pub(super) text: &'a str,
    pub(super) patterns: Patterns<'a>,
    pub(super) notes: RefCell<Notes>,
    pub(super) declared: RefCell<BTreeSet<String>>,
    pub(super) broken: RefCell<BrokenKeys>,
    /// How many globs have been read.
    pub(super) globs: Cell<usize>,
    pub(super) tally: RefCell<Tally>,
    /// Present when no file is being read, and only the keys are wanted.
    pub(super) survey: Option<RefCell<Survey>>,
}

/// The dotted keys that have errors. The empty key stands for the whole file.
#[derive(Default)]
pub(super) struct BrokenKeys(pub(super) BTreeSet<String>);

impl BrokenKeys {
    /// Whether `key`, its parents and all under it are free of errors.
    pub(super) fn spares(&self, key: &str) -> bool {
        let contains = |outer: &str, inner: &str| {
            outer.is_empty()
                || inner
                    .strip_prefix(outer)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        !self
            .0
            .iter()
            .any(|broken| contains(broken, key) || contains(key, broken))
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a str, patterns: Patterns<'a>) -> Self {
        let (notes, declared, broken) = Default::default();
        Self {
            text,
            patterns,
            notes,
            declared,
            broken,
            globs: Cell::new(0),
            tally: RefCell::default(),
            survey: None,
        }
    }

    /// In a survey, records something about the key at `path`.
    pub(super) fn learn(&self, path: &str, fact: impl FnOnce(&mut Key)) {
        if let Some(survey) = &self.survey {
            fact(survey.borrow_mut().entry(path.to_owned()).or_default());
        }
    }

    pub(super) fn is_sound(&self, key: &str) -> bool {
        self.broken.borrow().spares(key)
    }

    pub(super) fn report(&self, path: &str, finding: Finding) {
        if finding.is_error() {
            self.broken.borrow_mut().0.insert(path.to_owned());
        }
        self.notes.borrow_mut().report(finding);
    }
}

pub(super) struct Table<'a> {
    pub(super) reader: &'a Reader<'a>,
    /// The dotted key; empty for the root.
    pub(super) path: String,
    pub(super) span: Span,
    entries: &'a DeTable<'a>,
    /// The keys that have been asked for, and are therefore known.
    known: Vec<&'static str>,
    /// The required keys that are absent.
    missing: Vec<&'static str>,
}

impl<'a> Table<'a> {
    /// Runs `read`, and then reports every key that it did not ask for.
    pub(super) fn read<T>(
        reader: &'a Reader<'a>,
        path: &str,
        span: Span,
        entries: &'a DeTable<'a>,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut table = Self {
            reader,
            path: path.to_owned(),
            span,
            entries,
            known: Vec::new(),
            missing: Vec::new(),
        };
        let result = read(&mut table);
        table.finish();
        result
    }

    pub(super) fn get(&mut self, key: &'static str) -> Option<Value<'a>> {
        self.known.push(key);
        if self.reader.survey.is_some() {
            return Some(Value::surveyed(self.reader, &self.path, key));
        }
        let (key, value) = self.entries.get_key_value(key)?;
        Some(Value::entry(self.reader, &self.path, key, value))
    }

    pub(super) fn require(&mut self, key: &'static str) -> Option<Value<'a>> {
        let value = self.get(key);
        self.reader
            .learn(&dotted(&self.path, key), |key| key.is_required = true);
        self.missing.extend(value.is_none().then_some(key));
        value
    }

    /// Overwrites a default if the key is present and valid.
    pub(super) fn set<T>(
        &mut self,
        key: &'static str,
        slot: &mut T,
        read: impl FnOnce(&Value<'a>) -> Option<T>,
    ) {
        if let Some(value) = self.get(key).and_then(|value| read(&value)) {
            *slot = value;
        }
    }

    /// Reads the table under `key`, if there is one.
    pub(super) fn table(&mut self, key: &'static str, read: impl FnOnce(&mut Self)) {
        if let Some(value) = self.get(key) {
            value.table(read);
        }
    }

    pub(super) fn error(&self, message: impl Into<String>, help: impl Into<String>) {
        self.reader.report(
            &self.path,
            Finding::error(INVALID, self.span, message).help(help),
        );
    }

    /// Whether the table has a near miss of `key`, which is reported as such.
    pub(super) fn misspells(&self, key: &str) -> bool {
        closest(
            key,
            self.entries
                .keys()
                .map(|written| written.get_ref().as_ref()),
        )
        .is_some_and(|near| near != key)
    }

    fn finish(mut self) {
        for key in self
            .entries
            .keys()
            .filter(|key| !self.known.contains(&key.get_ref().as_ref()))
        {
            let written = key.get_ref().as_ref();
            let meant = closest(written, self.known.iter().copied());
            // A misspelt required key is one mistake, and an error wherever it is.
            let was_required = self
                .missing
                .iter()
                .position(|&key| Some(key) == meant)
                .map(|at| self.missing.remove(at));
            let homes = if was_required.is_some() {
                Vec::new()
            } else {
                keys::homes(written)
            };
            let top = if self.path.is_empty() {
                meant
            } else {
                self.path.split('.').next()
            };
            let is_lost_guard = matches!(&homes[..], [only] if is_guard(only, written));
            let is_guarded = is_lost_guard || top.is_some_and(|top| GUARDED_TABLES.contains(&top));
            let finding = if is_guarded || was_required.is_some() {
                Finding::error
            } else {
                Finding::warning
            };
            let message = format!(
                "`{}` is not a config key",
                excerpt(&dotted(&self.path, written))
            );
            let help = match &self.known[..] {
                _ if !homes.is_empty() => format!(
                    "it belongs under {}",
                    one_of(homes.iter().map(String::as_str))
                ),
                [] => "remove it".to_owned(),
                known => suggest(written, known.iter().copied()),
            };
            let path = dotted(&self.path, meant.unwrap_or(written));
            self.reader.report(
                &path,
                finding("unknown-config-key", key.span().into(), message).help(help),
            );
        }
        if !self.missing.is_empty() {
            let keys = format!("`{}`", self.missing.join("`, `"));
            self.error(
                format!("`{}` lacks {keys}", excerpt(&self.path)),
                format!("add {keys} to this table"),
            );
        }
    }
}

/// Whether `key`, which belongs under `header`, is directly in a guarded table. Deeper ones have commonplace names.
fn is_guard(header: &str, key: &str) -> bool {
    let table = header.trim_matches(['[', ']']);
    GUARDED_TABLES
        .iter()
        .any(|guarded| table == *guarded || table == dotted(guarded, key))
}

pub(super) fn dotted(path: &str, key: &str) -> String {
    if path.is_empty() {
        key.to_owned()
    } else {
        format!("{path}.{key}")
    }
}
