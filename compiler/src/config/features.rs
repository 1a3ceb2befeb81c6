//! The tables that are plain settings.

use super::defaults::LANGUAGES;
use super::keys::Shape;
use super::table::Table;
use super::value::Value;
use super::{Config, Defaults, LintLevel, Reason};
use crate::diagnostic::Finding;
use crate::lints;

const LEVELS: [(&str, LintLevel); 3] = [
    ("allow", LintLevel::Allow),
    ("warn", LintLevel::Warn),
    ("deny", LintLevel::Deny),
];

pub(super) fn read(root: &mut Table<'_>, config: &mut Config) {
    let least_jobs = u64::from(root.get("worker").is_none());
    root.table("defaults", |table| {
        defaults(table, &mut config.defaults, least_jobs)
    });
    root.table("timeouts", |table| {
        table.set(
            "criterion_seconds",
            &mut config.timeouts.criterion,
            Value::timeout,
        );
        table.set("agent_seconds", &mut config.timeouts.agent, Value::timeout);
        table.set(
            "completion_seconds",
            &mut config.timeouts.completion,
            Value::timeout,
        );
        table.set(
            "coverage_seconds",
            &mut config.timeouts.coverage,
            Value::timeout,
        );
        table.set("suite_seconds", &mut config.timeouts.suite, Value::timeout);
    });
    root.table("retry", |table| {
        table.set("backoff_seconds", &mut config.retry.backoff, |value| {
            value.seconds(0)
        });
        table.set("max_wait_seconds", &mut config.retry.max_wait, |value| {
            value.seconds(0)
        });
    });
    root.table("isolation", |table| {
        config.isolation.setup = table.get("setup").and_then(|value| value.text());
        config.isolation.sync = table.get("sync").and_then(|value| value.text());
        table.set("copy", &mut config.isolation.copy, Value::globs);
        table.set(
            "python_path",
            &mut config.isolation.python_path,
            |folders| folders.list(Value::repo_path),
        );
        table.set("sandbox", &mut config.isolation.sandbox, Value::boolean);
        table.set("writable", &mut config.isolation.writable, |paths| {
            paths.list(Value::text)
        });
        let unreadable = table.get("unreadable");
        config.isolation.unreadable = unreadable.and_then(|paths| paths.list(Value::text));
    });
    root.table("skills", |table| {
        table.set("search_paths", &mut config.skills.search_paths, |it| {
            it.list(Value::text)
        })
    });
    root.table("lints", |table| {
        let level = |family| Some((String::from(family), table.get(family)?.choice(&LEVELS)?));
        config.lints = lints::family_names().filter_map(level).collect();
    });
    root.table("hooks", |table| {
        config.hooks.on_event = table.get("on_event").and_then(|value| value.text())
    });
    index(root, config);
    let has_reasoner = root
        .reader
        .declared
        .borrow()
        .iter()
        .any(|key| key == "roles.analyzer" || key == "roles.reasoner");
    root.table("reason", |table| {
        reason(table, &mut config.reason, has_reasoner)
    });
    root.table("experimental", |table| {
        if let Some(value) = table.get("structural_hints") {
            value.has_shape(|| Shape::Boolean);
            let finding = Finding::warning(
                "retired-config-key",
                value.key,
                "`experimental.structural_hints` does nothing",
            );
            table.reader.report(
                &value.path,
                finding.help("remove it; `enabled = true` under `[lumen]` turns them on"),
            );
        }
    });
}

