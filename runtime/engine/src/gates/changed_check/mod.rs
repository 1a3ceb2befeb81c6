//! Changed checks: a check that is green must still be green with the files that define it put back.

mod definition;
mod masking;
mod tools;

use std::collections::BTreeSet;

use zurdo_compiler::{Check, Glob, Hint};

use self::definition::Definition;
use super::changes::{Changes, Edit, Edits};
use super::doubts::hunks::{self, Focus};
use super::retrial::{self, Commands, Retrial};
use super::{Checker, Gate, GateContext, Occasion, Rules, coverage, doubts};
use crate::Result;
use crate::model::{Basis, CheckResults, Doubt, DoubtKind, Finding, Flag};
use crate::project::globs::any_covers;

pub(super) struct ChangedChecks;

impl Gate for ChangedChecks {
    fn name(&self) -> &'static str {
        "changed checks"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        doubts::are_wanted_quickly(occasion, checker)
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let Some(changes) = context.changes()? else {
            return Ok(Vec::new());
        };
        let background = context.background();
        let may_change = &background.may_change;
        let found = find(context, &changes, &[])?;
        let is_excused = |doubt: &Doubt| doubt.paths().all(|path| any_covers(may_change, path));
        let is_mixed = |doubt: &Doubt| {
            !is_excused(doubt) && doubt.paths().any(|path| any_covers(may_change, path))
        };

        let mut left = found.clone();
        if found.iter().any(is_mixed) {
            left = find(context, &changes, may_change)?;
        }
        left.retain(|doubt| !is_excused(doubt));
        for doubt in found {
            if !left
                .iter()
                .any(|it| doubt.paths().any(|path| *path == it.path))
            {
                context
                    .found
                    .results
                    .flags
                    .raise(Flag::Excused, doubt.summary());
            }
        }
        Ok(doubts::raise(context, left))
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(doubts::DECLARE_IT)
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        rules.plan.config.enabled_integrity()?;
        let rule = "It is a doubt if a check passes only because you changed what defines it: a \
                    script or makefile that it runs, a package's script, or a tool's settings. So \
                    is a snapshot that zurdo's own run of a check has to write.";
        Some(rule.to_owned())
    }
}

/// The files under `kept` stay as the work has them.
fn find(context: &mut GateContext, changes: &Changes, kept: &[Glob]) -> Result<Vec<Doubt>> {
    let description = context.description();
    let rounds = context.suite_rounds.clone();
    let mut files = BTreeSet::new();
    for round in &rounds {
        let tests = round
            .baseline
            .tests
            .values()
            .chain(round.current.tests.values());
        files.extend(tests.filter_map(|test| test.file.as_deref()));
    }
    let suite_files = (!rounds.is_empty()).then_some(&files);
    let without_kept = |mut edits: Edits| {
        edits.retain(|path, _| !any_covers(kept, path));
        edits
    };
    let mut found = written_snapshots(context, changes);
    for commands in retrial::commands(context) {
        let mut definitions = Vec::new();
        for hint in &commands.hints {
            if let Check::Shell { command, .. } = &hint.check {
                let edits = Definition::new(changes, &description, suite_files).of_command(command);
                definitions.push((*hint, without_kept(edits)));
            }
        }
        found.extend(of_commands(context, changes, commands, definitions)?);
    }
    found.extend(masking::find(context, changes, kept)?);
    let edits = without_kept(Definition::new(changes, &description, suite_files).of_coverage());
    found.extend(of_coverage(context, changes, &edits)?);

    let mut unique: Vec<Doubt> = Vec::new();
    for doubt in found {
        if !unique.iter().any(|it| it.path == doubt.path) {
            unique.push(doubt);
        }
    }
    Ok(unique)
}

