//! A markdown file to its passages.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use zurdo_host::first_bytes;

use super::passage::Passage;
use crate::language::file_name;
use crate::lines;

/// About what the model reads of a text. A longer section is several passages under one heading.
pub(super) const MAX_TEXT_BYTES: usize = 1000;
const MAX_TITLE_BYTES: usize = 200;

pub(super) fn is_markdown(path: &str) -> bool {
    let is_known = |extension: &str| {
        ["md", "markdown", "mdx"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(extension))
    };
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| is_known(extension))
}

/// What comes before the first heading, front matter included, goes by the name of the file.
pub(super) fn passages(path: &str, source: &str) -> Vec<Passage> {
    let source = lines::with_line_feeds(source.as_bytes());
    let source = String::from_utf8_lossy(&source);
    let (front_matter, markdown) = split_front_matter(&source);
    let mut sections = vec![(String::new(), format!("{front_matter}\n"))];
    let mut is_in_heading = false;
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        let (heading, text) = sections.last_mut().expect("it starts with one");
        let written = if is_in_heading { heading } else { text };
        match event {
            Event::Start(Tag::Heading { .. }) => {
                is_in_heading = true;
                sections.push(Default::default());
            }
            Event::End(TagEnd::Heading(_)) => is_in_heading = false,
            Event::Text(text) | Event::Code(text) | Event::Html(text) => written.push_str(&text),
            // In prose this is as often a `<placeholder>` as a tag.
            Event::InlineHtml(text) if !is_in_heading => written.push_str(&text),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            _ => written.push(' '),
        }
    }
    let mut passages = Vec::new();
    for (heading, text) in sections {
        let (heading, text) = (on_one_line(&heading), on_one_line(&text));
        if heading.is_empty() && text.is_empty() {
            continue;
        }
        let title = if heading.is_empty() {
            file_name(path)
        } else {
            first_bytes(&heading, MAX_TITLE_BYTES)
        };
        let passage = |text: &str| Passage {
            title: title.to_owned(),
            text: text.to_owned(),
            is_symbol: false,
        };
        passages.extend(stretches(&text).into_iter().map(passage));
    }
    passages
}

/// The parser's own option would also take two rules further down for front matter, and hide the headings between.
fn split_front_matter(source: &str) -> (&str, &str) {
    let mut lines = source.split_inclusive('\n');
    let Some(first) = lines
        .next()
        .filter(|line| matches!(line.trim_end(), "---" | "+++"))
    else {
        return ("", source);
    };
    let mut end = first.len();
    for line in lines {
        if [first.trim_end(), "..."].contains(&line.trim_end()) {
            return (&source[first.len()..end], &source[end + line.len()..]);
        } else if end == first.len() && line.trim().is_empty() {
            break;
        }
        end += line.len();
    }
    ("", source)
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At least one, of about equal length, cut between words where there are any.
fn stretches(mut text: &str) -> Vec<&str> {
    let mut stretches = Vec::new();
    while text.len() > MAX_TEXT_BYTES {
        let most = first_bytes(
            text,
            text.len().div_ceil(text.len().div_ceil(MAX_TEXT_BYTES)),
        );
        let gap = most
            .rfind(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|&at| at > most.len() / 2);
        let stretch;
        (stretch, text) = text.split_at(gap.unwrap_or(most.len()));
        stretches.push(stretch);
    }
    stretches.push(text);
    stretches
}
