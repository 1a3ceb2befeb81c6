//! Reads JSON plans loosely, and keeps the line of each entry.

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::draft::Draft;
use crate::{Error, Result, order};

pub(crate) type Fields<'a> = IndexMap<String, &'a RawValue>;

/// A task, a story or an issue.
pub(crate) struct Entry {
    pub line: usize,
    pub value: Value,
}

pub(crate) fn invalid(name: &str, error: &serde_json::Error) -> Error {
    let message = format!("{name} is not valid JSON: {error}");
    Error::new(message, "mend the file at that place")
}

/// Empty unless `json` is an object.
pub(crate) fn fields(json: &str) -> Fields<'_> {
    serde_json::from_str(json).unwrap_or_default()
}

/// The first of `names` that is an array.
pub(crate) fn array<'a>(fields: &Fields<'a>, names: &[&str]) -> Option<&'a RawValue> {
    let mut named = names.iter().filter_map(|name| fields.get(*name));
    named.find(|raw| raw.get().starts_with('[')).copied()
}

/// The objects of `array`, which is a part of `file`. Anything else in it is kept as text.
pub(crate) fn entries(file: &str, array: &RawValue, draft: &mut Draft) -> Result<Vec<Entry>> {
    let elements: Vec<&RawValue> = serde_json::from_str(array.get()).unwrap_or_default();
    order::require_few(draft.tasks.len() + elements.len())?;
    let mut entries = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    for element in elements {
        let offset = element.get().as_ptr().addr() - file.as_ptr().addr();
        line += file[counted..offset].matches('\n').count();
        counted = offset;
        entries.extend(Entry::read(line, element.get(), draft));
    }
    Ok(entries)
}

impl Entry {
    pub(crate) fn read(line: usize, json: &str, draft: &mut Draft) -> Option<Self> {
        if let Ok(value @ Value::Object(_)) = serde_json::from_str(json) {
            return Some(Self { line, value });
        }
        draft.note(line, "this is not a JSON object, and is kept as text");
        draft.appendix.push(json.to_owned());
        None
    }
}

/// The text of the first of `names` that has any.
pub(crate) fn text(object: &Value, names: &[&str]) -> String {
    let mut texts = names.iter().map(|name| as_text(&object[*name]));
    texts.find(|text| !text.is_empty()).unwrap_or_default()
}

/// The elements of the first of `names` that has any. A single value is a list of one.
pub(crate) fn list(object: &Value, names: &[&str]) -> Vec<String> {
    for name in names {
        let mut texts: Vec<String> = match &object[*name] {
            Value::Array(elements) => elements.iter().map(as_text).collect(),
            other => vec![as_text(other)],
        };
        texts.retain(|text| !text.is_empty());
        if !texts.is_empty() {
            return texts;
        }
    }
    Vec::new()
}

pub(crate) fn as_text(value: &Value) -> String {
    let mut lines = Vec::new();
    match value {
        Value::Null => {}
        Value::String(text) => lines.push(crate::files::plain(text.trim())),
        Value::Array(elements) => {
            for element in elements {
                lines.push(format!("- {}", as_text(element)));
            }
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                lines.push(format!("{name}: {}", as_text(value)));
            }
        }
        // Some programs write every number with a point.
        other => lines.push(other.to_string().trim_end_matches(".0").to_owned()),
    }
    lines.join("\n")
}

/// A priority, lowest first. Entries with none come last.
pub(crate) fn priority(object: &Value) -> f64 {
    match text(object, &["priority"]).to_lowercase().as_str() {
        "critical" => 0.0,
        "high" => 1.0,
        "medium" => 2.0,
        "low" => 3.0,
        number => number.trim_start_matches('p').parse().unwrap_or(f64::MAX),
    }
}

pub(crate) fn is_finished(object: &Value) -> bool {
    let status = text(object, &["status"]).to_lowercase();
    let finished = [
        "done",
        "completed",
        "complete",
        "closed",
        "cancelled",
        "canceled",
    ];
    finished.contains(&status.as_str())
}
