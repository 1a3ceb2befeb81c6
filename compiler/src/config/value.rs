//! One TOML value, read as the type that its key wants. Each reader reports its own error and returns `None`.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::Duration;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::keys::{ANY_NAME, Shape};
use super::table::{INVALID, Reader, Table, dotted};
use crate::diagnostic::Finding;
use crate::limits::{self, MAX_LISTED_GLOBS, USE_FOLDERS};
use crate::lower::{MAX_SECONDS, path_finding};
use crate::text::{composed, excerpt, suggest};
use crate::{Glob, GlobError, RepoPath, Span};

pub(super) struct Value<'a> {
    pub(super) reader: &'a Reader<'a>,
    /// The dotted key. The items of an array share the array's.
    pub(super) path: String,
    pub(super) key: Span,
    pub(super) span: Span,
    value: &'a DeValue<'a>,
}

impl<'a> Value<'a> {
    pub(super) fn entry(
        reader: &'a Reader<'a>,
        parent: &str,
        key: &Spanned<DeString<'_>>,
        value: &'a Spanned<DeValue<'a>>,
    ) -> Self {
        let path = dotted(parent, key.get_ref());
        reader.declared.borrow_mut().insert(path.clone());
        Self {
            reader,
            path,
            key: key.span().into(),
            span: value.span().into(),
            value: value.get_ref(),
        }
    }

    /// The value that every key has in a survey.
    pub(super) fn surveyed(reader: &'a Reader<'a>, parent: &str, key: &str) -> Self {
        static EMPTY_TABLE: LazyLock<DeValue<'static>> =
            LazyLock::new(|| DeValue::Table(DeTable::new()));
        Self {
            reader,
            path: dotted(parent, key),
            key: Span::at(0),
            span: Span::at(0),
            value: &EMPTY_TABLE,
        }
    }

    /// Tells a survey how the key is read. The first word counts, since a choice is then read as a string.
    pub(super) fn has_shape(&self, shape: impl FnOnce() -> Shape) {
        self.reader
            .learn(&self.path, |key| _ = key.shape.get_or_insert_with(shape));
    }

    pub(super) fn reject<T>(
        &self,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.reader.report(
            &self.path,
            Finding::error(INVALID, self.span, message).help(help),
        );
        None
    }

    fn mismatch<T>(&self, expected: &str, help: &str) -> Option<T> {
        let found = self.value.type_str();
        let article = if found.starts_with(['a', 'i']) {
            "an"
        } else {
            "a"
        };
        self.reject(
            format!(
                "`{}` must be {expected}, not {article} {found}",
                excerpt(&self.path)
            ),
            help,
        )
    }

    pub(super) fn is_empty_array(&self) -> bool {
        self.value.as_array().is_some_and(|items| items.is_empty())
    }

    pub(super) fn is_table(&self) -> bool {
        self.value.is_table()
    }

