//! The items at the root of the crate.

use zurdo_engine::{
    CallEnd, Cause, Compiled, Error, Event, Observer, Prd, Project, Result, WaitReason,
};

fn call_end(it: CallEnd) {
    _ = &it.exit_code;
    _ = &it.timed_out;
    _ = &it.duration;
    _ = &it.spend;
    _ = &it.stdout_path;
    _ = &it.stderr_path;
    _ = &it.stdout_bytes;
    _ = &it.stderr_bytes;
}

fn cause(it: Cause) {
    _ = matches!(it, Cause::Io);
    _ = matches!(it, Cause::Usage);
    _ = matches!(it, Cause::UnreadablePrd);
    _ = matches!(it, Cause::DoesNotCompile);
    _ = matches!(it, Cause::MissingConfig);
    _ = matches!(it, Cause::BrokenCoverageReport);
    _ = matches!(it, Cause::CliNotFound);
    _ = matches!(it, Cause::ProviderUnavailable);
    _ = matches!(it, Cause::NoAnalyzer);
    _ = matches!(it, Cause::UnusableReply);
    _ = matches!(it, Cause::LockHeld);
    _ = matches!(it, Cause::StandingRuleRed);
    _ = matches!(it, Cause::FrozenUnrestored);
    _ = matches!(it, Cause::CoverageProbeFailed);
    _ = matches!(it, Cause::NoBaseline);
    _ = matches!(it, Cause::SetupFailed);
    _ = matches!(it, Cause::IndexUnavailable);
    _ = matches!(it, Cause::VelaNotRunning);
    _ = matches!(it, Cause::UnknownModel);
    _ = matches!(it, Cause::StateUnreadable);
    _ = matches!(it, Cause::PlanChanged);
    _ = matches!(it, Cause::GatesChanged);
    _ = matches!(it, Cause::NoEarlierRun);
    _ = matches!(it, Cause::NothingToReview);
    _ = matches!(it, Cause::NothingToHeal);
    _ = matches!(it, Cause::NotSignable);
    _ = matches!(it, Cause::BrokenChain);
    _ = matches!(it, Cause::NotReady);
    _ = matches!(it, Cause::TasksFailed);
    _ = matches!(it, Cause::LeftBroken);
    _ = matches!(it, Cause::BudgetSpent);
    _ = matches!(it, Cause::StoppedImproving);
    _ = matches!(it, Cause::ProposalDoesNotCompile);
    _ = matches!(it, Cause::SweepFailed);
    _ = matches!(it, Cause::CompletionFailed);
    _ = matches!(it, Cause::Interrupted);
    _ = matches!(it, Cause::Terminated);
}

fn compiled(it: Compiled) {
    _ = &it.prd;
    _ = &it.plan;
    _ = &it.warnings;
}

fn error(it: Error) {
    _ = &it.cause;
    _ = &it.message;
    _ = &it.help;
    _ = &it.diagnostics;
    _ = Error::new(Cause::Io, "message", "help");
    _ = Error::does_not_compile;
    _ = Error::cannot_write;
}

fn event(it: Event) {
    if let Event::RunStarted {
        prd_hash: _,
        resumed: _,
        tasks: _,
        done: _,
        jobs: _,
        ..
    } = &it
    {}
    if let Event::InJob {
        task: _, event: _, ..
    } = &it
    {}
    _ = matches!(it, Event::JobEnded);
    if let Event::Warning {
        message: _,
        help: _,
        ..
    } = &it
    {}
    _ = matches!(it, Event::Note(..));
    if let Event::LockTakenOver { pid: _, .. } = &it {}
    _ = matches!(it, Event::Busy(..));
    if let Event::ModelProbed {
        model: _, spend: _, ..
    } = &it
    {}
    if let Event::TaskStarted {
        task: _,
        position: _,
        of: _,
        ..
    } = &it
    {}
    if let Event::AttemptStarted {
        task: _,
        attempt: _,
        of: _,
        model: _,
        ..
    } = &it
    {}
    if let Event::AgentInvoked {
        task: _,
        attempt: _,
        provider: _,
        model: _,
        root: _,
        ..
    } = &it
    {}
    _ = matches!(it, Event::AgentOutput(..));
    if let Event::AgentCompleted {
        task: _,
        attempt: _,
        call: _,
        ..
    } = &it
    {}
    if let Event::Waiting {
        task: _,
        attempt: _,
        reason: _,
        message: _,
        until: _,
        ..
    } = &it
    {}
    _ = matches!(it, Event::HintStarted(..));
    if let Event::HintChecked {
        task: _,
        attempt: _,
        result: _,
        ..
    } = &it
    {}
    if let Event::Judged {
        attempt: _,
        findings: _,
        violations: _,
        ..
    } = &it
    {}
    if let Event::Merged {
        task: _, result: _, ..
    } = &it
    {}
    if let Event::OutOfTree {
        task: _,
        attempt: _,
        refs: _,
        ..
    } = &it
    {}
    if let Event::TaskStalled {
        task: _,
        attempt: _,
        fingerprint: _,
        repeat_count: _,
        ..
    } = &it
    {}
    if let Event::Diagnosed {
        task: _,
        attempt: _,
        opinion: _,
        ..
    } = &it
    {}
    if let Event::TaskEnded {
        task: _,
        status: _,
        attempts: _,
        reason: _,
        ..
    } = &it
    {}
    _ = matches!(it, Event::Swept(..));
    _ = matches!(it, Event::Completed(..));
    if let Event::RunEnded {
        totals: _,
        stopped_by: _,
        ..
    } = &it
    {}
}

fn prd() {
    _ = Prd::locate;
    _ = Prd::inside;
    _ = Prd::typed;
    _ = Prd::name;
    _ = Prd::argument;
    _ = Prd::slug;
    _ = Prd::read;
    _ = Prd::file;
}

fn project() {
    _ = Project::find;
    _ = Project::find_from;
    _ = Project::original;
    _ = Project::root;
    _ = Project::workspace;
    _ = Project::config_path;
    _ = Project::compiler;
    _ = Project::compile;
    _ = Project::config;
    _ = Project::config_or_default;
}

fn wait_reason(it: WaitReason) {
    _ = matches!(it, WaitReason::Transient);
    _ = matches!(it, WaitReason::UsageLimit);
}
