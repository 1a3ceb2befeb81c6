//! `zurdo check`: the final sweep on the tree as it is. It needs no agent and no state, so CI can
//! judge any branch with it.

mod attempt;
mod base;

use serde::Serialize;
use zurdo_checks::HintResult;
use zurdo_compiler::CleanRoom;
use zurdo_host::Interrupts;

/// The name that [`CheckOutcome`] had in release 0.1.
#[doc(hidden)]
pub use self::CheckOutcome as Checked;
pub use self::attempt::{AttemptOutcome, AttemptVerdict, attempt};
pub use self::base::Base;
use self::base::BranchWork;
use crate::gates::{self, Audience, Checker, Evidence, Occasion, Round, Scratch, Suites};
use crate::model::{
    CheckResults, CleanRoomResult, CoverageResult, Doubt, Events, Finding, Flags, HintCaches,
    SweptTask,
};
use crate::run::named_tasks;
use crate::state::{ResultFiles, StateFolder, SuiteIndex};
use crate::{Cause, Compiled, Error, Observer, Prd, Project, Result};

#[derive(Clone, Debug, Serialize)]
pub struct CheckOutcome {
    /// Nothing is red, and no doubt is left open.
    pub ok: bool,
    pub tasks: Vec<SweptTask>,
    pub standing_results: Vec<HintResult>,
    /// The commit that `--base` named.
    pub base: Option<String>,
    pub frozen_violations: Vec<String>,
    pub coverage: Option<CoverageResult>,
    pub clean_room: Option<CleanRoomResult>,
    /// What the gates without a field above have found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gate_findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
    #[serde(skip_serializing_if = "Flags::is_empty")]
    pub flags: Flags,
    /// A hint or a gate has failed.
    #[serde(skip)]
    pub is_red: bool,
}

impl CheckOutcome {
    /// For when a person has looked at the doubts.
    pub fn accept_doubts(&mut self) {
        self.ok = !self.is_red;
    }

    /// What the gates have to say to a terminal. The standing rules are not among them.
    pub fn findings_for_terminal(&self) -> Vec<Finding> {
        self.findings(Audience::Check)
    }

    pub fn findings_for_report(&self) -> Vec<Finding> {
        self.findings(Audience::Report)
    }

    fn findings(&self, audience: Audience) -> Vec<Finding> {
        let results = CheckResults {
            frozen_violations: self.frozen_violations.clone(),
            standing_results: self.standing_results.clone().into(),
            coverage: self.coverage.clone().into(),
            clean_room: self.clean_room.clone().into(),
            gate_findings: self.gate_findings.clone(),
            doubts: self.doubts.clone(),
            ..CheckResults::default()
        };
        let evidence = Evidence {
            base: self.base.as_deref(),
            ..Evidence::of(&results)
        };
        gates::findings(&evidence, audience)
    }
}

pub struct Check<'a> {
    pub project: &'a Project,
    /// Empty for all tasks.
    pub only: &'a [String],
    pub base: Option<Base>,
    pub clean_room: bool,
    pub interrupts: &'a Interrupts,
    pub observer: &'a dyn Observer,
}

impl Check<'_> {
    /// Compiles under the base's config if it has one, so that a branch cannot loosen the gates
    /// that judge it.
    pub fn compile(&self, prd: Prd) -> Result<Compiled> {
        let Some(Base {
            commit,
            config: Some(config),
            ..
        }) = &self.base
        else {
            return self.project.compile(prd);
        };
        match self.project.compile_under(prd, Some(config.clone())) {
            Err(error) if error.cause == Cause::DoesNotCompile => {
                let message = format!("{} under the config of {commit}", error.message);
                Err(Error { message, ..error })
            }
            other => other,
        }
    }

    pub fn run(&self, compiled: &Compiled) -> Result<CheckOutcome> {
        let plan = &compiled.plan;
        let named = named_tasks(plan, self.only)?;
        let mut selected = plan.order();
        selected.retain(|task| named.is_empty() || named.iter().any(|it| it.id == task.id));

        let events = Events::new(self.observer, Some(plan));
        if self.base.is_some() {
            gates::coverage::warn_without_table(plan, &events);
        }
        let mut checker =
            Checker::new(compiled, self.project.workspace(), self.interrupts, &events);
        if self.clean_room {
            checker.clean_room = CleanRoom::Tree;
        }
        let mut work = BranchWork::new(self.project, compiled, self.base.as_ref(), self.only)?;
        let mut suites = None;
        if self.base.is_some() && plan.config.enabled_integrity().is_some() {
            let scratch = Scratch::new(
                self.project.workspace(),
                self.project.temporary_folder(),
                false,
            );
            let files =
                ResultFiles::of(self.project, &StateFolder::of(self.project, &compiled.prd));
            suites =
                Some(Suites::new(self.project, scratch, files, SuiteIndex::default()).read_only());
        }
        checker.suites = suites.as_ref();
        let round = Round::of_finished(&checker, Occasion::Check, &selected);
        let found = round.judge(&mut work, HintCaches::default())?;

        let results = found.results;
        Ok(CheckOutcome {
            ok: results.is_green() && results.doubts.is_empty(),
            is_red: !results.is_green(),
            tasks: found.tasks,
            standing_results: results.standing_results.to_vec(),
            base: self.base.as_ref().map(|base| base.commit.clone()),
            frozen_violations: found.violations.into_iter().map(|it| it.path).collect(),
            coverage: Option::clone(&results.coverage),
            clean_room: Option::clone(&results.clean_room),
            gate_findings: results.gate_findings,
            doubts: results.doubts,
            flags: results.flags,
        })
    }
}
