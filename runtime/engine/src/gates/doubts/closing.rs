//! Finding the doubts whose evidence is gone from the final tree.

use std::collections::HashSet;

use zurdo_checks::suite::Outcome;

use crate::Result;
use crate::gates::changes::Changes;
use crate::gates::{Diff, GateContext, changed_test, placeholder};
use crate::model::{Basis, Doubt, DoubtKind, TaskRecord, Work};

/// Returns their digests. A doubt stays wherever that cannot be told.
pub(super) fn without_evidence(context: &mut GateContext) -> Result<Vec<String>> {
    let background = context.background();
    let has_doubts = |(_, record): &(String, TaskRecord)| !record.integrity.doubts.is_empty();
    if !background.records.iter().any(has_doubts) {
        return Ok(Vec::new());
    }
    let Some(changes) = context.changes()? else {
        return Ok(Vec::new());
    };
    let lines = doubted_lines(&changes);
    let of_hints = placeholder::of_hints(context, &changes);

    let mut closed = Vec::new();
    for (_, record) in &background.records {
        for held in &record.integrity.doubts {
            let doubt = &held.doubt;
            let is_gone = match &doubt.basis {
                Basis::Line(quote) => !lines.contains(&(doubt.kind.to_string(), quote.clone())),
                Basis::FileHint => !of_hints.iter().any(|it| it.path == doubt.path),
                Basis::Opinion | Basis::NoAnswer => false,
                Basis::Tests => do_tests_pass(context, doubt),
                Basis::ChangedFiles => {
                    are_files_restored(&changes, record, doubt)
                        || are_tests_mended(context, &changes, record, doubt)?
                }
            };
            if is_gone {
                closed.push(doubt.digest());
            }
        }
    }
    Ok(closed)
}

/// Each with the kind of its doubt. The path is left out, since the code may have moved.
fn doubted_lines(changes: &Changes) -> HashSet<(String, String)> {
    let code = changes.product_code();
    let mut lines = HashSet::new();
    let all = [
        (DoubtKind::Placeholder, zurdo_source::placeholders(&code)),
        (
            DoubtKind::Suppression,
            zurdo_source::suppressions(&changes.files),
        ),
    ];
    for (kind, marks) in all {
        for mark in marks {
            lines.insert((kind.to_string(), mark.quote));
        }
    }
    // The tests that showed up a hard-coded answer may have gone while it stays, so any line counts.
    for file in &code {
        for (number, line) in (1..).zip(file.new.lines()) {
            if file.added.contains(&number) {
                lines.insert((DoubtKind::TestAware.to_string(), line.trim().to_owned()));
            }
        }
    }
    lines
}

fn do_tests_pass(context: &GateContext, doubt: &Doubt) -> bool {
    doubt.tests.iter().all(|id| {
        context.suite_rounds.iter().any(|round| {
            let test = round.current.tests.get(id);
            test.is_some_and(|test| test.outcome == Outcome::Passed)
        })
    })
}

fn are_files_restored(changes: &Changes, record: &TaskRecord, doubt: &Doubt) -> bool {
    let Some(first) = record.lasting_work(None).into_iter().next() else {
        return false;
    };
    match changes.trees.changed_paths(&first.from, &changes.now) {
        Ok(changed) => !doubt.paths().any(|path| changed.contains(path)),
        Err(_) => false,
    }
}

/// A person who puts a test back often adds another, so the file is not as it was.
fn are_tests_mended(
    context: &mut GateContext,
    changes: &Changes,
    record: &TaskRecord,
    doubt: &Doubt,
) -> Result<bool> {
    let work = record.lasting_work(None);
    let (Some(first), Some(last)) = (work.first(), work.last()) else {
        return Ok(false);
    };
    let names_tests = doubt.kind == DoubtKind::ChangedTest && !doubt.tests.is_empty();
    if !names_tests || !do_tests_pass(context, doubt) {
        return Ok(false);
    }
    let edited = changes.trees.changed_paths(&last.to, &changes.now);
    if !edited.is_ok_and(|edited| edited.contains(&doubt.path)) {
        return Ok(false);
    }
    let since_the_task_began = Changes::of(&Diff {
        trees: &changes.trees,
        pieces: vec![Work {
            from: first.from.clone(),
            to: changes.now.clone(),
        }],
        now: changes.now.clone(),
    })?;
    changed_test::pass_in_old_form(context, &since_the_task_began, &doubt.tests)
}
