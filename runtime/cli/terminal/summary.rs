//! The table at the end of a run.

use zurdo_engine::report::{OfTask, Report, TaskReport, Verdict};
use zurdo_engine::run::Outcome;
use zurdo_engine::state::Status;
use zurdo_engine::{Prd, Project};
use zurdo_host::printable;

use super::figures::{self, counted, some_of};
use super::layout::{hanging, one_line, table};
use super::progress::status_word;
use super::verdicts::Verdicts;
use super::{BOLD, RED, YELLOW};

pub(crate) const OTHER_CALLS: &str = "(other calls)";

pub(crate) fn render(
    outcome: &Outcome,
    project: &Project,
    prd: &Prd,
    width: Option<usize>,
) -> String {
    let report = &outcome.report;
    let tasks: Vec<&TaskReport> = report
        .tasks
        .iter()
        .filter(|task| outcome.selected.contains(&task.id))
        .collect();
    let heading = ["Task", "Status", "Attempts", "Time", "Criteria", "Cost"]
        .map(|name| format!("{BOLD}{name}{BOLD:#}"));
    let mut rows = vec![heading.to_vec()];
    for task in &tasks {
        rows.push(cells(task).to_vec());
    }
    if let Some(cost) = other_costs(report, tasks.iter().copied()) {
        let mut row = vec![String::new(); heading.len()];
        row[0] = OTHER_CALLS.to_owned();
        row[heading.len() - 1] = cost;
        rows.push(row);
    }
    let passed = tasks.iter().filter(|task| task.has_passed()).count();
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
    let lead = format!("{YELLOW}!{YELLOW:#} ");
    for remark in remarks(outcome, &tasks) {
        lines.push(hanging(&lead, &one_line(&remark), width));
    }
    lines.extend(closing_checks(report, Verdicts { indent: 0, width }));
    lines.extend(doubts(&tasks, width));
    lines.extend(for_the_reviewer(outcome, &tasks, width));
    lines.extend(tasks.iter().filter_map(|task| undoing(task, prd, width)));
    lines.extend(
        tasks
            .iter()
            .filter_map(|task| unmerged(task, project, width)),
    );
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

fn doubts(tasks: &[&TaskReport], width: Option<usize>) -> Vec<String> {
    let mut lines = Vec::new();
    let lead = format!("  {YELLOW}?{YELLOW:#} ");
    for report in tasks.iter().flat_map(|task| task.open_doubts()) {
        let line = format!("{} {}", report.address, report.doubt.summary());
        lines.push(hanging(&lead, &one_line(&line), width));
        if let Some(claim) = &report.doubt.explanation {
            lines.push(hanging(
                "    ",
                &one_line(&format!("The agent claims: {claim}")),
                width,
            ));
        }
    }
    if !lines.is_empty() {
        lines.insert(0, format!("\n{BOLD}Doubts{BOLD:#}"));
    }
    lines
}

fn for_the_reviewer(outcome: &Outcome, tasks: &[&TaskReport], width: Option<usize>) -> Vec<String> {
    let mut flags: Vec<(String, Vec<String>)> = Vec::new();
    for task in tasks {
        for (what, items) in task.flags() {
            let note = format!("{what}: {}", some_of(items));
            // What was not guarded is the same for most tasks of a run.
            match flags
                .iter_mut()
                .find(|(known, _)| outcome.is_guarded && *known == note)
            {
                Some((_, ids)) => ids.push(task.id.clone()),
                None => flags.push((note, vec![task.id.clone()])),
            }
        }
    }
    let mut notes = Vec::new();
    for (note, ids) in flags {
        let each = if ids.len() > 1 { " each" } else { "" };
        notes.push(format!("{}{each} {note}", some_of(&ids)));
    }
    notes.extend(sweep_flags(&outcome.report));
    // With the integrity gates on, a file that holds only in form is a doubt.
    if !outcome.is_guarded {
        notes.extend(changed_evidence(tasks.iter().copied()));
    }
    if notes.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![format!("\n{BOLD}For the reviewer{BOLD:#}")];
    for note in notes {
        lines.push(hanging("  - ", &one_line(&note), width));
    }
    lines
}

/// The flags of the final sweep that no task has raised.
pub(crate) fn sweep_flags(report: &Report) -> Vec<String> {
    let mut notes = Vec::new();
    for (what, items) in report
        .final_sweep
        .iter()
        .flat_map(|sweep| sweep.flags.remarks())
    {
        let mut known = report.tasks.iter().flat_map(TaskReport::flags);
        if !known.any(|flag| flag == (what, items)) {
            notes.push(format!("The final sweep {what}: {}", some_of(items)));
        }
    }
    notes
}

/// Most work changes the files that its hints read, so one line serves all tasks.
pub(crate) fn changed_evidence<'a>(
    tasks: impl IntoIterator<Item = &'a TaskReport>,
) -> Option<String> {
    let mut ids = Vec::new();
    for task in tasks {
        if !task.gates.evidence_modified.is_empty() {
            ids.push(task.id.clone());
        }
    }
    if ids.is_empty() {
        return None;
    }
    let ids = some_of(&ids);
    Some(format!(
        "{ids}: file hints read files that this run changed"
    ))
}

