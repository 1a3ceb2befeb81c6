//! The values that a run is made of: a task's record and its transitions, what the checks found,
//! and events. Nothing here reads a file or starts a process.

mod advice;
mod doubt;
mod event;
mod finding;
mod flags;
mod halt;
mod hint_cache;
mod iteration;
mod observer;
mod released_event;
mod results;
mod spend;
pub(crate) mod stall;
mod task;
mod task_integrity;
mod tolerant;
mod transition;
mod work;

pub(crate) use advice::{Advice, Diagnosis};
pub use advice::{
    Citation, Confidence, Extraction, Injection, NewLesson, Opinion, PostMortem, Ruling, Source,
};
pub(crate) use doubt::{Basis, HeldDoubt};
pub use doubt::{Doubt, DoubtKind};
pub use event::{CallSummary, RunEvent, WaitReason};
pub(crate) use finding::Position;
pub use finding::{Detail, Finding, FindingStatus};
pub(crate) use flags::Flag;
pub use flags::Flags;
pub(crate) use halt::Halt;
pub(crate) use hint_cache::{HintCache, HintCaches, Place};
pub(crate) use iteration::{CallRecord, Iteration};
pub(crate) use observer::Events;
pub use observer::Observer;
pub use released_event::{CallEnd, Event};
pub(crate) use results::{CLEAN_VARIABLES, last_lines};
pub use results::{
    CheckResults, CleanRoomResult, CommandResult, CompletionResult, CompletionStatus,
    CoverageResult, CoverageStatus, FinalSweep, MergeResult, Regression, SourceResult, SweepStatus,
    SweptTask, Violation,
};
pub use spend::{Breakdown, Spend, Sum, Totals};
pub use task::Status;
pub(crate) use task::{CriterionSummary, Reopening, TaskRecord};
pub(crate) use task_integrity::{Exchange, FoundSuite, SuiteBaseline, TaskIntegrity};
pub use tolerant::Tolerant;
pub(crate) use transition::{AttemptEnd, Recheck, Transition};
pub(crate) use work::{CommitMark, CommitRange, Landing, LeftOut, Unmerged, Work, WorkPeriod};

/// The fields of a stored object that this version does not know. They survive a rewrite.
pub(crate) type UnknownFields = serde_json::Map<String, serde_json::Value>;
