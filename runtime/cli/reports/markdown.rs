//! The report as markdown: the verdict, then what a reviewer has to act on, then the
//! figures.

use std::collections::BTreeSet;

use zurdo_engine::gates::{Doubt, Finding};
use zurdo_engine::report::{DoubtReport, Report, TaskReport};
use zurdo_engine::state::Status;
use zurdo_host::printable;

use super::markup::{backticks, code, table, text, with_code_spans, within};
use super::wording::{self, Aid};
use crate::terminal::figures::{self, counted, some_of};
use crate::terminal::layout::{LOG_WIDTH, cut};
use crate::terminal::summary;

/// GitHub takes 65,536 characters, and five sections quote text of any length.
const SECTION_BYTES: usize = 10_000;
const OUTPUT_LINES: usize = 12;

pub(crate) fn render(report: &Report) -> String {
    let mut totals = vec![
        format!("**{}**", wording::run_status(report.status)),
        wording::tasks_passed(report),
        counted(wording::attempt_count(report), "attempt"),
        figures::milliseconds(report.totals.wall_clock_ms),
    ];
    for figure in figures::spending(&report.totals.sum) {
        totals.push(text(&figure));
    }
    let mut blocks = vec![format!("## {}", text(&report.title)), totals.join(" · ")];
    if let Some(fault) = &report.review_log_fault {
        blocks.push(format!("> {}", wording::log_fault(fault)));
    }
    blocks.push(tasks(report));

    let closing = wording::closing_checks(report)
        .iter()
        .map(finding)
        .collect();
    let sections = [
        ("Failures", failures(report)),
        ("Doubts", doubts(report)),
        ("Hidden checks", hidden_checks(report)),
        ("Closing checks", within_limit(closing)),
        ("Sign-offs", sign_offs(report)),
        ("For the reviewer", flags(report)),
        ("Diagnoses", aids(wording::diagnoses(report))),
        ("Lessons", aids(wording::lessons(report))),
        ("Requirements", requirements(report)),
        ("Who did what", agents(report)),
        ("Models", models(report)),
    ];
    for (heading, body) in sections {
        if !body.is_empty() {
            blocks.push(format!("### {heading}\n\n{body}"));
        }
    }
    let prd = code(&report.prd_path);
    let started = wording::time(report.started_at);
    blocks.push(format!(
        "Checked by zurdo from {prd}, started {started}. Costs are estimates."
    ));
    blocks.join("\n\n")
}

fn tasks(report: &Report) -> String {
    let heading = [
        "Task", "Title", "Status", "Attempts", "Time", "Criteria", "Cost",
    ];
    let mut rows: Vec<_> = report.tasks.iter().map(row).collect();
    if let Some(cost) = summary::other_costs(report, &report.tasks) {
        let mut row: [String; 7] = Default::default();
        row[1] = summary::OTHER_CALLS.to_owned();
        row[6] = text(&cost);
        rows.push(row);
    }
    table(heading, 3, rows)
}

fn row(task: &TaskReport) -> [String; 7] {
    let [_, _, attempts, time, criteria, cost] = summary::cells(task);
    let (mark, status, _) = wording::standing(task);
    [
        text(&task.id),
        text(&task.title),
        format!("{mark} {status}"),
        attempts,
        time,
        criteria,
        text(&cost),
    ]
}

fn failures(report: &Report) -> String {
    let mut blocks = Vec::new();
    for task in &report.tasks {
        if task.status != Status::Failed {
            continue;
        }
        let remark = wording::remark(task).unwrap_or("It failed.".to_owned());
        let remark = text(remark.trim_start_matches("It "));
        blocks.push(format!("**{}** {remark}", text(&task.id)));

        let mut findings = Vec::new();
        for criterion in &task.criteria {
            for result in &criterion.results {
                findings.push(Finding::of_hint(&format!("{}: ", criterion.text), result));
            }
        }
        findings.extend(wording::gates_of(task));
        findings.retain(Finding::is_red);
        blocks.extend(findings.iter().map(finding));
    }
    within_limit(blocks)
}

/// Those of a task that has failed are among the failures.
fn hidden_checks(report: &Report) -> String {
    let mut blocks = Vec::new();
    for task in report.tasks.iter().filter(|it| it.status.is_passed()) {
        let checks = wording::flattened(task.gates.hidden_checks());
        if !checks.is_empty() {
            blocks.push(format!("**{}**", text(&task.id)));
            blocks.extend(checks.iter().map(finding));
        }
    }
    within_limit(blocks)
}

fn doubts(report: &Report) -> String {
    let doubts = report.tasks.iter().flat_map(|task| &task.doubts);
    within_limit(doubts.map(doubt).collect())
}

pub(super) fn doubt(report: &DoubtReport) -> String {
    let doubt = &report.doubt;
    let (address, place) = (code(&report.address), code(&doubt.place()));
    let name = format!("{address} {} in {place}", doubt.kind);
    let heading = match &report.sign_off {
        Some(sign_off) => format!("✓ {name} — {}", text(&wording::sign_off(sign_off))),
        None => format!("? {name} — **awaits a person**"),
    };
    heading + &evidence(doubt, !report.accepted)
}

