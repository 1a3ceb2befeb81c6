//! `zurdo init`: a commented config to start from.

mod drift;

use std::fs;

use serde_json::json;
use zurdo_checks::suite::write_reporters;
use zurdo_compiler::{CONFIG_PATH, Config};

use crate::error::Writing;
pub use crate::project::detect::{
    CoverageTable, IntegrityTable, Tables, coverage_table, integrity_table, tables,
};
pub use crate::project::write_ignore_file;
use crate::{Cause, Error, Project, Result, template};
pub use drift::{is_drift, missing_keys};

/// The text of the config that `init` writes, with `executor` doing the tasks.
pub fn project_config(executor: &str, tables: &Tables) -> Result<String> {
    let mut texts = vec![tables.integrity.text.as_str(), &tables.coverage.text];
    if !tables.isolation.is_empty() {
        texts.push(&tables.isolation);
    }
    config_with(executor, &texts)
}

/// The same config without `[integrity]` and `[isolation]`.
pub fn default_config(executor: &str, coverage: &CoverageTable) -> Result<String> {
    config_with(executor, &[&coverage.text])
}

fn config_with(executor: &str, tables: &[&str]) -> Result<String> {
    let defaults = Config::default();
    let Some(efforts) = defaults.effort_map.get(executor) else {
        let known: Vec<&str> = defaults.effort_map.keys().map(String::as_str).collect();
        let help = format!(
            "choose one of {}; for any other program, see `kind` in the config",
            known.join(", ")
        );
        return Err(Error::new(
            Cause::Usage,
            format!("`{executor}` is not a built-in provider"),
            help,
        ));
    };
    let mut providers = Vec::new();
    for provider in defaults.providers.values() {
        let efforts: Vec<_> = match defaults.effort_map.get(&provider.name) {
            Some(efforts) => efforts.iter().collect(),
            None => Vec::new(),
        };
        providers.push(json!({"name": provider.name, "cli": provider.cli, "efforts": efforts}));
    }
    let names: Vec<&str> = defaults.providers.keys().map(String::as_str).collect();
    let values = json!({
        "executor": executor,
        "analyzer_model": efforts.values().next(),
        "provider_names": names.join(", "),
        "providers": providers,
        "tables": tables,
    });
    Ok(template::render(
        include_str!("../../../templates/config.toml"),
        &values,
    ))
}

/// Writes the config, over any that is there, and the reporter scripts that its commands name.
pub fn write_config(project: &Project, text: &str) -> Result<()> {
    write_ignore_file(project)?;
    write_reporters(text, project.root()).writing(".zurdo/reporters".as_ref())?;
    fs::write(project.config_path(), text).writing(CONFIG_PATH.as_ref())
}
