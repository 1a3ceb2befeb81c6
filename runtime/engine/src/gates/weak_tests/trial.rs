//! Running tests on broken code, in the scratch copy, against the clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use zurdo_checks::suite::{Outcome, TestResults};
use zurdo_host::git::{TreeFiles, TreeId};
use zurdo_source::FileChange;

use super::Work;
use crate::gates::Checker;
use crate::gates::changes::{Edit, Edits};
use crate::gates::scratch::Tried;
use crate::gates::services::Services;
use crate::gates::suite::compare::{outcome_in, with_outcome};
use crate::{Error, Result};

pub(super) const OUT_OF_TIME: &str = "`integrity.mutation_seconds` ran out";
/// A mutant may take this many times as long as the sound code, and `SLACK` more.
const PATIENCE: u32 = 3;
const SLACK: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    /// A test that the work added fails, or the run hangs.
    Noticed,
    NoticedByAnotherTest,
    Missed,
    /// It does not build or load.
    Unusable,
    /// The time ran out first.
    Untried,
}

impl Fate {
    pub(super) fn is_noticed(self) -> bool {
        matches!(self, Self::Noticed | Self::NoticedByAnotherTest)
    }

    pub(super) fn is_missed(self) -> bool {
        self == Self::Missed
    }
}

enum Run {
    Reported(TestResults),
    TimedOut,
    Broken(String),
}

pub(super) struct Trial<'a> {
    pub work: Work<'a>,
    checker: &'a Checker<'a>,
    started: Instant,
    budget: Duration,
    /// The other tests' files. It is empty if the own tests need them.
    left_out: Vec<String>,
    /// What the tests that are run find on the sound code.
    reference: TestResults,
    mutant_limit: Duration,
    pub timeouts: usize,
    pub is_out_of_time: bool,
}

impl<'a> Trial<'a> {
    /// Runs the own tests on the sound code. The inner error follows "since".
    pub(super) fn open(work: Work<'a>, checker: &'a Checker<'a>, budget: Duration) -> Tried<Self> {
        checker
            .events
            .busy("trying the task's tests on broken code");
        let mut trial = Self {
            work,
            checker,
            started: Instant::now(),
            budget,
            left_out: work.own.other_files(work.changes, work.round),
            reference: TestResults::default(),
            mutant_limit: budget,
            timeouts: 0,
            is_out_of_time: false,
        };
        let mut outcome = trial.take_reference()?;
        if outcome.is_err() && !trial.left_out.is_empty() {
            trial.left_out.clear();
            outcome = trial.take_reference()?;
        }
        Ok(outcome.map(|()| trial))
    }

    fn take_reference(&mut self) -> Tried<()> {
        let started = Instant::now();
        let tree = self.narrowed(&self.work.changes.new_files)?;
        self.reference = match self.run(&tree, self.time_left())? {
            Run::Reported(results) => results,
            Run::TimedOut => return Ok(Err(OUT_OF_TIME.to_owned())),
            Run::Broken(why) => return Ok(Err(format!("in a copy of the tree, {why}"))),
        };
        self.mutant_limit = started.elapsed() * PATIENCE + SLACK;
        let mut passing = with_outcome(&self.reference, Outcome::Passed);
        let has_run = passing.any(|(id, _)| self.work.own.added.contains(id));
        let mut failing = with_outcome(&self.reference, Outcome::Failed);
        if !has_run || failing.any(|(id, _)| self.work.own.added.contains(id)) {
            let why = "the new tests do not pass in a copy of the tree";
            return Ok(Err(why.to_owned()));
        }
        Ok(Ok(()))
    }

    pub(super) fn time_left(&self) -> Duration {
        self.budget.saturating_sub(self.started.elapsed())
    }

    pub(super) fn is_narrowed(&self) -> bool {
        !self.left_out.is_empty()
    }

