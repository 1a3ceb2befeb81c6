//! The one place that maps endings to exit codes.

use zurdo_engine::Cause;

pub(crate) type Code = u8;

pub(crate) const SUCCESS: Code = 0;
pub(crate) const UNEXPECTED: Code = 1;

pub(crate) fn code(cause: Cause) -> Code {
    match cause {
        Cause::Io => UNEXPECTED,
        Cause::Usage
        | Cause::UnreadablePrd
        | Cause::DoesNotCompile
        | Cause::MissingConfig
        | Cause::NotSignable
        | Cause::BrokenCoverageReport => 2,
        Cause::CliNotFound
        | Cause::ProviderUnavailable
        | Cause::LockHeld
        | Cause::NoAnalyzer
        | Cause::UnusableReply
        | Cause::NothingToReview
        | Cause::NothingToHeal
        | Cause::StandingRuleRed
        | Cause::FrozenUnrestored
        | Cause::CoverageProbeFailed
        | Cause::NoBaseline
        | Cause::IndexUnavailable
        | Cause::VelaNotRunning
        | Cause::SuiteBroken
        | Cause::CopyBroken
        | Cause::TreeMoved
        | Cause::Entangled
        | Cause::SetupFailed => 3,
        Cause::UnknownModel
        | Cause::StateUnreadable
        | Cause::PlanChanged
        | Cause::GatesChanged
        | Cause::NoEarlierRun
        | Cause::BrokenChain
        | Cause::NotReady => 4,
        Cause::TasksFailed | Cause::LeftBroken => 5,
        Cause::BudgetSpent => 6,
        Cause::StoppedImproving => 7,
        Cause::ProposalDoesNotCompile => 8,
        Cause::SweepFailed | Cause::CompletionFailed => 9,
        Cause::DoubtsOpen => 10,
        Cause::Interrupted => 130,
        Cause::Terminated => 143,
    }
}

/// The code of a command that has printed its findings and has only its verdict left to give.
pub(crate) fn unless(is_ok: bool, cause: Cause) -> Code {
    if is_ok { SUCCESS } else { code(cause) }
}
