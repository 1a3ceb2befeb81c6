//! Writing markdown in which other people's text stays text.

use zurdo_host::printable;

use crate::terminal::layout::one_line;

/// The blocks that fit, and a remark if some do not.
pub(super) fn within(blocks: Vec<String>, max_bytes: usize) -> String {
    let mut shown = String::new();
    for block in blocks {
        if shown.len() + block.len() > max_bytes {
            return shown + "There is more in `zurdo report --format html`.";
        }
        shown += &format!("{block}\n\n");
    }
    shown.trim_end().to_owned()
}

/// A table, or nothing if there are no rows. Columns from `first_number` on are aligned right.
pub(super) fn table<const N: usize>(
    heading: [&str; N],
    first_number: usize,
    rows: Vec<[String; N]>,
) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut table = format!("| {} |\n|", heading.join(" | "));
    table += &"---|".repeat(first_number);
    table += &"--:|".repeat(N - first_number);
    for row in rows {
        table += &format!("\n| {} |", row.join(" | "));
    }
    table
}

/// One line that markdown, with GitHub's additions, shows as it is.
pub(super) fn text(text: &str) -> String {
    escape(&one_line(text))
}

/// Like [`text`], but what stands between backticks is shown as code.
pub(super) fn with_code_spans(sentence: &str) -> String {
    let sentence = one_line(sentence);
    let parts: Vec<&str> = sentence.split('`').collect();
    if parts.len().is_multiple_of(2) || sentence.contains("``") {
        return escape(&sentence);
    }
    let mut shown = String::new();
    for (index, part) in parts.into_iter().enumerate() {
        shown += &if index % 2 == 0 {
            escape(part)
        } else {
            code(part)
        };
    }
    shown
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' | '#' => {
                escaped.extend(['\\', c])
            }
            // No backslash stops a mention from notifying someone, but a zero-width space does.
            '@' => escaped += "@&#8203;",
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A code span. It must not be used in a table, where `|` would end the cell.
pub(super) fn code(text: &str) -> String {
    let ticks = backticks(text, 1);
    let text = one_line(text);
    if text.contains('`') {
        format!("{ticks} {text} {ticks}")
    } else {
        format!("`{text}`")
    }
}

/// More backticks in a row than `text` has anywhere.
pub(super) fn backticks(text: &str, at_least: usize) -> String {
    let longest_run = printable(text)
        .split(|c| c != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    "`".repeat(at_least.max(longest_run + 1))
}
