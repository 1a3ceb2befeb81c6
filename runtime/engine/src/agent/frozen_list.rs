//! The frozen paths that a prompt names.

use zurdo_checks::DiskTree;
use zurdo_compiler::{Config, Glob, Task, Tree};
use zurdo_host::Workspace;

use crate::project::globs::{Unprotected, frozen_for};

/// For the paths that are protected by default: a word of the path, and how the files end that it
/// could bear on.
const ECOSYSTEMS: [(&str, &[&str]); 4] = [
    ("cargo", &[".rs", "Cargo.toml"]),
    ("rust-toolchain", &[".rs", "Cargo.toml"]),
    ("npmrc", &["package.json"]),
    ("pytest", &[".py", "pyproject.toml"]),
];

/// All that is frozen, without the defaults that `May-change` opens or that are another language's.
pub(super) fn that_apply(task: &Task, config: &Config, workspace: &Workspace) -> Vec<Glob> {
    let unprotected = Unprotected::for_task(task, config);
    let mut globs = frozen_for(task, config);
    globs.retain(|glob| !unprotected.covers(glob.as_str()));
    if config.enabled_integrity().is_none() {
        return globs;
    }
    let files = DiskTree::new(workspace).files("").unwrap_or_default();
    let has_any = |endings: &[&str]| {
        files
            .iter()
            .any(|path| endings.iter().any(|ending| path.as_str().ends_with(ending)))
    };
    let has_project =
        ECOSYSTEMS.iter().any(|(_, endings)| has_any(endings)) || has_any(&["go.mod", ".java"]);
    // In an empty folder any of them may come to apply.
    if has_project {
        globs.retain(|glob| {
            let is_named =
                task.frozen.contains(glob) || config.verification.protected_paths.contains(glob);
            let is_foreign = |(word, endings): &(&str, &[&str])| {
                glob.as_str().contains(word) && !has_any(endings)
            };
            is_named || !ECOSYSTEMS.iter().any(is_foreign)
        });
    }
    globs
}
