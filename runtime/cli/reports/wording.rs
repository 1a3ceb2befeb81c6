//! What every format, and the review screen, says about a run. Nothing here is escaped yet.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;

use zurdo_engine::check::CheckOutcome;
use zurdo_engine::gates::{Detail, Finding, SweepStatus};
use zurdo_engine::report::{OfTask, Report, TaskReport, Verdict};
use zurdo_engine::review::Signed;
use zurdo_engine::state::{Ruling, RunStatus, SignOff, Status};

use crate::terminal::figures::{self, counted, some_of};
use crate::terminal::layout::one_line;
use crate::terminal::summary;

pub(crate) const EVIDENCE_CHANGED: &str =
    "The file that this hint reads was changed during the run.";

/// `findings` with their causes, as one list.
pub(crate) fn flattened(findings: Vec<Finding>) -> Vec<Finding> {
    let mut all = Vec::new();
    for mut finding in findings {
        let causes = std::mem::take(&mut finding.causes);
        all.push(finding);
        all.extend(flattened(causes));
    }
    all
}

pub(crate) fn gates_of(task: &TaskReport) -> Vec<Finding> {
    flattened(task.gates.findings())
}

/// The final sweep and the completion gate.
pub(crate) fn closing_checks(report: &Report) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Some(sweep) = &report.final_sweep {
        if sweep.status == SweepStatus::Passed {
            findings.push(Finding::named(
                true,
                "Final sweep",
                ": the finished tasks still pass",
            ));
        }
        for failure in &sweep.failures {
            let label = format!("Final sweep, {}: ", failure.owner());
            findings.push(Finding::of_hint(&label, &failure.result));
        }
        findings.extend(flattened(sweep.gate_findings.clone()));
    }
    if let Some(gate) = &*report.completion_gate {
        let command = &gate.command;
        let passed = command.succeeded();
        let ending = if passed {
            command.command.clone()
        } else {
            command.ending()
        };
        let finding = Finding::named(passed, "Completion gate", &format!(": {ending}"));
        findings.push(finding.with(Detail::Output(command.output())));
    }
    findings
}

/// Why a task did not pass, or what a reader should know about its pass.
pub(crate) fn remark(task: &TaskReport) -> Option<String> {
    if task.regressed {
        return Some("It passed, but the final sweep then found it red.".to_owned());
    }
    let remark = match &task.reason {
        Some(caveat) if task.status.is_passed() => format!("It passed, but {caveat}."),
        Some(reason) if task.status == Status::BlockedByDependency => {
            format!("It is blocked: {reason}.")
        }
        Some(reason) => format!("It failed: {}.", reason.trim_end_matches('.')),
        None if task.passed_at_preflight => {
            "It passed with no attempt, which proves nothing about this run.".to_owned()
        }
        None => format!("It was sent back: {}", task.rejection.as_ref()?),
    };
    Some(remark)
}

/// What weakens passes, short of a doubt. One line serves all the tasks that it applies to.
pub(crate) fn caveats(report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    let mut regressed = Vec::new();
    let mut edited = Vec::new();
    let mut untried = Vec::new();
    for task in &report.tasks {
        if task.status.is_passed()
            && let Some(caveat) = &task.reason
        {
            lines.push(format!("{}: passed, but {caveat}", task.id));
        }
        if task.regressed {
            regressed.push(task.id.clone());
        }
        if task.edited_since_run {
            edited.push(task.id.clone());
        }
        if task.passed_at_preflight {
            untried.push(task.id.clone());
        }
    }
    let shared = [
        (regressed, "passed, but the final sweep then found red"),
        (
            edited,
            "the PRD was edited after the run, so the verdicts may be out of date",
        ),
        (
            untried,
            "passed with no attempt, which proves nothing about this run",
        ),
    ];
    for (ids, caveat) in shared {
        if !ids.is_empty() {
            lines.push(format!("{}: {caveat}", figures::some_of(&ids)));
        }
    }
    lines.extend(summary::sweep_flags(report));
    lines.extend(summary::changed_evidence(&report.tasks));
    lines
}

/// A remark of the reasoner's, or a lesson, for one task.
#[derive(Debug, Serialize)]
pub(crate) struct Aid<'a> {
    pub task_id: &'a str,
    pub heading: String,
    pub text: String,
}

