//! What the work on any task needs from its run.

use zurdo_compiler::{CleanRoom, Config, Plan, Task};

use super::workers::Uplink;
use crate::Result;
use crate::advice::RunLessons;
use crate::agent::{Agents, Inheritance};
use crate::gates::{Checker, HiddenChecks, ServiceTurns, Suites};
use crate::model::{Events, Halt};
use crate::state::Recorder;
use crate::worktree::{TaskTree, UserTree, Worktree};

/// It holds only handles. Each job has its own, whose events name the job.
#[derive(Clone)]
pub(super) struct RunContext<'a> {
    pub agents: Agents<'a>,
    pub user_tree: &'a UserTree<'a>,
    pub lessons: &'a RunLessons,
    pub service_turns: &'a ServiceTurns,
    pub clean_room: CleanRoom,
    /// Whether tasks are committed as they pass.
    pub commits: bool,
    /// `None` unless the integrity gates are on.
    pub suites: Option<&'a Suites>,
    pub hidden: Option<&'a HiddenChecks>,
    /// On a worker, its line to the run that it works for.
    pub uplink: Option<&'a Uplink>,
}

impl<'a> RunContext<'a> {
    pub(super) fn in_job(&self, task: &Task) -> Self {
        let mut context = self.clone();
        context.agents.recorder.events = self.events().in_job(Some(task.id.as_str()));
        context
    }

    pub(super) fn recorder(&self) -> &Recorder<'a> {
        &self.agents.recorder
    }

    pub(super) fn events(&self) -> &Events<'a> {
        self.agents.events()
    }

    pub(super) fn halt(&self) -> &'a Halt<'a> {
        self.agents.halt
    }

    pub(super) fn plan(&self) -> &'a Plan {
        &self.recorder().compiled.plan
    }

    pub(super) fn config(&self) -> &'a Config {
        self.agents.config()
    }

    pub(super) fn inheritance(&self, task: &Task) -> Inheritance {
        if let Some(uplink) = self.uplink {
            return uplink.briefing().inheritance;
        }
        Inheritance::of(
            self.plan(),
            task,
            &|id| self.recorder().status(id),
            &|id| self.recorder().task(id),
            self.user_tree.tree.trees(),
        )
    }

    pub(super) fn has_hidden_checks(&self, task: &Task) -> bool {
        match self.uplink {
            Some(uplink) => uplink.briefing().has_hidden_checks,
            None => self.hidden.is_some_and(|it| it.folder.has(task)),
        }
    }

    pub(super) fn checker<'s>(&'s self, tree: &'s Worktree) -> Checker<'s> {
        let compiled = self.recorder().compiled;
        let mut checker = Checker::of_tree(compiled, tree, self.halt().interrupts, self.events());
        checker.clean_room = self.clean_room;
        checker.suites = self.suites;
        checker.hidden = self.hidden;
        checker.agents = Some(&self.agents);
        // A server that a merged task left running would hold a service's port too.
        checker.processes.push(&self.user_tree.tree.processes);
        checker
    }

    pub(super) fn open_tree<'s>(
        &'s self,
        task: &'s Task,
        tree: &'s Worktree,
    ) -> Result<TaskTree<'s>> {
        TaskTree::open(task, tree, self.user_tree, self.recorder())
    }
}
