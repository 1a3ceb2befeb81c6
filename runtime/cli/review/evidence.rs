//! The view of one criterion, under a list of its task's criteria.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use zurdo_checks::HintResult;
use zurdo_engine::report::{CriterionReport, TaskReport, Verdict};

use super::app::App;
use super::text::{self, BOLD, DIM, GREEN, PLAIN, RED, Text, YELLOW};
use crate::reports::wording;
use crate::terminal::figures;
use crate::terminal::layout::{cut, one_line};

pub(super) fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let Some((task, criterion)) = app.criterion() else {
        return frame.render_widget(
            "No criterion of this task is on record, and its PRD cannot be read.",
            area,
        );
    };
    let row = |(number, criterion): (usize, &CriterionReport)| {
        let mark = Span::styled(
            wording::verdict(criterion.verdict).0,
            style(criterion.verdict),
        );
        let text = format!(" {number}. {}", one_line(&criterion.text));
        Line::from_iter([
            mark,
            Span::raw(cut(&text, text::row_width(area).saturating_sub(1))),
        ])
    };
    let rows: Vec<Line> = (1..).zip(&task.criteria).map(row).collect();
    let title = format!(
        "{}: {}",
        one_line(&criterion.address),
        wording::verdict(criterion.verdict).1
    );
    let Text { lines, .. } = describe(task, criterion, area.width);

    let [above, below] = text::split(area, rows.len());
    text::list(frame, above, rows, &mut app.criteria, true);
    app.page = text::pane(
        frame,
        below,
        &title,
        lines.len(),
        &mut app.evidence.top,
        |index| lines[index].clone(),
    );
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Passed | Verdict::Signed => GREEN,
        Verdict::Failed => RED,
        Verdict::Unsigned => YELLOW,
        Verdict::NotRun => DIM,
    }
}

fn describe(task: &TaskReport, criterion: &CriterionReport, width: u16) -> Text {
    let mut text = Text::new(width);
    text.add("", &criterion.text, BOLD);
    for hint in &criterion.hints {
        text.lines.push(Line::default());
        match (criterion.result_of(hint), &criterion.sign_off) {
            (Some(result), _) => add_result(&mut text, result),
            (None, Some(sign_off)) if hint == HintResult::MANUAL => {
                text.add("✓ ", hint, GREEN);
                text.add("  ", &wording::sign_off(sign_off), PLAIN);
            }
            (None, None) if hint == HintResult::MANUAL => {
                text.add("? ", "[manual] For a person to judge.", YELLOW)
            }
            (None, _) => text.add("- ", &format!("{hint} (no output is on record)"), PLAIN),
        }
    }

    let remark = wording::remark(task);
    let gates = wording::gates_of(task);
    let flags = flags(task);
    if remark.is_some() || !gates.is_empty() || !flags.is_empty() {
        text.add_heading("The task");
    }
    text.add("  ", &remark.unwrap_or_default(), PLAIN);
    flags.iter().for_each(|flag| text.add("! ", flag, YELLOW));
    for finding in gates {
        let (mark, style) = if finding.is_red() {
            ("✗ ", RED)
        } else {
            ("✓ ", GREEN)
        };
        text.add(mark, &finding.heading, style);
        text.add("    ", &finding.text(), PLAIN);
    }
    text
}

fn flags(task: &TaskReport) -> Vec<String> {
    let changed = &task.gates.evidence_modified[..];
    let evidence =
        (!changed.is_empty()).then_some(("has hints whose files this run changed", changed));
    let edited = task.edited_since_run.then(|| {
        "It was edited after its run, so it cannot be signed until `zurdo run --accept-changes` has checked it.".into()
    });
    let lists = task
        .flags()
        .chain(evidence)
        .map(|(what, items)| format!("It {what}: {}", items.join(", ")));
    edited.into_iter().chain(lists).collect()
}

fn add_result(text: &mut Text, result: &HintResult) {
    let (mark, style, verdict) = match result.exit_code {
        _ if !result.passed => ("✗ ", RED, format!("failed: {}", result.reason())),
        Some(code) => ("✓ ", GREEN, format!("passed, exit code {code}")),
        None => ("✓ ", GREEN, "passed".to_owned()),
    };
    text.add(mark, &result.hint, style);
    text.add(
        "  ",
        &format!("{verdict} ({})", figures::milliseconds(result.duration_ms)),
        PLAIN,
    );
    if result.evidence_modified == Some(true) {
        text.add("! ", wording::EVIDENCE_CHANGED, YELLOW);
    }
    for (name, output) in [
        ("stderr", &result.stderr_truncated),
        ("stdout", &result.stdout_truncated),
    ] {
        if let Some(output) = output.as_ref().filter(|output| !output.trim().is_empty()) {
            text.add("  ", name, DIM);
            text.add("    ", output, PLAIN);
        }
    }
}