pub(crate) fn diagnoses(report: &Report) -> Vec<Aid<'_>> {
    let mut aids = Vec::new();
    for OfTask { task_id, item } in &report.advice.diagnoses {
        let verdict = match item.verdict {
            Ruling::RetryWithGuidance => "retry with guidance",
            Ruling::SuggestHeal => "heal a hint",
            Ruling::HaltTask => "halt the task",
        };
        let heading = format!(
            "after attempt {}: {verdict} ({} confidence)",
            item.attempt, item.confidence
        );
        let text = format!("{}\n{}", item.hypothesis, item.guidance);
        aids.push(Aid {
            task_id,
            heading,
            text: text.trim_end().to_owned(),
        });
    }
    for OfTask { task_id, item } in &report.advice.post_mortems {
        aids.push(Aid {
            task_id,
            heading: format!("after attempt {}: post-mortem", item.attempt),
            text: item.text.clone(),
        });
    }
    aids
}

pub(crate) fn lessons(report: &Report) -> Vec<Aid<'_>> {
    let mut aids = Vec::new();
    for OfTask { task_id, item } in &report.advice.lessons_extracted {
        aids.push(Aid {
            task_id,
            heading: format!("taught {}", item.path),
            text: item.lesson.body.clone(),
        });
    }
    let injected = &report.advice.lessons_injected;
    for injections in injected.chunk_by(|one, next| one.task_id == next.task_id) {
        let paths: BTreeSet<String> = injections.iter().map(|it| it.item.path.clone()).collect();
        aids.push(Aid {
            task_id: &injections[0].task_id,
            heading: format!("was shown {}", figures::some_of(&Vec::from_iter(paths))),
            text: String::new(),
        });
    }
    aids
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

/// The mark, the name and the status to show for a task. One that the final sweep found red looks
/// like one that failed.
pub(crate) fn standing(task: &TaskReport) -> (&'static str, &'static str, Status) {
    if task.regressed {
        return ("✗", "regressed", Status::Failed);
    }
    if task.status == Status::Pending && task.rejection.is_some() {
        return ("↩", "sent back", task.status);
    }
    let (mark, name) = status(task.status);
    (mark, name, task.status)
}

/// The mark and the name of a task's status.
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

/// The mark and the name of a criterion's verdict.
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
    let tasks = counted(report.tasks.len(), "task");
    format!("{} of {tasks} passed", passed_count(report))
}

pub(crate) fn passed_count(report: &Report) -> usize {
    report.tasks.iter().filter(|task| task.has_passed()).count()
}

pub(crate) fn attempt_count(report: &Report) -> usize {
    report.tasks.iter().map(|task| task.iterations.len()).sum()
}

/// Reports are shared, so their times are not local.
pub(crate) fn time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

pub(crate) fn sign_off(sign_off: &SignOff) -> String {
    let when = time(sign_off.signed_at);
    let verb = if sign_off.doubt.is_some() {
        "Accepted"
    } else {
        "Signed off"
    };
    let by = sign_off.by.as_ref().map(|name| format!(" by {name}"));
    let signed = format!(
        "{verb}{} {when} ({})",
        by.unwrap_or_default(),
        sign_off.channel
    );
    match &sign_off.note {
        Some(note) => format!("{signed}: {note}"),
        None => signed,
    }
}

pub(crate) fn signed(signed: &Signed) -> String {
    let task = if signed.task_status == Status::Passed {
        "has passed"
    } else {
        "awaits another sign-off"
    };
    let verb = if signed.sign_off.doubt.is_some() {
        "Accepted"
    } else {
        "Signed off"
    };
    one_line(&format!(
        "{verb} {}. {} {task}.",
        signed.address, signed.sign_off.task_id
    ))
}

pub(crate) fn sent_back(task_id: &str) -> String {
    one_line(&format!(
        "Sent {task_id} back. Its work stays in the tree, and the next run shows the agent your note."
    ))
}

pub(crate) fn tokens(count: Option<u64>) -> String {
    count.map_or("?".to_owned(), figures::grouped)
}

/// The model that did the attempt, and its provider.
pub(super) fn agent(attempt: &zurdo_engine::report::AttemptReport) -> String {
    let mut text = attempt.model.clone();
    if let Some(provider) = &attempt.provider {
        text += &format!(" ({provider})");
    }
    if let Some(worker) = &attempt.worker {
        text += &format!(" on {worker}");
    }
    text
}

/// What `check --base` noticed, and let through.
pub(crate) fn remarks_on_branch(checked: &CheckOutcome) -> Vec<String> {
    let mut remarks = Vec::new();
    for (what, items) in checked.flags.remarks() {
        remarks.push(format!("the branch {what}: {}", some_of(items)));
    }
    remarks
}
