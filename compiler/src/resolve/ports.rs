//! Each `${PORT:NAME}` must name a service that runs beside the task and has a free port.

use super::Placed;
use crate::diagnostic::{Finding, MAX_DIAGNOSTICS};
use crate::ir::{OWN_PORT, port_names};
use crate::text::excerpt;
use crate::{Check, Service, Span, Task};

/// A service's name, and the place that asks for its port.
type Use<'a> = (&'a str, Span);

pub(super) fn check(
    tasks: &[Placed<'_>],
    shared: &[Placed<'_>],
    services: &[Service],
    findings: &mut Vec<Finding>,
) {
    let mut by_all: Vec<Use> = shared.iter().flat_map(in_hints).collect();
    by_all.sort_unstable();
    by_all.dedup_by_key(|(name, _)| *name);
    for placed in tasks {
        let mut uses = in_hints(placed);
        uses.extend(&by_all);
        for listed in &placed.lowered.services {
            for service in services.iter().filter(|it| it.name == listed.text) {
                let span = placed.place(listed.span);
                uses.extend(service.uses().into_iter().map(|name| (name, span)));
            }
        }
        uses.dedup();
        for (name, span) in uses {
            if findings.len() > MAX_DIAGNOSTICS {
                return;
            }
            findings.extend(problem(&placed.lowered.task, name, span, services));
        }
    }
}

fn in_hints<'a>(placed: &Placed<'a>) -> Vec<Use<'a>> {
    let mut uses = Vec::new();
    for hint in placed.lowered.task.hints() {
        if matches!(hint.check, Check::Shell { .. } | Check::Http(_)) {
            let span = placed.place(hint.span);
            uses.extend(
                port_names(&hint.source)
                    .into_iter()
                    .map(|name| (name, span)),
            );
        }
    }
    uses
}

fn problem(task: &Task, name: &str, span: Span, services: &[Service]) -> Option<Finding> {
    let shown = excerpt(name);
    let (why, help) = if !task.services.iter().any(|it| it == name) {
        let why = format!("{} does not start that service", task.id);
        (why, format!("add `{shown}` to the task's `**Services**`"))
    } else if services
        .iter()
        .any(|it| it.name == name && !it.has_free_port())
    {
        let help =
            format!("use `{OWN_PORT}` in its `command` and `ready`, or write the number here");
        ("that service has a fixed port".to_owned(), help)
    } else {
        return None;
    };
    let message = format!("this needs `${{PORT:{shown}}}`, but {why}");
    Some(Finding::error("unknown-service", span, message).help(help))
}
