//! What a file's filter answers yes to.

use rustc_hash::FxHashSet;

use crate::facts::{Body, Def, Expr, Kind, Manifest};
use crate::language::module_of;
use crate::store::Key;

pub(crate) fn of_source(defs: &[Def], body: &Body) -> Vec<Key> {
    let mut names: Vec<_> = body.sites.iter().map(|site| site.name).collect();
    names.sort_unstable();
    names.dedup();
    let mut keys: Vec<Key> = names
        .into_iter()
        .map(|name| Key::mentions(body.names.get(name)))
        .collect();
    let aliases: FxHashSet<&str> = defs
        .iter()
        .filter(|def| matches!(def.kind, Kind::Alias | Kind::Type))
        .map(|def| &*def.qualified)
        .collect();
    for def in defs {
        keys.extend(
            def.owner_name()
                .filter(|owner| aliases.contains(owner))
                .map(|_| Key::attaches_to_alias(def.name())),
        );
        keys.push(Key::defines(def.name()));
        keys.extend(
            def.owner_name()
                .map(|owner| Key::attaches(owner, def.name())),
        );
        if let Expr::Submodule { path, .. } = body.expr(def.value) {
            keys.push(Key::declares_module(
                path.map_or(def.name(), |path| module_of(body.names.get(path))),
            ));
        }
    }
    for binding in &body.bindings {
        let Some(origin) = body.origin(binding, defs) else {
            continue;
        };
        keys.push(if body.is_inner(binding.scope) {
            Key::mentions(origin)
        } else {
            Key::renames(origin)
        });
    }
    keys.extend(body.pointer_traits.first().map(|_| Key::extends_pointers()));
    keys
}

pub(crate) fn of_manifest(manifest: &Manifest) -> Vec<Key> {
    manifest
        .names
        .iter()
        .map(|name| Key::package(name))
        .collect()
}
