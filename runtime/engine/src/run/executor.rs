//! Getting an answer from the agent for one attempt, through outages and limits.

use zurdo_compiler::Task;
use zurdo_host::last_bytes;
use zurdo_host::process::Ending;
use zurdo_providers::{FailureClass, Role};

use super::Run;
use super::call::{OpenCall, Request};
use super::site::Site;
use crate::outage::{self, Outage};
use crate::state::{Status, Stem};
use crate::{CallEnd, Error, Event, Result, provider_errors};

const STDERR_SHOWN: usize = 400;

impl Run<'_> {
    /// Calls the agent until a call counts as an attempt, waiting while the provider is unavailable.
    pub(super) fn call_until_answered(
        &self,
        task: &Task,
        attempt: u32,
        model: &str,
        prompt: &str,
        site: &Site,
    ) -> Result<OpenCall> {
        let mut outage = Outage::default();
        loop {
            self.wait_for_provider()?;
            let call = self.call_agent(task, attempt, model, prompt, site)?;
            if let Ending::Interrupted(signal) = call.ending {
                self.file_as_uncounted(&call.stem, &call.spend, "interrupted")?;
                return Err(signal.into());
            }
            let Some(failure) = call
                .outcome
                .failure
                .as_ref()
                .filter(|failure| failure.class != FailureClass::Other)
            else {
                self.warn_of_trouble(&call);
                return Ok(call);
            };
            self.file_as_uncounted(&call.stem, &call.spend, failure.class.as_str())?;
            provider_errors::fatal_for_effort(self.config.executor(), model, failure)
                .map_or(Ok(()), Err)?;
            if call.outcome.reply.is_some()
                && matches!(failure.class, FailureClass::UsageLimit { .. })
            {
                // The model was working again, so this is a new limit.
                outage = Outage::default();
            }
            self.stop_if_asked()?;
            self.check_funds()?;
            let (reason, until) = outage
                .next_try(&self.config.retry, self.config.executor(), failure)
                .map_err(|error| Error {
                    help: format!("no attempt was used; {}", error.help),
                    ..error
                })?;
            self.emit(Event::Waiting {
                task,
                attempt,
                reason,
                message: &failure.message,
                until,
            });
            self.crew.hold_calls_until(until);
            outage::sleep_until(until, || self.reason_to_stop())?;
        }
    }

    fn call_agent(
        &self,
        task: &Task,
        attempt: u32,
        model: &str,
        prompt: &str,
        site: &Site,
    ) -> Result<OpenCall> {
        let stem = Stem::of_attempt(&self.store.folder, &task.id, attempt);
        self.make_room(task, &stem)?;
        self.emit(Event::AgentInvoked {
            task,
            attempt,
            provider: &self.config.executor().name,
            model,
            root: site.root(),
        });

        let role = Role::Executor {
            task_id: task.id.as_str(),
            attempt,
        };
        let (provider, timeout) = (self.config.executor(), self.plan.agent_timeout(task));
        let request = Request {
            provider,
            role,
            model,
            prompt,
            timeout,
            stem,
            site,
        };
        let call = self.call(request, |record| {
            let record = record.task_mut(&task.id);
            (record.status, record.agent_called) = (Status::InProgress, true);
        })?;
        let end = CallEnd {
            exit_code: call.ending.exit_code(),
            timed_out: call.ending == Ending::TimedOut,
            duration: call.duration,
            spend: &call.spend,
            stdout_path: &call.stem.file("out"),
            stderr_path: &call.stem.file("err"),
            stdout_bytes: call.stdout_bytes,
            stderr_bytes: call.stderr_bytes,
        };
        self.emit(Event::AgentCompleted {
            task,
            attempt,
            call: &end,
        });
        if !call.out_of_tree_refs.is_empty() {
            self.emit(Event::OutOfTree {
                task,
                attempt,
                refs: &call.out_of_tree_refs,
            });
        }
        Ok(call)
    }

    /// Moves aside files that have this attempt's name: an earlier budget's, or those of a call that was being filed
    /// when zurdo was killed.
    fn make_room(&self, task: &Task, stem: &Stem) -> Result<()> {
        if !stem.is_taken() {
            return Ok(());
        }
        let owner = self
            .record_of(task)
            .iterations
            .iter()
            .rposition(|iteration| iteration.points_to(stem));
        let target = stem.with_suffix(if owner.is_some() {
            "earlier"
        } else {
            "uncounted"
        });
        stem.move_to(&target)?;
        if let Some(index) = owner {
            self.store
                .stage(|record| record.task_mut(&task.id).iterations[index].point_to(&target));
        }
        Ok(())
    }

    fn warn_of_trouble(&self, call: &OpenCall) {
        let provider = self.config.executor();
        if let Some(failure) = &call.outcome.failure {
            let help = format!(
                "the checks decide all the same; the whole output is in {}",
                call.stem.file("out").display()
            );
            self.warn(
                &format!("`{}` reported an error: {}", provider.cli, failure.message),
                &help,
            );
        } else if let Ending::Exited(code @ 1..) = call.ending {
            let said = last_bytes(&call.outcome.stderr_end, STDERR_SHOWN);
            let help = format!(
                "the checks decide all the same; its stderr is in {}",
                call.stem.file("err").display()
            );
            self.warn(
                format!("`{}` exited with {code}\n{said}", provider.cli).trim_end(),
                &help,
            );
        }
        if !call.outcome.denied.is_empty() && self.is_first("denied") {
            let denied: Vec<&str> = call.outcome.denied.iter().map(String::as_str).collect();
            let help = format!(
                "if the task needs them, set `providers.{}.permissions = \"full\"`",
                provider.name
            );
            self.warn(
                &format!(
                    "`{}` denied some of the agent's tool calls: {}",
                    provider.cli,
                    denied.join(", ")
                ),
                &help,
            );
        }
        self.warn_if_not_understood(call, "attempt vocabulary");
    }
}
