//! What every format, and the review screen, says about a run. Nothing here is escaped yet.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use zurdo_checks::HintResult;
use zurdo_engine::gates::{CleanRoomResult, CoverageResult, CoverageStatus, SweepStatus};
use zurdo_engine::report::{GateReport, OfTask, Report, TaskReport, Verdict};
use zurdo_engine::review::Signed;
use zurdo_engine::state::{Ruling, RunStatus, SignOff, Status};

use crate::terminal::figures::{self, counted};
use crate::terminal::layout::one_line;
use crate::terminal::summary;

pub(crate) const EVIDENCE_CHANGED: &str =
    "The file that this hint reads was changed during the run.";

/// What one hint or gate found.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    pub passed: bool,
    /// What was checked, whatever came of it.
    pub name: String,
    pub heading: String,
    /// Lines of output, or of paths.
    pub detail: String,
}

impl Finding {
    fn new(passed: bool, name: &str, outcome: &str, detail: String) -> Self {
        Self {
            passed,
            name: name.to_owned(),
            heading: format!("{name}{outcome}"),
            detail,
        }
    }

    /// `label` goes before the hint.
    pub(crate) fn of_hint(label: &str, result: &HintResult) -> Self {
        let reason = if result.passed {
            String::new()
        } else {
            format!(" ({})", result.reason())
        };
        Self::new(
            result.passed,
            &format!("{label}{}", result.hint),
            &reason,
            result.output(),
        )
    }
}

pub(crate) fn gates(
    frozen_violations: &[String],
    standing: &[HintResult],
    coverage: Option<&CoverageResult>,
    clean_room: Option<&CleanRoomResult>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !frozen_violations.is_empty() {
        findings.push(Finding::new(
            false,
            "Frozen files",
            " were changed",
            frozen_violations.join("\n"),
        ));
    }
    findings.extend(
        standing
            .iter()
            .map(|result| Finding::of_hint("Standing rule: ", result)),
    );
    if coverage.is_some_and(|coverage| coverage.status == CoverageStatus::Exempt) {
        findings.push(Finding::new(
            true,
            "Coverage",
            ": the task is exempt",
            String::new(),
        ));
    }
    for source in coverage.iter().flat_map(|coverage| &coverage.sources) {
        let detail = source
            .failed_command
            .as_ref()
            .map_or_else(|| source.missed().join("\n"), |it| it.output());
        findings.push(Finding::new(
            source.passed(),
            &format!("Coverage of {}", source.name),
            &format!(": {}", source.summary()),
            detail,
        ));
    }
    if let Some(room) = clean_room {
        let setup = room
            .failed_setup
            .as_ref()
            .map(|it| format!("{}\n{}", it.ending(), it.output()));
        findings.push(Finding::new(
            room.passed,
            "Clean room",
            &format!(": {}", room.difference()),
            setup.unwrap_or_default(),
        ));
        findings.extend(
            room.failures
                .iter()
                .map(|result| Finding::of_hint("In the clean room: ", result)),
        );
    }
    findings
}

pub(crate) fn gates_of(task: &TaskReport) -> Vec<Finding> {
    let GateReport {
        frozen_violations,
        failed_standing_rules,
        coverage,
        clean_room,
        merge,
        ..
    } = &task.gates;
    let mut findings = gates(
        frozen_violations,
        failed_standing_rules,
        coverage.as_ref(),
        clean_room.as_ref(),
    );
    if let Some(merge) = merge {
        let summary = format!(": {}", merge.summary());
        findings.push(Finding::new(
            merge.passed,
            "Merge",
            &summary,
            merge.frozen_violations.join("\n"),
        ));
        findings.extend(
            merge
                .failures
                .iter()
                .map(|result| Finding::of_hint("After merging: ", result)),
        );
    }
    findings
}

/// The final sweep and the completion gate.
pub(crate) fn closing_checks(report: &Report) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(sweep) = &report.final_sweep {
        if sweep.status == SweepStatus::Passed {
            findings.push(Finding::new(
                true,
                "Final sweep",
                ": the finished tasks still pass",
                String::new(),
            ));
        }
        let failures = sweep.failures.iter();
        findings.extend(
            failures
                .map(|it| Finding::of_hint(&format!("Final sweep, {}: ", it.owner()), &it.result)),
        );
    }
    if let Some(command) = report.completion_gate.as_ref().map(|gate| &gate.command) {
        let ending = if command.succeeded() {
            command.command.clone()
        } else {
            command.ending()
        };
        findings.push(Finding::new(
            command.succeeded(),
            "Completion gate",
            &format!(": {ending}"),
            command.output(),
        ));
    }
    findings
}

/// Why a task did not pass, or what a reader should know about its pass.
pub(crate) fn remark(task: &TaskReport) -> Option<String> {
    match (&task.reason, task.status) {
        _ if task.regressed => Some("It passed, but the final sweep then found it red.".to_owned()),
        (Some(doubt), status) if status.is_passed() => Some(format!("It passed, but {doubt}.")),
        (Some(reason), Status::BlockedByDependency) => Some(format!("It is blocked: {reason}.")),
        (Some(reason), _) => Some(format!("It failed: {}.", reason.trim_end_matches('.'))),
        (None, _) if task.passed_at_preflight => {
            Some("It passed with no attempt, which proves nothing about this run.".to_owned())
        }
        (None, _) => None,
    }
}

