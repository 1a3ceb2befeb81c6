//! `zurdo_engine::report`

use zurdo_engine::report::{
    AdviceReport, AttemptReport, Breakdown, Category, CriterionReport, FailedCriterion,
    FingerprintStall, GateReport, Hotspot, ModelUsage, OfTask, OutOfTree, Proof, Report,
    Requirement, SCHEMA_VERSION, Stalled, StructuralVerdict, Sum, TaskReport, Totals, Verdict,
    read,
};

fn advice_report(it: AdviceReport) {
    _ = &it.diagnoses;
    _ = &it.halts;
    _ = &it.heal_routings;
    _ = &it.post_mortems;
    _ = &it.lessons_extracted;
    _ = &it.lessons_injected;
}

fn attempt_report(it: AttemptReport) {
    _ = &it.attempt;
    _ = &it.started_at;
    _ = &it.ended_at;
    _ = &it.model;
    _ = &it.sum;
    _ = &it.passed;
    _ = &it.criteria_passed;
    _ = &it.criteria_total;
    _ = &it.failed_hints;
    _ = &it.summary;
    _ = &it.failed_criteria;
    _ = &it.gates;
    _ = AttemptReport::milliseconds;
}

fn breakdown(it: Breakdown) {
    _ = &it.executor;
    _ = &it.transient;
    _ = &it.side_calls;
}

fn category(it: Category) {
    _ = &it.name;
    _ = &it.task_ids;
    _ = &it.passed;
}

fn criterion_report(it: CriterionReport) {
    _ = &it.address;
    _ = &it.text;
    _ = &it.verdict;
    _ = &it.hints;
    _ = &it.results;
    _ = &it.sign_off;
    _ = CriterionReport::is_manual;
    _ = CriterionReport::result_of;
}

fn failed_criterion(it: FailedCriterion) {
    _ = &it.criterion;
    _ = &it.result;
}

fn fingerprint_stall(it: FingerprintStall) {
    _ = &it.task_id;
    _ = &it.fingerprint;
    _ = &it.repeat_count;
}

fn gate_report(it: GateReport) {
    _ = &it.frozen_violations;
    _ = &it.failed_standing_rules;
    _ = &it.coverage;
    _ = &it.clean_room;
    _ = &it.merge;
    _ = &it.build_files;
    _ = &it.test_files;
    _ = &it.evidence_modified;
}

fn hotspot(it: Hotspot) {
    _ = &it.hint;
    _ = &it.failure_count;
    _ = &it.task_ids;
}

fn model_usage(it: ModelUsage) {
    _ = &it.provider;
    _ = &it.model;
    _ = &it.iteration_count;
    _ = &it.sum;
}

fn of_task(it: OfTask<()>) {
    _ = &it.task_id;
    _ = &it.item;
}

fn out_of_tree(it: OutOfTree) {
    _ = &it.task_id;
    _ = &it.attempt;
    _ = &it.refs;
}

fn proof(it: Proof) {
    _ = &it.address;
    _ = &it.text;
    _ = &it.verdict;
}

fn report(it: Report) {
    _ = &it.report_schema_version;
    _ = &it.generated_at;
    _ = &it.prd_path;
    _ = &it.prd_hash;
    _ = &it.title;
    _ = &it.status;
    _ = &it.started_at;
    _ = &it.ended_at;
    _ = &it.totals;
    _ = &it.tasks;
    _ = &it.hotspots;
    _ = &it.model_usage;
    _ = &it.stalled;
    _ = &it.categories;
    _ = &it.completion_gate;
    _ = &it.final_sweep;
    _ = &it.out_of_tree;
    _ = &it.structural_verdicts;
    _ = &it.fingerprint_stalls;
    _ = &it.advice;
    _ = &it.requirements;
    _ = &it.sign_offs;
    _ = &it.review_log_fault;
}

fn requirement(it: Requirement) {
    _ = &it.task_id;
    _ = &it.id;
    _ = &it.text;
    _ = &it.proven;
    _ = &it.criteria;
}

fn stalled(it: Stalled) {
    _ = &it.id;
    _ = &it.reason;
}

fn structural_verdict(it: StructuralVerdict) {
    _ = &it.task_id;
    _ = &it.hint;
    _ = &it.standing;
    _ = &it.passed;
    _ = &it.failure_reason;
    _ = &it.finding;
}

fn sum(it: Sum) {
    _ = &it.tokens_in;
    _ = &it.tokens_out;
    _ = &it.premium_requests;
    _ = &it.cost_usd_est;
    _ = &it.partial;
    _ = &it.tokens_partial;
}

fn task_report(it: TaskReport) {
    _ = &it.id;
    _ = &it.title;
    _ = &it.category;
    _ = &it.depends_on;
    _ = &it.status;
    _ = &it.reason;
    _ = &it.attempts_used;
    _ = &it.max_attempts;
    _ = &it.wall_clock_ms;
    _ = &it.criteria_passed_final;
    _ = &it.criteria_total;
    _ = &it.sum;
    _ = &it.criteria;
    _ = &it.iterations;
    _ = &it.passed_at_preflight;
    _ = &it.regressed;
    _ = &it.edited_since_run;
    _ = &it.green_before_work;
    _ = &it.gates;
    _ = &it.out_of_tree_refs;
    _ = &it.healed_from;
    _ = &it.undo_patches;
    _ = &it.undo_may_hold_other_edits;
    _ = &it.unmerged_patch;
    _ = TaskReport::awaits;
    _ = TaskReport::flags;
}

fn totals(it: Totals) {
    _ = &it.passed;
    _ = &it.passed_pending_review;
    _ = &it.failed;
    _ = &it.blocked_by_dependency;
    _ = &it.wall_clock_ms;
    _ = &it.sum;
    _ = &it.breakdown;
}

fn verdict(it: Verdict) {
    _ = matches!(it, Verdict::Passed);
    _ = matches!(it, Verdict::Failed);
    _ = matches!(it, Verdict::Unsigned);
    _ = matches!(it, Verdict::Signed);
    _ = matches!(it, Verdict::NotRun);
    _ = Verdict::is_met;
}

mod diff {
    use zurdo_engine::report::diff::{Diff, DiffLine, FileDiff, LineKind, of_run, of_working_tree};

    fn diff_line(it: DiffLine) {
        _ = &it.kind;
        _ = &it.number;
        _ = &it.text;
    }

    fn file_diff(it: FileDiff) {
        _ = &it.path;
        _ = &it.change;
        _ = &it.added;
        _ = &it.removed;
        _ = &it.lines;
    }

    fn line_kind(it: LineKind) {
        _ = matches!(it, LineKind::Heading);
        _ = matches!(it, LineKind::Context);
        _ = matches!(it, LineKind::Added);
        _ = matches!(it, LineKind::Removed);
    }
}
