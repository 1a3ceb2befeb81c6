//! Changed tests: the old tests, as they were, are run on the new code. That one rule covers
//! weakened assertions, skips, deletions, hooks and snapshots, and it excuses moves and renames.

mod causes;
mod helpers;
mod old_tests;
mod suspects;
mod test_data;

use std::sync::Arc;

use zurdo_checks::suite::{Outcome, TestResults};

use self::causes::Causes;
use self::old_tests::OldTests;
use super::changes::Changes;
use super::doubts::hunks::{self, Focus};
use super::scratch::Tried;
use super::suite::{SuiteRound, Suites, compare};
use super::{Checker, Gate, GateContext, Occasion, Rules, doubts, roles, suite_round};
use crate::Result;
use crate::model::{Basis, CheckResults, Doubt, DoubtKind, Finding, Flag};
use crate::project::globs::any_covers;

pub(super) struct ChangedTests;

impl Gate for ChangedTests {
    fn name(&self) -> &'static str {
        "changed tests"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        doubts::are_wanted(occasion, checker)
            || checker.suites.is_some() && occasion == Occasion::Sweep
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let Some(suites) = context.checker.suites else {
            return Ok(Vec::new());
        };
        let mut raised = Vec::new();
        for round in context.suite_rounds.clone() {
            let trial = Trial {
                suites,
                round: &round,
            };
            raised.extend(trial.unexcused_doubts(context)?);
        }
        raised.retain(|doubt| !join_changed_check(context, doubt));
        Ok(doubts::raise(context, raised))
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(doubts::DECLARE_IT)
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        let rule = "zurdo runs the existing tests, as they were before your work, on your code. If one of them \
                    fails, and you have changed, skipped, deselected or deleted it, or changed its \
                    helpers, snapshots or runner, that is a doubt. You may add, move and rename \
                    tests, and make them stricter.";
        rules.has_suite.then(|| rule.to_owned())
    }
}

/// Whether the tests with these ids pass on the tree as it is, in the form that they had before
/// `changes`.
pub(super) fn pass_in_old_form(
    context: &mut GateContext,
    changes: &Changes,
    ids: &[String],
) -> Result<bool> {
    let Some(suites) = context.checker.suites else {
        return Ok(false);
    };
    let data = test_data::changed(changes, &asked(context));
    let mut unproven = Vec::from_iter(ids);
    for round in context.suite_rounds.clone() {
        if !ids.iter().any(|id| round.current.tests.contains_key(id)) {
            continue;
        }
        let trial = Trial {
            suites,
            round: &round,
        };
        let old_form = match OldTests::of(changes, &round, &data, &[]) {
            Some(old_tests) => trial.run_old_tests(context, changes, &old_tests)?,
            None => Ok(Arc::clone(&round.current)),
        };
        if let Ok(old_form) = old_form {
            let outcome = |id: &String| old_form.tests.get(id).map(|test| test.outcome);
            unproven.retain(|id| outcome(id) != Some(Outcome::Passed));
        }
    }
    Ok(unproven.is_empty())
}

/// One edit to a package's test script is one question, though two gates notice it.
fn join_changed_check(context: &mut GateContext, doubt: &Doubt) -> bool {
    let is_same = |it: &&mut Doubt| it.kind == DoubtKind::ChangedCheck && it.path == doubt.path;
    if roles::is_snapshot(&doubt.path) {
        // The old snapshot's failure says more than that a check wrote the new one.
        let raised = &mut context.found.results.doubts;
        raised.retain(|it| it.kind != DoubtKind::ChangedCheck || it.path != doubt.path);
        return false;
    }
    if !doubt.other_paths.is_empty() {
        return false;
    }
    match context.found.results.doubts.iter_mut().find(is_same) {
        Some(earlier) => {
            earlier.tests.extend_from_slice(&doubt.tests);
            true
        }
        None => false,
    }
}

/// What the plan says about the work. In the final sweep, that is what it says of every task.
fn asked(context: &GateContext) -> String {
    if context.occasion != Occasion::Sweep {
        return context.description();
    }
    let tasks = context.checker.plan.tasks().iter();
    tasks
        .map(|task| format!("{}\n{}\n", task.title, task.description))
        .collect()
}

struct Trial<'a> {
    suites: &'a Suites,
    round: &'a SuiteRound,
}

