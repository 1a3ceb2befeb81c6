//! The agents that `init` can set up.

use serde::Serialize;
use zurdo_compiler::{Config, Origin, ProviderKind, Setting};

use crate::Project;

#[derive(Serialize)]
pub(super) struct Preset {
    pub name: String,
    /// `None` for a built-in provider, which needs no `kind`.
    pub kind: Option<&'static str>,
    cli: String,
    extra_args: &'static [&'static str],
    pub efforts: Vec<(String, String)>,
}

/// In the order in which `init` looks for them.
pub(super) fn presets() -> Vec<Preset> {
    let mut defaults = Config::default();
    let mut presets = Vec::new();
    for (name, provider) in std::mem::take(&mut defaults.providers) {
        let efforts = defaults.effort_map.shift_remove(&name);
        presets.push(Preset {
            name,
            kind: None,
            cli: provider.cli,
            extra_args: &[],
            efforts: efforts.into_iter().flatten().collect(),
        });
    }
    presets.push(gemini());
    presets
}

/// The models are those that Gemini CLI 0.72.0 lists.
fn gemini() -> Preset {
    let efforts = [
        ("low", "gemini-3.5-flash-lite"),
        ("medium", "gemini-3.8-flash"),
        ("high", "gemini-3.1-pro-preview"),
    ];
    Preset {
        name: "gemini".to_owned(),
        kind: Some(ProviderKind::Acp.name()),
        cli: "gemini".to_owned(),
        // A job's copy of the tree is a folder that the user has never been asked to trust.
        extra_args: &["--acp", "--skip-trust"],
        efforts: efforts
            .map(|(label, model)| (label.to_owned(), model.to_owned()))
            .into(),
    }
}

/// The names that `init --provider` takes.
pub fn provider_names() -> Vec<String> {
    presets().into_iter().map(|preset| preset.name).collect()
}

/// The one that the user's own config names, or else the first whose program is installed.
pub fn usual_provider(project: &Project) -> Option<String> {
    let own = project
        .config_from(Some(b""))
        .map(|(config, _)| config.settings());
    let is_choice = |it: &Setting| it.origin == Origin::User && it.key == "roles.executor.provider";
    if let Some(setting) = own.unwrap_or_default().into_iter().find(is_choice)
        && let Some(name) = provider_names()
            .into_iter()
            .find(|it| setting.value.as_str() == Some(it))
    {
        return Some(name);
    }
    let is_installed = |preset: &Preset| project.workspace().find_program(&preset.cli).is_some();
    Some(presets().into_iter().find(is_installed)?.name)
}

/// The lines of a personal config that make `provider` the executor.
pub fn personal_config(provider: &str) -> String {
    let mut text = format!("roles.executor.provider = \"{provider}\"\n");
    for preset in presets().iter().filter(|it| it.name == provider) {
        let Some(kind) = preset.kind else {
            continue;
        };
        let Preset {
            cli, extra_args, ..
        } = preset;
        text += &format!(
            "providers.{provider} = {{ kind = {kind:?}, cli = {cli:?}, extra_args = {extra_args:?} }}\n"
        );
        for (label, model) in &preset.efforts {
            text += &format!("effort_map.{provider}.{label} = {model:?}\n");
        }
    }
    text
}
