//! One attempt: prompt the agent, then let the tree decide.

use std::ops::ControlFlow;

use jiff::Timestamp;
use zurdo_host::process::Ending;
use zurdo_host::{last_bytes, printable};

use super::task::TaskRunner;
use super::{attempt_note, merge, reopening, suites};
use crate::advice::{RunLessons, diagnosis};
use crate::agent::prompt::{Feedback, Prompt};
use crate::agent::{Answer, Executor, Fruitless, Route, markers};
use crate::gates::{self, Audience, RoundEvidence, Rules};
use crate::model::{
    AttemptEnd, CheckResults, Doubt, Exchange, Iteration, MergeResult, Status, TaskRecord,
    Transition, Work, stall,
};
use crate::state::RecordChange;
use crate::{Cause, Error, Result, RunEvent};

const MESSAGE_BYTES: usize = 2048;

impl TaskRunner<'_> {
    /// Breaks when the work in this tree is over.
    pub(super) fn attempt(&mut self) -> Result<ControlFlow<()>> {
        if diagnosis::diagnose_stall(&self.reasoner(), &self.results)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
        let Self { context, task, .. } = *self;
        let agents = &context.agents;
        agents.halt.check()?;
        self.tree.require_unmoved()?;
        agents.budget.claim_attempt()?;
        agents.budget.require_funds()?;
        suites::take_task_baseline(context, &self.tree, self.opening.as_ref())?;
        self.tree.begin_work()?;

        let before = self.tree.record();
        let was_green = self.results.is_green() && self.results.doubts.is_empty();
        let attempt = before.attempts + 1;
        let max_attempts = context.plan().max_attempts(task);
        let routes = Route::of_attempt(context.plan(), task, attempt);
        let expected = agents.availability.likeliest(&routes);
        context.events().emit(RunEvent::AttemptStarted {
            task_id: task.id.to_string(),
            attempt,
            of: max_attempts,
            provider: expected.provider.name.clone(),
            model: expected.model.clone(),
        });
        let (route, answer) = self.call_agent(&routes, expected, attempt, &before)?;
        let is_suspect = Fruitless::is_suspect(route, &answer, &self.tree);
        let reply = answer.outcome.reply.as_deref().unwrap_or_default();
        let mut exchange = Exchange {
            topics: self.results.doubts.iter().map(Doubt::topic).collect(),
            explanations: markers::explanations(reply, self.tree.tree.root()),
        };
        // The work in doubt is then put back, and whoever judges it should know why.
        if let Some(reason) = markers::blocked_reason(reply) {
            let reason = zurdo_host::printable(last_bytes(reason, MESSAGE_BYTES));
            for doubt in &self.results.doubts {
                let claim = format!("when sent back, it gave up: {reason}");
                exchange
                    .explanations
                    .entry(doubt.path.clone())
                    .or_insert(claim);
            }
        }
        if context.suites.is_some() || context.config().roles.reviewer.is_some() {
            context
                .recorder()
                .stage(&task.id, Transition::Discussed(exchange));
        }
        let judged = self.judge_attempt(attempt, &answer);
        if let Err(stop) = judged {
            let reason = match stop.cause {
                Cause::Interrupted | Cause::Terminated => "interrupted",
                _ => "not-judged",
            };
            agents.file_as_uncounted(&answer.files, &answer.spend, reason, Vec::new())?;
            return Err(stop);
        }

        let refusal = self.results.refused_merge();
        if let Some(refusal) = refusal
            && merge::is_forgiven(refusal, &before)
        {
            self.forgive_first_refusal(&answer, refusal)?;
            return Ok(ControlFlow::Break(()));
        }
        let sent_back =
            judged?.then(|| self.tree.record().lasting_work(self.tree.snapshot.as_ref()));
        if sent_back.is_some() {
            context
                .events()
                .note("The agent is sent back once, with the evidence.");
        }
        if sent_back.is_none() && self.results.is_green() {
            self.tree.end_passed_work();
        }
        let end = AttemptEnd {
            iteration: self.iteration(attempt, route, &answer),
            max_attempts,
            is_signed: context.recorder().is_signed(task, &self.results.doubts),
            sent_back,
            was_green,
            blocked: markers::blocked_reason(reply)
                .map(|it| last_bytes(it, MESSAGE_BYTES).to_owned()),
            call_ended_well: answer.ending == Ending::Exited(0) && answer.outcome.failure.is_none(),
        };
        agents.file_as_attempt(
            &answer,
            RecordChange::task(&task.id, Transition::Attempted(Box::new(end))),
        )?;
        let was_in_vain = is_suspect && !self.results.is_green();
        agents
            .fruitless
            .note_attempt(&task.id, route, &answer, was_in_vain)?;

        let after = self.tree.record();
        self.announce_stall(&after);
        if after.status == Status::InProgress && refusal.is_none() {
            Ok(ControlFlow::Continue(()))
        } else {
            Ok(ControlFlow::Break(()))
        }
    }

    fn call_agent<'r>(
        &self,
        routes: &'r [Route],
        expected: &Route,
        attempt: u32,
        record: &TaskRecord,
    ) -> Result<(&'r Route, Answer)> {
        let Self { context, task, .. } = *self;
        let plan = context.plan();
        let feedback = self.feedback(record);
        let lessons = context.lessons.for_prompt(plan, task, feedback.red);
        let prompt = Prompt {
            plan,
            task,
            workspace: &self.tree.tree.workspace,
            attempt,
            is_in_copy: self.tree.is_copy(),
            rules: gates::rules(&Rules {
                plan,
                task,
                clean_room: context.clean_room,
                has_hidden_checks: context.has_hidden_checks(task),
                has_suite: record
                    .integrity
                    .baseline
                    .as_ref()
                    .is_some_and(|it| !it.results.is_empty()),
            }),
            inheritance: context.inheritance(task),
            lessons: &lessons,
            feedback,
        };
        let executor = Executor {
            agents: &context.agents,
            routes,
            expected,
            task,
            attempt,
            tree: self.tree.tree,
        };
        let note = attempt_note::post(context, &self.tree);
        let compiled = context.recorder().compiled;
        let answer = executor
            .call_until_answered(&|route| compiled.masked(&prompt.render(&route.provider)))?;
        drop(note);
        RunLessons::count_uses(context.recorder(), task, attempt, &lessons);
        Ok(answer)
    }

    fn feedback<'f>(&'f self, record: &'f TaskRecord) -> Feedback<'f> {
        let is_retry = record.has_work_to_judge() && !self.results.is_green();
        let red = is_retry.then_some(&self.results);
        let nothing = CheckResults::default();
        let evidence = RoundEvidence {
            plan: Some(self.context.plan()),
            violations: &self.tree.violations,
            restoring_command: self.tree.restoring_command(),
            ..RoundEvidence::of(if record.has_work_to_judge() {
                &self.results
            } else {
                &nothing
            })
        };
        let mut findings = gates::findings(&evidence, Audience::Agent);
        findings.extend(reopening::for_agent(
            record,
            self.context.recorder().project,
        ));
        Feedback {
            last_attempt: record.iterations.last(),
            red,
            findings,
            diagnosis: red.and_then(|red| diagnosis::guidance(record, red)),
            left_out: self.left_out.as_ref(),
        }
    }

    /// Judges the tree that the agent left, keeps the attempt's patch, and merges a green copy.
    /// Says whether the agent is sent back for a doubt instead.
    fn judge_attempt(&mut self, attempt: u32, answer: &Answer) -> Result<bool> {
        let before = self.tree.snapshot.clone();
        self.tree.require_unmoved()?;
        self.tree.tree.restart_verdicts()?;
        self.judge(Some(attempt), true)?;
        if let (Some(trees), Some(before), Some(after)) =
            (self.tree.tree.trees(), before, &self.tree.snapshot)
        {
            let from = trees
                .comparable(&before, after)
                .map_err(Error::without_baseline)?;
            answer.files.save_patch(
                trees,
                &Work {
                    from,
                    to: after.clone(),
                },
            )?;
        }
        self.keep_checkpoint()?;
        let is_sent_back = self.is_sent_back(attempt);
        if !is_sent_back {
            self.merge(true)?;
        }
        Ok(is_sent_back)
    }

    /// The agent could not know what other tasks would do meanwhile, so this uses no attempt.
    fn forgive_first_refusal(&self, answer: &Answer, refusal: &MergeResult) -> Result<()> {
        let agents = &self.context.agents;
        agents.budget.refund_attempt();
        agents
            .events()
            .note("It goes again on the tree as it is now. This uses no attempt.");
        let refused = RecordChange::task(&self.task.id, Transition::MergeRefused(refusal.clone()));
        agents.file_as_uncounted(&answer.files, &answer.spend, "merge-refused", vec![refused])
    }

    fn iteration(&self, attempt: u32, route: &Route, answer: &Answer) -> Iteration {
        let mut results = self.results.clone();
        results.out_of_tree_refs = answer.out_of_tree_refs.clone().into();
        let reply = answer.outcome.reply.as_deref();
        Iteration {
            attempt,
            started_at: answer.started_at,
            ended_at: Some(Timestamp::now()),
            provider: Some(route.provider.name.clone()),
            model: route.model.clone(),
            agent_exit_code: answer.ending.exit_code(),
            agent_stdout_path: Some(answer.files.recorded("out")),
            agent_stderr_path: Some(answer.files.recorded("err")),
            agent_stdout_bytes: answer.stdout_bytes,
            agent_stderr_bytes: answer.stderr_bytes,
            agent_message: reply.map(|reply| printable(last_bytes(reply.trim(), MESSAGE_BYTES))),
            handoff: reply.and_then(markers::handoff),
            spend: answer.spend.clone(),
            timed_out: answer.ending == Ending::TimedOut,
            failure_fingerprint: gates::fingerprint(&results),
            results,
            ..Iteration::default()
        }
    }

    fn announce_stall(&self, record: &TaskRecord) {
        if let Some(streak) = stall::streaks(record).pop()
            && let Some(fingerprint) = &streak.last.failure_fingerprint
            && streak.length >= self.context.config().reason.stall_attempts as usize
        {
            self.context.events().emit(RunEvent::TaskStalled {
                task_id: self.task.id.to_string(),
                attempt: streak.last.attempt,
                fingerprint: fingerprint.clone(),
                repeat_count: streak.length,
            });
        }
    }
}
