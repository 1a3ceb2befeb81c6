//! `zurdo init`: a commented config to start from.

mod coverage;
mod drift;

use std::fs;

use serde_json::json;
use zurdo_compiler::{CONFIG_PATH, Config};
use zurdo_host::Interrupts;

use crate::error::Writing;
use crate::{Cause, Error, Project, Result, template};
pub use coverage::{CoverageTable, coverage_table};
pub use drift::{is_drift, missing_keys};

const IGNORE_FILE: &str =
    "# Run state is local, and transcripts can hold secrets.\n*\n!.gitignore\n!config.toml\n";

/// The error for a config without `[coverage]`, with a table to paste.
pub(crate) fn missing_coverage(project: &Project) -> Error {
    // Nothing is written, so a signal may simply end the process.
    let help = coverage_table(project, &Interrupts::default()).map(|table| {
        format!(
            "add this to {CONFIG_PATH}; `enabled = false` is all that it takes to go without the gate:\n\n{}",
            table.text.trim()
        )
    });
    let refusal = |help| {
        Error::new(
            Cause::MissingConfig,
            "the config has no `[coverage]` table, which `run` needs",
            help,
        )
    };
    help.map_or_else(|error| error, refusal)
}

/// The text of the default config, with `executor` doing the tasks.
pub fn default_config(executor: &str, coverage: &CoverageTable) -> Result<String> {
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
    let providers = defaults.providers.values().map(|provider| {
        let efforts: Vec<_> = defaults
            .effort_map
            .get(&provider.name)
            .into_iter()
            .flatten()
            .collect();
        json!({"name": provider.name, "cli": provider.cli, "efforts": efforts})
    });
    let names: Vec<&str> = defaults.providers.keys().map(String::as_str).collect();
    let values = json!({
        "executor": executor,
        "analyzer_model": efforts.values().next(),
        "provider_names": names.join(", "),
        "providers": providers.collect::<Vec<_>>(),
        "coverage": coverage.text,
    });
    Ok(template::render(
        include_str!("../../templates/config.toml"),
        &values,
    ))
}

/// Writes the config, over any that is there.
pub fn write_config(project: &Project, text: &str) -> Result<()> {
    write_ignore_file(project)?;
    fs::write(project.config_path(), text).writing(CONFIG_PATH.as_ref())
}

/// Keeps state out of git without touching the repository's own `.gitignore`. An existing file is left alone.
pub fn write_ignore_file(project: &Project) -> Result<()> {
    let folder = project.root().join(".zurdo");
    fs::create_dir_all(&folder).writing(&folder)?;
    let path = folder.join(".gitignore");
    if path.exists() {
        Ok(())
    } else {
        fs::write(&path, IGNORE_FILE).writing(&path)
    }
}
