//! One attempt: prompt the agent, then let the tree decide.

use jiff::Timestamp;
use zurdo_host::last_bytes;
use zurdo_host::process::Ending;

use super::call::OpenCall;
use super::stint::Stint;
use super::{Run, diagnosis, task};
use crate::gates::Findings;
use crate::prompt::{self, Feedback};
use crate::state::{Iteration, RunRecord, Status, Stem, TaskRecord};
use crate::{Cause, Error, Event, Result, fingerprint};

const MESSAGE_BYTES: usize = 2048;

impl Run<'_> {
    /// Returns whether the work in this tree is over.
    pub(super) fn attempt(&self, stint: &mut Stint) -> Result<bool> {
        if self.diagnose_stall(stint)?.is_break() {
            return Ok(true);
        }
        self.stop_if_asked()?;
        self.claim_attempt()?;
        self.check_funds()?;
        self.begin_work(stint)?;
        let Stint { task, site, .. } = *stint;
        let before = self.record_of(task);
        let (attempt, max_attempts) = (before.attempts + 1, self.plan.max_attempts(task));
        let model = self.plan.model(task).unwrap_or_default();
        self.emit(Event::AttemptStarted {
            task,
            attempt,
            of: max_attempts,
            model,
        });

        let was_green = stint.findings.is_green();
        let feedback = self.feedback(stint, &before);
        let prompt = prompt::build(self.plan, task, &site.workspace, attempt, &feedback);
        let call = self.call_until_answered(task, attempt, model, &prompt, site)?;
        self.count_uses(task, attempt, &feedback.lessons);
        self.verify(stint, attempt, &call.stem).or_else(|stop| {
            let is_signal = matches!(stop.cause, Cause::Interrupted | Cause::Terminated);
            self.file_as_uncounted(
                &call.stem,
                &call.spend,
                if is_signal {
                    "interrupted"
                } else {
                    "not-judged"
                },
            )?;
            Err(stop)
        })?;

        let refusal = stint.findings.refused_merge();
        let note_refusal = |record: &mut TaskRecord| {
            record.unmerged.refusal = None;
            refusal.inspect(|refusal| record.unmerged.refuse(refusal));
            record.unmerged.refused_calls += u32::from(refusal.is_some());
        };
        if refusal.is_some() && before.unmerged.refused_calls == 0 {
            self.refund_attempt();
            self.emit(Event::Note(
                "It goes again on the tree as it is now. This uses no attempt.",
            ));
            let also = |record: &mut RunRecord| note_refusal(record.task_mut(&task.id));
            return self
                .file_as_uncounted_and(&call.stem, &call.spend, "merge-refused", also)
                .map(|()| true);
        }

        let iteration = self.iteration(attempt, model, &call, &stint.findings);
        let blocked = call
            .outcome
            .reply
            .as_deref()
            .and_then(prompt::blocked_reason);
        let blocked = blocked.map(|reason| {
            format!(
                "the agent is blocked: {}",
                last_bytes(reason, MESSAGE_BYTES)
            )
        });
        let trouble = blocked.clone().or_else(|| match call.ending {
            Ending::Exited(0) if call.outcome.failure.is_none() => None,
            _ => Some("the agent's call did not end well".to_owned()),
        });
        // One write, so that no crash can leave an attempt counted twice or a verdict without its attempt.
        self.save(|record| {
            call.close(record);
            let record = record.task_mut(&task.id);
            let is_green = iteration.findings.is_green();
            (record.attempts, record.last_check) = (attempt, None);
            record.iterations.push(iteration);
            note_refusal(record);
            match blocked.filter(|_| attempt > 1) {
                _ if is_green => {
                    task::pass(task, &self.store.review_log, record);
                    let doubt = |trouble| {
                        format!("its checks were green before the attempt, and {trouble}")
                    };
                    record.reason = trouble.filter(|_| was_green).map(doubt);
                }
                Some(reason) => task::fail(record, Some(reason)),
                None if attempt >= max_attempts => task::fail(record, None),
                None => {}
            }
        })?;

        let after = self.record_of(task);
        if let Some((Some(fingerprint), repeat_count)) = after.failure_runs().last()
            && repeat_count >= self.config.reason.stall_attempts as usize
        {
            self.emit(Event::TaskStalled {
                task,
                attempt,
                fingerprint,
                repeat_count,
            });
        }
        Ok(after.status != Status::InProgress || refusal.is_some())
    }

    fn feedback<'f>(&self, stint: &'f Stint, record: &'f TaskRecord) -> Feedback<'f> {
        let Stint {
            findings,
            violations,
            site,
            intact,
            ..
        } = stint;
        let restoring = || {
            self.frozen_guard
                .restoring_command(violations, site, intact.as_ref())
        };
        let red = (record.was_worked_on() && !findings.is_green()).then_some(findings);
        Feedback {
            findings: red,
            diagnosis: red.and_then(|findings| diagnosis::opinion_of(record, findings)),
            lessons: self.lessons_for(stint.task, red),
            attempt: record.iterations.last(),
            violations,
            left_out: stint.left_out.as_ref(),
            is_in_copy: site.copy.is_some(),
            restoring_command: (!violations.is_empty()).then(restoring).flatten(),
        }
    }

    /// Judges the tree that the agent left, keeps the attempt's patch, and merges what is green in a copy.
    fn verify(&self, stint: &mut Stint, attempt: u32, stem: &Stem) -> Result<()> {
        let before = stint.tree.clone();
        stint.site.start_witnessing()?;
        self.judge(stint, Some(attempt), true)?;
        if let (Some(trees), Some(before), Some(after)) = (stint.site.trees(), before, &stint.tree)
        {
            stem.save_patch(
                trees,
                &trees
                    .comparable(&before, after)
                    .map_err(Error::without_baseline)?,
                after,
            )?;
        }
        self.merge(stint, true)
    }

    fn iteration(
        &self,
        attempt: u32,
        model: &str,
        call: &OpenCall,
        findings: &Findings,
    ) -> Iteration {
        let mut iteration = Iteration {
            attempt,
            started_at: call.started_at,
            ended_at: Some(Timestamp::now()),
            provider: Some(self.config.executor().name.clone()),
            model: model.to_owned(),
            agent_exit_code: call.ending.exit_code(),
            agent_stdout_bytes: call.stdout_bytes,
            agent_stderr_bytes: call.stderr_bytes,
            agent_message: call
                .outcome
                .reply
                .as_ref()
                .map(|reply| zurdo_host::printable(last_bytes(reply.trim(), MESSAGE_BYTES))),
            spend: call.spend.clone(),
            timed_out: call.ending == Ending::TimedOut,
            findings: findings.clone(),
            failure_fingerprint: fingerprint::of(findings),
            ..Iteration::default()
        };
        iteration.findings.out_of_tree_refs = call.out_of_tree_refs.clone().into();
        iteration.point_to(&call.stem);
        iteration
    }
}
