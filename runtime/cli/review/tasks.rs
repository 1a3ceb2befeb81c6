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

pub(super) fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let totals = totals(app, area.width);
    let totals_height = (totals.lines.len() as u16).min(area.height / 3);
    let [above, below] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(totals_height)]).areas(area);
    frame.render_widget(Paragraph::new(totals.lines), below);

    let tasks = &app.report.tasks;
    let widest = |width: fn(&TaskReport) -> usize| tasks.iter().map(width).max().unwrap_or(0);
    let status_width = widest(|task| task.status.as_str().len());
    let room = text::row_width(area).saturating_sub(status_width + "✓ ".chars().count() + 4);
    let marker_width = widest(|task| {
        if task.status == Status::PassedPendingReview {
            AWAITING.len()
        } else {
            0
        }
    });
    let id_width =
        widest(|task| measure_text_width(&task.id)).min(room.saturating_sub(marker_width).max(10));
    let row = |task: &TaskReport| {
        let style = match task.status {
            Status::Passed => GREEN,
            Status::Failed => RED,
            Status::Pending => DIM,
            Status::PassedPendingReview | Status::InProgress | Status::BlockedByDependency => {
                YELLOW
            }
        };
        let id = pad_str(
            &cut(&one_line(&task.id), id_width),
            id_width,
            Alignment::Left,
            None,
        )
        .into_owned();
        let (room, title) = (room.saturating_sub(id_width), one_line(&task.title));
        let rest = match task.status {
            Status::PassedPendingReview if room < AWAITING.len() => {
                Span::styled(cut("<< sign-off", room), YELLOW)
            }
            Status::PassedPendingReview if room < AWAITING.len() + 12 => {
                Span::styled(AWAITING, YELLOW)
            }
            Status::PassedPendingReview => Span::styled(
                format!("{}  {AWAITING}", cut(&title, room - AWAITING.len() - 2)),
                YELLOW,
            ),
            _ => Span::raw(cut(&title, room)),
        };
        let (mark, status) = (
            format!("{} ", wording::status(task.status).0),
            format!("  {:status_width$}  ", task.status.as_str()),
        );
        Line::from_iter([
            Span::styled(mark, style),
            Span::raw(id),
            Span::styled(status, style),
            rest,
        ])
    };
    text::list(
        frame,
        above,
        tasks.iter().map(row).collect(),
        &mut app.tasks,
        true,
    );
    app.page = usize::from(above.height).max(1);
}

fn totals(app: &App, width: u16) -> Text {
    let mut text = Text::new(width);
    text.lines.push(Line::default());
    let totals = [
        vec![wording::tasks_passed(&app.report)],
        figures::spending(&app.report.totals.sum),
    ]
    .concat();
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
