//! The manual's markdown, for reading in a terminal.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::BOLD;
use super::layout::hanging;

/// Prose is wrapped, code is indented, and a table becomes a list, since few would fit.
pub(crate) fn render(markdown: &str, width: Option<usize>) -> String {
    let mut page = String::new();
    let mut text = String::new();
    let mut heads = Vec::new();
    let mut cells = Vec::new();

    // For each open list, the number of its next item.
    let mut lists: Vec<Option<u64>> = Vec::new();
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        let mut taken = || std::mem::take(&mut text);
        match event {
            Event::End(TagEnd::Heading(_)) => page += &format!("{BOLD}{}{BOLD:#}\n\n", taken()),
            Event::End(TagEnd::Paragraph) if lists.is_empty() => {
                page += &(hanging("", &taken(), width) + "\n\n")
            }
            Event::End(TagEnd::CodeBlock) => {
                for line in taken().lines() {
                    page += format!("    {line}").trim_end();
                    page += "\n";
                }
                page += "\n";
            }
            Event::Start(Tag::List(first)) => lists.push(first),
            Event::End(TagEnd::Item) => {
                let mut lead = "- ".to_owned();
                if let Some(Some(number)) = lists.last_mut() {
                    lead = format!("{number}. ");
                    *number += 1;
                }
                page += &hanging(&lead, &taken(), width);
                page += "\n";
            }
            Event::End(TagEnd::List(_)) => {
                lists.pop();
                page += "\n";
            }
            Event::End(TagEnd::TableCell) => cells.push(taken()),
            Event::End(TagEnd::TableHead) => heads = std::mem::take(&mut cells),
            Event::End(TagEnd::TableRow) => {
                page += &row(&heads, &std::mem::take(&mut cells), width)
            }
            Event::End(TagEnd::Table) => page += "\n",
            Event::Text(part) | Event::InlineHtml(part) => text += &part,
            Event::Code(code) => text += &format!("`{code}`"),
            Event::SoftBreak | Event::End(TagEnd::Paragraph) => text += " ",
            _ => {}
        }
    }
    page.trim_end().to_owned()
}

fn row(heads: &[String], cells: &[String], width: Option<usize>) -> String {
    let Some((first, others)) = cells.split_first() else {
        return String::new();
    };
    let mut text = format!("{BOLD}{}{BOLD:#}\n", hanging("  ", first, width));
    for (cell, head) in others.iter().zip(&heads[1..]) {
        if cell.is_empty() {
            continue;
        }
        let labelled = if others.len() > 1 {
            format!("{head}: {cell}")
        } else {
            cell.clone()
        };
        text += &hanging("      ", &labelled, width);
        text += "\n";
    }
    text
}
