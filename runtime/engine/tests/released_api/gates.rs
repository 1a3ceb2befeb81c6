//! `zurdo_engine::gates`

use zurdo_engine::gates::{
    CleanRoomResult, CommandResult, CompletionResult, CompletionStatus, CoverageResult,
    CoverageStatus, FinalSweep, Findings, MergeResult, Regression, SourceResult, SweepStatus,
    SweptTask, Violation,
};

fn clean_room_result(it: CleanRoomResult) {
    _ = &it.passed;
    _ = &it.copied;
    _ = &it.failures;
    _ = &it.failed_setup;
    _ = CleanRoomResult::difference;
}

fn command_result(it: CommandResult) {
    _ = &it.command;
    _ = &it.exit_code;
    _ = &it.timed_out;
    _ = &it.duration_ms;
    _ = &it.stdout_truncated;
    _ = &it.stderr_truncated;
    _ = CommandResult::succeeded;
    _ = CommandResult::ending;
    _ = CommandResult::output;
}

fn completion_result(it: CompletionResult) {
    _ = &it.status;
    _ = &it.ran_at;
    _ = &it.command;
}

fn completion_status(it: CompletionStatus) {
    _ = matches!(it, CompletionStatus::Passed);
    _ = matches!(it, CompletionStatus::Failed);
    _ = matches!(it, CompletionStatus::TimedOut);
}

fn coverage_result(it: CoverageResult) {
    _ = &it.status;
    _ = &it.sources;
}

fn coverage_status(it: CoverageStatus) {
    _ = matches!(it, CoverageStatus::Passed);
    _ = matches!(it, CoverageStatus::Failed);
    _ = matches!(it, CoverageStatus::Exempt);
    _ = matches!(it, CoverageStatus::NotApplicable);
}

fn final_sweep(it: FinalSweep) {
    _ = &it.status;
    _ = &it.ran_at;
    _ = &it.failures;
}

fn findings(it: Findings) {
    _ = &it.criteria_results;
    _ = &it.frozen_violations;
    _ = &it.standing_results;
    _ = &it.coverage;
    _ = &it.clean_room;
    _ = &it.merge;
    _ = &it.build_files;
    _ = &it.test_files;
    _ = &it.out_of_tree_refs;
    _ = Findings::is_green;
    _ = Findings::red_gates;
}

fn merge_result(it: MergeResult) {
    _ = &it.passed;
    _ = &it.conflicts;
    _ = &it.in_the_way;
    _ = &it.failures;
    _ = &it.frozen_violations;
    _ = MergeResult::summary;
}

fn regression(it: Regression) {
    _ = &it.task_id;
    _ = &it.clean_room;
    _ = &it.result;
    _ = Regression::owner;
}

fn source_result(it: SourceResult) {
    _ = &it.name;
    _ = &it.percent;
    _ = &it.threshold;
    _ = &it.covered_lines;
    _ = &it.executable_lines;
    _ = &it.uncovered;
    _ = &it.unreached;
    _ = &it.excluded;
    _ = &it.percent_with_excluded;
    _ = &it.failed_command;
    _ = SourceResult::passed;
    _ = SourceResult::missed;
    _ = SourceResult::summary;
}

fn sweep_status(it: SweepStatus) {
    _ = matches!(it, SweepStatus::Passed);
    _ = matches!(it, SweepStatus::Failed);
    _ = matches!(it, SweepStatus::Warned);
}

fn swept_task(it: SweptTask) {
    _ = &it.id;
    _ = &it.passed;
    _ = &it.criteria_results;
    _ = &it.skipped;
}

fn violation(it: Violation) {
    _ = &it.path;
    _ = &it.what;
}
