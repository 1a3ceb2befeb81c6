//! What a task asks of the config. A part of the config that has errors of its own judges nothing.

use std::collections::HashSet;

use super::{Placed, ports};
use crate::config::ConfigFile;
use crate::diagnostic::{Finding, MAX_DIAGNOSTICS};
use crate::text::{excerpt, suggest};
use crate::{CONFIG_PATH, Check, Config, Span};

pub(super) fn check(
    tasks: &[Placed<'_>],
    shared: &[Placed<'_>],
    file: Option<&ConfigFile>,
    findings: &mut Vec<Finding>,
) {
    let sound = |tables: &[&str]| {
        file.filter(|file| file.is_sound(tables))
            .map(|file| &*file.config)
    };
    if let Some(config) = sound(&["roles.executor", "effort_map", "providers"]) {
        for task in tasks {
            findings.extend(unknown_agent(task, config).or_else(|| unknown_effort(task, config)));
        }
    }
    if let Some(config) = sound(&["verification.service"]) {
        unknown_services(tasks, config, findings);
        ports::check(tasks, shared, &config.verification.services, findings);
    } else if file.is_none() {
        ports::check(tasks, shared, &[], findings);
    }
    if file.is_none() || sound(&["lumen.enabled"]).is_some_and(|config| !config.lumen.enabled) {
        let structural = shared.iter().chain(tasks).flat_map(|task| {
            let hints = task
                .lowered
                .task
                .criteria
                .iter()
                .flat_map(|criterion| &criterion.hints);
            hints
                .filter(|hint| matches!(hint.check, Check::Structural(_)))
                .map(|hint| hint.span.shifted(task.offset))
        });
        findings.extend(lumen_disabled(structural));
    }
}

/// One error for all the structural hints of a file, since one line of config mends them all.
pub(crate) fn lumen_disabled(mut hints: impl Iterator<Item = Span>) -> Option<Finding> {
    let finding = Finding::error(
        "lumen-disabled",
        hints.next()?,
        "a structural hint needs the code index, which is off",
    )
    .help(format!(
        "set `enabled = true` under `[lumen]` in {CONFIG_PATH}"
    ));
    Some(hints.fold(finding, |finding, hint| {
        finding.label(hint, "so does this one")
    }))
}

fn unknown_agent(task: &Placed<'_>, config: &Config) -> Option<Finding> {
    let name = task.lowered.task.agent.as_ref()?;
    let span = task.lowered.agent?.shifted(task.offset);
    let shown = excerpt(name);
    if config.providers.contains_key(name) {
        let message = format!("the provider `{shown}` has no effort map");
        let help = format!("add `[effort_map.{shown}]` to {CONFIG_PATH}, with this task's effort");
        let finding = Finding::error("unknown-agent", span, message).help(help);
        return (!config.effort_map.contains_key(name)).then_some(finding);
    }
    let message = format!("no provider is called `{shown}`");
    let finding = Finding::error("unknown-agent", span, message);
    // People know a provider by its program too, as with `claude`.
    for provider in config.providers.values() {
        if provider.name.eq_ignore_ascii_case(name) || provider.cli.eq_ignore_ascii_case(name) {
            return Some(finding.rewrite(&provider.name));
        }
    }
    Some(finding.help(suggest(name, config.providers.keys().map(String::as_str))))
}

/// Each provider that may get the task needs its effort, or a fallback would fail in the night.
fn unknown_effort(task: &Placed<'_>, config: &Config) -> Option<Finding> {
    let effort = &task.lowered.task.effort;
    let span = task.lowered.effort?.shifted(task.offset);
    let providers = config.providers_for(&task.lowered.task);
    let (position, efforts) = providers
        .iter()
        .enumerate()
        .find_map(|(position, provider)| {
            let efforts = config.effort_map.get(&provider.name)?;
            (!efforts.contains_key(effort)).then_some((position, efforts))
        })?;
    let name = &providers[position].name;
    let message = format!(
        "`{}` is not an effort in `[effort_map.{name}]`",
        excerpt(effort)
    );
    let finding = Finding::error("unknown-effort", span, message);
    if position > 0 {
        let help = format!("give it a model there, since `{name}` is in `roles.executor.fallback`");
        return Some(finding.help(help));
    }
    let built_in = providers[position].kind.default_efforts();
    if let Some(model) = built_in.as_ref().and_then(|it| it.get(effort)) {
        let help = format!(
            "add `{effort} = \"{model}\"` there: a map that you write replaces the built-in one"
        );
        return Some(finding.help(help));
    }
    let finding = finding.help(suggest(effort, efforts.keys().map(String::as_str)));
    Some(
        match efforts
            .keys()
            .find(|known| known.eq_ignore_ascii_case(effort))
        {
            Some(known) => finding.fix(span, known),
            None => finding,
        },
    )
}

fn unknown_services(tasks: &[Placed<'_>], config: &Config, findings: &mut Vec<Finding>) {
    let names = || {
        config
            .verification
            .services
            .iter()
            .map(|service| service.name.as_str())
    };
    let known: HashSet<_> = names().collect();
    let before = findings.len();
    for task in tasks {
        for name in task
            .lowered
            .services
            .iter()
            .filter(|name| !known.contains(name.text.as_str()))
        {
            if findings.len() - before > MAX_DIAGNOSTICS {
                return;
            }
            let help = if known.is_empty() {
                format!("define it as a `[[verification.service]]` in {CONFIG_PATH}")
            } else {
                suggest(&name.text, names())
            };
            let message = format!("no service is called `{}`", excerpt(&name.text));
            findings.push(
                Finding::error("unknown-service", name.span.shifted(task.offset), message)
                    .help(help),
            );
        }
    }
}
