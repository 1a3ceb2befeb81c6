//! Go's packages and modules.

use super::{Value, above, folder_at, only_or_own, packages};
use crate::View;
use crate::facts::{Expr, FILE_SCOPE, Target};
use crate::language::{Family, file_name, folder, folders, join};
use crate::store::Key;
use crate::view::{DefRef, FileId};

const MANIFEST: &str = "go.mod";

pub(super) fn imported<'v>(view: &'v View, file: FileId, specifier: &str) -> Value<'v> {
    let inside = |manifest: FileId, rest: &str| {
        folder_at(view, Family::Go, &join(folder(view.path(manifest)), rest))
    };
    let in_module = |module: &str| {
        let manifest = only_or_own(view, file, &packages(view, MANIFEST, module))?;
        inside(manifest, &specifier[module.len()..])
    };
    if let Some(package) = [specifier]
        .into_iter()
        .chain(folders(specifier))
        .find_map(in_module)
    {
        return package;
    }
    match above(view, file, MANIFEST).next() {
        // The standard library's packages are imported without its name.
        Some(own) if view.manifest(own).names == ["std"] => {
            inside(own, specifier).unwrap_or(Value::Outside(0))
        }
        Some(own) if !view.manifest(own).has_replacements => Value::Outside(0),
        _ if view.has_path_part(Family::Go, file_name(specifier)) => Value::Unknown,
        _ => Value::Outside(0),
    }
}

/// The package that `file` imports without giving it a name, and that calls itself `name`.
pub(in crate::bind) fn unnamed_import<'v>(view: &'v View, file: FileId, name: &str) -> Value<'v> {
    let body = view.body(file);
    let specifiers = body
        .bound_by_name(FILE_SCOPE, "")
        .iter()
        .filter_map(|binding| match binding.target {
            Target::Import(source) if let Expr::Module(specifier) = body.expr(source) => {
                Some(body.names.get(specifier))
            }
            _ => None,
        });
    let is_likely = |specifier: &&str| {
        specifier
            .rsplit(['/', '.', '-'])
            .take(2)
            .any(|part| part == name)
    };
    let (likely, others): (Vec<&str>, Vec<&str>) = specifiers.partition(is_likely);
    let in_repository = |specifier: &&str| match imported(view, file, specifier) {
        Value::Folder(path) => package_files(view, path, name)
            .any(|it| package_of(view, it) == name)
            .then_some(Value::Folder(path)),
        _ => None,
    };
    let elsewhere = |specifier: &&str| {
        Some(imported(view, file, specifier)).filter(|it| !matches!(it, Value::Folder(_)))
    };
    let found = likely.iter().chain(&others).find_map(in_repository);
    found
        .or_else(|| likely.iter().find_map(elsewhere))
        .unwrap_or(Value::Missing)
}

/// The other files of the package of `file` that may define `name`.
pub(in crate::bind) fn own_package(view: &View, file: FileId, name: &str) -> Vec<FileId> {
    let is_seen = |&other: &FileId| {
        package_of(view, other) == package_of(view, file)
            && (is_test(view, file) || !is_test(view, other))
    };
    package_files(view, folder(view.path(file)), name)
        .filter(is_seen)
        .collect()
}

/// The files that an importer of `path` sees, and that may define `name`.
pub(in crate::bind) fn imported_package(view: &View, path: &str, name: &str) -> Vec<FileId> {
    package_files(view, path, name)
        .filter(|&file| package_of(view, file) != "main" && !is_test(view, file))
        .collect()
}

fn package_files(view: &View, path: &str, defining: &str) -> impl Iterator<Item = FileId> {
    let key = Key::defines(defining);
    let is_in = move |file: FileId| {
        folder(view.path(file)) == path && view.family(file) == Some(Family::Go)
    };
    view.under(path)
        .filter(move |&file| view.entry(file).filter.may_have(key) && is_in(file))
}

pub(crate) fn package_of(view: &View, file: FileId) -> &str {
    &view.def(DefRef::module(file)).qualified
}

fn is_test(view: &View, file: FileId) -> bool {
    view.path(file).ends_with("_test.go")
}
