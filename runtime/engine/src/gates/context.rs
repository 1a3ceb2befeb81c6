//! One round of checks: the hints, and then each gate in turn. `run`, `check` and `verify` all
//! judge through it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use zurdo_checks::HintResult;
use zurdo_compiler::{Hint, Task};
use zurdo_host::git::TreeId;

use super::changes::Changes;
use super::scratch::Tried;
use super::services::Services;
use super::suite::SuiteRound;
use super::{Background, Checker, GATES, Gate, Occasion, Subject, Timing, coverage, sweep};
use crate::model::{CheckResults, Finding, HintCaches, Place, Regression, SweptTask, Violation};
use crate::{Result, RunEvent};

/// Whose hints a round runs.
#[derive(Clone, Copy)]
pub(crate) enum Tasks<'a> {
    /// The task that is being worked on. All of its hints are run afresh.
    One(&'a Task),
    /// Finished tasks. Their `[temporary]` hints are left out, and no hint is run twice.
    Finished(&'a [&'a Task]),
}

pub(crate) struct Round<'a> {
    pub checker: &'a Checker<'a>,
    pub occasion: Occasion,
    pub tasks: Tasks<'a>,
    /// Hears each hint of [`Tasks::One`] as it ends.
    pub on_result: &'a (dyn Fn(&HintResult) + Sync),
}

/// What a round has found.
#[derive(Default)]
pub(crate) struct Judgement {
    pub results: CheckResults,
    /// `results.criteria_results`, by task.
    pub tasks: Vec<SweptTask>,
    pub violations: BTreeSet<Violation>,
    /// What is red only in the clean room, with whose check it is.
    pub red_in_clean_room: Vec<Regression>,
    /// The verdicts that the round was given, and its own.
    pub caches: HintCaches,
    /// From the final sweep: the tasks that left tests failing.
    pub tasks_at_fault: BTreeSet<String>,
    /// From the final sweep: the digests of the doubts whose evidence is gone.
    pub closed_doubts: Vec<String>,
}

/// What a gate can see and do.
pub(crate) struct GateContext<'a> {
    pub checker: &'a Checker<'a>,
    pub occasion: Occasion,
    pub tasks: Tasks<'a>,
    pub subject: &'a mut dyn Subject,
    /// What the hints and the earlier gates have found.
    pub found: Judgement,
    /// The task's services, which run until the round ends or a gate stops them.
    services: Services,
    /// The suites that have run in this round.
    pub(super) suite_rounds: Vec<SuiteRound>,
    /// The coverage reports that those runs wrote.
    pub(super) measured: coverage::Reports,
    changes: Option<Rc<Changes>>,
    background: OnceCell<Rc<Background>>,
}

impl<'a> Round<'a> {
    pub(crate) fn of_finished(
        checker: &'a Checker<'a>,
        occasion: Occasion,
        tasks: &'a [&'a Task],
    ) -> Self {
        Self {
            checker,
            occasion,
            tasks: Tasks::Finished(tasks),
            on_result: &|_| {},
        }
    }

    /// `caches` holds what is already known about the tree as it is.
    pub(crate) fn judge(&self, subject: &mut dyn Subject, caches: HintCaches) -> Result<Judgement> {
        let mut context = GateContext {
            checker: self.checker,
            occasion: self.occasion,
            tasks: self.tasks,
            subject,
            found: Judgement {
                caches,
                ..Judgement::default()
            },
            services: Services::default(),
            suite_rounds: Vec::new(),
            measured: coverage::Reports::new(),
            changes: None,
            background: OnceCell::new(),
        };
        context.run_gates(Timing::Throughout)?;
        context.found.tasks = context.run_hints(self.checker, Place::Tree, self.on_result)?;
        for task in &context.found.tasks {
            context
                .found
                .results
                .criteria_results
                .extend_from_slice(&task.criteria_results);
        }
        context.run_gates(Timing::AfterHints)?;
        context.subject.settle()?;
        context.run_gates(Timing::Throughout)?;

        let has_run_more = context.run_gates(Timing::WhenGreen)?;
        context.stop_services();
        if has_run_more && self.occasion != Occasion::Check {
            context.run_gates(Timing::Throughout)?;
        }
        Ok(context.found)
    }
}