/// What casts doubt on passes. One line serves all the tasks that share a doubt.
pub(crate) fn doubts(report: &Report) -> Vec<String> {
    let line = |applies: fn(&TaskReport) -> bool, what: &str| {
        let ids: Vec<String> = report
            .tasks
            .iter()
            .filter(|task| applies(task))
            .map(|task| task.id.clone())
            .collect();
        (!ids.is_empty()).then(|| format!("{}: {what}", figures::some_of(&ids)))
    };
    let lines = [
        line(
            |task| task.regressed,
            "passed, but the final sweep then found red",
        ),
        line(
            |task| task.edited_since_run,
            "the PRD was edited after the run, so the verdicts may be out of date",
        ),
        line(
            |task| task.passed_at_preflight,
            "passed with no attempt, which proves nothing about this run",
        ),
        summary::changed_evidence(&report.tasks),
    ];
    let doubted = report.tasks.iter().filter(|task| task.status.is_passed());
    let doubts = doubted.filter_map(|task| {
        Some(format!(
            "{}: passed, but {}",
            task.id,
            task.reason.as_ref()?
        ))
    });
    doubts.chain(lines.into_iter().flatten()).collect()
}

/// A remark of the reasoner's, or a lesson, for one task.
#[derive(Debug, Serialize)]
pub(crate) struct Aid<'a> {
    pub task_id: &'a str,
    pub heading: String,
    pub text: String,
}

pub(crate) fn diagnoses(report: &Report) -> Vec<Aid<'_>> {
    let diagnoses = report
        .advice
        .diagnoses
        .iter()
        .map(|OfTask { task_id, item }| {
            let verdict = match item.verdict {
                Ruling::RetryWithGuidance => "retry with guidance",
                Ruling::SuggestHeal => "heal a hint",
                Ruling::HaltTask => "halt the task",
            };
            let heading = format!(
                "after attempt {}: {verdict} ({} confidence)",
                item.attempt, item.confidence
            );
            Aid {
                task_id,
                heading,
                text: format!("{}\n{}", item.hypothesis, item.guidance)
                    .trim_end()
                    .to_owned(),
            }
        });
    let post_mortems = report
        .advice
        .post_mortems
        .iter()
        .map(|OfTask { task_id, item }| Aid {
            task_id,
            heading: format!("after attempt {}: post-mortem", item.attempt),
            text: item.text.clone(),
        });
    diagnoses.chain(post_mortems).collect()
}

pub(crate) fn lessons(report: &Report) -> Vec<Aid<'_>> {
    let learnt = report
        .advice
        .lessons_extracted
        .iter()
        .map(|OfTask { task_id, item }| Aid {
            task_id,
            heading: format!("taught {}", item.path),
            text: item.lesson.body.clone(),
        });
    let by_task = report
        .advice
        .lessons_injected
        .chunk_by(|one, next| one.task_id == next.task_id);
    let shown = by_task.map(|injections| {
        let paths: BTreeSet<String> = injections.iter().map(|it| it.item.path.clone()).collect();
        let heading = format!("was shown {}", figures::some_of(&Vec::from_iter(paths)));
        Aid {
            task_id: &injections[0].task_id,
            heading,
            text: String::new(),
        }
    });
    learnt.chain(shown).collect()
}

pub(crate) fn log_fault(fault: &str) -> String {
    format!("No sign-off counts, because review-log.jsonl was altered: {fault}.")
}

pub(crate) fn run_status(status: RunStatus) -> &'static str {
    match status {
        RunStatus::Running => "Running",
        RunStatus::Passed => "Passed",
        RunStatus::PassedPendingReview => "Passed, awaiting sign-off",
        RunStatus::Failed => "Failed",
        RunStatus::Unfinished => "Unfinished",
        RunStatus::Unreadable => "Unreadable",
    }
}

/// Its mark and its name.
pub(crate) fn status(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Passed => ("✓", "passed"),
        Status::PassedPendingReview => ("?", "awaiting sign-off"),
        Status::Failed => ("✗", "failed"),
        Status::BlockedByDependency => ("⊘", "blocked"),
        Status::InProgress => ("…", "in progress"),
        Status::Pending => ("○", "not started"),
    }
}

/// Likewise.
pub(crate) fn verdict(verdict: Verdict) -> (&'static str, &'static str) {
    match verdict {
        Verdict::Passed => ("✓", "passed"),
        Verdict::Signed => ("✓", "signed off"),
        Verdict::Unsigned => ("?", "not signed off"),
        Verdict::Failed => ("✗", "failed"),
        Verdict::NotRun => ("○", "not checked"),
    }
}

pub(crate) fn tasks_passed(report: &Report) -> String {
    let passed = report.totals.passed + report.totals.passed_pending_review;
    format!("{passed} of {} passed", counted(report.tasks.len(), "task"))
}

pub(crate) fn attempt_count(report: &Report) -> usize {
    report.tasks.iter().map(|task| task.iterations.len()).sum()
}

/// Reports are shared, so their times are not local.
pub(crate) fn time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

pub(crate) fn sign_off(sign_off: &SignOff) -> String {
    let note = sign_off
        .note
        .as_ref()
        .map(|note| format!(": {note}"))
        .unwrap_or_default();
    format!(
        "Signed off {} ({}){note}",
        time(sign_off.signed_at),
        sign_off.channel
    )
}

pub(crate) fn signed(signed: &Signed) -> String {
    let task = if signed.task_status == Status::Passed {
        "has passed"
    } else {
        "awaits another sign-off"
    };
    one_line(&format!(
        "Signed off {}. {} {task}.",
        signed.address, signed.sign_off.task_id
    ))
}

pub(crate) fn tokens(count: Option<u64>) -> String {
    count.map_or("?".to_owned(), figures::grouped)
}
