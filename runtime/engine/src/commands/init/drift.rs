//! How a config differs from the one that `init` writes today.

use zurdo_compiler::{Config, Diagnostic};

use super::{CoverageTable, default_config};
use crate::{Project, Result};

/// Each is the user's choice, or has a report of its own.
const NOT_COMPARED: [&str; 3] = ["coverage", "effort_map", "providers"];

/// The keys of today's default that `config` does not set.
pub fn missing_keys(
    project: &Project,
    config: &Config,
    coverage: &CoverageTable,
) -> Result<Vec<String>> {
    let mut compiler = project.compiler();
    compiler.set_config(Some(
        default_config(&Config::default().roles.executor, coverage)?.as_bytes(),
    ));
    let default = compiler.config().config.unwrap_or_default();
    let keys: Vec<&str> = default.declared_keys().collect();
    let is_leaf = |key: &&str| {
        !keys.iter().any(|other| {
            other
                .strip_prefix(key)
                .is_some_and(|it| it.starts_with('.'))
        })
    };
    let is_compared =
        |key: &&str| !NOT_COMPARED.contains(&key.split('.').next().unwrap_or_default());
    let missing = keys
        .iter()
        .copied()
        .filter(is_leaf)
        .filter(is_compared)
        .filter(|key| !config.is_declared(key));
    Ok(missing.map(str::to_owned).collect())
}

/// Whether it is about a key that zurdo does not know, or no longer reads.
pub fn is_drift(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.code, "unknown-config-key" | "retired-config-key")
}
