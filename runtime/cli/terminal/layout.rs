//! Fitting text to a width, counted in columns.

use console::{Alignment, measure_text_width, pad_str, truncate_str};
use zurdo_host::printable;

/// For lines of other programs' output, when stdout is not a terminal.
pub(crate) const LOG_WIDTH: usize = 240;

/// Someone else's text as one printable line.
pub(crate) fn one_line(text: &str) -> String {
    printable(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

pub(crate) fn cut(text: &str, width: usize) -> String {
    if measure_text_width(text) <= width {
        text.to_owned()
    } else {
        truncate_str(text, width, "…").into_owned()
    }
}

/// `lead` and then `text`, with its later lines aligned under its first. What is in backticks is
/// never broken, so that it can be copied.
pub(crate) fn hanging(lead: &str, text: &str, width: Option<usize>) -> String {
    let indent = measure_text_width(lead);
    let room = width.map_or(usize::MAX, |width| width.saturating_sub(indent));
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.lines() {
        let mut in_code = false;
        let words = paragraph.split(|c| {
            in_code ^= c == '`';
            c == ' ' && !in_code
        });
        for (index, word) in words.enumerate() {
            match lines.last_mut() {
                Some(line)
                    if index > 0 && measure_text_width(line) + measure_text_width(word) < room =>
                {
                    *line += &format!(" {word}")
                }
                _ => lines.push(word.to_owned()),
            }
        }
    }
    let mut text = lead.to_owned();
    for (index, line) in lines.iter().enumerate() {
        if index == 0 {
            text += line;
        } else {
            text += "\n";
            text += format!("{:indent$}{line}", "").trim_end();
        }
    }
    text
}

/// [`hanging`], but what follows a blank line is there to be pasted, and is left as it is.
pub(crate) fn advice(lead: &str, text: &str, width: Option<usize>) -> String {
    let text = printable(text);
    let (prose, to_paste) = text.split_at(text.find("\n\n").unwrap_or(text.len()));
    hanging(lead, prose, width) + to_paste
}

/// Columns from `first_number` on are aligned right. The first column gives way if the table is too
/// wide.
pub(crate) fn table(rows: &[Vec<String>], first_number: usize, width: Option<usize>) -> String {
    const GAP: &str = "  ";
    const NARROWEST: usize = 12;
    let count = rows.first().map_or(0, Vec::len);
    let mut widths = vec![0; count];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = measure_text_width(cell).max(*width);
        }
    }
    if let Some(width) = width
        && let Some((first, others)) = widths.split_first_mut()
    {
        let taken: usize = others.iter().map(|other| other + GAP.len()).sum();
        let room = width.saturating_sub(taken).max(NARROWEST);
        *first = room.min(*first);
    }
    let mut lines = Vec::new();
    for row in rows {
        let mut cells = Vec::new();
        for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
            let alignment = if column < first_number {
                Alignment::Left
            } else {
                Alignment::Right
            };
            cells.push(pad_str(&cut(cell, width), width, alignment, None).into_owned());
        }
        lines.push(cells.join(GAP).trim_end().to_owned());
    }
    lines.join("\n")
}
