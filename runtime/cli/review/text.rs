//! The pieces that the views are made of.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Borders, List, ListState, Paragraph};
use zurdo_host::printable;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dim();
pub(super) const GREEN: Style = Style::new().green();
pub(super) const RED: Style = Style::new().red();
pub(super) const YELLOW: Style = Style::new().yellow();

const CHOSEN: &str = "> ";

/// Other people's text, wrapped as it is added, so that its height is known.
pub(super) struct Text {
    width: usize,
    pub lines: Vec<Line<'static>>,
}

impl Text {
    pub(super) fn new(width: u16) -> Self {
        Self {
            width: width.into(),
            lines: Vec::new(),
        }
    }

    /// Later lines are aligned with the end of `lead`.
    pub(super) fn add(&mut self, lead: &str, text: &str, style: Style) {
        let indent = " ".repeat(lead.chars().count());
        let options = textwrap::Options::new(self.width)
            .initial_indent(lead)
            .subsequent_indent(&indent);
        let text = printable(text).replace('\t', "    ");
        if text.is_empty() {
            return;
        }
        for line in textwrap::wrap(text.trim_end(), options) {
            self.lines.push(Line::styled(line.into_owned(), style));
        }
    }

    pub(super) fn add_heading(&mut self, heading: &str) {
        self.lines.push(Line::default());
        self.lines.push(Line::styled(heading.to_owned(), BOLD));
    }
}

/// The room that a row of [`list`] has.
pub(super) fn row_width(area: Rect) -> usize {
    usize::from(area.width).saturating_sub(CHOSEN.len())
}

pub(super) fn list(
    frame: &mut Frame,
    area: Rect,
    rows: Vec<Line>,
    state: &mut ListState,
    has_focus: bool,
) {
    let style = if has_focus { BOLD.reversed() } else { BOLD };
    frame.render_stateful_widget(
        List::new(rows)
            .highlight_symbol(CHOSEN)
            .highlight_style(style),
        area,
        state,
    );
}

/// A list of `rows` rows above, which takes a third at most, and the rest below.
pub(super) fn split(area: Rect, rows: usize) -> [Rect; 2] {
    let height = rows.min(usize::from(area.height / 3).max(1)) as u16;
    Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area)
}

/// Shows the part from `top` of a text of `count` lines, under a rule with `title`. Returns how
/// many lines fit.
pub(super) fn pane<'a>(
    frame: &mut Frame,
    area: Rect,
    title: &str,
    count: usize,
    top: &mut usize,
    line: impl Fn(usize) -> Line<'a>,
) -> usize {
    let height = usize::from(area.height).saturating_sub(1);
    *top = (*top).min(count.saturating_sub(height));
    let end = count.min(*top + height);
    let mut block = Block::new()
        .borders(Borders::TOP)
        .border_style(DIM)
        .title(format!("─ {title} ").not_dim());
    if count > height {
        let position = format!(" {}-{end} of {count} ─", *top + 1);
        block = block.title(Line::from(position).right_aligned());
    }
    let lines: Vec<Line> = (*top..end).map(line).collect();
    frame.render_widget(Paragraph::new(lines).block(block), area);
    height.max(1)
}