    /// Runs the own tests on the code as it was before the work.
    pub(super) fn undo(&mut self) -> Result<Fate> {
        let changes = self.work.changes;
        let code = changes.product_code();
        if code.iter().all(|file| file.old.is_empty()) {
            return Ok(Fate::Unusable);
        }
        let mut edits = Edits::new();
        for file in code {
            let backwards = FileChange {
                path: file.path,
                old: file.new,
                new: file.old,
                ..FileChange::default()
            };
            let edit = match zurdo_source::with_old_tests(&backwards) {
                Some(with_new_tests) => Edit::Write(with_new_tests),
                None => Edit::PutBack,
            };
            edits.insert(backwards.path, edit);
        }
        self.try_own_tests(&changes.tree_with(&edits)?)
    }

    pub(super) fn with_own_tests(&mut self, path: &str, text: &str) -> Result<Fate> {
        if self.is_out_of_time {
            return Ok(Fate::Untried);
        }
        self.try_own_tests(&self.tree_with(path, text)?)
    }

    pub(super) fn with_all_tests(&mut self, path: &str, text: &str) -> Result<Fate> {
        let tree = self.tree_with(path, text)?;
        Ok(match self.run(&tree, self.time_left())? {
            Run::Reported(results) => self.compare(&self.work.round.current, &results),
            Run::TimedOut => Fate::Untried,
            Run::Broken(_) => Fate::Unusable,
        })
    }

    fn try_own_tests(&mut self, whole_tree: &TreeId) -> Result<Fate> {
        let files = self.work.changes.trees.files(whole_tree);
        let tree = self.narrowed(&files.map_err(Error::without_baseline)?)?;
        let limit = self.mutant_limit.min(self.time_left());
        Ok(match self.run(&tree, limit)? {
            Run::Reported(results) => self.compare(&self.reference, &results),
            Run::Broken(_) => Fate::Unusable,
            Run::TimedOut if limit < self.mutant_limit => {
                self.is_out_of_time = true;
                Fate::Untried
            }
            Run::TimedOut => {
                self.timeouts += 1;
                Fate::Noticed
            }
        })
    }

    fn compare(&self, sound: &TestResults, broken: &TestResults) -> Fate {
        let mut fate = Fate::Missed;
        for (id, test) in with_outcome(sound, Outcome::Passed) {
            if self.work.suites.is_flaky(id)
                || outcome_in(broken, id, test) != Some(Outcome::Failed)
            {
                continue;
            }
            let has_run = broken.tests.get(id).is_some_and(|it| !it.is_load_failure);
            if has_run && self.work.own.added.contains(id) {
                return Fate::Noticed;
            } else if has_run {
                fate = Fate::NoticedByAnotherTest;
            } else if fate == Fate::Missed {
                fate = Fate::Unusable;
            }
        }
        let mut passing = with_outcome(broken, Outcome::Passed);
        if fate == Fate::Missed && !passing.any(|(id, _)| self.work.own.added.contains(id)) {
            return Fate::Unusable;
        }
        fate
    }

    fn tree_with(&self, path: &str, text: &str) -> Result<TreeId> {
        let texts = BTreeMap::from([(path.to_owned(), text.to_owned())]);
        let files = &self.work.changes.new_files;
        files.replace(&texts).map_err(Error::without_baseline)
    }

    fn narrowed(&self, files: &TreeFiles) -> Result<TreeId> {
        let paths = self.left_out.iter().map(String::as_str);
        files.remove(paths).map_err(Error::without_baseline)
    }

    fn run(&self, tree: &TreeId, limit: Duration) -> Result<Run> {
        if limit.is_zero() {
            return Ok(Run::TimedOut);
        }
        let Work {
            suites,
            round,
            changes,
            ..
        } = self.work;
        let ran = suites
            .scratch
            .with(self.checker, changes.version(tree), |copy| {
                let _services = Services::start(copy, &round.suite.services)?;
                round.suite.run_within(copy, limit)
            })?;
        Ok(match ran {
            Ok(Ok(results)) => Run::Reported(results),
            Ok(Err(failure)) if failure.timed_out => Run::TimedOut,
            Ok(Err(failure)) => Run::Broken(failure.problem),
            Err(why) => Run::Broken(why),
        })
    }
}
