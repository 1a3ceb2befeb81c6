//! Rust's tree of modules, and the crates of a workspace.

use super::{Value, above, folder_at, module_in, only_or_own, packages};
use crate::View;
use crate::facts::{Expr, FILE, Kind, UNKNOWN};
use crate::language::{Family, file_name, folder, join, module_of, stem};
use crate::store::Key;
use crate::view::{DefRef, FileId};

const MANIFEST: &str = "Cargo.toml";
const BUILT_IN_CRATES: [&str; 5] = ["std", "core", "alloc", "proc_macro", "test"];
const PRELUDE: &str = "AsMut AsRef Box Clone Default Drop Eq Extend From FromIterator Into IntoIterator Iterator \
    Option Ord PartialEq PartialOrd Result String ToOwned ToString TryFrom TryInto Vec \
    bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize";
/// `#[path]` can make a module its own ancestor.
const MAX_ANCESTORS: usize = 64;

/// The file that `mod name;` names.
pub(crate) fn submodule(view: &View, declaration: DefRef) -> Value<'_> {
    let (def, body, path) = (
        view.def(declaration),
        view.body(declaration.file),
        view.path(declaration.file),
    );
    let Expr::Submodule {
        path: attribute, ..
    } = body.expr(def.value)
    else {
        return Value::Missing;
    };
    let inline = def
        .qualified
        .rsplit_once("::")
        .map_or(String::new(), |(outer, _)| outer.replace("::", "/"));
    let find = |base: &str| match attribute {
        Some(attribute) => module_in(view, &join(&join(base, &inline), body.names.get(attribute))),
        None => file_for(view, &join(&join(base, &inline), def.name())),
    };
    // A file that was itself named by a `#[path]` keeps its children beside it.
    let below = (attribute.is_none() || !inline.is_empty())
        .then(|| find(children_folder(view, declaration.file)));
    below
        .flatten()
        .or_else(|| find(folder(path)))
        .unwrap_or(Value::Missing)
}

/// A module that a macro declares, or that nothing does.
pub(super) fn undeclared_child<'v>(view: &'v View, module: Value<'v>, name: &str) -> Value<'v> {
    let path = match module {
        Value::Def(DefRef { file, def: FILE }) => join(children_folder(view, file), name),
        Value::Folder(folder) => join(folder, name),
        _ => return Value::Missing,
    };
    file_for(view, &path)
        .or_else(|| folder_at(view, Family::Rust, &path))
        .unwrap_or(Value::Missing)
}

/// `inner`, and the modules around it up to the root of its crate.
pub(crate) fn ancestry<'v>(view: &'v View, inner: Value<'v>) -> impl Iterator<Item = Value<'v>> {
    let parent = move |module: &Value<'v>| match *module {
        Value::Def(DefRef { file, def: FILE }) => parent_of_file(view, file),
        Value::Def(at) => view
            .ancestry(at)
            .skip(1)
            .find(|&outer| view.def(outer).kind == Kind::Module)
            .map(Value::Def),
        Value::Folder(path) if !is_source_root(view, path) => Some(owner_of(view, folder(path))),
        _ => None,
    };
    std::iter::successors(Some(inner), parent).take(MAX_ANCESTORS)
}

fn parent_of_file(view: &View, file: FileId) -> Option<Value<'_>> {
    let path = view.path(file);
    let declarations = view
        .files_with(Key::declares_module(module_of(path)))
        .flat_map(|other| {
            let defs = view.defs(other).iter().enumerate();
            let declared = defs.filter(|(_, def)| def.kind == Kind::Module && def.value != UNKNOWN);
            declared.map(move |(def, _)| DefRef {
                file: other,
                def: def as u32,
            })
        });
    let may_name_it = |at: &DefRef| match view.body(at.file).expr(view.def(*at).value) {
        Expr::Submodule { path: None, .. } => view.def(*at).name() == module_of(path),
        _ => true,
    };
    // Without a `#[path]` that climbs, a module's file lies under the folder of its parent's.
    let (near, far): (Vec<DefRef>, Vec<DefRef>) =
        declarations.partition(|at| path.starts_with(folder(view.path(at.file))));
    let is_it =
        |at: &DefRef| may_name_it(at) && submodule(view, *at) == Value::Def(DefRef::module(file));
    let is_beside =
        |at: &DefRef| above(view, at.file, MANIFEST).next() == above(view, file, MANIFEST).next();
    match near
        .into_iter()
        .chain(far.into_iter().filter(is_beside))
        .find(is_it)
    {
        Some(declaration) => Some(Value::Def(view.parent(declaration))),
        None if is_crate_root(view, file) => None,
        None => Some(owner_of(
            view,
            if stem(path) == "mod" {
                folder(folder(path))
            } else {
                folder(path)
            },
        )),
    }
}

