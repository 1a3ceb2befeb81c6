//! `check --format md`, for a comment on a pull request or a job's summary.

use zurdo_engine::check::CheckOutcome;
use zurdo_engine::gates::Finding;

use super::markup::{code, table, text, with_code_spans, within};
use super::{markdown, wording};

/// Three sections of this size stay under GitHub's limit for a comment.
const SECTION_BYTES: usize = 15_000;
const TASKS_LISTED: usize = 150;

/// `total` is the line that ends the text format.
pub(crate) fn render(checked: &CheckOutcome, total: &str) -> String {
    let verdict = match (checked.is_red, checked.ok) {
        (true, _) => "✗ zurdo check: red",
        (false, false) => "? zurdo check: a doubt awaits a person",
        (false, true) => "✓ zurdo check: green",
    };
    let mut blocks = vec![format!("## {verdict}"), with_code_spans(total)];
    let mut rows = Vec::new();
    let mut failures = Vec::new();
    for task in &checked.tasks {
        let status = if task.passed { "✓ green" } else { "✗ red" };
        rows.push([text(task.id.as_str()), status.to_owned()]);
        for result in task.criteria_results.iter().filter(|it| !it.passed) {
            failures.push(Finding::of_hint(&format!("{}: ", task.id), result));
        }
    }
    if rows.len() <= TASKS_LISTED {
        blocks.push(table(["Task", "Hints"], 2, rows));
    }

    let mut gates = wording::flattened(checked.findings_for_report());
    gates.retain(|finding| !finding.is_doubt());
    failures.extend(gates);
    let mut open = Vec::new();
    for doubt in &checked.doubts {
        let name = format!("? {} in {}", doubt.kind, code(&doubt.place()));
        open.push(name + &markdown::evidence(doubt, true));
    }
    for unsigned in &checked.unsigned {
        let words = with_code_spans(&unsigned.text);
        open.push(format!(
            "? {} {words} — **nobody has signed this**",
            code(&unsigned.address)
        ));
    }
    for remark in wording::remarks_on_branch(checked) {
        open.push(format!("! {}", with_code_spans(&remark)));
    }
    let sections = [
        ("Checks", failures.iter().map(markdown::finding).collect()),
        ("For a person", open),
    ];
    for (heading, items) in sections {
        if !items.is_empty() {
            blocks.push(format!("### {heading}\n\n{}", within(items, SECTION_BYTES)));
        }
    }
    blocks.extend(
        checked
            .base
            .as_ref()
            .map(|id| format!("Compared with {}.", text(id))),
    );
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}
