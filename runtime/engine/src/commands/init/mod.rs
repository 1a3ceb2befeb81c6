//! `zurdo init`: a commented config to start from.

mod agents;
mod drift;

use std::fs;

use serde_json::json;
use zurdo_checks::suite::write_reporters;
use zurdo_compiler::CONFIG_PATH;

use crate::error::Writing;
pub use crate::project::detect::{
    CoverageTable, IntegrityTable, Tables, coverage_table, integrity_table, tables,
};
pub use crate::project::write_ignore_file;
use crate::{Cause, Error, Project, Result, template};
pub use agents::{personal_config, provider_names, usual_provider};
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
    let mut providers = agents::presets();
    let names = provider_names().join(", ");
    providers.retain(|preset| preset.kind.is_none() || preset.name == executor);
    let Some(chosen) = providers.iter().find(|preset| preset.name == executor) else {
        let help =
            format!("choose one of {names}; for any other program, see `kind` in the config");
        return Err(Error::new(
            Cause::Usage,
            format!("`{executor}` is not a built-in provider"),
            help,
        ));
    };
    let built_in = providers.iter().map(|preset| preset.name.as_str());
    let values = json!({
        "executor": executor,
        "other": providers.iter().find(|it| it.name != executor).map(|it| &it.name),
        "analyzer_model": chosen.efforts.first().map(|(_, model)| model),
        "provider_names": Vec::from_iter(built_in).join(", "),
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