    pub(super) fn table<T>(&self, read: impl FnOnce(&mut Table<'a>) -> T) -> Option<T> {
        self.has_shape(|| Shape::Table);
        match self.value.as_table() {
            Some(entries) => Some(Table::read(
                self.reader,
                &self.path,
                self.span,
                entries,
                read,
            )),
            None => self.not_a_table(),
        }
    }

    /// The entries of a table whose keys are the user's own names.
    pub(super) fn entries(&self) -> Vec<(String, Self)> {
        if self.reader.survey.is_some() {
            self.has_shape(|| Shape::Table);
            return vec![(
                ANY_NAME.to_owned(),
                Self::surveyed(self.reader, &self.path, ANY_NAME),
            )];
        }
        let entries = self
            .value
            .as_table()
            .or_else(|| self.not_a_table())
            .into_iter()
            .flatten();
        let named = |(key, value): (&Spanned<DeString<'_>>, _)| {
            (
                composed(key.get_ref()).into_owned(),
                Self::entry(self.reader, &self.path, key, value),
            )
        };
        entries.map(named).collect()
    }

    fn not_a_table<T>(&self) -> Option<T> {
        self.mismatch(
            "a table",
            &format!("put its keys under `[{}]`", excerpt(&self.path)),
        )
    }

    /// The valid items of an array.
    pub(super) fn list<T>(&self, read: impl FnMut(&Self) -> Option<T>) -> Option<Vec<T>> {
        self.items("write it in square brackets, as in `[\"a\", \"b\"]`", read)
    }

    /// The valid tables of an array of tables.
    pub(super) fn tables<T>(
        &self,
        mut read: impl FnMut(&mut Table<'a>) -> Option<T>,
    ) -> Option<Vec<T>> {
        self.items(
            &format!("start each entry with `[[{}]]`", self.path),
            |item| item.table(&mut read)?,
        )
    }

    fn items<T>(&self, help: &str, mut read: impl FnMut(&Self) -> Option<T>) -> Option<Vec<T>> {
        if self.reader.survey.is_some() {
            self.reader.learn(&self.path, |key| key.is_array = true);
            return Some(read(self).into_iter().collect());
        }
        let items = self
            .value
            .as_array()
            .or_else(|| self.mismatch("an array", help))?;
        let item = |item: &'a Spanned<DeValue<'a>>| {
            read(&Self {
                path: self.path.clone(),
                span: item.span().into(),
                value: item.get_ref(),
                ..*self
            })
        };
        Some(items.iter().filter_map(item).collect())
    }

    pub(super) fn boolean(&self) -> Option<bool> {
        self.has_shape(|| Shape::Boolean);
        self.value
            .as_bool()
            .or_else(|| self.mismatch("true or false", "write `true` or `false`, without quotes"))
    }

    /// Any string that can be passed to a program.
    pub(super) fn string(&self) -> Option<String> {
        self.has_shape(|| Shape::Text);
        let string = self
            .value
            .as_str()
            .or_else(|| self.mismatch("a string", "write it in double quotes"))?;
        if string.contains('\0') {
            return self.reject(
                format!("`{}` has a NUL character", excerpt(&self.path)),
                "remove it",
            );
        }
        Some(string.to_owned())
    }

    /// A string that is not blank.
    pub(super) fn text(&self) -> Option<String> {
        let text = self.string()?;
        if text.trim().is_empty() {
            return self.reject(
                format!("`{}` is empty", excerpt(&self.path)),
                "give it a value, or remove it if it is optional",
            );
        }
        Some(text)
    }

    /// A name that a PRD or another key may refer to.
    pub(super) fn name(&self) -> Option<String> {
        self.text().map(|name| composed(&name).into_owned())
    }

    pub(super) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        self.has_shape(|| {
            Shape::Choice(choices.iter().map(|(name, _)| (*name).to_owned()).collect())
        });
        let written = self.string()?;
        choices
            .iter()
            .find(|(name, _)| *name == written)
            .map(|(_, choice)| *choice)
            .or_else(|| {
                let message = format!(
                    "`{}` cannot be `{}`",
                    excerpt(&self.path),
                    excerpt(&written)
                );
                self.reject(
                    message,
                    suggest(&written, choices.iter().map(|(name, _)| *name)),
                )
            })
    }

    pub(super) fn integer<T: TryFrom<u64>>(&self, range: RangeInclusive<u64>) -> Option<T> {
        self.has_shape(|| Shape::Integer(range.clone()));
        let help = "write digits only, with no quotes or unit";
        let written = self
            .value
            .as_integer()
            .or_else(|| self.mismatch("a whole number", help))?;
        let number = u64::from_str_radix(written.as_str(), written.radix())
            .ok()
            .filter(|it| range.contains(it));
        number
            .and_then(|number| T::try_from(number).ok())
            .or_else(|| {
                let help = format!("write a number from {} to {}", range.start(), range.end());
                self.reject(format!("`{}` is out of range", excerpt(&self.path)), help)
            })
    }

    pub(super) fn at_least<T: TryFrom<u64>>(&self, minimum: u64) -> Option<T> {
        self.integer(minimum..=u32::MAX.into())
    }

    pub(super) fn seconds(&self, minimum: u64) -> Option<Duration> {
        self.integer(minimum..=MAX_SECONDS).map(Duration::from_secs)
    }

    pub(super) fn timeout(&self) -> Option<Duration> {
        self.seconds(1)
    }

    /// A finite number that is not negative, written with or without a point.
    pub(super) fn amount(&self) -> Option<f64> {
        self.has_shape(|| Shape::Number { maximum: None });
        let number = match self.value {
            DeValue::Float(float) => float.as_str().parse::<f64>().ok(),
            DeValue::Integer(integer) => i64::from_str_radix(integer.as_str(), integer.radix())
                .ok()
                .map(|it| it as f64),
            _ => return self.mismatch("a number", "write digits only, with no quotes or unit"),
        };
        number
            .filter(|number| number.is_finite() && *number >= 0.0)
            .or_else(|| {
                self.reject(
                    format!("`{}` is out of range", excerpt(&self.path)),
                    "write 0 or a positive number",
                )
            })
    }

    pub(super) fn percentage(&self) -> Option<f64> {
        self.has_shape(|| Shape::Number {
            maximum: Some(100.0),
        });
        match self.amount()? {
            percent if percent <= 100.0 => Some(percent),
            _ => self.reject(
                format!("`{}` is out of range", self.path),
                "write a percentage from 0 to 100",
            ),
        }
    }

    pub(super) fn globs(&self) -> Option<Vec<Glob>> {
        self.list(Self::glob)
    }

    pub(super) fn glob(&self) -> Option<Glob> {
        let earlier = self.reader.globs.replace(self.reader.globs.get() + 1);
        if earlier == MAX_LISTED_GLOBS {
            let message = "by here the config has more than 5,000 paths and globs";
            let finding = limits::exceeded(self.span, message, USE_FOLDERS);
            self.reader.report(&self.path, finding);
        }
        if earlier >= MAX_LISTED_GLOBS {
            return None;
        }
        let glob = self.located(Glob::new)?;
        self.reader.tally.borrow_mut().add_glob(&glob);
        Some(glob)
    }

    pub(super) fn repo_path(&self) -> Option<RepoPath> {
        self.located(|path| Ok(RepoPath::written(path)?))
    }

    fn located<T>(&self, parse: impl FnOnce(&str) -> Result<T, GlobError>) -> Option<T> {
        let written = self.string()?;
        parse(&written)
            .map_err(|error| {
                self.reader.report(
                    &self.path,
                    path_finding(INVALID, self.span, &written, &error),
                )
            })
            .ok()
    }
}

/// The names given so far in an array of tables, and their places.
#[derive(Default)]
pub(super) struct UniqueNames(HashMap<String, Span>);

impl UniqueNames {
    pub(super) fn add(&mut self, value: &Value<'_>) -> Option<String> {
        let name = value.name()?;
        let first = *self.0.entry(name.clone()).or_insert(value.span);
        if first != value.span {
            let finding = Finding::error(
                INVALID,
                value.span,
                format!("the name `{}` is used twice", excerpt(&name)),
            );
            value.reader.report(
                &value.path,
                finding
                    .label(first, "first used here")
                    .help("give each its own name"),
            );
        }
        Some(name)
    }
}
