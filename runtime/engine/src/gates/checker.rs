//! Running hints and commands in one workspace.

use std::sync::Arc;
use std::time::Duration;

use zurdo_checks::{HintResult, HintRunner, Progress, structural};
use zurdo_compiler::{Check, CleanRoom, Config, Hint, Plan, RepoPath};
use zurdo_host::process::{Command, Ending, Tails};
use zurdo_host::{Interrupts, Tail, Workspace};
use zurdo_index::Lumen;

use super::services::Services;
use super::{HiddenChecks, Suites};
use crate::agent::Agents;
use crate::model::{CommandResult, Events};
use crate::worktree::{Processes, Worktree};
use crate::{Compiled, Result, RunEvent};

const OUTPUT_BYTES: usize = 4096;

#[derive(Clone)]
pub(crate) struct Checker<'a> {
    pub plan: &'a Plan,
    pub workspace: &'a Workspace,
    pub interrupts: &'a Interrupts,
    pub events: &'a Events<'a>,
    pub clean_room: CleanRoom,
    /// What agents left running, which must make way for a service.
    pub processes: Vec<&'a Processes>,
    /// `None` unless the integrity gates are on.
    pub suites: Option<&'a Suites>,
    pub hidden: Option<&'a HiddenChecks>,
    /// For the reviewer. Only a run calls models.
    pub agents: Option<&'a Agents<'a>>,
    /// The agent has asked, and is waiting for the answer.
    pub is_for_the_agent: bool,
    pub(super) prd: Option<RepoPath>,
    index: Arc<Lumen>,
}

impl<'a> Checker<'a> {
    /// It answers structural hints from the files alone, and stores nothing.
    pub(crate) fn new(
        compiled: &'a Compiled,
        workspace: &'a Workspace,
        interrupts: &'a Interrupts,
        events: &'a Events<'a>,
    ) -> Self {
        let settings = structural::settings(&compiled.plan.config);
        Self {
            plan: &compiled.plan,
            workspace,
            interrupts,
            events,
            clean_room: CleanRoom::Off,
            processes: Vec::new(),
            suites: None,
            hidden: None,
            agents: None,
            is_for_the_agent: false,
            prd: compiled.prd.repo_path(),
            index: Arc::new(Lumen::private(workspace, settings)),
        }
    }

    /// It uses the tree's index, if there is one.
    pub(crate) fn of_tree(
        compiled: &'a Compiled,
        tree: &'a Worktree,
        interrupts: &'a Interrupts,
        events: &'a Events<'a>,
    ) -> Self {
        let mut checker = Self::new(compiled, &tree.workspace, interrupts, events);
        checker.processes.push(&tree.processes);
        if let Some(index) = &tree.index {
            checker.index = Arc::clone(index);
        }
        checker
    }

    /// The same checker, in a copy of its tree or under other variables.
    pub(super) fn moved_to<'b>(&self, workspace: &'b Workspace) -> Checker<'b>
    where
        'a: 'b,
    {
        let mut checker: Checker<'b> = self.clone();
        checker.workspace = workspace;
        if workspace.root() != self.workspace.root() {
            checker.index = Arc::new(self.index.for_copy(workspace));
        }
        checker
    }

    pub(crate) fn config(&self) -> &'a Config {
        &self.plan.config
    }

    pub(super) fn hint_runner(&self) -> HintRunner<'_> {
        HintRunner::new(
            self.workspace,
            self.config(),
            self.prd.as_ref(),
            &self.index,
            self.interrupts,
        )
    }

    pub(super) fn announce(&self, hint: &Hint) {
        self.events.emit(RunEvent::HintStarted(hint.source.clone()));
    }

    /// A result for each hint, in order. Without its services no hint is run, and all are red.
    pub(super) fn hints(
        &self,
        hints: &[&Hint],
        services: &Services,
        on_result: &(dyn Fn(&HintResult) + Sync),
    ) -> Result<Vec<HintResult>> {
        if let Some(results) = services.results_if_unavailable(hints) {
            results.iter().for_each(on_result);
            return Ok(results);
        }
        let ports = &services.ports.0;
        let filled: Vec<Hint> = hints.iter().map(|hint| ports.fill_hint(hint)).collect();
        let mut results = self
            .hint_runner()
            .run_all(&Vec::from_iter(&filled), &|progress| match progress {
                Progress::Started(hint) => self.announce(hint),
                Progress::Finished(result) => on_result(result),
            })?;
        // The cause of a 500 is in the server's log, not in its answer.
        for (hint, result) in hints.iter().zip(&mut results) {
            if !result.passed && matches!(hint.check, Check::Http(_)) {
                services.append_output_to(result, hints);
                break;
            }
        }
        Ok(results)
    }

    /// Runs a shell command from the config.
    pub(super) fn command(&self, script: &str, timeout: Duration) -> Result<CommandResult> {
        run_command(script, timeout, self.workspace, self.interrupts)
    }
}

/// Nothing that the command starts outlives it.
pub(crate) fn run_command(
    script: &str,
    timeout: Duration,
    workspace: &Workspace,
    interrupts: &Interrupts,
) -> Result<CommandResult> {
    let mut output = Tails::new(OUTPUT_BYTES);
    let mut result = CommandResult {
        command: script.to_owned(),
        ..CommandResult::default()
    };
    let finished = match Command::shell(script, workspace).run(timeout, interrupts, &mut output) {
        Ok(finished) => finished,
        Err(error) => {
            result.stderr_truncated = Some(format!("cannot start sh: {error}"));
            return Ok(result);
        }
    };
    if let Ending::Interrupted(signal) = finished.ending {
        return Err(signal.into());
    }
    result.exit_code = finished.ending.exit_code();
    result.timed_out = finished.ending == Ending::TimedOut;
    result.duration_ms = finished.duration.as_millis() as u64;
    result.stdout_truncated = text_of(&output.stdout);
    result.stderr_truncated = text_of(&output.stderr);
    Ok(result)
}

fn text_of(stream: &Tail) -> Option<String> {
    if stream.total() == 0 {
        None
    } else {
        Some(stream.text())
    }
}