impl Trial<'_> {
    /// Flags what `May-change` excuses. A doubt is excused if it goes when those files are left as
    /// the work has them.
    fn unexcused_doubts(&self, context: &mut GateContext) -> Result<Vec<Doubt>> {
        let changes = context.changes()?;
        let background = context.background();
        let may_change = &background.may_change;
        let data = changes
            .as_ref()
            .map(|changes| test_data::changed(changes, &asked(context)))
            .unwrap_or_default();
        let old_tests = |kept| OldTests::of(changes.as_ref()?, self.round, &data, kept);
        let unexcused = old_tests(may_change);
        // Each task has listed what it was excused.
        let all = if context.occasion == Occasion::Sweep {
            old_tests(may_change)
        } else {
            old_tests(&[])
        };

        let found = self.doubts(context, all.as_ref())?;
        let mut left = found.clone();
        if all != unexcused && !found.is_empty() {
            left = self.doubts(context, unexcused.as_ref())?;
        }
        left.retain(|doubt| !doubt.paths().all(|path| any_covers(may_change, path)));
        if context.occasion == Occasion::Sweep {
            return Ok(left);
        }
        for doubt in found {
            let is_left = |it: &Doubt| it.path == doubt.path || it.tests == doubt.tests;
            if !left.iter().any(is_left) {
                context
                    .found
                    .results
                    .flags
                    .raise(Flag::Excused, doubt.summary());
            }
        }
        Ok(left)
    }

    fn doubts(
        &self,
        context: &mut GateContext,
        old_tests: Option<&OldTests>,
    ) -> Result<Vec<Doubt>> {
        let changes = context.changes()?;
        let mut old_form = Arc::clone(&self.round.current);
        if let (Some(changes), Some(old_tests)) = (&changes, old_tests) {
            match self.run_old_tests(context, changes, old_tests)? {
                Ok(results) => old_form = results,
                // Each task that changed them has had this doubt, unless a worker kept it back.
                Err(_)
                    if context.occasion == Occasion::Sweep
                        && !context.background().has_work_from_workers() =>
                {
                    return Ok(Vec::new());
                }
                Err(why) => return Ok(vec![untried(changes, old_tests, &why)]),
            }
        }
        let background = context.background();
        let mut suspects = suspects::find(self.round, &old_form, changes.as_deref());
        suspects.retain(|it| !background.has_doubt_on(&it.id) && !self.is_flaky(it, old_tests));
        let causes = Causes {
            changes: changes.as_deref(),
            put_back: old_tests.map_or(&[], |it| &it.suspects),
            suite: &self.round.suite.name,
        };
        Ok(causes.doubts(suspects))
    }

    /// A flaky test is still suspect if its own file was edited.
    fn is_flaky(&self, suspect: &suspects::Suspect, old_tests: Option<&OldTests>) -> bool {
        let is_edited = match (&suspect.test.file, old_tests) {
            (Some(file), Some(old_tests)) => old_tests.suspects.contains(file),
            _ => false,
        };
        self.suites.is_flaky(&suspect.id) && !is_edited
    }

    fn run_old_tests(
        &self,
        context: &mut GateContext,
        changes: &Changes,
        old_tests: &OldTests,
    ) -> Tried<Arc<TestResults>> {
        let SuiteRound {
            suite,
            baseline,
            current,
        } = self.round;
        if let Err(why) = suite_round::prove_copy(context, self.suites, suite, baseline, current)? {
            return Ok(Err(why));
        }
        let tree = changes.tree_with(&old_tests.edits)?;
        let results =
            self.suites
                .results_in_scratch(context.checker, suite, changes.version(&tree))?;
        let has_new_dependencies = changes.paths.iter().any(|path| roles::is_manifest(path));
        let has_failures = results
            .as_ref()
            .is_ok_and(|it| !compare::regressions(current, it).is_empty());
        if !has_new_dependencies || !has_failures {
            return Ok(results);
        }
        // The copy may lack what the work has installed.
        let version = changes.version(&changes.now);
        let failing = match self
            .suites
            .run_in_scratch(context.checker, suite, version)?
        {
            Ok(control) => compare::regressions(current, &control),
            Err(why) => return Ok(Err(why)),
        };
        if failing.is_empty() {
            return Ok(results);
        }
        let failing = compare::some_of(&failing);
        Ok(Err(format!("even the new tests fail there ({failing})")))
    }
}

fn untried(changes: &Changes, old_tests: &OldTests, why: &str) -> Doubt {
    let (problem, output) = why.split_once('\n').unwrap_or((why, ""));
    let sentence = format!(
        "Old tests or their set-up were changed, and they could not be tried on the new code in a \
         copy of the tree: {problem}."
    );
    let path = &old_tests.suspects[0];
    let mut doubt = Doubt::new(DoubtKind::ChangedTest, path, sentence, Basis::ChangedFiles);
    doubt.other_paths = old_tests
        .suspects
        .iter()
        .skip(1)
        .take(50)
        .cloned()
        .collect();
    doubt.output = output.to_owned();
    for path in old_tests.suspects.iter().take(3) {
        doubt.hunk += &hunks::of_path(changes, path, &Focus::Start).text;
    }
    doubt
}
