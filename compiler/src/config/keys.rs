//! Every key of the config and its type, learnt from the code that reads it, so that no list can fall behind.
//!
//! The reader is run once in a *survey*: each key that it asks for seems to be there, and notes how it is read.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use indexmap::IndexMap;
use toml::de::DeTable;

use super::file;
use super::table::{Reader, Table};
use crate::Span;
use crate::lower::Matchers;

/// Stands in a dotted key for a name that the user picks.
pub(crate) const ANY_NAME: &str = "NAME";

struct Unshared;

impl Matchers for Unshared {}

/// By dotted key, parents first.
pub(crate) static KEYS: LazyLock<Survey> = LazyLock::new(|| {
    let reader = Reader {
        survey: Some(RefCell::default()),
        ..Reader::new("", &Unshared)
    };
    Table::read(&reader, "", Span::at(0), &DeTable::new(), file::read);
    let mut keys = reader.survey.map(RefCell::into_inner).unwrap_or_default();
    keys.retain(|_, key| key.shape.is_some());
    keys
});

pub(crate) type Survey = IndexMap<String, Key>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Key {
    /// Of each item, if the key is an array.
    pub(crate) shape: Option<Shape>,
    pub(crate) is_array: bool,
    pub(crate) is_required: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Table,
    Boolean,
    Text,
    Choice(Vec<String>),
    Integer(RangeInclusive<u64>),
    Number { maximum: Option<f64> },
}

/// The tables that have a key called `name`, as their headers are written.
pub(super) fn homes(name: &str) -> Vec<String> {
    let tables = KEYS.keys().filter_map(|path| match path.rsplit_once('.') {
        Some((table, last)) => (last == name).then_some(table),
        None => (path == name).then_some(""),
    });
    let own_header = |table| {
        Some(super::table::dotted(table, name))
            .filter(|path| KEYS[path].shape == Some(Shape::Table))
    };
    tables
        .map(|table| header(own_header(table).as_deref().unwrap_or(table)))
        .collect()
}

/// The last part of the key `path`, if it lies directly in `table`, which has real names in place of [`ANY_NAME`].
pub(crate) fn name_within<'a>(path: &'a str, table: &str) -> Option<&'a str> {
    let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
    let (known, written) = (parent.split('.'), table.split('.').map(str::trim));
    let fits = known.clone().count() == written.clone().count()
        && known
            .zip(written)
            .all(|(known, written)| known == written || known == ANY_NAME);
    fits.then_some(name)
}

fn header(table: &str) -> String {
    if KEYS.get(table).is_some_and(|key| key.is_array) {
        format!("[[{table}]]")
    } else {
        format!("[{table}]")
    }
}
