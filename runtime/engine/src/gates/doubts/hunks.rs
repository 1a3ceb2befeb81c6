//! The part of a file's diff that a doubt quotes.

use diffy::{Hunk, Line};
use zurdo_host::{first_bytes, printable};

use crate::gates::changes::Changes;

const HUNK_BYTES: usize = 3000;
const LINE_BYTES: usize = 300;
/// A hunk that is longer than this is cut to the lines around those of interest.
const LINES_AROUND: usize = 12;

/// Which lines are of interest. With none, the diff is quoted from its start.
pub(in crate::gates) enum Focus {
    Start,
    /// The first change at or after each of these lines of the old text.
    AfterOldLines(Vec<usize>),
    NewLine(usize),
}

#[derive(Default)]
pub(in crate::gates) struct Quote {
    pub text: String,
    /// The line of the new text at which the first quoted change lies.
    pub line: Option<u32>,
}

/// A line of a diff, with the numbers that it has or would have on each side.
struct Row {
    old: usize,
    new: usize,
    sign: char,
    text: String,
}

pub(in crate::gates) fn of_path(changes: &Changes, path: &str, focus: &Focus) -> Quote {
    let old = changes.old_text(path).unwrap_or_default();
    let new = changes.new_text(path).unwrap_or_default();
    let mut quote = of_texts(path, &old, &new, focus);
    if !changes.new_files.contains(path) {
        quote.line = None;
    }
    quote
}

pub(in crate::gates) fn of_texts(path: &str, old: &str, new: &str, focus: &Focus) -> Quote {
    let old = old.replace("\r\n", "\n");
    let new = new.replace("\r\n", "\n");
    let patch = diffy::create_patch(&old, &new);
    let hunks: Vec<Vec<Row>> = patch.hunks().iter().map(rows).collect();
    let centres = centres(&hunks, focus);
    let Some(&(first_hunk, first_row)) = centres.first() else {
        return Quote::default();
    };

    let mut text = format!("--- a/{path}\n+++ b/{path}\n");
    for (index, rows) in hunks.iter().enumerate() {
        let is_near = |row: usize| {
            let is_close = |centre: usize| centre.abs_diff(row) <= LINES_AROUND;
            centres
                .iter()
                .any(|&(hunk, centre)| hunk == index && is_close(centre))
        };
        let near: Vec<usize> = (0..rows.len()).filter(|&row| is_near(row)).collect();
        for run in near.chunk_by(|one, next| one + 1 == *next) {
            text += &render(&rows[run[0]..=run[run.len() - 1]]);
        }
    }
    if text.len() > HUNK_BYTES {
        let kept = first_bytes(&text, HUNK_BYTES);
        text = format!("{}\n…\n", kept.rsplit_once('\n').map_or(kept, |it| it.0));
    }
    let line = hunks[first_hunk][first_row]
        .new
        .clamp(1, new.lines().count().max(1));
    Quote {
        text: printable(&text),
        line: Some(line as u32),
    }
}

/// The hunk and the row of each change of interest, in order.
fn centres(hunks: &[Vec<Row>], focus: &Focus) -> Vec<(usize, usize)> {
    let mut changed = Vec::new();
    for (hunk, rows) in hunks.iter().enumerate() {
        for (index, row) in rows.iter().enumerate() {
            if row.sign != ' ' {
                changed.push(((hunk, index), row));
            }
        }
    }
    let mut centres = Vec::new();
    match focus {
        Focus::Start => {}
        Focus::AfterOldLines(lines) => {
            for line in lines {
                let found = changed.iter().find(|(_, row)| row.old >= *line);
                centres.extend(found.map(|it| it.0));
            }
        }
        Focus::NewLine(line) => {
            let found = changed
                .iter()
                .find(|(_, row)| row.sign == '+' && row.new >= *line);
            centres.extend(found.map(|it| it.0));
        }
    }
    if centres.is_empty() {
        centres.extend(changed.iter().map(|it| it.0).take(60));
    }
    centres.sort_unstable();
    centres
}

fn rows(hunk: &Hunk<str>) -> Vec<Row> {
    let mut old = hunk.old_range().start();
    let mut new = hunk.new_range().start();
    let mut rows = Vec::new();
    for line in hunk.lines() {
        let (sign, text) = match line {
            Line::Context(text) => (' ', text),
            Line::Delete(text) => ('-', text),
            Line::Insert(text) => ('+', text),
        };
        rows.push(Row {
            old,
            new,
            sign,
            text: first_bytes(text.trim_end_matches('\n'), LINE_BYTES).to_owned(),
        });
        old += usize::from(sign != '+');
        new += usize::from(sign != '-');
    }
    rows
}

fn render(rows: &[Row]) -> String {
    let old_count = rows.iter().filter(|row| row.sign != '+').count();
    let new_count = rows.iter().filter(|row| row.sign != '-').count();
    let Row { old, new, .. } = rows[0];
    let mut text = format!("@@ -{old},{old_count} +{new},{new_count} @@\n");
    for row in rows {
        text += &format!("{}{}\n", row.sign, row.text);
    }
    text
}