impl<'a> GateContext<'a> {
    /// The task that is being worked on, if the round is about one.
    pub(super) fn task(&self) -> Option<&'a Task> {
        match self.tasks {
            Tasks::One(task) => Some(task),
            Tasks::Finished(_) => None,
        }
    }

    /// What the plan says about the round's tasks.
    pub(super) fn description(&self) -> String {
        match self.tasks {
            Tasks::One(task) => format!("{}\n{}", task.title, task.description),
            // A branch writes its own PRD, which therefore excuses nothing.
            Tasks::Finished(_) => String::new(),
        }
    }

    /// For a gate that runs when all is green. `None` outside git, and before any work.
    pub(super) fn changes(&mut self) -> Result<Option<Rc<Changes>>> {
        if self.changes.is_none()
            && let Some(diff) = self.subject.lasting_diff()?
        {
            self.changes = Some(Rc::new(Changes::of(&diff)?));
        }
        Ok(self.changes.clone())
    }

    pub(super) fn background(&self) -> Rc<Background> {
        let background = self
            .background
            .get_or_init(|| Rc::new(self.subject.background()));
        Rc::clone(background)
    }

    /// Calls `work` with a checker in the scratch copy, which holds `tree`.
    pub(super) fn in_scratch<T>(
        &mut self,
        changes: &Changes,
        tree: &TreeId,
        work: impl FnOnce(&Checker) -> Result<T>,
    ) -> Tried<T> {
        let Some(suites) = self.checker.suites else {
            return Ok(Err("there is no scratch copy".to_owned()));
        };
        // The copy's own services need their ports.
        self.stop_services();
        suites
            .scratch
            .with(self.checker, changes.version(tree), work)
    }

    /// Does nothing if just these are running.
    pub(super) fn start_services(&mut self, names: &[String]) -> Result<()> {
        if self.services.names != names {
            self.stop_services();
            self.services = Services::start(self.checker, names)?;
        }
        Ok(())
    }

    pub(super) fn stop_services(&mut self) {
        self.services = Services::default();
    }

    /// Runs the round's hints with `checker`, which works in `place`.
    pub(super) fn run_hints(
        &mut self,
        checker: &Checker,
        place: Place,
        on_result: &(dyn Fn(&HintResult) + Sync),
    ) -> Result<Vec<SweptTask>> {
        let task = match self.tasks {
            Tasks::One(task) => task,
            Tasks::Finished(tasks) => {
                return sweep::run(checker, tasks, &mut self.found.caches[place]);
            }
        };
        self.stop_services();
        self.services = Services::start(checker, &task.services)?;
        let hints: Vec<&Hint> = task.hints().collect();
        let results = checker.hints(&hints, &self.services, on_result)?;
        self.found.caches[place].insert(&task.services, &results);
        Ok(vec![SweptTask::new(task.id.clone(), results, Vec::new())])
    }

    /// Says whether any gate ran.
    fn run_gates(&mut self, timing: Timing) -> Result<bool> {
        let mut has_run = false;
        if self.occasion == Occasion::Verify {
            return Ok(has_run);
        }
        for gate in GATES {
            if gate.timing() != timing || !gate.applies(self.occasion, self.checker) {
                continue;
            }
            if timing == Timing::WhenGreen && !self.found.results.is_green() {
                break;
            }
            self.run_gate(*gate)?;
            has_run = true;
        }
        Ok(has_run)
    }

    /// When a gate runs again, its new findings replace its earlier ones, unless one of those
    /// was red.
    fn run_gate(&mut self, gate: &dyn Gate) -> Result<()> {
        let events = self.checker.events;
        events.emit(RunEvent::GateStarted(gate.name().to_owned()));
        let findings = gate.judge(self)?;
        events.emit(RunEvent::GateEnded);
        let results = &mut self.found.results;
        if results.findings_of(gate.name()).any(Finding::is_red) {
            return Ok(());
        }
        results
            .gate_findings
            .retain(|earlier| earlier.gate != gate.name());
        for finding in findings {
            results.gate_findings.push(finding.found_by(gate.name()));
        }
        Ok(())
    }
}
