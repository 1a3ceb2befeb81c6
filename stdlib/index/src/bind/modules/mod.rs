//! From the text of an import to a file or a folder. These depend on paths and manifests, and on no binding.

pub(crate) mod go;
mod python;
pub(crate) mod rust;
mod script;

use super::Value;
use crate::View;
use crate::facts::{Kind, Space, UNKNOWN};
use crate::language::{Family, file_name, folder, folders, join};
use crate::store::Key;
use crate::view::{DefRef, FileId};

pub(super) fn imported<'v>(
    view: &'v View,
    family: Family,
    file: FileId,
    specifier: &str,
) -> Value<'v> {
    match family {
        Family::Rust => rust::external_crate(view, file, specifier).or(|| Value::Unknown),
        Family::Python => python::imported(view, file, specifier),
        Family::Go => go::imported(view, file, specifier),
        Family::Script => script::imported(view, file, specifier),
    }
}

/// The module below `module` that only the layout of the files speaks of.
pub(super) fn child<'v>(
    view: &'v View,
    family: Family,
    module: Value<'v>,
    name: &str,
    space: Space,
) -> Value<'v> {
    match family {
        Family::Rust if space.meets(Space::TYPE) => rust::undeclared_child(view, module, name),
        Family::Python => python::child(view, module, name),
        _ => Value::Missing,
    }
}

/// Rust's `mod name;` and the file that it names are one module.
pub(crate) fn canonical(view: &View, at: DefRef) -> Value<'_> {
    let def = view.def(at);
    let is_declaration = def.kind == Kind::Module && def.value != UNKNOWN;
    if is_declaration {
        rust::submodule(view, at).or(|| Value::Def(at))
    } else {
        Value::Def(at)
    }
}

fn module_in(view: &View, path: &str) -> Option<Value<'static>> {
    view.find(path).map(|file| Value::Def(DefRef::module(file)))
}

/// The folder at `path`, if it has source of `family` at any depth.
fn folder_at<'v>(view: &'v View, family: Family, path: &str) -> Option<Value<'v>> {
    let file = view
        .under(path)
        .find(|&file| view.family(file) == Some(family))?;
    Some(Value::Folder(&view.path(file)[..path.len()]))
}

/// The files called `name` in the folders above `file`, nearest first.
fn above(view: &View, file: FileId, name: &str) -> impl Iterator<Item = FileId> {
    folders(view.path(file)).filter_map(move |folder| view.find(&join(folder, name)))
}

/// The manifests called `manifest` that are for `package`.
fn packages(view: &View, manifest: &str, package: &str) -> Vec<FileId> {
    let is_it = |&file: &FileId| {
        file_name(view.path(file)) == manifest
            && view.manifest(file).names.iter().any(|name| name == package)
    };
    view.files_with(Key::package(package))
        .filter(is_it)
        .collect()
}

/// Of several copies of a package, the one that `file` is in.
fn only_or_own(view: &View, file: FileId, manifests: &[FileId]) -> Option<FileId> {
    let is_around = |manifest: &FileId| view.under(folder(view.path(*manifest))).contains(&file);
    match manifests {
        [only] => Some(*only),
        _ => manifests
            .iter()
            .copied()
            .filter(is_around)
            .max_by_key(|&manifest| view.path(manifest).len()),
    }
}
