//! Finds the bracket groups of a criterion.

use crate::Span;
use crate::hint::{Rule, parse};

pub const MAX_BRACKET_DEPTH: usize = 64;

/// An outermost pair of brackets, or a `[` that is never closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// With the brackets. An unclosed group runs to the end of the text.
    pub span: Span,
    pub closed: bool,
    /// Whether it lies between backticks.
    pub in_code: bool,
    /// `None` unless the group starts with a word.
    pub head: Option<Head>,
}

/// `KIND: PAYLOAD`, or a first word and what follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    pub kind: Span,
    pub has_colon: bool,
    pub payload: Span,
}

/// The bracket that went past [`MAX_BRACKET_DEPTH`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooDeep(pub Span);

/// The groups of `text`, in order. A bracket after a backslash does not count.
pub fn bracket_groups(text: &str) -> Result<Vec<Group>, TooDeep> {
    let rule = if text.contains('\\') {
        Rule::marks
    } else {
        Rule::marks_without_escapes
    };
    let Some(marks) = parse(rule, text, Span::new(0, text.len())) else {
        return Ok(Vec::new());
    };
    let mut groups: Vec<Group> = Vec::new();
    let mut open = Vec::new();
    // The length of the backtick run that opened the current code span.
    let mut code = None;
    for (rule, span) in marks.0 {
        match rule {
            Rule::open if open.len() == MAX_BRACKET_DEPTH => return Err(TooDeep(span)),
            Rule::open => {
                open.push((groups.len(), code));
                let span = Span::new(span.start, text.len());
                groups.push(Group {
                    span,
                    closed: false,
                    in_code: code.is_some(),
                    head: None,
                });
            }
            Rule::close => {
                let Some((index, code_before)) = open.pop() else {
                    continue;
                };
                // Inner brackets and backticks are payload.
                groups.truncate(index + 1);
                code = code_before;
                groups[index].span.end = span.end;
                groups[index].closed = true;
            }
            Rule::ticks if code.is_none() => code = Some(span.len()),
            Rule::ticks if code == Some(span.len()) => code = None,
            _ => {}
        }
    }
    // A backtick that nothing closes is only a backtick.
    let last_tick = text.rfind('`').unwrap_or(0);
    for group in &mut groups {
        group.in_code &= last_tick > group.span.start;
        group.head = head(
            text,
            Span::new(
                group.span.start + 1,
                group.span.end - usize::from(group.closed),
            ),
        );
    }
    Ok(groups)
}

fn head(text: &str, inside: Span) -> Option<Head> {
    let tokens = parse(Rule::head, text, inside)?;
    let kind = tokens.first(Rule::kind).or(tokens.first(Rule::name))?;
    let colon = tokens.first(Rule::colon);
    let payload = Span::new(colon.unwrap_or(kind).end, inside.end).trimmed(text);
    Some(Head {
        kind,
        has_colon: colon.is_some(),
        payload,
    })
}