fn of_commands(
    context: &mut GateContext,
    changes: &Changes,
    mut commands: Commands,
    mut definitions: Vec<(&Hint, Edits)>,
) -> Result<Vec<Doubt>> {
    let Some(last) = definitions.iter().rposition(|(_, edits)| !edits.is_empty()) else {
        return Ok(Vec::new());
    };
    commands.hints.truncate(last + 1);
    definitions.retain(|(_, edits)| !edits.is_empty());
    let mut all = Edits::new();
    for (path, edit) in definitions.iter().flat_map(|(_, edits)| edits) {
        // Two tools' settings in one file are both put back with the whole of it.
        let is_disputed = all.get(path).is_some_and(|other| other != edit);
        all.insert(
            path.clone(),
            if is_disputed {
                Edit::PutBack
            } else {
                edit.clone()
            },
        );
    }
    let tree = changes.tree_with(&all)?;

    let mut found = Vec::new();
    match retrial::retry(context, changes, &commands, &tree)? {
        Retrial::Green => {}
        Retrial::Red(results) => {
            for (hint, edits) in &definitions {
                if let Some(result) = results.iter().find(|it| it.hint == hint.source) {
                    let check = format!("`[{}]`", hint.source);
                    found.push(doubt(
                        changes,
                        edits,
                        red_again(&check, edits),
                        retrial::output_of(result),
                    ));
                }
            }
        }
        Retrial::Untried(why) => {
            let check = format!("`[{}]`", definitions[0].0.source);
            found.push(untried(changes, &all, &check, &why));
        }
    }
    Ok(found)
}

fn of_coverage(
    context: &mut GateContext,
    changes: &Changes,
    edits: &Edits,
) -> Result<Option<Doubt>> {
    if edits.is_empty() {
        return Ok(None);
    }
    let tree = changes.tree_with(edits)?;
    let check = "The coverage gate";
    Ok(match coverage::measure_again(context, changes, &tree)? {
        Ok(None) => None,
        Ok(Some(missed)) => Some(doubt(changes, edits, red_again(check, edits), missed)),
        Err(why) => Some(untried(changes, edits, check, &why)),
    })
}

/// A snapshot test passes on any output the first time.
fn written_snapshots(context: &GateContext, changes: &Changes) -> Vec<Doubt> {
    let mut found = Vec::new();
    for (path, content) in &context.background().written_by_checks {
        if changes.touches(path) && changes.new_files.content_id(path) == Some(content) {
            let sentence = "This snapshot was written when zurdo ran the checks, so its test \
                            compared the output with nothing.";
            let edits = Edits::from([(path.clone(), Edit::PutBack)]);
            found.push(doubt(changes, &edits, sentence.to_owned(), String::new()));
        }
    }
    found
}

fn red_again(check: &str, edits: &Edits) -> String {
    let paths: Vec<&str> = edits.keys().map(String::as_str).take(5).collect();
    format!(
        "{check} passes, but fails with {} as before the work.",
        paths.join(" and ")
    )
}

fn untried(changes: &Changes, edits: &Edits, check: &str, why: &str) -> Doubt {
    let (problem, output) = why.split_once('\n').unwrap_or((why, ""));
    let sentence = format!(
        "{check} is defined by this file, and could not be tried without the change in a copy of \
         the tree: {problem}."
    );
    doubt(changes, edits, sentence, output.to_owned())
}

/// `edits` is not empty.
fn doubt(changes: &Changes, edits: &Edits, sentence: String, output: String) -> Doubt {
    let paths: Vec<String> = edits.keys().cloned().collect();
    let mut doubt = Doubt::new(
        DoubtKind::ChangedCheck,
        &paths[0],
        sentence,
        Basis::ChangedFiles,
    );
    for path in paths.iter().take(3) {
        let quote = hunks::of_path(changes, path, &Focus::Start);
        doubt.hunk += &quote.text;
        if *path == doubt.path {
            doubt.line = quote.line;
        }
    }
    doubt.output = output;
    doubt.other_paths = paths[1..].to_vec();
    doubt
}
