//! Manifests and lock files. A change to one may change what has to be installed.

use std::sync::LazyLock;

use zurdo_compiler::Glob;
use zurdo_host::git::{TreeId, Trees};

use super::globs::any_covers;
use crate::{Error, Result};

const NAMES: [&str; 8] = [
    "Cargo.{toml,lock}",
    "go.{mod,sum,work}",
    "{package,package-lock,deno,composer}.json",
    "{pnpm-lock,pnpm-workspace}.yaml",
    "{yarn,bun,uv,poetry,Pipfile,Gemfile,composer}.lock",
    "{pyproject.toml,setup.py,setup.cfg,requirements*.txt,Pipfile}",
    "{pom.xml,build.gradle,build.gradle.kts,settings.gradle,settings.gradle.kts}",
    "{Gemfile,mix.exs,Package.swift,*.csproj}",
];

static GLOBS: LazyLock<[Glob; 8]> =
    LazyLock::new(|| NAMES.map(|name| Glob::new(&format!("**/{name}")).expect("valid globs")));

pub(crate) fn is_manifest(path: &str) -> bool {
    any_covers(&*GLOBS, path)
}

pub(crate) fn differ(trees: &Trees, from: &TreeId, to: &TreeId) -> Result<bool> {
    let changed = trees
        .changed_paths(from, to)
        .map_err(Error::without_baseline)?;
    Ok(changed.iter().any(|path| is_manifest(path)))
}
