//! What a task asks of the config. A part of the config that has errors of its own judges nothing.

use std::collections::HashSet;

use super::Placed;
use crate::config::ConfigFile;
use crate::diagnostic::{Finding, MAX_DIAGNOSTICS};
use crate::text::{excerpt, suggest};
use crate::{CONFIG_PATH, Check, Config, Span};

pub(super) fn check(tasks: &[Placed<'_>], file: Option<&ConfigFile>, findings: &mut Vec<Finding>) {
    let sound = |tables: &[&str]| {
        file.filter(|file| file.is_sound(tables))
            .map(|file| &*file.config)
    };
    if let Some(config) = sound(&["roles.executor", "effort_map", "providers"]) {
        findings.extend(tasks.iter().filter_map(|task| unknown_effort(task, config)));
    }
    if let Some(config) = sound(&["verification.service"]) {
        unknown_services(tasks, config, findings);
    }
    if file.is_none() || sound(&["lumen.enabled"]).is_some_and(|config| !config.lumen.enabled) {
        let structural = tasks.iter().flat_map(|task| {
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

fn unknown_effort(task: &Placed<'_>, config: &Config) -> Option<Finding> {
    let (efforts, effort) = (config.efforts()?, &task.lowered.task.effort);
    let span = task
        .lowered
        .effort
        .filter(|_| !efforts.contains_key(effort))?
        .shifted(task.offset);
    let message = format!(
        "`{}` is not an effort in `[effort_map.{}]`",
        excerpt(effort),
        config.roles.executor
    );
    let finding = Finding::error("unknown-effort", span, message)
        .help(suggest(effort, efforts.keys().map(String::as_str)));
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
