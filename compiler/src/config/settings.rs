//! Each value in force, with where it comes from.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toml::Value;
use toml::de::{DeTable, ValueDeserializer};

use super::merge::Part;
use super::table::dotted;
use super::{CONFIG_PATH, Config, LANGUAGES, Origin, Provider};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// Dotted, as TOML writes it.
    pub key: String,
    pub value: Value,
    pub origin: Origin,
    /// The file or the flag. `None` for a default.
    pub source: Option<String>,
}

impl Config {
    /// Every key that has a value, sorted.
    pub fn settings(&self) -> Vec<Setting> {
        let mut all = BTreeMap::new();
        for (key, value) in values(self) {
            let setting = Setting {
                key: key.clone(),
                value,
                origin: Origin::Default,
                source: None,
            };
            all.insert(key, setting);
        }
        for setting in &self.written {
            all.insert(setting.key.clone(), setting.clone());
        }
        all.into_values().collect()
    }

    /// The settings of the user's own file for which the repository's has another value.
    pub fn overruled(&self) -> Vec<&Setting> {
        let is_overruled = |own: &&Setting| {
            let in_force = self.written.iter().find(|it| it.key == own.key);
            in_force.is_some_and(|it| it.origin == Origin::Repository && it.value != own.value)
        };
        self.of_user.iter().filter(is_overruled).collect()
    }

    /// The file or the flag in which to change `key`, or the keys of that table.
    pub fn source_of(&self, key: &str) -> &str {
        let prefix = format!("{key}.");
        let within = self
            .written
            .iter()
            .filter(|it| it.key == key || it.key.starts_with(&prefix));
        let strongest = within.max_by_key(|it| it.origin);
        strongest
            .and_then(|it| it.source.as_deref())
            .unwrap_or(CONFIG_PATH)
    }
}

/// The values of the merged layers, but for those under keys that zurdo does not read.
pub(super) fn written(
    table: &DeTable<'_>,
    parts: &[Part],
    known: &BTreeSet<String>,
) -> Vec<Setting> {
    let mut settings = Vec::new();
    let mut tables = vec![(String::new(), String::new(), table)];
    while let Some((path, shown, table)) = tables.pop() {
        for (name, value) in table {
            let path = dotted(&path, name.get_ref());
            let key = dotted(&shown, &quoted(name.get_ref()));
            if !known.contains(&path) {
                continue;
            }
            if let Some(inner) = value.get_ref().as_table() {
                tables.push((path, key, inner));
            } else if let Some(part) = parts.iter().find(|it| it.holds(value.span().into()))
                && let Ok(value) = Value::deserialize(ValueDeserializer::from(value.clone()))
            {
                settings.push(Setting {
                    key,
                    value,
                    origin: part.origin,
                    source: Some(part.source.path().to_owned()),
                });
            }
        }
    }
    settings
}

fn quoted(name: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if !name.is_empty() && name.chars().all(is_bare) {
        return name.to_owned();
    }
    Value::from(name).to_string()
}

fn whole(number: impl TryInto<i64>) -> Value {
    Value::Integer(number.try_into().unwrap_or(i64::MAX))
}

fn seconds(duration: Duration) -> Value {
    whole(duration.as_secs())
}

/// The config's word for a choice, which is the variant's name in lower case.
fn word(choice: impl std::fmt::Debug) -> Value {
    format!("{choice:?}").to_lowercase().into()
}

