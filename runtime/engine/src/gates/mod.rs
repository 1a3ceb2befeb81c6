//! The gates: what must hold, beside a task's hints, for work to count as done. One file each.

pub(crate) mod changed_lines;
pub(crate) mod clean_room;
mod command;
pub(crate) mod completion;
pub(crate) mod coverage;
mod findings;
pub(crate) mod flags;
pub(crate) mod frozen;
mod merge;
pub(crate) mod out_of_tree;
pub(crate) mod services;
mod standing;
pub(crate) mod sweep;

use std::sync::{Arc, Mutex};

use zurdo_checks::{Pass, structural};
use zurdo_compiler::{Plan, RepoPath};
use zurdo_host::process::Leftovers;
use zurdo_host::{Interrupts, Workspace};
use zurdo_index::Lumen;

pub use self::clean_room::CleanRoomResult;
pub use self::command::CommandResult;
pub use self::completion::{CompletionResult, CompletionStatus};
pub use self::coverage::{CoverageResult, CoverageStatus, SourceResult};
pub use self::findings::Findings;
pub use self::frozen::Violation;
pub use self::merge::MergeResult;
pub use self::sweep::{FinalSweep, Regression, SweepStatus, SweptTask};
use crate::{Compiled, Event, Observer};

/// Runs hints and gates in one workspace. `run`, `check` and `verify` all judge through it.
#[derive(Clone)]
pub(crate) struct Checker<'a> {
    pub plan: &'a Plan,
    pub workspace: &'a Workspace,
    prd: Option<RepoPath>,
    index: Arc<Lumen>,
    interrupts: &'a Interrupts,
    observer: &'a dyn Observer,
    /// What agents left running, which must make way for a service.
    leftovers: Vec<&'a Mutex<Vec<Leftovers>>>,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(
        compiled: &'a Compiled,
        workspace: &'a Workspace,
        interrupts: &'a Interrupts,
        observer: &'a dyn Observer,
    ) -> Self {
        let index = Arc::new(Lumen::private(
            workspace,
            structural::settings(&compiled.plan.config),
        ));
        Self {
            plan: &compiled.plan,
            workspace,
            prd: compiled.prd.repo_path(),
            index,
            interrupts,
            observer,
            leftovers: Vec::new(),
        }
    }

    /// Without one, structural hints are answered from the files alone, and nothing is stored.
    pub(crate) fn asking(self, index: Option<&Arc<Lumen>>) -> Self {
        Self {
            index: index.cloned().unwrap_or(self.index),
            ..self
        }
    }

    pub(crate) fn displacing(self, leftovers: Vec<&'a Mutex<Vec<Leftovers>>>) -> Self {
        Self { leftovers, ..self }
    }

    fn at<'b>(&self, workspace: &'b Workspace) -> Checker<'b>
    where
        'a: 'b,
    {
        let is_copy = workspace.root() != self.workspace.root();
        let index = if is_copy {
            Arc::new(self.index.for_copy(workspace))
        } else {
            self.index.clone()
        };
        Checker {
            workspace,
            index,
            ..self.clone()
        }
    }

    fn pass(&self) -> Pass<'_> {
        Pass::new(
            self.workspace,
            &self.plan.config,
            self.prd.as_ref(),
            &self.index,
            self.interrupts,
        )
    }

    fn busy(&self, activity: &str) {
        self.observer.observe(&Event::Busy(activity));
    }
}
