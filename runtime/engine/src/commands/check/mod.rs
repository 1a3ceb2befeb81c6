//! `zurdo check`: the final sweep on the tree as it is. It needs no agent and no state, so CI can
//! judge any branch with it.

mod attempt;
mod base;
mod frozen;

use serde::Serialize;
use zurdo_checks::HintResult;
use zurdo_compiler::{
    CONFIG_PATH, Check as HintCheck, CleanRoom, Config, LOCAL_CONFIG_PATH, Origin, Plan, Task,
};
use zurdo_host::Interrupts;
use zurdo_host::git::Git;

/// The name that [`CheckOutcome`] had in release 0.1.
#[doc(hidden)]
pub use self::CheckOutcome as Checked;
pub use self::attempt::{AttemptOutcome, AttemptVerdict, attempt};
pub use self::base::Base;
use self::base::BranchWork;
use crate::gates::{
    self, Audience, Checker, HiddenChecks, Occasion, Round, RoundEvidence, Scratch, Suites,
};
use crate::model::{
    CheckResults, CleanRoomResult, CompletionResult, CoverageResult, Detail, Doubt, Events,
    Finding, Flag, Flags, HintCaches, SweptTask,
};
use crate::run::named_tasks;
use crate::state::{ResultFiles, StateFolder, Stored, SuiteIndex};
use crate::worktree::sandbox;
use crate::{Cause, Compiled, Error, Observer, Prd, Project, Result};

const COMPLETION_GATE: &str = "completion gate";
/// The name of a PRD that is not there, and so has no state.
const NO_PRD: &str = ".zurdo/no-prd";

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
    /// The `[manual]` criteria that nobody has signed in this working tree.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unsigned: Vec<Unsigned>,
    /// A hint or a gate has failed.
    #[serde(skip)]
    pub is_red: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Unsigned {
    pub address: String,
    pub text: String,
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
        let evidence = RoundEvidence {
            base: self.base.as_deref(),
            ..RoundEvidence::of(&results)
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
            return self.trusted_project().compile(prd);
        };
        match self
            .trusted_project()
            .compile_under(prd, Some(config.clone()))
        {
            Err(error) if error.cause == Cause::DoesNotCompile => {
                let message = format!("{} under the config of {commit}", error.message);
                Err(Error { message, ..error })
            }
            other => other,
        }
    }

    /// A plan with no task, so that only the repository's gates judge the branch.
    pub fn compile_gates(&self) -> Result<Compiled> {
        let of_base = self.base.as_ref().and_then(|base| base.config.clone());
        let config_bytes = of_base.or_else(|| self.project.read_config());
        let project = self.trusted_project();
        let (config, warnings) = project.config_from(config_bytes.as_deref())?;
        Ok(Compiled {
            prd: Prd::named(self.project, NO_PRD),
            plan: Plan::without_tasks("The repository's gates", config),
            warnings,
            prd_bytes: Vec::new(),
            config_bytes,
            layers: project.layers(),
            hidden_folder: None,
        })
    }

    /// A local config that the branch has committed is the branch's word, and not the user's.
    fn trusted_project(&self) -> Project {
        let mut layers = self.project.layers();
        let git = Git::of(self.project.workspace());
        let tracked = ["ls-files", "--error-unmatch", "--", LOCAL_CONFIG_PATH];
        if self.base.is_some() && git.run(&tracked, &[]).is_ok() {
            layers.retain(|layer| layer.origin != Origin::Local);
        }
        self.project.with_layers(layers)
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
        let mut hidden = None;
        if !selected.is_empty() {
            hidden = HiddenChecks::open(self.project, compiled)?;
        }
        let secrets = hidden.iter().flat_map(HiddenChecks::places).collect();
        let workspace =
            sandbox::workspace_unless_inside(self.project, compiled, secrets, self.interrupts)?;
        let mut checker = Checker::new(compiled, &workspace, self.interrupts, &events);
        if let Some(hidden) = &hidden {
            gates::hidden::warn_of_strays(hidden, &events);
            hidden.keep_a_copy_of(&workspace);
            checker.hidden = Some(hidden);
        }
        if self.clean_room {
            checker.clean_room = CleanRoom::Tree;
        }
        let mut work = BranchWork::new(self.project, compiled, self.base.as_ref(), self.only)?;
        let mut suites = None;
        if self.base.is_some() && plan.config.enabled_integrity().is_some() {
            let scratch = Scratch::new(&workspace, self.project.temporary_folder(), false);
            let files =
                ResultFiles::of(self.project, &StateFolder::of(self.project, &compiled.prd));
            suites =
                Some(Suites::new(self.project, scratch, files, SuiteIndex::default()).read_only());
        }
        checker.suites = suites.as_ref();
        let round = Round::of_finished(&checker, Occasion::Check, &selected);
        let found = round.judge(&mut work, HintCaches::default())?;

        let mut results = found.results;
        if let Some(base) = &self.base {
            self.flag_gaps(base, &plan.config, &mut results.flags);
        }
        let is_strict = self
            .base
            .as_ref()
            .is_some_and(|it| it.is_strict(&plan.config));
        if is_strict && self.only.is_empty() && results.is_green() {
            results.gate_findings.extend(completion_finding(&checker)?);
        }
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
            unsigned: self.unsigned(compiled, &selected),
        })
    }

    /// What a green verdict on a branch does not cover.
    fn flag_gaps(&self, base: &Base, config: &Config, flags: &mut Flags) {
        if config.enabled_integrity().is_none() {
            let text = "broken or weakened tests, since `[integrity]` is not on in the base's \
                        config; `zurdo doctor` prints the table to add";
            flags.raise(Flag::NotGuarded, text);
        }
        if config.roles.reviewer.is_some() {
            let text = "the reviewer's objections, since `check` calls no model";
            flags.raise(Flag::NotGuarded, text);
        }
        if base.config.is_some() && base.has_other_config(self.project) {
            flags.raise(Flag::ConfigChanged, CONFIG_PATH);
        }
    }

    fn unsigned(&self, compiled: &Compiled, tasks: &[&Task]) -> Vec<Unsigned> {
        let stored = Stored::read(self.project, &compiled.prd).ok();
        let mut unsigned = Vec::new();
        for task in tasks {
            let id = task.id.as_str();
            for (number, criterion) in (1..).zip(&task.criteria) {
                let text = &criterion.text;
                let is_manual = criterion
                    .hints
                    .iter()
                    .any(|it| it.check == HintCheck::Manual);
                let is_signed = |it: &Stored| it.review_log.find(id, number, text).is_some();
                if is_manual && !stored.as_ref().is_some_and(is_signed) {
                    unsigned.push(Unsigned {
                        address: format!("{id}:{number}"),
                        text: text.clone(),
                    });
                }
            }
        }
        unsigned
    }
}

fn completion_finding(checker: &Checker) -> Result<Option<Finding>> {
    let Some(CompletionResult { command, .. }) = gates::completion::run(checker)? else {
        return Ok(None);
    };
    let finding = if command.succeeded() {
        Finding::named(true, COMPLETION_GATE, &format!(": {}", command.command))
    } else {
        let finding = Finding::named(false, COMPLETION_GATE, &format!(" {}", command.ending()));
        finding.with(Detail::Output(command.output()))
    };
    Ok(Some(finding.found_by(COMPLETION_GATE)))
}
