//! TOML's own errors, one for each cause.

use toml::de::{DeTable, DeValue, Error};

use super::table::INVALID;
use crate::diagnostic::{Finding, MAX_DIAGNOSTICS};
use crate::text::excerpt;
use crate::{Source, Span};

/// Each search for a first definition parses the file again.
const MAX_EXPLAINED_DUPLICATES: usize = 16;

/// Characters that look like TOML's own, with their names and what to type instead.
const IMPOSTORS: [(&[char], &str, &str); 3] = [
    (
        &['\u{a0}', '\u{202f}', '\u{3000}'],
        "a no-break or wide space",
        "replace it with a plain space",
    ),
    (
        &['\u{200b}', '\u{feff}'],
        "an invisible zero-width space",
        "delete it",
    ),
    (
        &['“', '”', '‘', '’'],
        "a curly quote",
        "use straight quotes",
    ),
];

pub(super) fn findings(source: &Source, errors: &[Error]) -> Vec<Finding> {
    let text = source.text();
    if let Some((at, _)) = text
        .match_indices('\r')
        .find(|(at, _)| !text[at + 1..].starts_with('\n'))
    {
        let finding = Finding::error(
            INVALID,
            Span::at(at),
            "a line of the config ends in CR alone, which TOML forbids",
        );
        return vec![finding.help("save the file with LF or CRLF line ends")];
    }
    let place = |error: &Error| {
        let range = error.span().unwrap_or_default();
        Span::new(
            text.floor_char_boundary(range.start),
            text.ceil_char_boundary(range.end.max(range.start)),
        )
    };
    let mut errors: Vec<_> = errors
        .iter()
        .map(|error| (place(error), error.message()))
        .collect();
    errors.sort_by_key(|(span, _)| span.start);
    // The parser often has several things to say about one slip.
    errors.dedup_by_key(|(span, _)| source.line_index(span.start));

    let mut findings: Vec<Finding> = Vec::new();
    let mut repeated_table = Span::default();
    for (span, message) in errors.into_iter().take(MAX_DIAGNOSTICS + 1) {
        let line = source.line(source.line_index(span.start));
        if message.starts_with("duplicate key") {
            if span.start >= repeated_table.end {
                findings.push(duplicate(
                    text,
                    span,
                    line,
                    findings.len() < MAX_EXPLAINED_DUPLICATES,
                ));
                if line.of(text).trim_start().starts_with('[') {
                    repeated_table = line.to(Span::at(
                        text[line.end..]
                            .find("\n[")
                            .map_or(text.len(), |at| line.end + at),
                    ));
                }
            }
        } else if let Some(finding) = fence(text, line).or_else(|| impostor(text, span, line)) {
            match findings
                .iter_mut()
                .find(|earlier| earlier.message == finding.message)
            {
                Some(earlier) => earlier.labels.push(crate::Label {
                    span: finding.span,
                    message: "also here".into(),
                }),
                None => findings.push(finding),
            }
        } else {
            let help = match message.contains("escape") {
                true => "put the string in single quotes, or write each backslash twice",
                false => "a line is `[table]` or `key = value`, and strings are in straight quotes",
            };
            findings.push(
                Finding::error(
                    INVALID,
                    span,
                    format!("the config is not valid TOML: {message}"),
                )
                .help(help),
            );
        }
    }
    findings
}

fn fence(text: &str, line: Span) -> Option<Finding> {
    let line = line.trimmed(text);
    line.of(text).starts_with("```").then(|| {
        Finding::error(
            INVALID,
            line,
            "the config is not valid TOML: this is a markdown code fence",
        )
        .help("delete the line; it came along when the text was copied")
    })
}

/// A look-alike character on the error's line, outside its strings and comment.
fn impostor(text: &str, error: Span, line: Span) -> Option<Finding> {
    let mut quote = None;
    for (at, c) in line.of(text).char_indices() {
        match quote {
            Some(open) if c == open => quote = None,
            Some(_) => {}
            None if c == '#' && line.start + at > error.start => break,
            None if c == '"' || c == '\'' => quote = Some(c),
            None => {
                let Some((_, name, help)) = IMPOSTORS.iter().find(|(chars, ..)| chars.contains(&c))
                else {
                    continue;
                };
                let span = Span::new(at, at + c.len_utf8()).shifted(line.start);
                return Some(
                    Finding::error(
                        INVALID,
                        span,
                        format!("the config is not valid TOML: this is {name}"),
                    )
                    .help(*help),
                );
            }
        }
    }
    None
}

fn duplicate(text: &str, key: Span, line: Span, finds_first: bool) -> Finding {
    let name = key.of(text).trim_matches(['"', '\'']);
    let finding = Finding::error(
        INVALID,
        key,
        format!("`{}` is a duplicate: it is given twice", excerpt(name)),
    )
    .help("TOML allows each table and key once; merge the two");
    let first = finds_first.then(|| {
        last_key_named(
            DeTable::parse_recoverable(&text[..line.start]).0.get_ref(),
            name,
        )
    });
    first.flatten().into_iter().fold(finding, |finding, first| {
        finding.label(first, "first given here")
    })
}

fn last_key_named(table: &DeTable<'_>, name: &str) -> Option<Span> {
    let within = |value: &DeValue<'_>| {
        let last_item = value
            .as_array()
            .and_then(|items| items.last())
            .map(|item| item.get_ref());
        last_key_named(last_item.unwrap_or(value).as_table()?, name)
    };
    let places = table.iter().flat_map(|(key, value)| {
        [
            (key.get_ref() == name).then(|| key.span().into()),
            within(value.get_ref()),
        ]
    });
    places.flatten().max()
}
