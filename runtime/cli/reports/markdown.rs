//! The report for a pull request: the verdict, then what a reviewer has to act on, then the
//! figures.

use zurdo_engine::gates::Finding;
use zurdo_engine::report::{Report, TaskReport};
use zurdo_engine::state::Status;
use zurdo_host::printable;

use super::wording::{self, Aid};
use crate::terminal::figures::{self, counted, some_of};
use crate::terminal::layout::{LOG_WIDTH, cut, one_line};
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
        ("Closing checks", within_limit(closing)),
        ("Sign-offs", sign_offs(report)),
        ("For the reviewer", flags(report)),
        ("Diagnoses", aids(wording::diagnoses(report))),
        ("Lessons", aids(wording::lessons(report))),
        ("Requirements", requirements(report)),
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
    table(heading, 3, report.tasks.iter().map(row).collect())
}

fn row(task: &TaskReport) -> [String; 7] {
    let [_, _, attempts, time, criteria, cost] = summary::cells(task);
    let (mark, status) = wording::status(task.status);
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

fn doubts(report: &Report) -> String {
    let mut blocks = Vec::new();
    for report in report.tasks.iter().flat_map(|task| &task.doubts) {
        let doubt = &report.doubt;
        let name = format!(
            "{} {} in {}",
            code(&report.address),
            doubt.kind,
            code(&doubt.place())
        );
        let mut block = match &report.sign_off {
            Some(sign_off) => format!("✓ {name} — {}", text(&wording::sign_off(sign_off))),
            None => format!("? {name} — **awaits a person**"),
        };
        block += &format!("\n\n{}", with_code_spans(&doubt.sentence));
        if let Some(claim) = &doubt.explanation {
            block += &format!("\n\n> The agent claims: {}", text(claim));
        }
        if !report.accepted && !doubt.hunk.is_empty() {
            let fence = backticks(&doubt.hunk, 3);
            block += &format!(
                "\n\n{fence}diff\n{}\n{fence}",
                printable(doubt.hunk.trim_end())
            );
        }
        blocks.push(block);
    }
    within_limit(blocks)
}

fn within_limit(blocks: Vec<String>) -> String {
    let mut shown = String::new();
    for block in blocks {
        if shown.len() + block.len() > SECTION_BYTES {
            return shown + "There is more in `zurdo report --format html`.";
        }
        shown += &format!("{block}\n\n");
    }
    shown.trim_end().to_owned()
}

fn finding(finding: &Finding) -> String {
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

/// A table, or nothing if there are no rows. Columns from `first_number` on are aligned right.
fn table<const N: usize>(
    heading: [&str; N],
    first_number: usize,
    rows: Vec<[String; N]>,
) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut table = format!("| {} |\n|", heading.join(" | "));
    table += &"---|".repeat(first_number);
    table += &"--:|".repeat(N - first_number);
    for row in rows {
        table += &format!("\n| {} |", row.join(" | "));
    }
    table
}

/// One line that markdown, with GitHub's additions, shows as it is.
fn text(text: &str) -> String {
    escape(&one_line(text))
}

/// Like [`text`], but what stands between backticks is shown as code.
fn with_code_spans(sentence: &str) -> String {
    let sentence = one_line(sentence);
    let parts: Vec<&str> = sentence.split('`').collect();
    if parts.len().is_multiple_of(2) || sentence.contains("``") {
        return escape(&sentence);
    }
    let mut shown = String::new();
    for (index, part) in parts.into_iter().enumerate() {
        shown += &if index % 2 == 0 {
            escape(part)
        } else {
            code(part)
        };
    }
    shown
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' | '#' => {
                escaped.extend(['\\', c])
            }
            // No backslash stops a mention from notifying someone, but a zero-width space does.
            '@' => escaped += "@&#8203;",
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A code span. It must not be used in a table, where `|` would end the cell.
fn code(text: &str) -> String {
    let ticks = backticks(text, 1);
    let text = one_line(text);
    if text.contains('`') {
        format!("{ticks} {text} {ticks}")
    } else {
        format!("`{text}`")
    }
}

/// More backticks in a row than `text` has anywhere.
fn backticks(text: &str, at_least: usize) -> String {
    let longest_run = printable(text)
        .split(|c| c != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    "`".repeat(at_least.max(longest_run + 1))
}
