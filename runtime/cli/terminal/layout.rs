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

/// `lead` and then `text`, with its later lines aligned under its first. What is in backticks is never broken, so
/// that it can be copied.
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
    let indented = lines
        .iter()
        .skip(1)
        .map(|line| format!("\n{}", format!("{:indent$}{line}", "").trim_end()));
    format!(
        "{lead}{}{}",
        lines.first().map_or("", String::as_str),
        indented.collect::<String>()
    )
}

/// [`hanging`], but what follows a blank line is there to be pasted, and is left as it is.
pub(crate) fn advice(lead: &str, text: &str, width: Option<usize>) -> String {
    let text = printable(text);
    let (prose, to_paste) = text.split_at(text.find("\n\n").unwrap_or(text.len()));
    hanging(lead, prose, width) + to_paste
}

/// Columns from `first_number` on are aligned right. The first column gives way if the table is too wide.
pub(crate) fn table(rows: &[Vec<String>], first_number: usize, width: Option<usize>) -> String {
    const GAP: &str = "  ";
    const NARROWEST: usize = 12;
    let count = rows.first().map_or(0, Vec::len);
    let mut widths: Vec<usize> = (0..count)
        .map(|column| {
            rows.iter()
                .map(|row| measure_text_width(&row[column]))
                .max()
                .unwrap_or(0)
        })
        .collect();
    if let (Some(width), Some((first, others))) = (width, widths.split_first_mut()) {
        *first = (*first).min(
            width
                .saturating_sub(others.iter().map(|other| other + GAP.len()).sum())
                .max(NARROWEST),
        );
    }
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .enumerate()
            .map(|(column, (cell, &width))| {
                let alignment = if column < first_number {
                    Alignment::Left
                } else {
                    Alignment::Right
                };
                pad_str(&cut(cell, width), width, alignment, None).into_owned()
            });
        cells.collect::<Vec<_>>().join(GAP).trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