fn defaults(table: &mut Table<'_>, defaults: &mut Defaults, least_jobs: u64) {
    table.set("max_attempts", &mut defaults.max_attempts, |value| {
        value.at_least(1)
    });
    defaults.max_total_iterations = table
        .get("max_total_iterations")
        .and_then(|it| it.at_least(0))
        .filter(|&it| it > 0);
    defaults.max_cost_usd = table
        .get("max_cost_usd")
        .and_then(|value| value.amount())
        .filter(|&usd| usd > 0.0);
    table.set("jobs", &mut defaults.jobs, |value| {
        value.at_least(least_jobs)
    });
    table.set("commit", &mut defaults.commit, Value::boolean);
    table.set("handoff", &mut defaults.handoff, Value::boolean);
    table.set(
        "parallel_criteria",
        &mut defaults.parallel_criteria,
        Value::boolean,
    );
    table.set(
        "analyzer_parallelism",
        &mut defaults.analyzer_parallelism,
        |value| value.integer(1..=16),
    );
}

/// Lumen, and what is built on it.
fn index(root: &mut Table<'_>, config: &mut Config) {
    let Config {
        lumen,
        vela,
        pyxis,
        mcp,
        ..
    } = config;
    root.table("lumen", |table| {
        table.set("enabled", &mut lumen.enabled, Value::boolean);
        table.set("languages", &mut lumen.languages, |value| {
            value.list(|language| language.choice(&LANGUAGES))
        });
        table.set("max_file_bytes", &mut lumen.max_file_bytes, |value| {
            value.at_least(1)
        });
        table.set("gc_grace_minutes", &mut lumen.gc_grace_minutes, |value| {
            value.at_least(0)
        });
    });
    let lumen_is_off = !lumen.enabled && root.reader.is_sound("lumen.enabled");
    let needs_lumen = |value: &Value<'_>| {
        let is_on = value.boolean()?;
        if is_on && lumen_is_off {
            let finding = Finding::warning(
                "lumen-disabled",
                value.key,
                format!("`{}` does nothing without Lumen", value.path),
            );
            value.reader.report(
                &value.path,
                finding.help("set `enabled = true` under `[lumen]`"),
            );
        }
        Some(is_on)
    };
    root.table("vela", |table| {
        table.set("enabled", &mut vela.enabled, needs_lumen);
        table.set("idle_minutes", &mut vela.idle_minutes, |value| {
            value.at_least(0)
        });
        table.set("debounce_ms", &mut vela.debounce_ms, |value| {
            value.at_least(0)
        });
    });
    root.table("pyxis", |table| {
        table.set("enabled", &mut pyxis.enabled, needs_lumen)
    });
    root.table("mcp", |table| {
        table.set("inject_server", &mut mcp.inject_server, needs_lumen);
        table.set(
            "strict_claude_config",
            &mut mcp.strict_claude_config,
            Value::boolean,
        );
        table.table("adapters", |table| {
            for (kind, is_on) in mcp.adapters.switches_mut() {
                table.set(kind.name(), is_on, Value::boolean);
            }
        });
    });
}

fn reason(table: &mut Table<'_>, reason: &mut Reason, has_reasoner: bool) {
    table.set("enabled", &mut reason.enabled, |value| {
        match value.boolean()? {
            true if !has_reasoner => value.reject(
                "`reason.enabled` needs a model to reason with",
                "add `[roles.reasoner]` or `[roles.analyzer]`, with a `provider` and a `model`",
            ),
            enabled => Some(enabled),
        }
    });
    table.set("stall_attempts", &mut reason.stall_attempts, |value| {
        value.at_least(2)
    });
    table.set(
        "max_diagnoses_per_task",
        &mut reason.max_diagnoses_per_task,
        |value| value.at_least(0),
    );
    table.set(
        "max_reasoner_calls_per_run",
        &mut reason.max_reasoner_calls_per_run,
        |value| value.at_least(0),
    );
    table.set(
        "guidance_max_bytes",
        &mut reason.guidance_max_bytes,
        |value| value.at_least(0),
    );
    table.set(
        "extract_lessons",
        &mut reason.extract_lessons,
        Value::boolean,
    );
    table.set(
        "max_lessons_injected",
        &mut reason.max_lessons_injected,
        |value| value.at_least(0),
    );
    table.set("max_lessons", &mut reason.max_lessons, |value| {
        value.at_least(0)
    });
}
