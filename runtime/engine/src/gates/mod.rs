//! The gates: what must hold, beside a task's hints, for work to count as done.
//!
//! A gate is one file that implements [`Gate`], and one line in [`GATES`].

mod background;
mod changed_check;
mod changed_test;
mod changes;
mod checker;
pub(crate) mod clean_room;
pub(crate) mod completion;
mod context;
pub(crate) mod copy_tools;
pub(crate) mod coverage;
pub(crate) mod doubts;
mod findings;
mod finished_hints;
pub(crate) mod flags;
mod frozen;
mod gate;
pub(crate) mod hidden;
mod merge;
mod placeholder;
mod ports;
mod programs;
mod regression;
mod rejection;
mod retrial;
mod reviewer;
mod roles;
mod scratch;
mod services;
mod settings;
mod standing;
mod subject;
pub(crate) mod suite;
mod suite_round;
mod suppression;
pub(crate) mod sweep;
mod test_aware;
mod test_modules;
mod weak_tests;

pub(crate) use self::background::Background;
pub(crate) use self::checker::{Checker, run_command};
pub(crate) use self::context::{GateContext, Round, Tasks};
pub(crate) use self::findings::{Audience, RoundEvidence, findings, fingerprint, rules, ways_out};
pub(crate) use self::gate::{Gate, Occasion, Rules, Timing};
pub(crate) use self::hidden::HiddenChecks;
pub(crate) use self::scratch::Scratch;
pub(crate) use self::services::ServiceTurns;
pub(crate) use self::subject::{
    Diff, Merged, NoWork, RunWork, Subject, TaskWork, snapshots_written,
};
pub(crate) use self::suite::Suites;
use crate::Result;
/// The name that [`CheckResults`] had in release 0.1.
#[doc(hidden)]
pub use crate::model::CheckResults as Findings;
pub use crate::model::{
    CheckResults, CleanRoomResult, CommandResult, CompletionResult, CompletionStatus,
    CoverageResult, CoverageStatus, Detail, Doubt, DoubtKind, FinalSweep, Finding, FindingStatus,
    Flags, MergeResult, Regression, SourceResult, SweepStatus, SweptTask, Violation,
};

/// Gates of the same [`Timing`] run in this order, so the cheaper ones come first.
const GATES: &[&dyn Gate] = &[
    &standing::StandingRules,
    &frozen::FrozenPaths,
    &merge::Merge,
    &rejection::Rejection,
    &hidden::BeforeTheWork,
    &finished_hints::FinishedHints,
    &regression::Regression,
    &coverage::ChangedLineCoverage,
    &clean_room::CleanRoom,
    &hidden::Hidden,
    &changed_check::ChangedChecks,
    &changed_test::ChangedTests,
    &suppression::Suppressions,
    &placeholder::Placeholders,
    &test_aware::TestAwareCode,
    &weak_tests::WeakTests,
    &reviewer::Reviewer,
    &doubts::Doubts,
];

/// For pre-flight: fails if a gate lacks a tool that it needs.
pub(crate) fn require_tools(checker: &Checker) -> Result<()> {
    for gate in GATES {
        gate.require_tools(checker)?;
    }
    Ok(())
}

/// For pre-flight: fails if a gate is red before any work, since every task would pay for that.
pub(crate) fn require_green_start(checker: &Checker) -> Result<()> {
    for gate in GATES {
        gate.require_green_start(checker)?;
    }
    Ok(())
}