/// The module whose children are in `path`.
fn owner_of<'v>(view: &'v View, path: &'v str) -> Value<'v> {
    let root = || {
        ["lib.rs", "main.rs"]
            .iter()
            .find_map(|name| module_in(view, &join(path, name)))
    };
    root()
        .or_else(|| file_for(view, path))
        .unwrap_or(Value::Folder(path))
}

fn file_for(view: &View, module: &str) -> Option<Value<'static>> {
    module_in(view, &format!("{module}.rs")).or_else(|| module_in(view, &join(module, "mod.rs")))
}

fn children_folder(view: &View, file: FileId) -> &str {
    let path = view.path(file);
    if stem(path) == "mod" || is_crate_root(view, file) {
        folder(path)
    } else {
        &path[..path.len() - ".rs".len()]
    }
}

/// What other crates call the library of the package that `file` is in, and the folder of its root.
pub(crate) fn library_of(view: &View, file: FileId) -> Option<(&str, String)> {
    let own = above(view, file, MANIFEST).next()?;
    let (name, root) = (
        view.manifest(own).names.first()?,
        view.manifest(own).entries.first()?,
    );
    Some((name, join(folder(view.path(own)), folder(root))))
}

fn is_source_root(view: &View, path: &str) -> bool {
    path.is_empty() || file_name(path) == "src" || view.find(&join(path, MANIFEST)).is_some()
}

fn is_crate_root(view: &View, file: FileId) -> bool {
    let path = view.path(file);
    if matches!(stem(path), "lib" | "main") {
        return true;
    }
    let manifest = above(view, file, MANIFEST).next();
    let package = manifest.map_or("", |manifest| folder(view.path(manifest)));
    let inside = path[package.len()..].trim_start_matches('/');
    let mut named = manifest
        .map(|it| view.manifest(it))
        .into_iter()
        .flat_map(|it| it.entries.iter().chain(&it.programs));
    inside == "build.rs"
        || matches!(folder(inside), "src/bin" | "tests" | "examples" | "benches")
        || named.any(|root| root.trim_start_matches("./") == inside)
}

/// What the first segment of a path means when no scope has it.
pub(in crate::bind) fn beyond_scopes<'v>(view: &'v View, file: FileId, name: &str) -> Value<'v> {
    if PRELUDE.split(' ').any(|known| known == name) {
        Value::Outside(1)
    } else {
        external_crate(view, file, name)
    }
}

pub(in crate::bind) fn external_crate<'v>(view: &'v View, file: FileId, name: &str) -> Value<'v> {
    if BUILT_IN_CRATES.contains(&name) {
        return Value::Outside(0);
    }
    let library = |manifest: FileId| {
        let root = view.manifest(manifest).entries.first();
        root.and_then(|root| module_in(view, &join(folder(view.path(manifest)), root)))
            .unwrap_or(Value::Unknown)
    };
    let dependency_in = |manifest: FileId| {
        let mut dependencies = view.manifest(manifest).dependencies.iter();
        dependencies
            .find(|it| it.name == name && !it.is_from_workspace)
            .map(|dependency| (manifest, dependency))
    };
    let Some(own) = above(view, file, MANIFEST).next() else {
        return Value::Missing;
    };
    let is_inherited = view
        .manifest(own)
        .dependencies
        .iter()
        .any(|it| it.name == name && it.is_from_workspace);
    let declared = above(view, file, MANIFEST)
        .take(if is_inherited { usize::MAX } else { 1 })
        .find_map(dependency_in);
    let Some((manifest, dependency)) = declared else {
        // The package's own library, or one whose name differs from its package's.
        return only_or_own(view, file, &packages(view, MANIFEST, name))
            .map_or(Value::Missing, library);
    };
    let path = dependency
        .path
        .as_ref()
        .map(|path| join(&join(folder(view.path(manifest)), path), MANIFEST));
    match path.and_then(|path| view.find(&path)) {
        Some(manifest) => library(manifest),
        None if packages(view, MANIFEST, &dependency.package).is_empty() => Value::Outside(0),
        // A `[patch]` may lead to the copy in the repository.
        None => Value::Unknown,
    }
}
