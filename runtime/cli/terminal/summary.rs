//! The table at the end of a run.

use zurdo_engine::report::{Report, TaskReport};
use zurdo_engine::run::Outcome;
use zurdo_engine::state::Status;
use zurdo_host::printable;

use super::figures::{self, counted, some_of};
use super::layout::{hanging, one_line, table};
use super::progress::status_word;
use super::verdicts::Verdicts;
use super::{BOLD, YELLOW};

pub(crate) fn render(outcome: &Outcome, width: Option<usize>) -> String {
    let report = &outcome.report;
    let tasks: Vec<&TaskReport> = report
        .tasks
        .iter()
        .filter(|task| outcome.selected.contains(&task.id))
        .collect();
    let heading = ["Task", "Status", "Attempts", "Time", "Criteria", "Cost"]
        .map(|name| format!("{BOLD}{name}{BOLD:#}"));
    let rows: Vec<Vec<String>> = [heading.to_vec()]
        .into_iter()
        .chain(tasks.iter().map(|task| cells(task).to_vec()))
        .collect();

    let passed = tasks.iter().filter(|task| task.status.is_passed()).count();
    let mut totals = vec![format!(
        "{passed} of {} passed",
        counted(tasks.len(), "task")
    )];
    totals.extend(figures::spending(&report.totals.sum));

    let mut lines = vec![
        String::new(),
        table(&rows, 2, width),
        String::new(),
        hanging("", &totals.join(" · "), width),
    ];
    lines.extend(
        remarks(outcome, &tasks)
            .iter()
            .map(|remark| hanging(&format!("{YELLOW}!{YELLOW:#} "), &one_line(remark), width)),
    );
    lines.extend(closing_checks(report, Verdicts { indent: 0, width }));
    lines.extend(for_the_reviewer(&tasks, width));
    lines.extend(tasks.iter().filter_map(|task| undoing(task, width)));
    lines.extend(tasks.iter().filter_map(|task| unmerged(task, width)));
    lines.join("\n")
}

fn closing_checks(report: &Report, verdicts: Verdicts) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(sweep) = &report.final_sweep {
        for regression in &sweep.failures {
            let name = format!(
                "final sweep, {}: {}",
                regression.owner(),
                regression.result.hint
            );
            lines.push(verdicts.named_hint(&name, &regression.result));
        }
        for finding in sweep.gate_findings.iter().filter(|it| it.is_red()) {
            lines.push(verdicts.finding(finding));
        }
    }
    if let Some(gate) = &*report.completion_gate
        && !gate.command.succeeded()
    {
        lines.push(verdicts.command("completion gate", &gate.command));
    }
    lines
}

fn for_the_reviewer(tasks: &[&TaskReport], width: Option<usize>) -> Vec<String> {
    let mut lines = Vec::new();
    for task in tasks {
        for (what, items) in task.flags() {
            lines.push(format!("{} {what}: {}", task.id, some_of(items)));
        }
    }
    lines.extend(changed_evidence(tasks.iter().copied()));
    let heading = (!lines.is_empty()).then(|| format!("\n{BOLD}For the reviewer{BOLD:#}"));
    heading
        .into_iter()
        .chain(
            lines
                .iter()
                .map(|line| hanging("  - ", &one_line(line), width)),
        )
        .collect()
}

/// Most work changes the files that its hints read, so one line serves all tasks.
pub(crate) fn changed_evidence<'a>(
    tasks: impl IntoIterator<Item = &'a TaskReport>,
) -> Option<String> {
    let flagged = tasks
        .into_iter()
        .filter(|task| !task.gates.evidence_modified.is_empty());
    let ids: Vec<String> = flagged.map(|task| task.id.clone()).collect();
    (!ids.is_empty()).then(|| {
        format!(
            "{}: file hints read files that this run changed",
            some_of(&ids)
        )
    })
}

fn undoing(task: &TaskReport, width: Option<usize>) -> Option<String> {
    let commands: String = task
        .undo_patches
        .iter()
        .map(|path| applying(path))
        .collect();
    let mut advice = format!("The edits of {} are still in the tree. ", task.id);
    if task.undo_may_hold_other_edits {
        advice +=
            "A run was killed in mid-task, so what you edited before resuming it is among them. ";
    }
    advice += "To undo them, from the root (add `--reject` if later work changed the same lines):";
    (!commands.is_empty()).then(|| format!("\n{}{commands}", hanging("", &advice, width)))
}

