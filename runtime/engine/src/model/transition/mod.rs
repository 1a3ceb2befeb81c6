//! Everything that can happen to a task, and what each does to its record.

mod reopening;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zurdo_host::git::TreeId;
use zurdo_host::{IgnoreRules, counted};

use super::task::PreflightPass;
use super::{
    CheckResults, CommitMark, CommitRange, CriterionSummary, Diagnosis, Doubt, Exchange,
    Extraction, Injection, Iteration, Landing, MergeResult, Opinion, PostMortem, Reopening, Ruling,
    Status, SuiteBaseline, TaskRecord, Unmerged, Work, WorkPeriod,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Transition {
    /// The PRD now says something else about it.
    Edited {
        is_reworded: bool,
    },
    /// Its work is out of the tree, but for that of its first periods. `work` took it out.
    Undone {
        periods_kept: usize,
        work: Work,
    },
    /// A person has rejected its work.
    SentBack(Reopening),
    /// `--retry-failed` gives it a fresh budget of attempts.
    Retried,
    /// `heal` replaced these hints.
    Healed(Vec<String>),
    Blocked {
        by: String,
    },
    Unblocked,
    /// Its sign-offs were counted again.
    Reviewed {
        is_signed: bool,
    },

    /// Its hints were run before any agent. Only the first time counts.
    FirstLook(Vec<CriterionSummary>),
    Rechecked(Box<Recheck>),
    AgentCalled,
    Attempted(Box<AttemptEnd>),
    /// So many of its last attempts do not count after all, since the agent could not work.
    AttemptsGivenBack(usize),
    /// An earlier attempt's transcript made way for a new one of the same name.
    TranscriptMoved {
        iteration: usize,
        stdout: String,
        stderr: String,
    },

    /// From now on, what changes in the tree is the task's work. Outside git there is no `tree`.
    WorkStarted {
        tree: Option<TreeId>,
        is_in_copy: bool,
    },
    WorkEnded(Option<TreeId>),
    /// A new run found the tree as given, and ends the work that a kill left open.
    WorkCutOff(Option<TreeId>),
    /// The snapshots of its work are gone.
    WorkForgotten,
    IgnoreRulesSet(Option<IgnoreRules>),
    UndoPatchesWritten(Vec<String>),
    /// Someone has committed in the user's tree since its work there started.
    CommitsSeen(CommitRange),
    /// `periods` names them by when they started.
    Committed {
        periods: Vec<Timestamp>,
        mark: CommitMark,
    },

    /// The work in its copy so far, from which a later run would go on.
    Checkpoint(Work),
    /// Its copy is about to be deleted, unmerged.
    SetAside {
        patch: Option<String>,
        to_resume: Option<Work>,
    },
    /// The work in a copy that a kill left behind is now in this patch.
    Rescued(String),
    /// Its work from a copy was put into the user's tree, where it goes on.
    ResumedInPlace,
    /// The work in its copy is in the user's tree, and has passed there.
    Merged,
    /// What that merge changed there.
    Landed(Work),
    /// What a worker's merge changed in the user's tree is its work, whatever the worker has said.
    LandedFromWorker(Work),
    /// A call's work was refused for the first time, which costs no attempt.
    MergeRefused(MergeResult),

    SuiteBaselineTaken(SuiteBaseline),
    /// An agent was told of doubts, or explained some.
    Discussed(Exchange),
    /// Its hints wrote these snapshot files. Each has the id of its content.
    ChecksWrote(BTreeMap<String, String>),
    /// It failed after being sent back for a doubt, and its earlier work is being put back.
    FallingBack,
    /// The final sweep has closed some of its doubts, or added some.
    DoubtsRevised {
        doubts: Vec<Doubt>,
        is_signed: bool,
        /// If one was closed, the task's files that are no longer as it left them.
        #[serde(default)]
        edited: Vec<String>,
    },

    /// `opinion` is `None` if the reasoner gave none that could be used.
    Diagnosed {
        fingerprint: String,
        opinion: Option<Opinion>,
    },
    PostMortemWritten(PostMortem),
    LessonShown(Injection),
    LessonLearnt(Extraction),
    /// The lesson with this path is now a file.
    LessonWritten(String),
}

/// A pass of the checks that no attempt follows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Recheck {
    pub results: CheckResults,
    pub summary: Vec<CriterionSummary>,
    /// The checks are green, and the task is owed no attempt.
    pub is_done: bool,
    /// The work that was judged is the fallback, so there is nothing more to fall back on.
    pub is_fallback: bool,
    /// No `[manual]` criterion and no doubt awaits a person.
    pub is_signed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AttemptEnd {
    pub iteration: Iteration,
    pub max_attempts: u32,
    /// No `[manual]` criterion and no doubt awaits a person.
    pub is_signed: bool,
    /// The checks were green before the attempt too, so they say nothing about it.
    pub was_green: bool,
    /// The reason that the agent gave for giving up.
    pub blocked: Option<String>,
    pub call_ended_well: bool,
    /// The work so far, if it is green and the agent is sent back for a doubt.
    pub sent_back: Option<Vec<Work>>,
}

impl TaskRecord {
    pub(crate) fn apply(&mut self, transition: Transition, now: Timestamp) {
        match transition {
            Transition::Edited { is_reworded } => {
                if is_reworded && (self.status.is_passed() || self.has_work_to_judge()) {
                    self.reopening.get_or_insert(Reopening::Reworded);
                }
                self.reopen();
                self.preflight_results = None;
                self.ignore_rules = None;
            }
            Transition::Undone { periods_kept, work } => self.undo(periods_kept, work, now),
            Transition::SentBack(reopening) => {
                self.reopen();
                self.reopening = Some(reopening);
            }
            Transition::Retried => {
                self.regressed |= self.status.is_passed();
                self.reopen();
            }
            Transition::Healed(hints) => self.healed_from.extend(hints),
            Transition::Blocked { by } => {
                self.status = Status::BlockedByDependency;
                self.reason = Some(format!("{by} has not passed"));
            }
            Transition::Unblocked => {
                self.status = Status::Pending;
                self.reason = None;
            }
            Transition::Reviewed { is_signed } => {
                if self.status.is_passed() {
                    self.status = passed_status(is_signed);
                }
            }

            Transition::FirstLook(summary) => {
                self.preflight_results.get_or_insert(summary);
            }
            Transition::Rechecked(recheck) => self.record_recheck(*recheck, now),
            Transition::AgentCalled => {
                self.status = Status::InProgress;
                self.agent_called = true;
                self.reopening.take_if(|it| *it == Reopening::Undone);
            }
            Transition::Attempted(end) => self.record_attempt(*end, now),
            Transition::AttemptsGivenBack(count) => self.give_back(count),
            Transition::TranscriptMoved {
                iteration,
                stdout,
                stderr,
            } => {
                if let Some(iteration) = self.iterations.get_mut(iteration) {
                    iteration.agent_stdout_path = Some(stdout);
                    iteration.agent_stderr_path = Some(stderr);
                }
            }

            Transition::WorkStarted { tree, is_in_copy } => {
                if let Some(from) = tree {
                    self.periods.push(WorkPeriod::open(from, is_in_copy, now));
                }
            }
            Transition::WorkEnded(tree) => {
                if let Some(period) = self.open_period() {
                    period.to = tree;
                }
            }
            Transition::WorkCutOff(tree) => self.end_period_after_kill(tree),
            Transition::WorkForgotten => self.periods.clear(),
            Transition::IgnoreRulesSet(rules) => self.ignore_rules = rules,
            Transition::UndoPatchesWritten(patches) => self.undo_patches = patches,
            Transition::CommitsSeen(range) => {
                if let Some(period) = self.periods.last_mut() {
                    period.commits_meanwhile = Some(range);
                }
            }
            Transition::Committed { periods, mark } => {
                for period in self.periods.iter_mut().chain(&mut self.reverts) {
                    if periods.contains(&period.started_at) {
                        period.commit = Some(mark.clone());
                    }
                }
            }

            Transition::Checkpoint(work) => self.unmerged.to_resume = Some(work),
            Transition::SetAside { patch, to_resume } => {
                if patch.is_some() {
                    self.unmerged.patch = patch;
                }
                if self.status == Status::Failed {
                    self.unmerged.to_resume = None;
                } else {
                    self.unmerged.to_resume = to_resume;
                }
            }
            Transition::Rescued(patch) => {
                if !self.status.is_passed() {
                    self.unmerged.patch = Some(patch);
                }
            }
            Transition::ResumedInPlace => {
                self.unmerged.to_resume = None;
                self.unmerged.patch = None;
            }
            Transition::Merged => {
                if let Some(period) = self.periods.last_mut() {
                    period.is_in_copy = false;
                }
            }
            Transition::Landed(work) => {
                if let Some(period) = self.periods.last_mut() {
                    period.landing = Some(Landing { at: now, work });
                }
            }
            Transition::LandedFromWorker(work) => self.land_from_worker(work, now),
            Transition::MergeRefused(refusal) => {
                self.refuse_merge(refusal);
                self.unmerged.refused_calls += 1;
            }

            Transition::SuiteBaselineTaken(baseline) => self.integrity.baseline = Some(baseline),
            Transition::Discussed(exchange) => self.integrity.hear(exchange),
            Transition::ChecksWrote(files) => self.integrity.written_by_checks.extend(files),
            Transition::FallingBack => {
                self.status = Status::InProgress;
                self.reason = None;
            }
            Transition::DoubtsRevised {
                doubts,
                is_signed,
                edited,
            } => {
                self.integrity.mended.extend(edited);
                self.integrity.hold(doubts);
                self.status = passed_status(is_signed);
            }

            Transition::Diagnosed {
                fingerprint,
                opinion,
            } => {
                self.record_diagnosis(fingerprint, opinion);
            }
            Transition::PostMortemWritten(text) => self.advice.post_mortems.push(text),
            Transition::LessonShown(injection) => self.advice.lessons_injected.push(injection),
            Transition::LessonLearnt(lesson) => self.advice.lessons_extracted.push(lesson),
            Transition::LessonWritten(path) => {
                for extraction in &mut self.advice.lessons_extracted {
                    extraction.is_written |= extraction.path == path;
                }
            }
        }
    }

    fn record_recheck(&mut self, recheck: Recheck, now: Timestamp) {
        let refusal = recheck.results.refused_merge().cloned();
        self.last_check = Some(recheck.results);
        if recheck.is_fallback {
            self.integrity.fallback = None;
        }
        if recheck.is_done {
            let evidence = PreflightPass {
                evaluated_at: now,
                results: recheck.summary,
                ..PreflightPass::default()
            };
            self.preflight_pass = (!self.was_worked_on()).then_some(evidence);
            self.mark_passed(recheck.is_signed, now);
        } else if self.status != Status::Failed {
            match refusal {
                Some(refusal) => self.refuse_merge(refusal),
                None => self.run_out_of_attempts(),
            }
        }
    }

    fn record_attempt(&mut self, end: AttemptEnd, now: Timestamp) {
        let attempt = end.iteration.attempt;
        let is_green = end.iteration.results.is_green();
        self.unmerged.refusal = None;
        if let Some(refusal) = end.iteration.results.refused_merge() {
            self.refuse_merge(refusal.clone());
            self.unmerged.refused_calls += 1;
        }
        self.attempts = attempt;
        self.reopening.take_if(|it| *it == Reopening::Reworded);
        self.last_check = None;
        self.iterations.push(end.iteration);

        if end.sent_back.is_some() {
            self.integrity.fallback = end.sent_back;
            return;
        }

        let blocked = end
            .blocked
            .map(|reason| format!("the agent is blocked: {reason}"));
        if is_green {
            self.mark_passed(end.is_signed, now);
            let trouble = match blocked {
                None if !end.call_ended_well => {
                    Some("the agent's call did not end well".to_owned())
                }
                blocked => blocked,
            };
            if let Some(trouble) = trouble
                && end.was_green
            {
                self.reason = Some(format!(
                    "its checks were green before the attempt, and {trouble}"
                ));
            }
        } else if let Some(reason) = blocked
            // The first attempt has seen no feedback yet, so the agent is asked once more.
            && attempt > 1
        {
            self.fail(reason);
        } else if attempt >= end.max_attempts {
            self.run_out_of_attempts();
        }
    }

    fn give_back(&mut self, count: usize) {
        let kept = self.iterations.len().saturating_sub(count);
        self.iterations.truncate(kept);
        self.advice
            .diagnoses
            .retain(|diagnosis| diagnosis.after_iterations <= kept);
        let attempts = self.attempts.saturating_sub(count as u32);
        if self.status == Status::Failed {
            self.reopen();
        }
        self.attempts = attempts;
    }

    fn record_diagnosis(&mut self, fingerprint: String, opinion: Option<Opinion>) {
        if let Some(opinion) = &opinion
            && opinion.verdict == Ruling::HaltTask
        {
            self.fail(format!("the reasoner halted it: {}", opinion.hypothesis));
        }
        self.advice.diagnoses.push(Diagnosis {
            after_iterations: self.iterations.len(),
            fingerprint,
            opinion,
        });
    }

    fn mark_passed(&mut self, is_signed: bool, now: Timestamp) {
        self.status = passed_status(is_signed);
        self.passed_at = Some(now);
        self.reason = None;
        self.regressed = false;
        self.reopening = None;
        let doubts = self.latest_results().map(|it| it.doubts.clone());
        self.integrity.hold(doubts.unwrap_or_default());
        self.integrity.fallback = None;
        self.ignore_rules = None;
        self.undo_patches.clear();
        self.unmerged = Unmerged::default();
    }

    fn run_out_of_attempts(&mut self) {
        let mut reason = format!(
            "still red after {}",
            counted(self.attempts as usize, "attempt")
        );
        let gates = self
            .latest_results()
            .map(CheckResults::red_gate_names)
            .unwrap_or_default();
        if !gates.is_empty() {
            reason += &format!(" ({})", gates.join(", "));
        }
        self.fail(reason);
    }

    fn fail(&mut self, reason: String) {
        self.status = Status::Failed;
        self.reason = Some(reason);
        self.unmerged.to_resume = None;
    }

    fn land_from_worker(&mut self, work: Work, now: Timestamp) {
        let open = self.periods.pop_if(|period| period.to.is_none());
        let started_at = open.map_or(now, |period| period.started_at);
        let mut period = WorkPeriod::open(work.from.clone(), false, started_at);
        period.to = Some(work.to.clone());
        period.landing = Some(Landing { at: now, work });
        period.is_from_worker = true;
        self.periods.push(period);
        self.agent_called = true;
        self.unmerged.to_resume = None;
    }

    fn refuse_merge(&mut self, refusal: MergeResult) {
        self.unmerged.refusal = Some(refusal);
        self.unmerged.to_resume = None;
    }

    fn open_period(&mut self) -> Option<&mut WorkPeriod> {
        self.periods.last_mut().filter(|period| period.to.is_none())
    }

    fn end_period_after_kill(&mut self, tree: Option<TreeId>) {
        let checkpoint = self.unmerged.to_resume.clone();
        let Some(period) = self.open_period() else {
            return;
        };
        if period.is_in_copy {
            period.to = match checkpoint {
                Some(work) => Some(work.to),
                None => Some(period.from.clone()),
            };
        } else {
            // Nobody saw who changed what since the kill, so it all has to count as the task's.
            period.to = tree;
            period.ended_late = true;
        }
    }
}

fn passed_status(is_signed: bool) -> Status {
    if is_signed {
        Status::Passed
    } else {
        Status::PassedPendingReview
    }
}
