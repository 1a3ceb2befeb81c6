//! The borrowed events of release 0.1, for programs that implement [`Observer::observe`].
//!
//! This list is closed. A new kind of event goes into [`RunEvent`] alone.

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use zurdo_checks::HintResult;
use zurdo_compiler::{Hint, Plan, Task};
use zurdo_providers::Live;

use super::{
    CheckResults, CompletionResult, FinalSweep, MergeResult, Opinion, RunEvent, Spend, Status,
    Totals, Violation, WaitReason,
};
use crate::Cause;

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Pre-flight has accepted the plan and the state. `done` of `tasks` selected tasks passed earlier.
    RunStarted {
        prd_hash: &'a str,
        resumed: bool,
        tasks: usize,
        done: usize,
        jobs: usize,
    },
    /// In a parallel run, anything that happens in the work on one task.
    InJob {
        task: &'a Task,
        event: &'a Event<'a>,
    },
    /// The job is over, whether or not its task is.
    JobEnded,
    Warning {
        message: &'a str,
        help: &'a str,
    },
    Note(&'a str),
    LockTakenOver {
        pid: Option<u32>,
    },
    /// Work with no other event to show for it has begun.
    Busy(&'a str),
    ModelProbed {
        model: &'a str,
        spend: &'a Spend,
    },
    TaskStarted {
        task: &'a Task,
        position: usize,
        of: usize,
    },
    AttemptStarted {
        task: &'a Task,
        attempt: u32,
        of: u32,
        model: &'a str,
    },
    AgentInvoked {
        task: &'a Task,
        attempt: u32,
        provider: &'a str,
        model: &'a str,
        root: &'a Path,
    },
    AgentOutput(Live<'a>),
    AgentCompleted {
        task: &'a Task,
        attempt: u32,
        call: &'a CallEnd<'a>,
    },
    /// The provider is unavailable, and no attempt was used.
    Waiting {
        task: &'a Task,
        attempt: u32,
        reason: WaitReason,
        message: &'a str,
        until: Timestamp,
    },
    HintStarted(&'a Hint),
    /// `attempt` is `None` when no agent call came just before.
    HintChecked {
        task: &'a Task,
        attempt: Option<u32>,
        result: &'a HintResult,
    },
    /// A verification pass has ended. Its hints have been reported one by one.
    Judged {
        attempt: Option<u32>,
        findings: &'a CheckResults,
        violations: &'a [Violation],
    },
    Merged {
        task: &'a Task,
        result: &'a MergeResult,
    },
    OutOfTree {
        task: &'a Task,
        attempt: u32,
        refs: &'a [String],
    },
    TaskStalled {
        task: &'a Task,
        attempt: u32,
        fingerprint: &'a str,
        repeat_count: usize,
    },
    /// The reasoner was asked about a stall. An `Err` says what it did instead of answering.
    Diagnosed {
        task: &'a Task,
        attempt: u32,
        opinion: Result<&'a Opinion, &'a str>,
    },
    TaskEnded {
        task: &'a Task,
        status: Status,
        attempts: u32,
        reason: Option<&'a str>,
    },
    Swept(&'a FinalSweep),
    Completed(&'a CompletionResult),
    RunEnded {
        totals: &'a Totals,
        stopped_by: Option<Cause>,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct CallEnd<'a> {
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub duration: Duration,
    pub spend: &'a Spend,
    pub stdout_path: &'a Path,
    pub stderr_path: &'a Path,
    pub stdout_bytes: u64,
    pub stderr_bytes: u64,
}

/// Hands `observe` the borrowed form of `event`. An event that names a task or a hint needs `plan`.
pub(super) fn show(event: &RunEvent, plan: Option<&Plan>, observe: &dyn Fn(&Event)) -> Option<()> {
    match event {
        RunEvent::InJob { task_id, event } => {
            let task = plan?.task(task_id)?;
            show(event, plan, &|event| observe(&Event::InJob { task, event }))?;
        }
        RunEvent::AgentCompleted {
            task_id,
            attempt,
            call,
        } => observe(&Event::AgentCompleted {
            task: plan?.task(task_id)?,
            attempt: *attempt,
            call: &CallEnd {
                exit_code: call.exit_code,
                timed_out: call.timed_out,
                duration: call.duration,
                spend: &call.spend,
                stdout_path: &call.stdout_path,
                stderr_path: &call.stderr_path,
                stdout_bytes: call.stdout_bytes,
                stderr_bytes: call.stderr_bytes,
            },
        }),
        _ => observe(&borrow(event, plan)?),
    }
    Some(())
}

#[rustfmt::skip]
fn borrow<'a>(event: &'a RunEvent, plan: Option<&'a Plan>) -> Option<Event<'a>> {
    let task = || plan?.task(event.task_id()?);
    Some(match *event {
        RunEvent::RunStarted { ref prd_hash, resumed, tasks, done, jobs } => {
            Event::RunStarted { prd_hash, resumed, tasks, done, jobs }
        }
        RunEvent::JobEnded => Event::JobEnded,
        RunEvent::Warning { ref message, ref help } => Event::Warning { message, help },
        RunEvent::Note(ref text) => Event::Note(text),
        RunEvent::LockTakenOver { pid } => Event::LockTakenOver { pid },
        RunEvent::Busy(ref activity) => Event::Busy(activity),
        RunEvent::ModelProbed { ref model, ref spend } => Event::ModelProbed { model, spend },
        RunEvent::TaskStarted { position, of, .. } => {
            Event::TaskStarted { task: task()?, position, of }
        }
        RunEvent::AttemptStarted { attempt, of, ref model, .. } => {
            Event::AttemptStarted { task: task()?, attempt, of, model }
        }
        RunEvent::AgentInvoked { attempt, ref provider, ref model, ref root, .. } => {
            Event::AgentInvoked { task: task()?, attempt, provider, model, root }
        }
        RunEvent::AgentOutput(ref bytes) => Event::AgentOutput(Live::Raw(bytes)),
        RunEvent::AgentStep(ref step) => Event::AgentOutput(Live::Step(step)),
        RunEvent::Waiting { attempt, reason, ref message, until, .. } => {
            Event::Waiting { task: task()?, attempt, reason, message, until }
        }
        RunEvent::HintStarted(ref source) => Event::HintStarted(find_hint(plan?, source)?),
        RunEvent::HintChecked { attempt, ref result, .. } => {
            Event::HintChecked { task: task()?, attempt, result }
        }
        RunEvent::Judged { attempt, ref results, ref violations, .. } => {
            Event::Judged { attempt, findings: results, violations }
        }
        RunEvent::Merged { ref result, .. } => Event::Merged { task: task()?, result },
        RunEvent::OutOfTree { attempt, ref refs, .. } => {
            Event::OutOfTree { task: task()?, attempt, refs }
        }
        RunEvent::TaskStalled { attempt, ref fingerprint, repeat_count, .. } => {
            Event::TaskStalled { task: task()?, attempt, fingerprint, repeat_count }
        }
        RunEvent::Diagnosed { attempt, ref opinion, .. } => {
            let opinion = opinion.as_ref().map_err(String::as_str);
            Event::Diagnosed { task: task()?, attempt, opinion }
        }
        RunEvent::TaskEnded { status, attempts, ref reason, .. } => {
            Event::TaskEnded { task: task()?, status, attempts, reason: reason.as_deref() }
        }
        RunEvent::Swept(ref sweep) => Event::Swept(sweep),
        RunEvent::Completed(ref result) => Event::Completed(result),
        RunEvent::RunEnded { ref totals, stopped_by, .. } => Event::RunEnded { totals, stopped_by },
        _ => return None,
    })
}

fn find_hint<'a>(plan: &'a Plan, source: &str) -> Option<&'a Hint> {
    let of_tasks = plan.tasks().iter().flat_map(Task::hints);
    let of_rules = plan.standing().iter().map(|rule| &rule.hint);
    of_tasks.chain(of_rules).find(|hint| hint.source == source)
}
