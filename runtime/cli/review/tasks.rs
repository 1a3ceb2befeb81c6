//! The view of all tasks.

use console::{Alignment, measure_text_width, pad_str};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use zurdo_engine::report::TaskReport;
use zurdo_engine::state::Status;

use super::app::App;
use super::text::{self, DIM, GREEN, PLAIN, RED, Text, YELLOW};
use crate::reports::wording;
use crate::terminal::figures;
use crate::terminal::layout::{cut, one_line};

const AWAITING: &str = "<< awaiting manual sign-off";
const IN_DOUBT: &str = "<< has a doubt to judge";

pub(super) fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let totals = totals(app, area.width);
    let totals_height = (totals.lines.len() as u16).min(area.height / 3);
    let [above, below] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(totals_height)]).areas(area);
    frame.render_widget(Paragraph::new(totals.lines), below);

    let tasks = &app.report.tasks;
    let widths = Widths::of(tasks, text::row_width(area));
    let rows = tasks.iter().map(|task| row(task, &widths)).collect();
    text::list(frame, above, rows, &mut app.tasks, true);
    app.page = usize::from(above.height).max(1);
}

/// The widths of a row's columns.
struct Widths {
    id: usize,
    status: usize,
    title: usize,
}

impl Widths {
    fn of(tasks: &[TaskReport], row_width: usize) -> Self {
        let mut id = 0;
        let mut status = 0;
        let mut marker = 0;
        for task in tasks {
            id = id.max(measure_text_width(&task.id));
            status = status.max(status_name(task).len());
            if task.status == Status::PassedPendingReview {
                marker = AWAITING.len();
            }
        }
        let room = row_width.saturating_sub(status + "✓ ".chars().count() + 4);
        let id = id.min(room.saturating_sub(marker).max(10));
        Self {
            id,
            status,
            title: room.saturating_sub(id),
        }
    }
}

fn row(task: &TaskReport, widths: &Widths) -> Line<'static> {
    let (mark, _, shown) = wording::standing(task);
    let style = match shown {
        Status::Passed => GREEN,
        Status::Failed => RED,
        Status::Pending => DIM,
        Status::PassedPendingReview | Status::InProgress | Status::BlockedByDependency => YELLOW,
    };
    let id = cut(&one_line(&task.id), widths.id);
    let id = pad_str(&id, widths.id, Alignment::Left, None).into_owned();
    let status = format!("  {:width$}  ", status_name(task), width = widths.status);
    Line::from_iter([
        Span::styled(format!("{mark} "), style),
        Span::raw(id),
        Span::styled(status, style),
        title(task, widths.title),
    ])
}

/// The task's title. In a narrow window it gives way to the mark of a task that awaits a person.
fn title(task: &TaskReport, room: usize) -> Span<'static> {
    let title = one_line(&task.title);
    if task.status != Status::PassedPendingReview || task.regressed {
        return Span::raw(cut(&title, room));
    }
    let awaiting = if task.open_doubts().next().is_some() {
        IN_DOUBT
    } else {
        AWAITING
    };
    let marked = if room < AWAITING.len() {
        cut("<< sign-off", room)
    } else if room < AWAITING.len() + 12 {
        awaiting.to_owned()
    } else {
        format!("{}  {awaiting}", cut(&title, room - AWAITING.len() - 2))
    };
    Span::styled(marked, YELLOW)
}

pub(super) fn status_name(task: &TaskReport) -> &'static str {
    match wording::standing(task) {
        (_, name, _) if task.regressed => name,
        (_, name, Status::Pending) if task.rejection.is_some() => name,
        _ => task.status.as_str(),
    }
}

fn totals(app: &App, width: u16) -> Text {
    let mut text = Text::new(width);
    text.lines.push(Line::default());
    let mut totals = vec![wording::tasks_passed(&app.report)];
    totals.extend(figures::spending(&app.report.totals.sum));
    text.add("", &totals.join(" · "), PLAIN);
    for finding in wording::closing_checks(&app.report) {
        let (mark, style) = if finding.is_red() {
            ("✗ ", RED)
        } else {
            ("✓ ", GREEN)
        };
        text.add(mark, &finding.heading, style);
    }
    text
}
