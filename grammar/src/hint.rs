//! The payload of each kind of hint. `None` means that the payload does not have the kind's shape.

use crate::Span;
use crate::tokens::Tokens;

mod parser {
    #[derive(pest_derive::Parser)]
    #[grammar = "hint.pest"]
    pub(super) struct HintParser;
}

pub(crate) use parser::Rule;

pub(crate) fn parse(rule: Rule, text: &str, span: Span) -> Option<Tokens<Rule>> {
    Tokens::parse::<parser::HintParser>(rule, text, span)
}

/// `COMMAND`, with an optional last word `timeout:LIMIT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shell {
    pub command: Span,
    pub limit: Option<Span>,
}

/// `\[NAME:`, `(NAME:`, `【NAME】` and the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lookalike {
    pub span: Span,
    pub opener: Option<Span>,
    pub name: Span,
    pub has_colon: bool,
}

/// `METHOD URL -> STATUS`, with an optional `contains "NEEDLE"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Http {
    pub method: Span,
    pub url: Span,
    pub arrow: Span,
    pub status: Span,
    /// Between the quotes, still escaped.
    pub needle: Option<Span>,
}

/// `PATTERN in TARGET`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Search {
    pub pattern: Span,
    pub target: Span,
}

/// `KIND NAME in FILE`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub kind: Span,
    pub name: Span,
    pub file: Span,
}

/// The payload of `references` and `callers`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Within {
        target: Symbol,
        scope: Symbol,
    },
    Count {
        path: Span,
        operator: Span,
        bound: Span,
    },
}

pub fn shell(text: &str, payload: Span) -> Option<Shell> {
    let tokens = parse(Rule::shell, text, payload)?;
    let command = tokens
        .first(Rule::command)
        .filter(|command| !command.is_empty())?;
    Some(Shell {
        command,
        limit: tokens.first(Rule::limit),
    })
}

/// The end of `command`, if it is a `timeout:LIMIT` with stray spaces or capitals.
pub fn near_timeout(text: &str, command: Span) -> Option<Span> {
    command
        .of(text)
        .contains([':', '：'])
        .then(|| parse(Rule::ends_like_timeout, text, command))??
        .first(Rule::like_timeout)
}

/// Each word in `prose` that is followed by a colon or stands alone in some kind of brackets.
pub fn lookalikes(text: &str, prose: Span) -> Vec<Lookalike> {
    let may_have_one = prose.of(text).contains([':', '：', ']', '］', '】']);
    let tokens = may_have_one
        .then(|| parse(Rule::lookalikes, text, prose))
        .flatten();
    let mut found: Vec<Lookalike> = Vec::new();
    for (rule, span) in tokens.map_or(Vec::new(), |tokens| tokens.0) {
        match (rule, found.last_mut()) {
            (Rule::lookalike, _) => found.push(Lookalike {
                span,
                opener: None,
                name: span,
                has_colon: false,
            }),
            (Rule::opener, Some(last)) => last.opener = Some(span),
            (Rule::name, Some(last)) => last.name = span,
            (Rule::colon, Some(last)) => last.has_colon = true,
            _ => {}
        }
    }
    found
}

pub fn http(text: &str, payload: Span) -> Option<Http> {
    let tokens = parse(Rule::http, text, payload)?;
    Some(Http {
        method: tokens.first(Rule::word)?,
        url: tokens.first(Rule::url)?,
        arrow: tokens.first(Rule::arrow)?,
        status: tokens.all(Rule::word).nth(1)?,
        needle: tokens.first(Rule::needle),
    })
}

/// What an http hint sends: each `header "…"` and each `body "…"`, between the quotes and still escaped.
pub fn http_headers_and_bodies(text: &str, payload: Span) -> (Vec<Span>, Vec<Span>) {
    let Some(tokens) = parse(Rule::http, text, payload) else {
        return Default::default();
    };
    let headers = tokens.all(Rule::header).collect();
    (headers, tokens.all(Rule::body).collect())
}

pub fn search(text: &str, payload: Span) -> Option<Search> {
    let [pattern, target] = parse(Rule::search, text, payload)?.parts()?;
    Some(Search {
        pattern,
        target: target.trimmed(text),
    })
}

pub fn symbol(text: &str, payload: Span) -> Option<Symbol> {
    let [kind, name, file] = parse(Rule::defines, text, payload)?.parts()?;
    Some(Symbol { kind, name, file })
}

pub fn relation(text: &str, payload: Span) -> Option<Relation> {
    if let Some(tokens) = parse(Rule::within, text, payload) {
        let [kind, name, file, scope_kind, scope_name, scope_file] = tokens.parts()?;
        let scope = Symbol {
            kind: scope_kind,
            name: scope_name,
            file: scope_file,
        };
        return Some(Relation::Within {
            target: Symbol { kind, name, file },
            scope,
        });
    }
    let [path, operator, bound] = parse(Rule::count, text, payload)?.parts()?;
    Some(Relation::Count {
        path,
        operator,
        bound,
    })
}