/// An unfinished task's work needs no hand: the next run takes it up.
fn unmerged(task: &TaskReport, width: Option<usize>) -> Option<String> {
    let path = task.unmerged_patch.as_ref()?;
    let (advice, place) = match task.status {
        Status::Failed => ("To bring them in, from the root:", applying(path)),
        _ => (
            "The next run goes on from them. They are kept in:",
            format!("\n  {}", printable(path)),
        ),
    };
    Some(format!(
        "\n{}{place}",
        hanging(
            "",
            &format!("The edits of {} are not in the tree. {advice}", task.id),
            width
        )
    ))
}

fn applying(patch: &str) -> String {
    format!(
        "\n  git apply {}",
        printable(&shlex::try_quote(patch).unwrap_or_default())
    )
}

/// Id, status, attempts, time, criteria and cost.
pub(crate) fn cells(task: &TaskReport) -> [String; 6] {
    let attempts = format!("{}/{}", task.attempts_used, task.max_attempts);
    let criteria = format!("{}/{}", task.criteria_passed_final, task.criteria_total);
    let time = if task.iterations.is_empty() {
        "-".to_owned()
    } else {
        figures::milliseconds(task.wall_clock_ms)
    };
    [
        one_line(&task.id),
        status_word(task.status),
        attempts,
        time,
        criteria,
        figures::cost(&task.sum),
    ]
}

fn remarks(outcome: &Outcome, tasks: &[&TaskReport]) -> Vec<String> {
    let ids = |wanted: &dyn Fn(&TaskReport) -> bool| {
        let ids: Vec<&str> = tasks
            .iter()
            .filter(|task| wanted(task))
            .map(|task| task.id.as_str())
            .collect();
        (!ids.is_empty()).then(|| ids.join(", "))
    };
    let explained = |task: &&TaskReport| match (task.status, task.reason.as_ref()?) {
        (Status::Failed, reason) => Some(format!("{} failed: {reason}", task.id)),
        (status, doubt) => status
            .is_passed()
            .then(|| format!("{} passed, but {doubt}", task.id)),
    };
    let mut remarks: Vec<String> = tasks.iter().filter_map(explained).collect();
    let has_stalled = |task: &TaskReport| {
        outcome
            .report
            .fingerprint_stalls
            .iter()
            .any(|stall| stall.task_id == task.id)
    };
    let lists = [
        (
            "Stalled on one failure, so check that the hint can pass",
            ids(&|task| {
                !task.status.is_passed() && has_stalled(task) && !is_halted(&outcome.report, task)
            }),
        ),
        (
            "The reasoner blames a hint, which `zurdo heal` can re-aim",
            ids(&|task| needs_healing(&outcome.report, task)),
        ),
        (
            "Passed with no attempt, which proves nothing about this run",
            ids(&|task| !outcome.passed_before.contains(&task.id) && task.passed_at_preflight),
        ),
        (
            "A person has yet to judge the [manual] criteria of",
            ids(&|task| task.status == Status::PassedPendingReview),
        ),
    ];
    remarks.extend(
        lists
            .into_iter()
            .filter_map(|(what, ids)| Some(format!("{what}: {}", ids?))),
    );
    let advice = &outcome.report.advice;
    let is_stuck = |id: &String| {
        tasks
            .iter()
            .any(|task| task.id == *id && !task.status.is_passed())
    };
    let post_mortems = advice
        .post_mortems
        .iter()
        .filter(|it| is_stuck(&it.task_id));
    remarks.extend(
        post_mortems.map(|it| format!("The post-mortem of {} is in {}", it.task_id, it.item.path)),
    );
    let learnt = advice
        .lessons_extracted
        .iter()
        .filter(|it| it.item.is_written && !outcome.passed_before.contains(&it.task_id));
    remarks.extend(learnt.map(|it| {
        format!(
            "{} taught a lesson; read {} before you commit it",
            it.task_id, it.item.path
        )
    }));
    remarks
}

pub(crate) fn needs_healing(report: &Report, task: &TaskReport) -> bool {
    !task.status.is_passed()
        && report
            .advice
            .heal_routings
            .iter()
            .any(|routing| routing.task_id == task.id)
}

pub(crate) fn is_halted(report: &Report, task: &TaskReport) -> bool {
    let mut halts = report
        .advice
        .halts
        .iter()
        .filter(|halt| halt.task_id == task.id);
    task.status == Status::Failed && halts.any(|halt| halt.item.attempt == task.attempts_used)
}
