//! The view of the diff: its paths, and the chosen file's hunks.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};
use zurdo_engine::report::diff::{DiffLine, FileDiff, LineKind};

use super::app::{App, View};
use super::text::{self, DIM, GREEN, PLAIN, RED, Text};
use crate::terminal::layout::{cut, one_line};

/// The columns that a line's number and sign take.
const MARGIN: usize = 8;

pub(super) fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let area = draw_claim(frame, area, app);
    let files = match &app.diff {
        Ok(files) => files,
        Err(notice) => {
            return frame.render_widget(
                Paragraph::new(notice.as_str()).wrap(Wrap { trim: false }),
                area,
            );
        }
    };
    let [above, below] = text::split(area, files.len());
    let rows = files
        .iter()
        .map(|file| row(file, text::row_width(area)))
        .collect();
    text::list(frame, above, rows, &mut app.files, app.view == View::Files);

    let Some(selected) = app.files.selected() else {
        return;
    };
    let Some(file) = files.get(selected) else {
        return;
    };
    let room = usize::from(area.width).saturating_sub(MARGIN);
    if app.hunks.left > 0 {
        let longest = file
            .lines
            .iter()
            .map(|line| console::measure_text_width(&expanded(line)))
            .max()
            .unwrap_or(0);
        app.hunks.left = app.hunks.left.min(longest.saturating_sub(room));
    }
    let title = format!("file {} of {}", selected + 1, files.len());
    let left = app.hunks.left;
    app.page = text::pane(
        frame,
        below,
        &title,
        file.lines.len(),
        &mut app.hunks.top,
        |index| line(&file.lines[index], left, room),
    );
}

/// Draws the end of the agent's closing words over its task's diff. Returns the room that is left.
fn draw_claim(frame: &mut Frame, area: Rect, app: &App) -> Rect {
    let task = app.task().filter(|_| app.shows_task_diff());
    let Some(claim) = task.and_then(|task| task.claim.as_ref()) else {
        return area;
    };
    let mut words = Text::new(area.width);
    words.add("  ", &one_line(claim), PLAIN);
    let room = usize::from(area.height / 3).max(1);
    let mut lines = words
        .lines
        .split_off(words.lines.len().saturating_sub(room));
    let heading = if words.lines.is_empty() {
        "The agent claims, unchecked:"
    } else {
        "The agent claims, unchecked, at the end of its reply:"
    };
    lines.insert(0, Line::styled(heading, DIM));
    let height = Constraint::Length(lines.len() as u16 + 1);
    let [above, below] = Layout::vertical([height, Constraint::Fill(1)]).areas(area);
    frame.render_widget(Paragraph::new(lines), above);
    below
}

fn row(file: &FileDiff, width: usize) -> Line<'static> {
    let added = format!(" +{}", file.added);
    let removed = format!(" -{}", file.removed);
    let change = cut(&format!("  {}", file.change), width / 2);
    // The end of a path says more than its start.
    let room = width.saturating_sub(added.len() + removed.len() + change.chars().count() + 1);
    let excess = file.path.chars().count().saturating_sub(room);
    let mut path: String = file.path.chars().skip(excess).collect();
    if excess > 0 {
        path.insert(0, '…');
    }
    Line::from_iter([
        Span::raw(path),
        Span::styled(change, DIM),
        Span::styled(added, GREEN),
        Span::styled(removed, RED),
    ])
}

fn expanded(line: &DiffLine) -> String {
    line.text.replace('\t', "    ")
}

/// A line that goes on to the right ends in `…`.
fn line(line: &DiffLine, left: usize, room: usize) -> Line<'static> {
    let (sign, style) = match line.kind {
        LineKind::Heading => return Line::styled(line.text.clone(), Style::new().cyan()),
        LineKind::Context => (' ', PLAIN),
        LineKind::Added => ('+', GREEN),
        LineKind::Removed => ('-', RED),
    };
    let text: String = expanded(line).chars().skip(left).take(2 * room).collect();
    let text = cut(&text, room);
    let number = Span::styled(format!("{:>6} ", line.number.unwrap_or_default()), DIM);
    Line::from_iter([number, Span::styled(format!("{sign}{text}"), style)])
}
