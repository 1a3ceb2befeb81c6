//! What the coordinator takes from a worker into a task's record, and in which form.
//!
//! A worker may fail its task, or describe it wrongly. It cannot pass it: that takes a merge which
//! has passed here, and the results that count are those of that merge.

use zurdo_compiler::Task;
use zurdo_host::git::Trees;

use super::calls::{Call, Calls};
use super::protocol::trees_in;
use super::{Failure, Loss};
use crate::model::{AttemptEnd, CheckResults, PostMortem, TaskRecord, Transition, Work};
use crate::run::context::RunContext;
use crate::run::merge::{self, Verdict};
use crate::state::CallFiles;
use crate::{Error, worktree};

pub(super) struct Admission<'a> {
    pub context: &'a RunContext<'a>,
    pub task: &'a Task,
    pub trees: &'a Trees,
    pub worker: &'a str,
    /// Of the latest merge. A refusal stays until the record has it.
    pub verdict: Option<Verdict>,
    /// The call that has just been closed as an attempt.
    pub attempt_call: Option<Call>,
    pub has_work_started: bool,
}

impl Admission<'_> {
    pub(super) fn is_merged(&self) -> bool {
        self.verdict.as_ref().is_some_and(|it| it.result.passed)
    }

    /// `record` has the transitions before this one. `None` if this one is of no use here.
    pub(super) fn admit(
        &mut self,
        transition: Transition,
        record: &TaskRecord,
        calls: &mut Calls,
    ) -> Result<Option<Transition>, Failure> {
        if !trees_in(&transition)
            .iter()
            .all(|id| self.trees.is_tree(id))
        {
            return Err(Loss::breach("the name of a tree without the tree").into());
        }
        Ok(Some(match transition {
            Transition::LessonLearnt(mut extraction) => {
                extraction.path = extraction.lesson.path();
                Transition::LessonLearnt(extraction)
            }
            _ if record.status.is_passed() => return Ok(None),
            // The first is made with the grant, and the others are about the worker's own files.
            Transition::AgentCalled
            | Transition::IgnoreRulesSet(_)
            | Transition::SuiteBaselineTaken(_)
            | Transition::TranscriptMoved { .. } => return Ok(None),
            Transition::FirstLook(_)
            | Transition::Discussed(_)
            | Transition::ChecksWrote(_)
            | Transition::Diagnosed { .. }
            | Transition::LessonShown(_)
            | Transition::WorkEnded(Some(_)) => transition,
            Transition::FallingBack if record.integrity.fallback.is_some() => transition,
            Transition::WorkStarted { tree, .. } if !self.has_work_started && !self.is_merged() => {
                self.has_work_started = true;
                Transition::WorkStarted {
                    tree,
                    is_in_copy: true,
                }
            }
            Transition::Checkpoint(work) if self.is_allowed(&work) => Transition::Checkpoint(work),
            Transition::Checkpoint(_) => return Ok(None),
            Transition::SetAside { to_resume, .. } => self.set_aside(to_resume, record)?,
            Transition::PostMortemWritten(claimed) => self.post_mortem(claimed)?,
            Transition::MergeRefused(_) => {
                let refusal = self.verdict.take_if(|it| !it.result.passed);
                match refusal.filter(|it| merge::is_forgiven(&it.result, record)) {
                    Some(refusal) if calls.refund_claim() => {
                        Transition::MergeRefused(refusal.result)
                    }
                    _ => return Err(Loss::breach("a refusal that was not made").into()),
                }
            }
            Transition::Rechecked(mut recheck) => {
                if recheck.is_done != self.is_merged() {
                    return Err(Loss::breach("a verdict that its merge did not have").into());
                }
                self.correct(&mut recheck.results);
                recheck.is_signed = self.is_signed(&recheck.results);
                Transition::Rechecked(recheck)
            }
            Transition::Attempted(mut end) => {
                self.correct_attempt(&mut end, record)?;
                calls.use_claim();
                Transition::Attempted(end)
            }
            _ => {
                return Err(
                    Loss::breach("a change to the record that is not a worker's to make").into(),
                );
            }
        }))
    }

    fn correct_attempt(&mut self, end: &mut AttemptEnd, record: &TaskRecord) -> Result<(), Loss> {
        let Some(call) = self.attempt_call.take() else {
            return Err(Loss::breach("an attempt without its call"));
        };
        let is_merged = self.is_merged();
        let iteration = &mut end.iteration;
        self.correct(&mut iteration.results);
        if is_merged != (iteration.results.is_green() && end.sent_back.is_none()) {
            return Err(Loss::breach("a verdict that its merge did not have"));
        }
        iteration.attempt = record.attempts + 1;
        iteration.worker = Some(self.worker.to_owned());
        iteration.provider = Some(call.record.provider);
        iteration.model = call.record.model;
        iteration.spend = call.record.spend;
        iteration.agent_stdout_path = Some(call.files.recorded("out"));
        iteration.agent_stderr_path = Some(call.files.recorded("err"));
        iteration.unknown.clear();
        end.max_attempts = self.context.plan().max_attempts(self.task);
        end.is_signed = self.is_signed(&end.iteration.results);
        if let Some(works) = &mut end.sent_back {
            works.retain(|work| self.is_allowed(work));
        }
        Ok(())
    }

    /// Puts what was found here in place of what the worker says of it. Its own doubts are kept,
    /// since they can only hold the task.
    fn correct(&mut self, results: &mut CheckResults) {
        let refusal = self.verdict.take_if(|it| !it.result.passed);
        results.merge = refusal.map(|it| it.result);
        let Some(Verdict { result, checks }) = self.verdict.clone() else {
            return;
        };
        results.merge = Some(result);
        results.criteria_results = checks.criteria_results;
        results.standing_results = checks.standing_results;
        let is_judged_here = |gate: &str| checks.gate_findings.iter().any(|it| it.gate == gate);
        results.gate_findings.retain(|it| !is_judged_here(&it.gate));
        results.gate_findings.extend(checks.gate_findings);
        let theirs = std::mem::replace(&mut results.doubts, checks.doubts);
        let topics = Vec::from_iter(results.doubts.iter().map(|it| it.topic()));
        results.doubts.extend(
            theirs
                .into_iter()
                .filter(|it| !topics.contains(&it.topic())),
        );
    }

    fn is_signed(&self, results: &CheckResults) -> bool {
        self.context
            .recorder()
            .is_signed(self.task, &results.doubts)
    }

    /// Such work may later be put into the user's tree.
    fn is_allowed(&self, work: &Work) -> bool {
        self.trees
            .forbidden_changes(&work.from, &work.to)
            .is_ok_and(|it| it.is_empty())
    }

    /// The patch is made here, of the work that has just ended.
    fn set_aside(&self, to_resume: Option<Work>, record: &TaskRecord) -> Result<Transition, Error> {
        let recorder = self.context.recorder();
        let of_period = record.periods.last().and_then(|period| {
            let to = period.to.clone().filter(|_| period.is_in_copy)?;
            Some(Work {
                from: period.from.clone(),
                to,
            })
        });
        let mut patch = None;
        if let Some(work) = to_resume
            .clone()
            .or(of_period)
            .filter(|it| self.is_allowed(it))
        {
            let id = self.task.id.as_str();
            patch = worktree::save_patch(
                recorder.folder(),
                self.trees,
                &work,
                id,
                self.context.plan(),
            )?;
        }
        Ok(Transition::SetAside {
            patch: patch.map(|path| recorder.project.shown(&path)),
            to_resume: to_resume.filter(|it| self.is_allowed(it)),
        })
    }

    fn post_mortem(&self, claimed: PostMortem) -> Result<Transition, Error> {
        let recorder = self.context.recorder();
        let files = CallFiles::of_reasoning(
            recorder.folder(),
            &self.task.id,
            claimed.attempt,
            "post-mortem",
        );
        let path = files.save_markdown(&claimed.text)?;
        Ok(Transition::PostMortemWritten(PostMortem {
            path: recorder.project.shown(&path),
            ..claimed
        }))
    }
}
