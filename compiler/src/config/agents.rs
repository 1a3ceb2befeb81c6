//! `[providers]`, `[effort_map]` and `[roles]`: who does the work.

use indexmap::IndexMap;

use super::defaults;
use super::table::{INVALID, Table};
use super::value::Value;
use super::{Config, Permissions, Provider, ProviderKind, Role};
use crate::Span;
use crate::diagnostic::Finding;
use crate::text::{closest, excerpt, one_of, suggest};

const PERMISSIONS: [(&str, Permissions); 2] = [
    ("workspace", Permissions::Workspace),
    ("full", Permissions::Full),
];

pub(super) fn read(root: &mut Table<'_>, config: &mut Config) {
    for (name, value) in root
        .get("providers")
        .map_or(Vec::new(), |providers| providers.entries())
    {
        if let Some(provider) = value.table(|table| provider(table, &name)) {
            config.providers.insert(name, provider);
        }
    }
    config.effort_map = defaults::effort_maps(&config.providers);
    for (name, value) in root
        .get("effort_map")
        .map_or(Vec::new(), |maps| maps.entries())
    {
        let efforts = efforts(&name, &value, config);
        if !efforts.is_empty() {
            config.effort_map.insert(name, efforts);
        }
    }

    let mut named_at = None;
    root.table("roles", |roles| {
        roles.table("executor", |table| named_at = executor(table, config));
        config.roles.analyzer = roles
            .get("analyzer")
            .and_then(|value| value.table(|it| role(it, config, None))?);
        let analyzer = config.roles.analyzer.as_ref();
        let reasoner = roles
            .get("reasoner")
            .and_then(|value| value.table(|it| role(it, config, analyzer))?);
        config.roles.reasoner = reasoner.or_else(|| analyzer.cloned());
        config.roles.reviewer = roles
            .get("reviewer")
            .and_then(|value| value.table(|it| role(it, config, None))?);
    });

    let is_judged = ["providers", "effort_map", "roles.executor"]
        .iter()
        .all(|key| root.reader.is_sound(key));
    if is_judged && config.efforts().is_none() {
        let name = excerpt(&config.roles.executor);
        let span = named_at.unwrap_or(root.span);
        let finding = Finding::error(INVALID, span, format!("the executor `{name}` has no effort map"))
            .help(format!("add `[effort_map.{name}]` with a model for each effort, such as `medium = \"my-model\"`"));
        root.reader.report("effort_map", finding);
    }
}

/// Always gives a provider, so that a role which names a broken one is not also in error.
fn provider(table: &mut Table<'_>, name: &str) -> Provider {
    let mut kinds = Vec::new();
    let mut by_name = None;
    for &kind in ProviderKind::ALL {
        kinds.push((kind.name(), kind));
        if kind.name() == name {
            by_name = Some(kind);
        }
    }
    let kind = match table.get("kind") {
        Some(kind) => kind.choice(&kinds),
        None if by_name.is_none() => {
            let help = format!(
                "add `kind`, which is {}",
                one_of(kinds.iter().map(|(name, _)| *name))
            );
            table.error(
                format!(
                    "the provider `{}` is not built in, and has no `kind`",
                    excerpt(name)
                ),
                help,
            );
            None
        }
        None => by_name,
    };
    let cli = if kind.is_some_and(|kind| kind.default_cli().is_none()) {
        table.require("cli")
    } else {
        table.get("cli")
    };
    let kind = kind.unwrap_or(ProviderKind::Command);
    let mut provider = Provider {
        name: name.to_owned(),
        cli: cli
            .and_then(|cli| cli.text())
            .unwrap_or_else(|| kind.default_cli().unwrap_or_default().to_owned()),
        extra_args: Vec::new(),
        kind,
        permissions: Permissions::Workspace,
        retry_exit_codes: Vec::new(),
    };
    table.set("extra_args", &mut provider.extra_args, |args| {
        args.list(Value::string)
    });
    table.set("permissions", &mut provider.permissions, |value| {
        value.choice(&PERMISSIONS)
    });
    table.set(
        "retry_exit_codes",
        &mut provider.retry_exit_codes,
        |value| {
            let codes = value.list(|code| code.integer(1..=255))?;
            if kind != ProviderKind::Command && !codes.is_empty() {
                return value.reject(
                    "`retry_exit_codes` is only for `kind = \"command\"`",
                    "remove it; zurdo tells this kind's outages from its events",
                );
            }
            Some(codes)
        },
    );
    provider
}

