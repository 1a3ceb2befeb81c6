//! Getting an answer from the agent for one attempt, through outages and limits.

use jiff::Timestamp;
use zurdo_compiler::Task;
use zurdo_host::last_bytes;
use zurdo_host::process::Ending;
use zurdo_providers::{Failure, FailureClass, Role};

use super::{Agents, Answer, Outage, Request, Route, sleep_until, update};
use crate::model::Transition;
use crate::state::{CallFiles, Change};
use crate::worktree::Worktree;
use crate::{CallSummary, Result, RunEvent, WaitReason};

const STDERR_SHOWN: usize = 400;

/// The agent's part in one attempt.
pub(crate) struct Executor<'a> {
    pub agents: &'a Agents<'a>,
    pub route: &'a Route,
    pub task: &'a Task,
    pub attempt: u32,
    pub tree: &'a Worktree,
}

impl Executor<'_> {
    /// Calls the agent until a call counts as an attempt, and waits while the provider is
    /// unavailable. The caller files the call that is returned.
    pub(crate) fn call_until_answered(&self, prompt: &str) -> Result<Answer> {
        let agents = self.agents;
        let mut outage = Outage::default();
        let mut update = Outage::default();
        loop {
            self.wait_for_other_jobs_outage()?;
            // Other jobs may have spent the rest since this attempt was claimed.
            agents.budget.require_funds()?;
            let answer = self.call(prompt)?;
            if let Ending::Interrupted(signal) = answer.ending {
                self.file_as_uncounted(&answer, "interrupted")?;
                return Err(signal.into());
            }
            self.require_no_stop_at_the_cap(&answer)?;
            if self.wait_for_update(&answer, &mut update)? {
                continue;
            }
            let Some(failure) = answer.provider_failure() else {
                self.warn_of_trouble(&answer);
                return Ok(answer);
            };
            self.file_as_uncounted(&answer, failure.class.as_str())?;
            self.route.require_recoverable(failure)?;
            if answer.outcome.reply.is_some()
                && matches!(failure.class, FailureClass::UsageLimit { .. })
            {
                // The model was working again, so this is a new limit.
                outage = Outage::default();
            }
            agents.halt.check()?;
            agents.budget.require_funds()?;
            let (reason, until) = outage
                .next_try(&agents.config().retry, &self.route.provider, failure)
                .map_err(|error| error.with_help_after("no attempt was used"))?;
            self.wait(reason, failure, until)?;
        }
    }

    /// A call that the run's cap has cut short uses no attempt. The next run goes on from its work.
    fn require_no_stop_at_the_cap(&self, answer: &Answer) -> Result<()> {
        if let Some(failure) = &answer.outcome.failure
            && failure.class == FailureClass::CallLimit
            && let Err(spent) = self.agents.budget.require_funds()
        {
            self.file_as_uncounted(answer, "budget-spent")?;
            return Err(spent);
        }
        Ok(())
    }

    /// Waits if the CLI seems to be in the middle of an update, and says whether it did.
    fn wait_for_update(&self, answer: &Answer, outage: &mut Outage) -> Result<bool> {
        let retry = update::retry_settings(&self.agents.config().retry);
        if self.agents.pause.has_cli_worked()
            && let Some(failure) = update::failed_launch(answer)
            && let Ok((reason, until)) = outage.next_try(&retry, &self.route.provider, &failure)
        {
            self.file_as_uncounted(answer, failure.class.as_str())?;
            self.wait(reason, &failure, until)?;
            return Ok(true);
        }
        Ok(false)
    }

    fn wait(&self, reason: WaitReason, failure: &Failure, until: Timestamp) -> Result<()> {
        self.agents.events().emit(RunEvent::Waiting {
            task_id: self.task.id.to_string(),
            attempt: self.attempt,
            reason,
            message: failure.message.clone(),
            until,
        });
        self.agents.pause.extend_to(until);
        sleep_until(until, self.agents.halt)
    }

    fn wait_for_other_jobs_outage(&self) -> Result<()> {
        loop {
            let until = self.agents.pause.end();
            if until <= Timestamp::now() {
                return Ok(());
            }
            self.agents
                .events()
                .busy("waiting until the provider is available again");
            sleep_until(until, self.agents.halt)?;
        }
    }

    fn call(&self, prompt: &str) -> Result<Answer> {
        let Self {
            agents,
            route,
            task,
            attempt,
            tree,
        } = *self;
        let files = CallFiles::of_attempt(agents.recorder.folder(), &task.id, attempt);
        self.make_room(&files)?;
        agents.events().emit(RunEvent::AgentInvoked {
            task_id: task.id.to_string(),
            attempt,
            provider: route.provider.name.clone(),
            model: route.model.clone(),
            root: tree.root().to_owned(),
        });

        let request = Request {
            route,
            role: Role::Executor {
                task_id: task.id.as_str(),
                attempt,
            },
            prompt,
            timeout: agents.recorder.compiled.plan.agent_timeout(task),
            files,
            workspace: &tree.workspace,
            server: agents.server_for(tree.root()),
        };
        let called = Change::task(&task.id, Transition::AgentCalled);
        let answer = agents.call(&request, vec![called], &tree.processes)?;

        agents.events().emit(RunEvent::AgentCompleted {
            task_id: task.id.to_string(),
            attempt,
            call: CallSummary {
                exit_code: answer.ending.exit_code(),
                timed_out: answer.ending == Ending::TimedOut,
                duration: answer.duration,
                spend: answer.spend.clone(),
                stdout_path: answer.files.file("out"),
                stderr_path: answer.files.file("err"),
                stdout_bytes: answer.stdout_bytes,
                stderr_bytes: answer.stderr_bytes,
            },
        });
        if !answer.out_of_tree_refs.is_empty() {
            agents.events().emit(RunEvent::OutOfTree {
                task_id: task.id.to_string(),
                attempt,
                refs: answer.out_of_tree_refs.clone(),
            });
        }
        Ok(answer)
    }

    fn file_as_uncounted(&self, answer: &Answer, reason: &str) -> Result<()> {
        self.agents
            .file_as_uncounted(&answer.files, &answer.spend, reason, Vec::new())
    }

    /// Moves aside files that have this attempt's name. They are an earlier budget's, or those of
    /// a call that was being filed when zurdo was killed.
    fn make_room(&self, files: &CallFiles) -> Result<()> {
        if !files.exist() {
            return Ok(());
        }
        let recorder = &self.agents.recorder;
        let owner = recorder
            .task(&self.task.id)
            .iterations
            .iter()
            .rposition(|iteration| {
                files.include(iteration.agent_stdout_path.as_deref().unwrap_or_default())
            });
        let Some(iteration) = owner else {
            return files.move_to(&files.with_suffix("uncounted"));
        };
        let target = files.with_suffix("earlier");
        files.move_to(&target)?;
        let moved = Transition::TranscriptMoved {
            iteration,
            stdout: target.recorded("out"),
            stderr: target.recorded("err"),
        };
        recorder.stage(&self.task.id, moved);
        Ok(())
    }

    fn warn_of_trouble(&self, answer: &Answer) {
        let events = self.agents.events();
        let provider = &self.route.provider;
        let cli = &provider.cli;
        if let Some(failure) = &answer.outcome.failure {
            let stdout = answer.files.recorded("out");
            events.warn(
                format!("`{cli}` reported an error: {}", failure.message),
                format!("the checks decide all the same; the whole output is in {stdout}"),
            );
        } else if let Ending::Exited(code @ 1..) = answer.ending {
            let said = last_bytes(&answer.outcome.stderr_end, STDERR_SHOWN);
            let stderr = answer.files.recorded("err");
            events.warn(
                format!("`{cli}` exited with {code}\n{said}").trim_end(),
                format!("the checks decide all the same; its stderr is in {stderr}"),
            );
        }
        if !answer.outcome.denied.is_empty() && events.is_first("denied") {
            let denied = Vec::from_iter(answer.outcome.denied.iter().cloned()).join(", ");
            let name = &provider.name;
            events.warn(
                format!("`{cli}` denied some of the agent's tool calls: {denied}"),
                format!("if the task needs them, set `providers.{name}.permissions = \"full\"`"),
            );
        }
        if let Some(error) = answer.outcome.commands.why_none_ran()
            && events.is_first("no commands")
        {
            events.warn(
                format!("`{cli}` could not run any of the agent's commands: {error}"),
                "the agent cannot build or test its work; mend the CLI's sandbox or shell",
            );
        }
        self.agents
            .warn_if_not_understood(provider, answer, "attempt vocabulary");
    }
}
