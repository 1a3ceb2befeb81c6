//! Metadata values, and the lists and durations that hints share with them.

use crate::Span;
use crate::tokens::Tokens;

mod parser {
    #[derive(pest_derive::Parser)]
    #[grammar = "value.pest"]
    pub(super) struct ValueParser;
}

use parser::Rule;

fn parse(rule: Rule, text: &str, span: Span) -> Option<Tokens<Rule>> {
    Tokens::parse::<parser::ValueParser>(rule, text, span)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Percent(Span),
    Exempt { reason: Option<Span> },
}

/// The items between commas, trimmed, without empty ones. Commas inside `{}` do not split.
pub fn list(text: &str, span: Span) -> Vec<Span> {
    let mut items = Vec::new();
    let (mut start, mut depth) = (span.start, 0_usize);
    for (rule, mark) in parse(Rule::list_marks, text, span).map_or(Vec::new(), |marks| marks.0) {
        match rule {
            Rule::open => depth += 1,
            Rule::close => depth = depth.saturating_sub(1),
            Rule::comma if depth == 0 => {
                items.push(Span::new(start, mark.start));
                start = mark.end;
            }
            _ => {}
        }
    }
    items.push(Span::new(start, span.end));
    items
        .into_iter()
        .map(|item| item.trimmed(text))
        .filter(|item| !item.is_empty())
        .collect()
}

/// Whether `id` is `prefix` and then lower-case letters, digits and dashes.
pub fn is_id(prefix: &str, id: &str) -> bool {
    id.starts_with(prefix) && parse(Rule::id, id, Span::new(prefix.len(), id.len())).is_some()
}

/// The seconds in `45s`, `30m` or `2h`, saturating.
pub fn seconds(text: &str, span: Span) -> Option<u64> {
    let [digits, unit] = parse(Rule::duration, text, span)?.parts()?;
    let factor = match unit.of(text) {
        "h" => 3600,
        "m" => 60,
        _ => 1,
    };
    Some(
        digits
            .of(text)
            .parse()
            .unwrap_or(u64::MAX)
            .saturating_mul(factor),
    )
}

pub fn coverage(text: &str, span: Span) -> Option<Coverage> {
    let tokens = parse(Rule::coverage, text, span)?;
    let reason = tokens
        .first(Rule::reason)
        .filter(|reason| !reason.is_empty());
    Some(
        tokens
            .first(Rule::percent)
            .map_or(Coverage::Exempt { reason }, Coverage::Percent),
    )
}
