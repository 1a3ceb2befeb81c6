//! The frame around the views: the title, messages, the dialog and the keys.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Borders, Paragraph, Wrap};
use tui_input::Input;
use zurdo_engine::Error;
use zurdo_engine::review::MAX_NOTE_CHARS;

use super::app::{App, Decision, Dialog, View};
use super::text::{BOLD, DIM, GREEN, PLAIN, RED, Text, YELLOW};
use super::{diff, evidence, tasks};
use crate::reports::wording;
use crate::terminal::layout::{cut, one_line};

/// The most columns of each text that a dialog quotes, so that the question always fits.
const QUOTED: usize = 200;

const FEWEST_COLUMNS: u16 = 30;
const FEWEST_ROWS: u16 = 8;

pub(super) fn everything(frame: &mut Frame, app: &mut App, in_color: bool) {
    let Rect { width, height, .. } = frame.area();
    app.is_too_small = width < FEWEST_COLUMNS || height < FEWEST_ROWS;
    if app.is_too_small {
        let notice = Paragraph::new("The window is too small. q quits.").wrap(Wrap { trim: true });
        return frame.render_widget(notice, frame.area());
    }
    let notice = notice(app, width);
    let notice_height = if notice.lines.is_empty() {
        0
    } else {
        (notice.lines.len() as u16 + 1).min(height - 3)
    };
    let heights = [
        Constraint::Length(2),
        Constraint::Fill(1),
        Constraint::Length(notice_height),
        Constraint::Length(1),
    ];
    let [header, body, below, footer] = Layout::vertical(heights).areas(frame.area());

    let rule = |side: Borders| Block::new().borders(side).border_style(DIM);
    frame.render_widget(
        Paragraph::new(title(app, width.into())).block(rule(Borders::BOTTOM)),
        header,
    );
    match app.view {
        View::Tasks => tasks::draw(frame, body, app),
        View::Evidence => evidence::draw(frame, body, app),
        View::Files | View::Hunks => diff::draw(frame, body, app),
    }
    frame.render_widget(
        Paragraph::new(notice.lines).block(rule(Borders::TOP)),
        below,
    );
    if let Some(Dialog::Note(note)) = &app.dialog {
        note_field(frame, Rect::new(2, below.bottom() - 1, width - 2, 1), note);
    }
    frame.render_widget(keys(app, width.into()), footer);
    if !in_color {
        for cell in &mut frame.buffer_mut().content {
            cell.fg = Color::Reset;
        }
    }
}

/// Draws the note, scrolled so that the cursor is in sight.
fn note_field(frame: &mut Frame, area: Rect, note: &Input) {
    let scroll = note.visual_scroll(usize::from(area.width) - 1);
    frame.render_widget(
        Paragraph::new(note.value()).scroll((0, scroll as u16)),
        area,
    );
    frame.set_cursor_position(Position::new(
        area.x + note.visual_cursor().saturating_sub(scroll) as u16,
        area.y,
    ));
}

fn title(app: &App, width: usize) -> Line<'static> {
    let (view, subject) = match (app.view, app.task()) {
        (View::Evidence, Some(task)) => ("Evidence", format!("{}: {}", task.id, task.title)),
        (View::Tasks | View::Evidence, _) => ("Tasks", app.report.title.clone()),
        (_, Some(task)) if app.shows_task_diff() => {
            ("Diff", format!("{}: {}", task.id, task.title))
        }
        (View::Files | View::Hunks, _) => (
            "Diff",
            "the working tree against the run's baseline".to_owned(),
        ),
    };
    let status = match (app.view, app.task()) {
        (View::Evidence, Some(task)) => tasks::status_name(task),
        _ => wording::run_status(app.report.status),
    };
    let room = width.saturating_sub(view.len() + status.len() + 5);
    let subject = cut(&one_line(&subject), room);
    let subject = console::pad_str(&subject, room, console::Alignment::Left, None);
    Line::from_iter([
        format!(" {view} ").bold().reversed(),
        format!(" {subject}  ").into(),
        status.bold(),
    ])
}

