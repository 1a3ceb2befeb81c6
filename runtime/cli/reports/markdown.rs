//! The report for a pull request: the verdict, then what a reviewer has to act on, then the figures.

use zurdo_engine::gates::Finding;
use zurdo_engine::report::{Report, TaskReport};
use zurdo_engine::state::Status;
use zurdo_host::printable;

use super::wording::{self, Aid};
use crate::terminal::figures::{self, counted, some_of};
use crate::terminal::layout::{LOG_WIDTH, cut, one_line};
use crate::terminal::summary;

/// GitHub takes 65,536 characters, and four sections quote text of any length.
const SECTION_BYTES: usize = 12_000;
const OUTPUT_LINES: usize = 12;

pub(crate) fn render(report: &Report) -> String {
    let mut totals = vec![
        format!("**{}**", wording::run_status(report.status)),
        wording::tasks_passed(report),
        counted(wording::attempt_count(report), "attempt"),
        figures::milliseconds(report.totals.wall_clock_ms),
    ];
    totals.extend(
        figures::spending(&report.totals.sum)
            .iter()
            .map(|figure| text(figure)),
    );
    let mut blocks = vec![format!("## {}", text(&report.title)), totals.join(" · ")];
    blocks.extend(
        report
            .review_log_fault
            .iter()
            .map(|fault| format!("> {}", wording::log_fault(fault))),
    );
    blocks.push(table(
        [
            "Task", "Title", "Status", "Attempts", "Time", "Criteria", "Cost",
        ],
        3,
        report.tasks.iter().map(row),
    ));

    let sections = [
        ("Failures", failures(report)),
        (
            "Closing checks",
            within_limit(wording::closing_checks(report).iter().map(finding)),
        ),
        ("Sign-offs", sign_offs(report)),
        ("For the reviewer", flags(report)),
        ("Diagnoses", aids(wording::diagnoses(report))),
        ("Lessons", aids(wording::lessons(report))),
        ("Requirements", requirements(report)),
        ("Models", models(report)),
    ];
    let filled = sections.into_iter().filter(|(_, body)| !body.is_empty());
    blocks.extend(filled.map(|(heading, body)| format!("### {heading}\n\n{body}")));
    let (prd, started) = (code(&report.prd_path), wording::time(report.started_at));
    blocks.push(format!(
        "Checked by zurdo from {prd}, started {started}. Costs are estimates."
    ));
    blocks.join("\n\n")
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
    let describe = |task: &TaskReport| {
        let remark = wording::remark(task).unwrap_or("It failed.".to_owned());
        let heading = format!(
            "**{}** {}",
            text(&task.id),
            text(remark.trim_start_matches("It "))
        );
        let hints = task.criteria.iter().flat_map(|criterion| {
            criterion
                .results
                .iter()
                .map(|result| Finding::of_hint(&format!("{}: ", criterion.text), result))
        });
        let red: Vec<Finding> = hints
            .chain(wording::gates_of(task))
            .filter(Finding::is_red)
            .collect();
        [heading]
            .into_iter()
            .chain(red.iter().map(finding))
            .collect::<Vec<_>>()
    };
    within_limit(
        report
            .tasks
            .iter()
            .filter(|task| task.status == Status::Failed)
            .flat_map(describe),
    )
}

fn within_limit(blocks: impl Iterator<Item = String>) -> String {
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
    let heading = format!(
        "{} {}",
        if finding.is_red() { "✗" } else { "✓" },
        text(&finding.heading)
    );
    let detail = printable(&finding.text());
    let lines: Vec<String> = detail.lines().map(|line| cut(line, LOG_WIDTH)).collect();
    if !finding.is_red() || lines.is_empty() {
        return heading;
    }
    let fence = backticks(&detail, 3);
    format!(
        "{heading}\n\n{fence}text\n{}\n{fence}",
        lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n")
    )
}

