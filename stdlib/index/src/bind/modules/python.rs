//! Python's packages.

use super::{Value, folder_at, module_in};
use crate::View;
use crate::facts::FILE;
use crate::language::{Family, file_name, folder, folders, join, stem};
use crate::store::Key;
use crate::view::{DefRef, FileId};

const PROJECT_FILES: [&str; 3] = ["pyproject.toml", "setup.cfg", "setup.py"];

pub(super) fn imported<'v>(view: &'v View, file: FileId, specifier: &str) -> Value<'v> {
    let dotted = specifier.trim_start_matches('.');
    let (path, relative) = (view.path(file), dotted.replace('.', "/"));
    if let Some(levels) = (specifier.len() - dotted.len()).checked_sub(1) {
        let found = folders(path)
            .nth(levels)
            .and_then(|package| module_at(view, &join(package, &relative)));
        return found.unwrap_or(Value::Unknown);
    }
    // What is on `sys.path` is not written down. These are the places that tools put there.
    let top = dotted.split('.').next().unwrap_or(dotted);
    let around = folders(path).filter(|folder| folder.is_empty() || !is_package(view, folder));
    let around = around.flat_map(|folder| [folder.to_owned(), join(folder, "src")]);
    let found =
        agreed(view, around, &relative).or(|| agreed(view, other_projects(view, top), &relative));
    found.or(|| {
        if view.has_path_part(Family::Python, top) {
            Value::Unknown
        } else {
            Value::Outside(0)
        }
    })
}

/// A file wins over a folder without `__init__.py`, wherever each is.
fn agreed<'v>(view: &'v View, roots: impl Iterator<Item = String>, relative: &str) -> Value<'v> {
    let found = roots.filter_map(|root| module_at(view, &join(&root, relative)));
    let (files, folders): (Vec<Value>, Vec<Value>) =
        found.partition(|module| matches!(module, Value::Def(_)));
    if files.is_empty() { folders } else { files }
        .into_iter()
        .fold(Value::Missing, Value::merge)
}

/// The source roots of the repository's projects that have a top-level module called `top`.
fn other_projects(view: &View, top: &str) -> impl Iterator<Item = String> {
    let is_project = |path: &str| {
        PROJECT_FILES
            .iter()
            .any(|name| view.find(&join(path, name)).is_some())
    };
    let paths = view
        .files_with(Key::defines(top))
        .map(|file| view.path(file));
    let roots = paths.map(|path| {
        if stem(path) == "__init__" {
            folder(folder(path))
        } else {
            folder(path)
        }
    });
    roots
        .filter(move |root| {
            is_project(root) || file_name(root) == "src" && is_project(folder(root))
        })
        .map(str::to_owned)
}

pub(super) fn child<'v>(view: &'v View, package: Value<'v>, name: &str) -> Value<'v> {
    let path = match package {
        Value::Def(DefRef { file, def: FILE }) if stem(view.path(file)) == "__init__" => {
            folder(view.path(file))
        }
        Value::Folder(path) => path,
        _ => return Value::Missing,
    };
    module_at(view, &join(path, name)).unwrap_or(Value::Missing)
}

fn is_package(view: &View, path: &str) -> bool {
    view.find(&join(path, "__init__.py")).is_some()
}

fn module_at<'v>(view: &'v View, path: &str) -> Option<Value<'v>> {
    let files = [
        join(path, "__init__.py"),
        format!("{path}.py"),
        join(path, "__init__.pyi"),
        format!("{path}.pyi"),
    ];
    files
        .iter()
        .find_map(|file| module_in(view, file))
        .or_else(|| folder_at(view, Family::Python, path))
}
