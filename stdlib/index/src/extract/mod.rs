//! A file's text to its facts. Each language has a walker; none looks at another file.

mod builder;
mod go;
pub(crate) mod keys;
mod manifests;
mod python;
mod python_assignments;
mod python_definitions;
mod python_types;
mod rust;
mod rust_imports;
mod rust_items;
mod rust_macros;
mod rust_types;
mod script;
mod script_classes;
mod script_declarations;
mod script_modules;
mod script_variables;
mod syntax;

use std::borrow::Cow;
use std::io;

use builder::Builder;
use rustc_hash::FxHashSet;
use syntax::{Grammar, Tree};

use crate::facts::{Body, Def, Role};
use crate::language::{Family, module_of};
use crate::store::{Entry, Filter, Pack, Skip};
use crate::{Language, Settings, lines};

/// Changes with the settings and the code that decide what is stored, so that nobody has to remember to raise it.
pub(crate) fn version(settings: &Settings) -> u64 {
    let settings = format!("{} {settings:?}", env!("CARGO_PKG_VERSION"));
    let sources: [&[u8]; _] = [
        settings.as_bytes(),
        include_bytes!("../facts.rs"),
        include_bytes!("../language.rs"),
        include_bytes!("../lines.rs"),
        include_bytes!("../repair.rs"),
        include_bytes!("../store/catalog.rs"),
        include_bytes!("../store/filter.rs"),
        include_bytes!("../store/pack.rs"),
        include_bytes!("builder.rs"),
        include_bytes!("go.rs"),
        include_bytes!("keys.rs"),
        include_bytes!("manifests.rs"),
        include_bytes!("mod.rs"),
        include_bytes!("python.rs"),
        include_bytes!("python_assignments.rs"),
        include_bytes!("python_definitions.rs"),
        include_bytes!("python_types.rs"),
        include_bytes!("rust.rs"),
        include_bytes!("rust_imports.rs"),
        include_bytes!("rust_items.rs"),
        include_bytes!("rust_macros.rs"),
        include_bytes!("rust_types.rs"),
        include_bytes!("script.rs"),
        include_bytes!("script_classes.rs"),
        include_bytes!("script_declarations.rs"),
        include_bytes!("script_modules.rs"),
        include_bytes!("script_variables.rs"),
        include_bytes!("syntax.rs"),
    ];
    sources.iter().fold(0, |seed, source| {
        xxhash_rust::xxh3::xxh3_64_with_seed(source, seed)
    })
}

/// Appends the facts of a source file or a manifest to `pack`.
pub(crate) fn digest(path: &str, text: &str, pack: &Pack) -> io::Result<Entry> {
    let Some(language) = Language::of(path) else {
        let manifest = manifests::manifest(path, text);
        let filter = Filter::new(keys::of_manifest(&manifest));
        return Ok(Entry {
            head: pack.store(&manifest)?,
            body: pack.store(&())?,
            filter,
            ..Entry::default()
        });
    };
    let Some((defs, body)) = source(path, language, text) else {
        return Ok(Entry {
            skipped: Some(Skip::TooSlow),
            ..Entry::default()
        });
    };
    Ok(Entry {
        head: pack.store(&defs)?,
        body: pack.store(&body)?,
        filter: Filter::new(keys::of_source(&defs, &body)),
        definitions: defs.len() as u32,
        references: body.sites.len() as u32,
        calls: body
            .sites
            .iter()
            .filter(|site| site.role == Role::Call)
            .count() as u32,
        ..Entry::default()
    })
}

/// `None` if the parser gave up.
pub(crate) fn source(path: &str, language: Language, source: &str) -> Option<(Vec<Def>, Body)> {
    let parsed = match language {
        Language::Rust => rust_macros::as_plain_calls(source),
        Language::Python => lines::with_line_feeds(source.as_bytes()),
        _ => Cow::Borrowed(source.as_bytes()),
    };
    let tree = Tree::parse(Grammar::of(language, path), source, &parsed)?;
    let builder = Builder::new(source, module_of(path));
    let mut builder = match language.family() {
        Family::Rust => rust::walk(builder, tree.root(), source),
        Family::Python => python::walk(builder, tree.root()),
        Family::Go => go::walk(builder, tree.root()),
        Family::Script => script::walk(builder, tree.root()),
    };
    // A walker passes over an error in a place where it expects none, but the names in it may still be uses.
    let mut end = 0;
    for error in tree
        .root()
        .descendants()
        .filter(|node| node.kind() == "ERROR")
    {
        if error.start() >= end {
            end = error.end();
            builder.opaque(error);
        }
    }
    if end > 0 {
        let mut seen = FxHashSet::default();
        builder.body.sites.retain(|it| {
            it.role != Role::Opaque || seen.insert((it.position.line, it.position.column))
        });
    }
    Some(builder.finish())
}