fn efforts(provider: &str, value: &Value<'_>, config: &Config) -> IndexMap<String, String> {
    if !value.is_table() {
        let help = "put each effort under its provider, as in `[effort_map.anthropic]`";
        return value
            .reject(format!("`{}` must be a table", excerpt(&value.path)), help)
            .unwrap_or_default();
    }
    if !config.providers.contains_key(provider) {
        let message = format!(
            "no provider is called `{}`, so this effort map is not used",
            excerpt(provider)
        );
        let help = suggest(provider, config.providers.keys().map(String::as_str));
        value.reader.report(
            &value.path,
            Finding::warning("unknown-config-key", value.key, message).help(help),
        );
    }
    value
        .entries()
        .into_iter()
        .filter_map(|(label, model)| Some((label, model.text()?)))
        .collect()
}

/// Returns the place that names the executor.
fn executor(table: &mut Table<'_>, config: &mut Config) -> Option<Span> {
    let value = table.get("provider");
    if let Some(name) = value
        .as_ref()
        .and_then(|value| provider_name(value, config))
    {
        config.roles.executor = name;
    }
    if let Some(list) = table.get("fallback") {
        let names = list.list(|name| fallback(name, config));
        config.roles.fallback = names.unwrap_or_default();
    }
    table.set("escalate", &mut config.roles.escalate, Value::boolean);
    if let Some(model) = table.get("model") {
        let help = format!(
            "a task's `Effort` picks it; set the models under `[effort_map.{}]`",
            config.roles.executor
        );
        table.reader.report(
            &model.path,
            Finding::error(INVALID, model.key, "the executor has no `model` key").help(help),
        );
    }
    value.map(|value| value.span)
}

fn fallback(value: &Value<'_>, config: &Config) -> Option<String> {
    let name = provider_name(value, config)?;
    let is_judged = value.reader.is_sound("providers") && value.reader.is_sound("effort_map");
    if is_judged && !config.effort_map.contains_key(&name) {
        let name = excerpt(&name);
        return value.reject(
            format!("the fallback `{name}` has no effort map"),
            format!("add `[effort_map.{name}]` with a model for each effort that your tasks use"),
        );
    }
    Some(name)
}

/// A key that is left out is taken from `fallback`. A model is, only while the provider stays the same.
fn role(table: &mut Table<'_>, config: &Config, fallback: Option<&Role>) -> Option<Role> {
    let provider = match fallback {
        Some(fallback) => table
            .get("provider")
            .map_or(Some(fallback.provider.clone()), |it| {
                provider_name(&it, config)
            }),
        None => table
            .require("provider")
            .and_then(|value| provider_name(&value, config)),
    };
    let model = match fallback.filter(|fallback| {
        provider
            .as_ref()
            .is_none_or(|name| *name == fallback.provider)
    }) {
        Some(fallback) => table
            .get("model")
            .map_or(Some(fallback.model.clone()), |model| model.text()),
        None => table.require("model").and_then(|model| model.text()),
    };
    Some(Role {
        provider: provider?,
        model: model?,
    })
}

fn provider_name(value: &Value<'_>, config: &Config) -> Option<String> {
    let name = value.name()?;
    if config.providers.contains_key(&name) {
        return Some(name);
    }
    let known = || config.providers.keys().map(String::as_str);
    let help = match closest(&name, known()) {
        Some(_) => suggest(&name, known()),
        None => format!(
            "use {}, or define `[providers.{}]`",
            one_of(known()),
            excerpt(&name)
        ),
    };
    value.reject(format!("no provider is called `{}`", excerpt(&name)), help)
}
