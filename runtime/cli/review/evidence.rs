//! The view of one criterion or doubt, under a list of all that its task has.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use zurdo_checks::HintResult;
use zurdo_engine::report::{CriterionReport, TaskReport, Verdict};

use super::app::App;
use super::doubt;
use super::text::{self, BOLD, DIM, GREEN, PLAIN, RED, Text, YELLOW};
use crate::reports::wording;
use crate::terminal::figures;
use crate::terminal::layout::{cut, one_line};

pub(super) fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let (task, title, Text { lines, .. }) = if let Some((task, criterion)) = app.criterion() {
        let (_, verdict) = wording::verdict(criterion.verdict);
        let title = format!("{}: {verdict}", one_line(&criterion.address));
        (task, title, describe(task, criterion, area.width))
    } else if let Some((task, shown)) = app.doubt() {
        let (_, _, state) = doubt::state(shown);
        let title = format!("{}: {state}", one_line(&shown.address));
        (task, title, doubt::describe(shown, area.width))
    } else {
        return frame.render_widget(
            "No criterion of this task is on record, and its PRD cannot be read.",
            area,
        );
    };
    let room = text::row_width(area).saturating_sub(1);
    let mut rows = Vec::new();
    for (number, criterion) in (1..).zip(&task.criteria) {
        let (mark, _) = wording::verdict(criterion.verdict);
        let text = format!(" {number}. {}", one_line(&criterion.text));
        rows.push(Line::from_iter([
            Span::styled(mark, style(criterion.verdict)),
            Span::raw(cut(&text, room)),
        ]));
    }
    for report in &task.doubts {
        let (mark, style, _) = doubt::state(report);
        let number = report.address.rsplit(':').next().unwrap_or_default();
        let text = format!(
            " {number}. Doubt: {} in {}",
            report.doubt.kind,
            report.doubt.place()
        );
        rows.push(Line::from_iter([
            Span::styled(mark, style),
            Span::raw(cut(&one_line(&text), room)),
        ]));
    }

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
    for flag in &flags {
        text.add("! ", flag, YELLOW);
    }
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
    let mut flags = Vec::new();
    if task.edited_since_run {
        let edited = "It was edited after its run, so it cannot be signed until \
                      `zurdo run --accept-changes` has checked it.";
        flags.push(edited.to_owned());
    }
    for (what, items) in task.flags() {
        flags.push(format!("It {what}: {}", items.join(", ")));
    }
    if !task.gates.evidence_modified.is_empty() {
        let hints = task.gates.evidence_modified.join(", ");
        flags.push(format!(
            "It has hints whose files this run changed: {hints}"
        ));
    }
    flags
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
        if let Some(output) = output
            && !output.trim().is_empty()
        {
            text.add("  ", name, DIM);
            text.add("    ", output, PLAIN);
        }
    }
}
