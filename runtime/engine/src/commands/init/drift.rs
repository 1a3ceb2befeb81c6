//! How a config differs from the one that `init` writes today.

use zurdo_compiler::{Config, Diagnostic};

use super::{CoverageTable, default_config};
use crate::{Project, Result};

/// Each of these tables is the user's choice, or has a report of its own.
const NOT_COMPARED: [&str; 3] = ["coverage", "effort_map", "providers"];

/// The keys of today's default that `config` does not set.
pub fn missing_keys(
    project: &Project,
    config: &Config,
    coverage: &CoverageTable,
) -> Result<Vec<String>> {
    let text = default_config(&Config::default().roles.executor, coverage)?;
    let mut compiler = project.with_layers(Vec::new()).compiler();
    compiler.set_config(Some(text.as_bytes()));
    let default = compiler.config().config.unwrap_or_default();
    let keys: Vec<&str> = default.declared_keys().collect();
    let mut missing = Vec::new();
    for &key in &keys {
        let top_table = key.split('.').next().unwrap_or_default();
        let prefix = format!("{key}.");
        let is_table = keys.iter().any(|other| other.starts_with(&prefix));
        if !is_table && !NOT_COMPARED.contains(&top_table) && !config.is_declared(key) {
            missing.push(key.to_owned());
        }
    }
    Ok(missing)
}

/// Whether it is about a key that zurdo does not know, or no longer reads.
pub fn is_drift(diagnostic: &Diagnostic) -> bool {
    matches!(diagnostic.code, "unknown-config-key" | "retired-config-key")
}