fn notice(app: &App, width: u16) -> Text {
    let mut text = Text::new(width);
    if let Some(Dialog::Note(note)) = &app.dialog {
        if note.value().chars().count() == MAX_NOTE_CHARS {
            let full = format!("The note is full, at {MAX_NOTE_CHARS} characters:");
            text.add("", &full, YELLOW);
        } else if app.decision == Decision::Reject {
            text.add(
                "",
                "Tell the agent what is wrong, and what you want instead:",
                BOLD,
            );
        } else {
            text.add("", "A note to keep with the sign-off (optional):", BOLD);
        }
        text.add("", ">", PLAIN);
    } else if let Some(Dialog::Confirmation(note)) = &app.dialog
        && let (Decision::Reject, Some(task)) = (app.decision, app.task())
    {
        let question = format!("Send {} back? That voids its sign-offs.", task.id);
        text.add("", &question, BOLD);
        text.add("  Note: ", &cut(&one_line(note), QUOTED), PLAIN);
    } else if let Some(Dialog::Confirmation(note)) = &app.dialog
        && let Some((task, criterion)) = app.criterion()
    {
        let number = app.criteria.selected().unwrap_or(0) + 1;
        let id = &task.id;
        let question = format!("Sign off criterion {number} of {id}? There is no undo.");
        text.add("", &question, BOLD);
        for (label, quoted) in [
            ("  Task:      ", &task.title),
            ("  Criterion: ", &criterion.text),
            ("  Note:      ", note),
        ] {
            text.add(label, &cut(&one_line(quoted), QUOTED), PLAIN);
        }
    } else if let Some(Dialog::Confirmation(note)) = &app.dialog
        && let Some((task, doubt)) = app.doubt()
    {
        text.add(
            "",
            &format!("Accept the doubt {}? There is no undo.", doubt.address),
            BOLD,
        );
        for (label, quoted) in [
            ("  Task:  ", &task.title),
            ("  Doubt: ", &doubt.doubt.summary()),
            ("  Note:  ", note),
        ] {
            text.add(label, &cut(&one_line(quoted), QUOTED), PLAIN);
        }
    } else if let Some(message) = &app.message {
        match message {
            Ok(message) => text.add("✓ ", message, GREEN),
            Err(error) => add_error(&mut text, error),
        }
    } else if let Some(error) = app.broken_chain() {
        add_error(&mut text, &error);
    } else if app.is_read_only() {
        text.add("", "Read-only, since it was opened during a run.", DIM);
    }
    text
}

fn add_error(text: &mut Text, error: &Error) {
    text.add("error: ", &error.message, RED);
    text.add(" help: ", &error.help, PLAIN);
}

fn keys(app: &App, width: usize) -> Line<'static> {
    let signing = if app.doubt().is_some() {
        "accept"
    } else {
        "sign off"
    };
    let mut keys = match (&app.dialog, app.view) {
        (Some(Dialog::Note(_)), _) => vec![("Enter", "go on"), ("Esc", "cancel")],
        (Some(Dialog::Confirmation(_)), _) if app.decision == Decision::Reject => {
            vec![("y", "send back"), ("n", "cancel")]
        }
        (Some(Dialog::Confirmation(_)), _) => vec![("y", signing), ("n", "cancel")],
        (None, View::Tasks) => vec![
            ("j/k", "task"),
            ("Enter", "evidence"),
            ("c", "its changes"),
            ("d", "diff"),
        ],
        (None, View::Evidence) => vec![
            ("j/k", "criterion"),
            ("Space/b", "page"),
            ("c", "changes"),
            ("d", "diff"),
            ("t", "tasks"),
        ],
        (None, View::Files) => {
            vec![
                ("j/k", "file"),
                ("Enter", "read"),
                ("Space/b", "page"),
                ("Esc", "back"),
                ("t", "tasks"),
            ]
        }
        (None, View::Hunks) => {
            vec![
                ("j/k", "line"),
                ("Space/b", "page"),
                ("g/G", "ends"),
                ("h/l", "sideways"),
                ("Esc", "files"),
                ("t", "tasks"),
            ]
        }
    };
    if app.dialog.is_none() {
        if app.can_sign() {
            keys.insert(0, ("s", signing));
        }
        if app.can_reject() {
            keys.insert(keys.len().min(3), ("r", "reject"));
        }
        keys.push(("q", "quit"));
    }
    // On a narrow screen the last key, which is the way out, stays.
    while keys.len() > 2 && width_of(&keys) > width + 2 {
        keys.remove(keys.len() - 2);
    }
    keys.into_iter()
        .flat_map(|(key, action)| [key.bold(), format!(" {action}  ").dim()])
        .collect()
}

fn width_of(keys: &[(&str, &str)]) -> usize {
    keys.iter()
        .map(|(key, action)| key.len() + action.len() + 3)
        .sum()
}
