//! Putting back one tool's settings in a file that also holds other things, such as dependencies.

use serde_json::Value as Json;
use toml::Value as Toml;

use super::changes::{Changes, Edit};
use super::roles;

/// The edit that gives `keys` their old values. `None` if the work has changed none of them. A key
/// is a path with dots, such as `tool.ruff`.
pub(super) fn put_back(changes: &Changes, path: &str, keys: &[impl AsRef<str>]) -> Option<Edit> {
    let old = changes.old_text(path).unwrap_or_default();
    let Some(new) = changes.new_text(path) else {
        return changes.old_files.contains(path).then_some(Edit::PutBack);
    };
    let keys: Vec<&str> = keys.iter().map(AsRef::as_ref).collect();
    let old = old.trim_start_matches('\u{feff}');
    let new = new.trim_start_matches('\u{feff}');
    let restored = match roles::extension(path) {
        "toml" => in_toml(old, new, &keys),
        _ => in_json(old, new, &keys),
    };
    match restored {
        Ok(text) => text.map(Edit::Write),
        Err(Unreadable) => Some(Edit::PutBack),
    }
}

struct Unreadable;

fn in_toml(old: &str, new: &str, keys: &[&str]) -> Result<Option<String>, Unreadable> {
    let old = Toml::Table(old.parse().map_err(|_| Unreadable)?);
    let new = Toml::Table(new.parse().map_err(|_| Unreadable)?);
    let old = serde_json::to_value(old).map_err(|_| Unreadable)?;
    let new = serde_json::to_value(new).map_err(|_| Unreadable)?;
    match with_old_values(&old, &new, keys) {
        Some(restored) => Ok(Some(toml::to_string(&restored).map_err(|_| Unreadable)?)),
        None => Ok(None),
    }
}

fn in_json(old: &str, new: &str, keys: &[&str]) -> Result<Option<String>, Unreadable> {
    let old = if old.is_empty() { "{}" } else { old };
    let old: Json = serde_json::from_str(old).map_err(|_| Unreadable)?;
    let new: Json = serde_json::from_str(new).map_err(|_| Unreadable)?;
    Ok(with_old_values(&old, &new, keys).map(|restored| format!("{restored:#}\n")))
}

fn with_old_values(old: &Json, new: &Json, keys: &[&str]) -> Option<Json> {
    let mut restored = new.clone();
    for key in keys {
        let parts: Vec<&str> = key.split('.').collect();
        let value = parts.iter().try_fold(old, |table, part| table.get(part));
        set(&mut restored, &parts, value);
    }
    (restored != *new).then_some(restored)
}

/// Removes the key if there is no `value`.
fn set(table: &mut Json, key: &[&str], value: Option<&Json>) {
    let (Some(table), [first, rest @ ..]) = (table.as_object_mut(), key) else {
        return;
    };
    match (rest, value) {
        ([], Some(value)) => _ = table.insert((*first).to_owned(), value.clone()),
        ([], None) => _ = table.shift_remove(*first),
        (_, None) if !table.contains_key(*first) => {}
        _ => set(
            table.entry(*first).or_insert(serde_json::json!({})),
            rest,
            value,
        ),
    }
}
