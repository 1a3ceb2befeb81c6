//! The view of one doubt.

use ratatui::style::Style;
use zurdo_engine::report::DoubtReport;

use super::text::{BOLD, DIM, GREEN, PLAIN, RED, Text, YELLOW};
use crate::reports::wording;

/// Its mark, its style, and the name of its state.
pub(super) fn state(doubt: &DoubtReport) -> (&'static str, Style, &'static str) {
    if doubt.accepted {
        ("✓", GREEN, "accepted")
    } else {
        ("?", YELLOW, "not accepted")
    }
}

pub(super) fn describe(report: &DoubtReport, width: u16) -> Text {
    let doubt = &report.doubt;
    let mut text = Text::new(width);
    text.add("", &doubt.sentence, BOLD);
    if let Some(sign_off) = &report.sign_off {
        text.add("✓ ", &wording::sign_off(sign_off), GREEN);
    }
    if let Some(claim) = &doubt.explanation {
        text.add_heading("The agent's claim, which nobody has checked");
        text.add("  ", claim, PLAIN);
    }
    if !doubt.hunk.is_empty() {
        text.add_heading("The change");
        for line in doubt.hunk.lines() {
            let style = match line.chars().next() {
                _ if line.starts_with("--- a/") || line.starts_with("+++ b/") => DIM,
                Some('+') => GREEN,
                Some('-') => RED,
                Some('@') => DIM,
                _ => PLAIN,
            };
            text.add("  ", line, style);
        }
    }
    if !doubt.output.is_empty() {
        text.add_heading("The failure behind it");
        text.add("  ", &doubt.output, PLAIN);
    }
    if doubt.tests.len() > 1 {
        text.add_heading("Its tests");
        text.add("  ", &doubt.tests.join("\n"), PLAIN);
    }
    if !doubt.other_paths.is_empty() {
        text.add_heading("Its other files");
        text.add("  ", &doubt.other_paths.join("\n"), PLAIN);
    }
    text
}