/// The paragraphs that follow a doubt's heading.
pub(super) fn evidence(doubt: &Doubt, with_hunk: bool) -> String {
    let mut block = format!("\n\n{}", with_code_spans(&doubt.sentence));
    if let Some(claim) = &doubt.explanation {
        block += &format!("\n\n> The agent claims: {}", text(claim));
    }
    if with_hunk && !doubt.hunk.is_empty() {
        let fence = backticks(&doubt.hunk, 3);
        let hunk = printable(doubt.hunk.trim_end());
        block += &format!("\n\n{fence}diff\n{hunk}\n{fence}");
    }
    block
}

fn within_limit(blocks: Vec<String>) -> String {
    within(blocks, SECTION_BYTES)
}

pub(super) fn finding(finding: &Finding) -> String {
    let mark = if finding.is_red() { "✗" } else { "✓" };
    let heading = format!("{mark} {}", text(&finding.heading));
    let detail = printable(&finding.text());
    let lines: Vec<String> = detail.lines().map(|line| cut(line, LOG_WIDTH)).collect();
    if !finding.is_red() || lines.is_empty() {
        return heading;
    }
    let fence = backticks(&detail, 3);
    let output = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
    format!("{heading}\n\n{fence}text\n{output}\n{fence}")
}

fn sign_offs(report: &Report) -> String {
    let mut items = Vec::new();
    for task in &report.tasks {
        for criterion in &task.criteria {
            let name = format!("{} {}", code(&criterion.address), text(&criterion.text));
            if let Some(sign_off) = &criterion.sign_off {
                let signed = text(&wording::sign_off(sign_off));
                items.push(format!("- ✓ {name} — {signed}"));
            } else if task.awaits(criterion) {
                items.push(format!("- ? {name} — **awaits a person**"));
            }
        }
    }
    items.join("\n")
}

fn flags(report: &Report) -> String {
    let mut items = Vec::new();
    for task in &report.tasks {
        let id = text(&task.id);
        for (what, paths) in task.flags() {
            let paths: Vec<String> = paths.iter().map(|path| code(path)).collect();
            items.push(format!("- {id} {what}: {}", some_of(&paths)));
        }
    }
    for line in wording::caveats(report) {
        items.push(format!("- {}", text(&line)));
    }
    items.join("\n")
}

fn aids(aids: Vec<Aid>) -> String {
    let mut blocks = Vec::new();
    for aid in aids {
        let mut quoted = Vec::new();
        for line in aid.text.lines().map(text) {
            if !line.is_empty() {
                quoted.push(format!("> {line}"));
            }
        }
        let heading = format!("**{}** {}", text(aid.task_id), text(&aid.heading));
        let block = format!("{heading}\n\n{}", quoted.join("\n>\n"));
        blocks.push(block.trim_end().to_owned());
    }
    within_limit(blocks)
}

fn requirements(report: &Report) -> String {
    let mut rows = Vec::new();
    for requirement in &report.requirements {
        let mut proofs = Vec::new();
        for criterion in &requirement.criteria {
            let (mark, _) = wording::verdict(criterion.verdict);
            proofs.push(format!("{mark} {}", text(&criterion.address)));
        }
        let proven = if requirement.proven { "yes" } else { "**no**" };
        rows.push([
            text(&requirement.id),
            text(&requirement.text),
            proven.to_owned(),
            proofs.join(", "),
        ]);
    }
    table(["Id", "Requirement", "Proven", "By"], 4, rows)
}

/// Who did each attempt, in a run that has had more than one provider or has escalated.
fn agents(report: &Report) -> String {
    let mut providers = BTreeSet::new();
    let mut is_varied = false;
    let mut lines = Vec::new();
    for task in &report.tasks {
        let mut attempts = Vec::new();
        for attempt in &task.iterations {
            providers.extend(&attempt.provider);
            is_varied |= attempt.model != task.iterations[0].model || attempt.worker.is_some();
            let agent = wording::agent(attempt);
            attempts.push(format!("attempt {} with {}", attempt.attempt, text(&agent)));
        }
        if !attempts.is_empty() {
            lines.push(format!("- **{}**: {}", text(&task.id), attempts.join(", ")));
        }
    }
    if providers.len() <= 1 && !is_varied {
        return String::new();
    }
    within_limit(lines)
}

fn models(report: &Report) -> String {
    let mut rows = Vec::new();
    for usage in &report.model_usage {
        rows.push([
            text(&usage.provider),
            text(&usage.model),
            usage.iteration_count.to_string(),
            wording::tokens(usage.sum.tokens_in),
            wording::tokens(usage.sum.tokens_out),
            text(&figures::cost(&usage.sum)),
        ]);
    }
    let heading = [
        "Provider",
        "Model",
        "Attempts",
        "Tokens in",
        "Tokens out",
        "Cost",
    ];
    table(heading, 2, rows)
}
