//! `[verification]`: the guards.

use super::table::Table;
use super::value::{UniqueNames, Value};
use super::{CleanRoom, Config, FinalSweep, service};
use crate::ir::port_names;
use crate::lower::lower_standing_hint;
use crate::resolve::lumen_disabled;
use crate::text::excerpt;
use crate::{Check, Glob, Hint, Span, StandingRule};

const CLEAN_ROOMS: [(&str, CleanRoom); 3] = [
    ("off", CleanRoom::Off),
    ("env", CleanRoom::Env),
    ("tree", CleanRoom::Tree),
];
const SWEEPS: [(&str, FinalSweep); 3] = [
    ("fail", FinalSweep::Fail),
    ("warn", FinalSweep::Warn),
    ("off", FinalSweep::Off),
];

pub(super) fn read(table: &mut Table<'_>, config: &mut Config) {
    let guards = &mut config.verification;
    table.set("protected_paths", &mut guards.protected_paths, |paths| {
        paths.list(protected_path)
    });
    table.set(
        "protected_path_defaults",
        &mut guards.protected_path_defaults,
        Value::boolean,
    );
    table.set("prime_context", &mut guards.prime_context, Value::boolean);
    guards.completion_command = table
        .get("completion_command")
        .and_then(|value| value.text());
    table.set("http_read_limit", &mut guards.http_read_limit, |value| {
        value.at_least(1)
    });
    table.set(
        "standing_budget_seconds",
        &mut guards.standing_budget,
        Value::timeout,
    );
    table.set("standing", &mut guards.standing, |rules| {
        rules.tables(standing_rule)
    });
    table.set("env_passthrough", &mut guards.env_passthrough, |names| {
        names.list(variable_name)
    });
    if !guards.env_passthrough.is_empty() {
        guards.clean_room = CleanRoom::Env;
    }
    table.set("clean_room", &mut guards.clean_room, |value| {
        value.choice(&CLEAN_ROOMS)
    });
    table.set("final_sweep", &mut guards.final_sweep, |value| {
        value.choice(&SWEEPS)
    });
    let mut names = UniqueNames::default();
    table.set("service", &mut guards.services, |services| {
        services.tables(|table| service::read(table, &mut names))
    });

    if !config.lumen.enabled && table.reader.is_sound("lumen.enabled") {
        let hints = guards.standing.iter().map(|rule| &rule.hint);
        let structural = hints.filter(|hint| matches!(hint.check, Check::Structural(_)));
        table
            .reader
            .notes
            .borrow_mut()
            .findings
            .extend(lumen_disabled(structural.map(|hint| hint.span)));
    }
}

fn protected_path(value: &Value<'_>) -> Option<Glob> {
    value.glob().inspect(|glob| {
        value
            .reader
            .notes
            .borrow_mut()
            .note_spacing(glob.as_str(), value.span, true)
    })
}

fn standing_rule(table: &mut Table<'_>) -> Option<StandingRule> {
    let hint = table.require("hint").and_then(|value| hint(&value));
    let why = table.require("why").and_then(|value| value.text());
    Some(StandingRule {
        hint: hint?,
        why: why?,
    })
}

fn hint(value: &Value<'_>) -> Option<Hint> {
    let text = value.text()?;
    let text = text.trim();
    if text.contains(|c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r')) {
        let message = "this hint has a control character: between double quotes, TOML reads `\\b` as a backspace";
        return value.reject(
            message,
            "put the hint in single quotes, which keep every backslash",
        );
    }
    if !port_names(text).is_empty() {
        let help = "move the hint under `## Every Task` in the PRD";
        return value.reject(
            "a standing rule runs without services, so it has no port",
            help,
        );
    }
    let (hint, mut notes) = lower_standing_hint(text, value.reader.patterns);
    // With TOML escapes in the string, offsets in the hint are not offsets in the file: the whole string is marked.
    let verbatim = value
        .span
        .of(value.reader.text)
        .find(text)
        .map(|at| value.span.start + at);
    if verbatim.is_none() {
        notes
            .findings
            .iter_mut()
            .for_each(|finding| finding.fix = None);
        notes
            .deviations
            .iter_mut()
            .for_each(|deviation| deviation.canonical = None);
    }
    let place = |span: Span| verbatim.map_or(value.span, |start| span.shifted(start));
    value.reader.notes.borrow_mut().absorb(notes, place);
    hint.map(|hint| Hint {
        span: place(hint.span),
        ..hint
    })
}

fn variable_name(value: &Value<'_>) -> Option<String> {
    let name = value.text()?;
    if name.contains(|c: char| c == '=' || c == '$' || c.is_whitespace()) {
        let message = format!("`{}` is not the name of a variable", excerpt(&name));
        return value.reject(message, "write only the name, such as `DATABASE_URL`");
    }
    Some(name)
}