/// The value of each key that has a default. A list that is empty by default is shown as empty,
/// since any other value of it has been written.
#[rustfmt::skip]
fn values(config: &Config) -> Vec<(String, Value)> {
    let Config { roles, defaults, timeouts, retry, verification, lumen, vela, mcp, reason, pricing, .. } = config;
    let none = || Value::Array(Vec::new());
    let mut fixed: Vec<(&str, Value)> = vec![
        ("roles.executor.provider", roles.executor.as_str().into()),
        ("roles.executor.fallback", none()),
        ("roles.executor.escalate", roles.escalate.into()),
        ("defaults.max_attempts", whole(defaults.max_attempts)),
        ("defaults.max_total_iterations", whole(defaults.max_total_iterations.unwrap_or(0))),
        ("defaults.max_cost_usd", defaults.max_cost_usd.unwrap_or(0.0).into()),
        ("defaults.jobs", whole(defaults.jobs)),
        ("defaults.commit", defaults.commit.into()),
        ("defaults.handoff", defaults.handoff.into()),
        ("defaults.parallel_criteria", defaults.parallel_criteria.into()),
        ("defaults.analyzer_parallelism", whole(defaults.analyzer_parallelism)),
        ("timeouts.criterion_seconds", seconds(timeouts.criterion)),
        ("timeouts.agent_seconds", seconds(timeouts.agent)),
        ("timeouts.completion_seconds", seconds(timeouts.completion)),
        ("timeouts.coverage_seconds", seconds(timeouts.coverage)),
        ("timeouts.suite_seconds", seconds(timeouts.suite)),
        ("retry.backoff_seconds", seconds(retry.backoff)),
        ("retry.max_wait_seconds", seconds(retry.max_wait)),
        ("verification.protected_paths", none()),
        ("verification.protected_path_defaults", verification.protected_path_defaults.into()),
        ("verification.prime_context", verification.prime_context.into()),
        ("verification.http_read_limit", whole(verification.http_read_limit)),
        ("verification.standing_budget_seconds", seconds(verification.standing_budget)),
        ("verification.clean_room", word(verification.clean_room)),
        ("verification.env_passthrough", none()),
        ("verification.final_sweep", word(verification.final_sweep)),
        ("isolation.copy", none()),
        ("isolation.python_path", none()),
        ("isolation.sandbox", config.isolation.sandbox.into()),
        ("isolation.writable", none()),
        ("skills.search_paths", none()),
        ("lumen.enabled", lumen.enabled.into()),
        ("lumen.languages", LANGUAGES.map(|(name, _)| name).to_vec().into()),
        ("lumen.max_file_bytes", whole(lumen.max_file_bytes)),
        ("lumen.gc_grace_minutes", whole(lumen.gc_grace_minutes)),
        ("vela.enabled", vela.enabled.into()),
        ("vela.idle_minutes", whole(vela.idle_minutes)),
        ("vela.debounce_ms", whole(vela.debounce_ms)),
        ("pyxis.enabled", config.pyxis.enabled.into()),
        ("mcp.inject_server", mcp.inject_server.into()),
        ("mcp.strict_claude_config", mcp.strict_claude_config.into()),
        ("reason.enabled", reason.enabled.into()),
        ("reason.stall_attempts", whole(reason.stall_attempts)),
        ("reason.max_diagnoses_per_task", whole(reason.max_diagnoses_per_task)),
        ("reason.max_reasoner_calls_per_run", whole(reason.max_reasoner_calls_per_run)),
        ("reason.guidance_max_bytes", whole(reason.guidance_max_bytes)),
        ("reason.extract_lessons", reason.extract_lessons.into()),
        ("reason.max_lessons_injected", whole(reason.max_lessons_injected)),
        ("reason.max_lessons", whole(reason.max_lessons)),
        ("pricing.copilot.request_rate", pricing.copilot.request_rate.into()),
        ("coverage.enabled", config.coverage.as_ref().is_some_and(|it| it.enabled).into()),
        ("integrity.enabled", config.enabled_integrity().is_some().into()),
    ];
    if let Some(reasoner) = &roles.reasoner {
        fixed.push(("roles.reasoner.provider", reasoner.provider.as_str().into()));
        fixed.push(("roles.reasoner.model", reasoner.model.as_str().into()));
    }
    if let Some(coverage) = &config.coverage {
        fixed.push(("coverage.threshold", coverage.threshold.into()));
    }
    if let Some(integrity) = &config.integrity {
        fixed.push(("integrity.doubts", word(integrity.doubts)));
        fixed.push(("integrity.mutation_seconds", seconds(integrity.mutation_time)));
    }

    let mut all = Vec::from_iter(fixed.into_iter().map(|(key, value)| (key.to_owned(), value)));
    for (kind, is_on) in mcp.adapters.clone().switches_mut() {
        all.push((format!("mcp.adapters.{}", kind.name()), Value::from(*is_on)));
    }
    for provider in config.providers.values() {
        all.extend(provider_values(config, provider));
    }
    all
}

fn provider_values(config: &Config, provider: &Provider) -> Vec<(String, Value)> {
    let name = quoted(&provider.name);
    let own = [
        ("kind", provider.kind.name().into()),
        ("cli", provider.cli.as_str().into()),
        ("extra_args", provider.extra_args.clone().into()),
        ("permissions", word(provider.permissions)),
        ("retry_exit_codes", provider.retry_exit_codes.clone().into()),
    ];
    let mut all = Vec::new();
    for (key, value) in own {
        all.push((format!("providers.{name}.{key}"), value));
    }
    for (label, model) in config.effort_map.get(&provider.name).into_iter().flatten() {
        all.push((
            format!("effort_map.{name}.{}", quoted(label)),
            model.as_str().into(),
        ));
    }
    all
}
