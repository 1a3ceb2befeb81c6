//! Rust files that are built only for tests, as `#[cfg(test)] mod support;` makes one.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use zurdo_host::git::TreeFiles;

use super::changes::texts;
use super::roles;

/// Those of `paths` that are such a module of the tree, or are inside one.
pub(super) fn among<'a>(
    files: &TreeFiles,
    paths: impl IntoIterator<Item = &'a String>,
) -> io::Result<BTreeSet<String>> {
    let mut declarations = BTreeMap::new();
    for path in paths {
        if roles::extension(path) == "rs" && files.contains(path) {
            declarations.insert(path, places_that_may_declare(path));
        }
    }
    if declarations.is_empty() {
        return Ok(BTreeSet::new());
    }
    let parents = declarations.values().flatten().map(|it| it.0.as_str());
    let parents: BTreeSet<&str> = parents.filter(|it| files.contains(it)).collect();
    let mut declared = BTreeSet::new();
    for (parent, text) in texts(files, parents)? {
        for name in zurdo_source::test_modules(&parent, &text) {
            declared.insert((parent.clone(), name));
        }
    }
    declarations.retain(|_, places| places.iter().any(|it| declared.contains(it)));
    Ok(declarations.into_keys().cloned().collect())
}

/// For the module and each one around it, a file that could declare it, and its name.
fn places_that_may_declare(path: &str) -> Vec<(String, String)> {
    let mut module = path.trim_end_matches(".rs").trim_end_matches("/mod");
    let mut places = Vec::new();
    while let Some((folder, name)) = module.rsplit_once('/') {
        for ending in [".rs", "/mod.rs", "/lib.rs", "/main.rs"] {
            places.push((format!("{folder}{ending}"), name.to_owned()));
        }
        module = folder;
    }
    places
}
