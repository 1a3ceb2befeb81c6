//! Getting an answer from the agent for one attempt, through outages and limits.

use jiff::Timestamp;
use zurdo_compiler::Task;
use zurdo_host::last_bytes;
use zurdo_host::process::Ending;
use zurdo_providers::{Failure, FailureClass, Role};

use super::availability::{Choice, Downtime};
use super::{Agents, Answer, Outage, Request, Route, sleep_until, update};
use crate::model::Transition;
use crate::state::{CallFiles, RecordChange};
use crate::worktree::Worktree;
use crate::{CallSummary, Error, Result, RunEvent, WaitReason};

const STDERR_SHOWN: usize = 400;

/// The agent's part in one attempt.
pub(crate) struct Executor<'a, 'r> {
    pub agents: &'a Agents<'a>,
    /// The first is preferred, and the others are its fallbacks.
    pub routes: &'r [Route],
    /// The route that the attempt was announced with.
    pub expected: &'a Route,
    pub task: &'a Task,
    pub attempt: u32,
    pub tree: &'a Worktree,
}

impl<'r> Executor<'_, 'r> {
    /// Calls an agent until a call counts as an attempt, and waits while no provider is available.
    /// The caller files the call that is returned.
    pub(crate) fn call_until_answered(
        &self,
        prompt: &dyn Fn(&Route) -> String,
    ) -> Result<(&'r Route, Answer)> {
        let agents = self.agents;
        let mut outage = Outage::default();
        let mut update = Outage::default();
        // Each provider is asked once between two waits, or two that fail slowly would take turns
        // for ever.
        let mut tried = Vec::new();
        let mut previous = self.expected;
        loop {
            let route = match agents.availability.choose(self.routes, &tried)? {
                Choice::Call(route) => route,
                Choice::WaitFor(_, downtime) if downtime.is_awaited && tried.is_empty() => {
                    self.join_wait(&downtime)?;
                    continue;
                }
                Choice::WaitFor(route, downtime) => {
                    self.wait_out(route, &downtime.failure, &mut outage)?;
                    tried.clear();
                    continue;
                }
            };
            // Other jobs may have spent the rest since this attempt was claimed.
            agents.budget.require_funds()?;
            self.announce_switch(previous, route);
            previous = route;

            let answer = self.call(route, &prompt(route))?;
            if let Ending::Interrupted(signal) = answer.ending {
                self.file_as_uncounted(&answer, "interrupted")?;
                return Err(signal.into());
            }
            self.require_no_stop_at_the_cap(&answer)?;
            if self.wait_for_update(route, &answer, &mut update)? {
                continue;
            }
            let Some(failure) = answer.provider_failure() else {
                agents.availability.note_answer(&route.provider);
                self.warn_of_trouble(route, &answer);
                return Ok((route, answer));
            };
            self.file_as_uncounted(&answer, failure.class.as_str())?;
            if let Err(error) = route.require_recoverable(failure) {
                self.drop_or_stop(route, failure, error)?;
                agents.halt.check()?;
                continue;
            }
            if answer.outcome.reply.is_some()
                && matches!(failure.class, FailureClass::UsageLimit { .. })
            {
                // The model was working again, so this is a new limit.
                outage = Outage::default();
            }
            agents.halt.check()?;
            agents.budget.require_funds()?;
            if self.routes.len() == 1 {
                self.wait_out(route, failure, &mut outage)?;
            } else {
                let retry = &agents.config().retry;
                agents
                    .availability
                    .note_outage(&route.provider, failure, retry);
                tried.push(route.provider.name.as_str());
            }
        }
    }

    /// For a failure that no wait mends. A lack of credit is what fallbacks are for, and a broken
    /// fallback must not end a run that would have waited without it.
    fn drop_or_stop(&self, route: &Route, failure: &Failure, error: Error) -> Result<()> {
        let availability = self.agents.availability;
        let is_fallback = route.provider.name != self.routes[0].provider.name;
        let may_go_on = is_fallback || failure.class == FailureClass::NoCredit;
        let mut others = self.routes.to_vec();
        others.retain(|other| other.provider.name != route.provider.name);
        if !may_go_on || others.is_empty() || availability.choose(&others, &[]).is_err() {
            return Err(error);
        }
        self.agents.drop_provider(&route.provider, &error);
        Ok(())
    }

    fn announce_switch(&self, from: &Route, to: &Route) {
        if from.provider.name == to.provider.name {
            return;
        }
        let downtime = self.agents.availability.downtime(&from.provider);
        let downtime = downtime.filter(|it| it.until > Timestamp::now());
        self.agents.events().emit(RunEvent::ProviderSwitched {
            task_id: self.task.id.to_string(),
            attempt: self.attempt,
            from: from.provider.name.clone(),
            to: to.provider.name.clone(),
            model: to.model.clone(),
            until: downtime.as_ref().map(|it| it.until),
            message: downtime.map(|it| it.failure.message),
        });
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
    fn wait_for_update(&self, route: &Route, answer: &Answer, outage: &mut Outage) -> Result<bool> {
        let retry = update::retry_settings(&self.agents.config().retry);
        if self.agents.availability.has_cli_worked(&route.provider)
            && let Some(failure) = update::failed_launch(answer)
            && let Ok((reason, until)) = outage.next_try(&retry, &route.provider, &failure)
        {
            self.file_as_uncounted(answer, failure.class.as_str())?;
            self.wait(route, reason, &failure, until)?;
            return Ok(true);
        }
        Ok(false)
    }

    fn wait_out(&self, route: &Route, failure: &Failure, outage: &mut Outage) -> Result<()> {
        let (reason, until) = outage
            .next_try(&self.agents.config().retry, &route.provider, failure)
            .map_err(|error| self.after_giving_up(error))?;
        self.wait(route, reason, failure, until)
    }

    fn after_giving_up(&self, mut error: Error) -> Error {
        if self.routes.len() > 1 {
            let names = Vec::from_iter(self.routes.iter().map(|it| it.provider.name.as_str()));
            error.message = format!(
                "every provider is out ({}); {}",
                names.join(", "),
                error.message
            );
        }
        error.with_help_after("no attempt was used")
    }

    fn wait(
        &self,
        route: &Route,
        reason: WaitReason,
        failure: &Failure,
        until: Timestamp,
    ) -> Result<()> {
        let agents = self.agents;
        agents
            .availability
            .note_wait(&route.provider, failure, until);
        agents.events().emit(RunEvent::Waiting {
            task_id: self.task.id.to_string(),
            attempt: self.attempt,
            reason,
            message: failure.message.clone(),
            until,
        });
        sleep_until(until, agents.halt)
    }

    /// Sits out the wait that another job has announced.
    fn join_wait(&self, downtime: &Downtime) -> Result<()> {
        let events = self.agents.events();
        events.busy("waiting until the provider is available again");
        sleep_until(downtime.until, self.agents.halt)
    }

    fn call(&self, route: &Route, prompt: &str) -> Result<Answer> {
        let Self {
            agents,
            task,
            attempt,
            tree,
            ..
        } = *self;
        let files = CallFiles::of_attempt(agents.recorder.folder(), &task.id, attempt);
        agents.make_room(&task.id, &files)?;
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
            server: agents.server_for(&route.provider, tree.root()),
        };
        let called = RecordChange::task(&task.id, Transition::AgentCalled);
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

    fn warn_of_trouble(&self, route: &Route, answer: &Answer) {
        let events = self.agents.events();
        let provider = &route.provider;
        let cli = &provider.cli;
        if let Some(failure) = &answer.outcome.failure {
            let stdout = answer.files.recorded("out");
            let stderr = answer.files.recorded("err");
            events.warn(
                format!("`{cli}` reported an error: {}", failure.message),
                format!(
                    "the checks decide all the same; the whole output is in {stdout} and {stderr}"
                ),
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