fn sign_offs(report: &Report) -> String {
    let criteria = report
        .tasks
        .iter()
        .flat_map(|task| task.criteria.iter().map(move |criterion| (task, criterion)));
    let items = criteria.filter_map(|(task, criterion)| {
        let name = format!("{} {}", code(&criterion.address), text(&criterion.text));
        match &criterion.sign_off {
            Some(sign_off) => Some(format!(
                "- ✓ {name} — {}",
                text(&wording::sign_off(sign_off))
            )),
            None => task
                .awaits(criterion)
                .then(|| format!("- ? {name} — **awaits a person**")),
        }
    });
    items.collect::<Vec<_>>().join("\n")
}

fn flags(report: &Report) -> String {
    let mut items = Vec::new();
    for task in &report.tasks {
        let id = text(&task.id);
        for (what, paths) in task.flags() {
            items.push(format!(
                "- {id} {what}: {}",
                some_of(&paths.iter().map(|path| code(path)).collect::<Vec<_>>())
            ));
        }
    }
    items.extend(
        wording::doubts(report)
            .iter()
            .map(|line| format!("- {}", text(line))),
    );
    items.join("\n")
}

fn aids(aids: Vec<Aid>) -> String {
    let block = |aid: &Aid| {
        let lines = aid.text.lines().map(text).filter(|line| !line.is_empty());
        let quoted = lines
            .map(|line| format!("> {line}"))
            .collect::<Vec<_>>()
            .join("\n>\n");
        format!(
            "**{}** {}\n\n{quoted}",
            text(aid.task_id),
            text(&aid.heading)
        )
        .trim_end()
        .to_owned()
    };
    within_limit(aids.iter().map(block))
}

fn requirements(report: &Report) -> String {
    let rows = report.requirements.iter().map(|requirement| {
        let proofs = requirement
            .criteria
            .iter()
            .map(|it| format!("{} {}", wording::verdict(it.verdict).0, text(&it.address)));
        let proven = if requirement.proven { "yes" } else { "**no**" };
        [
            text(&requirement.id),
            text(&requirement.text),
            proven.to_owned(),
            proofs.collect::<Vec<_>>().join(", "),
        ]
    });
    table(["Id", "Requirement", "Proven", "By"], 4, rows)
}

fn models(report: &Report) -> String {
    let rows = report.model_usage.iter().map(|usage| {
        let [input, output] = [usage.sum.tokens_in, usage.sum.tokens_out].map(wording::tokens);
        let cost = text(&figures::cost(&usage.sum));
        [
            text(&usage.provider),
            text(&usage.model),
            usage.iteration_count.to_string(),
            input,
            output,
            cost,
        ]
    });
    table(
        [
            "Provider",
            "Model",
            "Attempts",
            "Tokens in",
            "Tokens out",
            "Cost",
        ],
        2,
        rows,
    )
}

/// Empty if there are no rows. Columns from `first_number` on are aligned right.
fn table<const N: usize>(
    heading: [&str; N],
    first_number: usize,
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let body: String = rows
        .map(|row| format!("\n| {} |", row.join(" | ")))
        .collect();
    let rule: String = (0..N)
        .map(|column| {
            if column < first_number {
                "---|"
            } else {
                "--:|"
            }
        })
        .collect();
    if body.is_empty() {
        body
    } else {
        format!("| {} |\n|{rule}{body}", heading.join(" | "))
    }
}

/// One line that markdown, with GitHub's additions, shows as it is.
fn text(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(text).chars() {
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

/// Not for tables, where `|` would end the cell.
fn code(text: &str) -> String {
    let (text, ticks) = (one_line(text), backticks(text, 1));
    if text.contains('`') {
        format!("{ticks} {text} {ticks}")
    } else {
        format!("`{text}`")
    }
}

/// More in a row than `text` has anywhere.
fn backticks(text: &str, at_least: usize) -> String {
    let longest_run = printable(text)
        .split(|c| c != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    "`".repeat(at_least.max(longest_run + 1))
}
