//! Which survivors are a doubt, and which are only flags.

use zurdo_host::counted;
use zurdo_source::Mutant;

use super::targets::Target;
use super::trial::{Fate, Trial};
use crate::Result;
use crate::gates::doubts::hunks::{self, Focus};
use crate::gates::suite::compare::some_of;
use crate::model::{Basis, Doubt, DoubtKind, Flag, Flags};

/// One for each file. `undone` is the fate of the code as it was before the work.
pub(super) fn doubts(
    trial: &mut Trial,
    targets: &mut [Target],
    undone: Fate,
) -> Result<Vec<Doubt>> {
    let is_idle = are_new_tests_idle(targets, undone) && !trial.is_out_of_time;
    let mut is_weak = Vec::new();
    for target in targets.iter_mut() {
        is_weak.push(is_confirmed_as_weak(trial, target)?);
    }
    let mut weak: Vec<&Target> = Vec::new();
    for (target, is_weak) in targets.iter().zip(is_weak) {
        weak.extend(is_weak.then_some(target));
    }
    let mut raised = Vec::new();
    for of_file in weak.chunk_by(|one, next| one.path == next.path) {
        raised.push(of_functions(trial, of_file));
    }
    // Where other tests guard new code, it does not matter that the new ones do not.
    let is_unguarded =
        undone.is_missed() || !targets.iter().any(|it| it.count(Fate::is_noticed) > 0);
    if raised.is_empty() && is_idle && is_unguarded {
        raised.push(of_idle_tests(trial, &targets[0]));
    }
    Ok(raised)
}

/// Whether the added tests have noticed nothing at all.
fn are_new_tests_idle(targets: &[Target], undone: Fate) -> bool {
    let fates: Vec<Fate> = targets.iter().flat_map(|it| it.fates.clone()).collect();
    let has_counted = fates.iter().any(|it| it.is_missed() || it.is_noticed());
    has_counted && !undone.is_noticed() && !fates.contains(&Fate::Noticed)
}

/// A single survivor is often the same code as the original, unless it has lost its whole body.
fn misses_too_much(target: &Target) -> bool {
    let missed = target.count(Fate::is_missed);
    let is_telling = missed > 1 || target.survivors().any(|it| it.empties_the_body);
    let misses_most = missed > target.count(Fate::is_noticed);
    is_telling && (misses_most || target.is_result_ignored)
}

/// Tests without assertions notice each mutant that crashes, and that can be most of them.
fn is_result_ignored(trial: &mut Trial, target: &Target) -> Result<bool> {
    let Some(text) = &target.function.without_results else {
        return Ok(false);
    };
    if target.count(Fate::is_missed) < 2 || !trial.with_own_tests(&target.path, text)?.is_missed() {
        return Ok(false);
    }
    Ok(!trial.is_narrowed() || trial.with_all_tests(&target.path, text)?.is_missed())
}

/// Code that no test runs is for the coverage gate, and code that older tests guard is fine.
fn is_confirmed_as_weak(trial: &mut Trial, target: &mut Target) -> Result<bool> {
    if !misses_too_much(target) {
        target.is_result_ignored = is_result_ignored(trial, target)?;
    }
    if !misses_too_much(target) {
        return Ok(false);
    }
    let probe = trial.with_own_tests(&target.path, &target.function.failing_at_once)?;
    let is_run_by_own_tests = probe.is_noticed();
    if !is_run_by_own_tests && !target.is_known_to_run {
        return Ok(false);
    }
    for index in 0..target.fates.len() {
        if !trial.is_narrowed() || !misses_too_much(target) || !target.fates[index].is_missed() {
            continue;
        }
        match trial.with_all_tests(&target.path, &target.function.mutants[index].text)? {
            Fate::Untried => {
                trial.is_out_of_time = true;
                return Ok(is_run_by_own_tests);
            }
            fate => target.fates[index] = fate,
        }
    }
    Ok(misses_too_much(target))
}

fn of_functions(trial: &Trial, targets: &[&Target]) -> Doubt {
    let first = targets[0];
    let missed: usize = targets.iter().map(|it| it.count(Fate::is_missed)).sum();
    let noticed: usize = targets.iter().map(|it| it.count(Fate::is_noticed)).sum();
    let names: Vec<&str> = targets.iter().map(|it| it.function.name.as_str()).collect();
    let example = first.survivors().next();
    let example = example.map(|it| format!(", as when {} in line {}", it.description, it.line));
    let mut sentence = format!(
        "The tests still pass when zurdo breaks {}: they miss {missed} of {}{}.",
        names.join(", "),
        counted(missed + noticed, "mutant"),
        example.unwrap_or_default()
    );
    if first.is_result_ignored {
        sentence += &format!(" No test looks at what {} returns.", first.function.name);
    }
    let mut doubt = doubt_on(trial, first, sentence);
    let code = trial.work.changes.new_text(&first.path).unwrap_or_default();
    for target in targets {
        if let Some(mutant) = target.survivors().next() {
            doubt.hunk += &hunks::of_texts(&target.path, &code, &mutant.text, &Focus::Start).text;
        }
    }
    doubt
}

fn of_idle_tests(trial: &Trial, first: &Target) -> Doubt {
    let own = trial.work.own;
    let sentence = format!(
        "The new tests ({}) notice none of the ways in which zurdo broke the changed code.",
        some_of(&Vec::from_iter(own.added.iter().cloned()))
    );
    let mut doubt = doubt_on(trial, first, sentence);
    for path in own.added_files.iter().take(3) {
        doubt.hunk += &hunks::of_path(trial.work.changes, path, &Focus::Start).text;
    }
    doubt
}

fn doubt_on(trial: &Trial, target: &Target, sentence: String) -> Doubt {
    let path = &target.path;
    let mut doubt = Doubt::new(DoubtKind::WeakTest, path, sentence, Basis::ChangedFiles);
    doubt.line = Some(target.function.line);
    let test_files = trial.work.own.added_files.iter().filter(|it| *it != path);
    doubt.other_paths = test_files.take(20).cloned().collect();
    doubt
}

pub(super) fn flag_survivors(
    flags: &mut Flags,
    targets: &[Target],
    raised: &[Doubt],
    undone: Fate,
) {
    if undone.is_missed() && raised.is_empty() {
        flags.raise(Flag::Survivor, "the change to the code is undone");
    }
    for target in targets {
        if raised.iter().any(|doubt| doubt.path == target.path) {
            continue;
        }
        for Mutant {
            line, description, ..
        } in target.survivors()
        {
            flags.raise(
                Flag::Survivor,
                format!("{description} at {}:{line}", target.path),
            );
        }
    }
}