fn undoing(task: &TaskReport, prd: &Prd, width: Option<usize>) -> Option<String> {
    if task.undo_patches.is_empty() {
        return None;
    }
    let mut advice = format!("The edits of {} are still in the tree. ", task.id);
    if task.undo_may_hold_other_edits {
        advice +=
            "A run was cut off in mid-task, so what you edited before resuming it is among them. ";
    }
    advice += "Your own edits from while it ran cannot be told from them. This lists the files, and \
               takes the edits out:";
    let command = printable(&format!("zurdo undo {} {}", prd.argument(), task.id));
    Some(format!("\n{}\n  {command}", hanging("", &advice, width)))
}

/// Says where a task's unmerged work is. That of an unfinished task is taken up by the next run.
fn unmerged(task: &TaskReport, project: &Project, width: Option<usize>) -> Option<String> {
    let path = task.unmerged_patch.as_ref()?;
    let (advice, place) = match task.status {
        Status::Failed => (
            "To bring them in, from the root:",
            project.apply_command(path),
        ),
        _ => (
            "The next run goes on from them. They are kept in:",
            path.clone(),
        ),
    };
    let advice = format!("The edits of {} are not in the tree. {advice}", task.id);
    let place = printable(&place);
    Some(format!("\n{}\n  {place}", hanging("", &advice, width)))
}

/// What the total has beyond `tasks`, such as the reasoner's calls, if that is anything.
pub(crate) fn other_costs<'a>(
    report: &Report,
    tasks: impl IntoIterator<Item = &'a TaskReport>,
) -> Option<String> {
    let listed: f64 = tasks.into_iter().filter_map(|it| it.sum.cost_usd_est).sum();
    let rest = report.totals.sum.cost_usd_est? - listed;
    (rest > 1e-8).then(|| figures::dollars(rest))
}

/// Id, status, attempts, time, criteria and cost.
pub(crate) fn cells(task: &TaskReport) -> [String; 6] {
    let mut attempts = format!("{}/{}", task.attempts_used, task.max_attempts);
    let earlier = task
        .iterations
        .len()
        .saturating_sub(task.attempts_used as usize);
    if earlier > 0 {
        attempts = format!("{earlier} + {attempts}");
    }
    let status = if task.regressed {
        format!("{RED}regressed{RED:#}")
    } else {
        status_word(task.status)
    };
    let criteria = format!("{}/{}", task.criteria_passed_final, task.criteria_total);
    let time = if task.iterations.is_empty() {
        "-".to_owned()
    } else {
        figures::milliseconds(task.wall_clock_ms)
    };
    [
        one_line(&task.id),
        status,
        attempts,
        time,
        criteria,
        figures::cost(&task.sum),
    ]
}

fn remarks(outcome: &Outcome, tasks: &[&TaskReport]) -> Vec<String> {
    let report = &outcome.report;
    let mut remarks = Vec::new();
    for task in tasks {
        let Some(reason) = &task.reason else {
            continue;
        };
        if task.status == Status::Failed {
            remarks.push(format!("{} failed: {reason}", task.id));
            for (gate, way_out) in task.gates.ways_out() {
                remarks.push(format!("The way out for {} ({gate}): {way_out}", task.id));
            }
        } else if task.status.is_passed() {
            remarks.push(format!("{} passed, but {reason}", task.id));
        }
    }
    remarks.extend(shared_remarks(outcome, tasks));
    for OfTask { task_id, item } in &report.advice.post_mortems {
        let is_stuck = tasks
            .iter()
            .any(|task| task.id == *task_id && !task.status.is_passed());
        if is_stuck {
            remarks.push(format!("The post-mortem of {task_id} is in {}", item.path));
        }
    }
    for OfTask { task_id, item } in &report.advice.lessons_extracted {
        if item.is_written && !outcome.passed_before.contains(task_id) {
            remarks.push(format!(
                "{task_id} taught a lesson; read {} before you commit it",
                item.path
            ));
        }
    }
    remarks
}

/// The remarks that name, in one line, all the tasks that they apply to.
fn shared_remarks(outcome: &Outcome, tasks: &[&TaskReport]) -> Vec<String> {
    let report = &outcome.report;
    let mut stalled = Vec::new();
    let mut blamed = Vec::new();
    let mut untried = Vec::new();
    let mut unsigned = Vec::new();
    for task in tasks {
        let id = task.id.as_str();
        let has_stalled = report.fingerprint_stalls.iter().any(|it| it.task_id == id);
        let is_gate_at_fault = task.criteria.iter().all(|it| it.verdict != Verdict::Failed)
            && !task.gates.ways_out().is_empty();
        if has_stalled && !is_gate_at_fault && !task.status.is_passed() && !is_halted(report, task)
        {
            stalled.push(id);
        }
        if needs_healing(report, task) {
            blamed.push(id);
        }
        if task.passed_at_preflight && !outcome.passed_before.contains(&task.id) {
            untried.push(id);
        }
        let awaits_sign_off =
            task.doubts.is_empty() || task.criteria.iter().any(|it| task.awaits(it));
        if task.status == Status::PassedPendingReview && awaits_sign_off {
            unsigned.push(id);
        }
    }
    let lists = [
        (
            "Stalled on one failure, so check that the hint can pass",
            stalled,
        ),
        (
            "The reasoner blames a hint, which `zurdo heal` can re-aim",
            blamed,
        ),
        (
            "Passed with no attempt, which proves nothing about this run",
            untried,
        ),
        (
            "A person has yet to judge the [manual] criteria of",
            unsigned,
        ),
    ];
    let mut remarks = Vec::new();
    for (what, ids) in lists {
        if !ids.is_empty() {
            remarks.push(format!("{what}: {}", ids.join(", ")));
        }
    }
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
