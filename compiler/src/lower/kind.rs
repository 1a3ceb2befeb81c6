//! Tells hints from other text in brackets.

use zurdo_grammar::{Group, Head, bracket_groups};

use super::criterion::MAX_CRITERION_BYTES;
use super::near_miss::has_botched_hint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Shell,
    Http,
    FileExists,
    FileAbsent,
    Grep,
    NoGrep,
    Symbol,
    References,
    Callers,
    Manual,
    Proves,
    Temporary,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Form {
    pub(crate) kind: Kind,
    pub(crate) name: &'static str,
    /// What follows the colon. Empty for a kind that has none.
    pub(crate) payload: &'static str,
}

const RELATION: &str = "KIND NAME in FILE within KIND NAME in FILE";

pub(crate) const FORMS: [Form; 12] = [
    Form {
        kind: Kind::Shell,
        name: "shell",
        payload: "COMMAND",
    },
    Form {
        kind: Kind::Http,
        name: "http",
        payload: "METHOD URL -> STATUS",
    },
    Form {
        kind: Kind::FileExists,
        name: "file-exists",
        payload: "PATH",
    },
    Form {
        kind: Kind::FileAbsent,
        name: "file-absent",
        payload: "PATH",
    },
    Form {
        kind: Kind::Grep,
        name: "grep",
        payload: "REGEX in PATH",
    },
    Form {
        kind: Kind::NoGrep,
        name: "no-grep",
        payload: "REGEX in PATH",
    },
    Form {
        kind: Kind::Symbol,
        name: "symbol",
        payload: "KIND NAME in FILE",
    },
    Form {
        kind: Kind::References,
        name: "references",
        payload: RELATION,
    },
    Form {
        kind: Kind::Callers,
        name: "callers",
        payload: RELATION,
    },
    Form {
        kind: Kind::Manual,
        name: "manual",
        payload: "",
    },
    Form {
        kind: Kind::Proves,
        name: "proves",
        payload: "req-a, req-b",
    },
    Form {
        kind: Kind::Temporary,
        name: "temporary",
        payload: "",
    },
];

impl Form {
    pub(crate) fn named(word: &str) -> Option<&'static Self> {
        FORMS
            .iter()
            .find(|form| form.name.eq_ignore_ascii_case(word))
    }

    /// The form whose name `word` misspells.
    pub(super) fn near(word: &str) -> Option<&'static Self> {
        FORMS.iter().find(|form| is_near(word, form.name))
    }

    pub(crate) fn takes_payload(&self) -> bool {
        !self.payload.is_empty()
    }

    pub(super) fn usage(&self) -> String {
        let Self { name, payload, .. } = self;
        match self.kind {
            Kind::Manual | Kind::Temporary => {
                format!("write `[{name}]`, with nothing else in the brackets")
            }
            Kind::Http => format!(
                "write `[{name}: {payload}]`, optionally with `header \"Name: value\"` and `body \"TEXT\"` \
                 before the arrow, and `contains \"TEXT\"` after the status"
            ),
            Kind::References | Kind::Callers => {
                format!("write `[{name}: {payload}]` or `[{name}: PATH >= N]`")
            }
            _ => format!("write `[{name}: {payload}]`"),
        }
    }
}

/// What a bracket group's first word makes of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    /// A kind's name and a colon, or a bare `[manual]` or `[temporary]`.
    Hint(&'static Form, Head),
    /// A kind's name in the wrong shape: `[shell make]`, `[manual review]`.
    Misshapen(&'static Form),
    Misspelt(&'static Form, Head),
    /// Any other word and a colon.
    Unknown(Head),
    Prose,
}

impl Reading {
    pub(super) fn of(text: &str, group: &Group) -> Self {
        let is_link = text[group.span.end..].starts_with('(');
        let Some(head) = group.head.filter(|head| head.has_colon || !is_link) else {
            return Self::Prose;
        };
        let word = head.kind.of(text);
        if let Some(form) = Form::named(word) {
            let is_bare = !form.takes_payload() && head.payload.is_empty();
            return if is_bare || head.has_colon {
                Self::Hint(form, head)
            } else {
                Self::Misshapen(form)
            };
        }
        // `items[i:j]` is an index.
        if text[..group.span.start].ends_with(char::is_alphanumeric) {
            return Self::Prose;
        }
        match Form::near(word) {
            Some(form) if head.has_colon || form.takes_payload() != head.payload.is_empty() => {
                Self::Misspelt(form, head)
            }
            _ if head.has_colon => Self::Unknown(head),
            _ => Self::Prose,
        }
    }

    /// Whether the group is surely meant as a hint, even in the middle of a sentence.
    pub(super) fn is_unmistakable(self) -> bool {
        match self {
            Self::Hint(..) => true,
            Self::Misspelt(_, head) => head.has_colon,
            Self::Misshapen(_) | Self::Unknown(_) | Self::Prose => false,
        }
    }
}

fn is_near(word: &str, name: &str) -> bool {
    let tolerance = if name.len() >= 8 { 2 } else { 1 };
    word.len().abs_diff(name.len()) <= tolerance
        && strsim::osa_distance(&word.to_ascii_lowercase(), name) <= tolerance
}

/// Hints end a line, so of a huge one only the end is read.
fn tail(line: &str) -> &str {
    &line[line.ceil_char_boundary(line.len().saturating_sub(MAX_CRITERION_BYTES))..]
}

fn hint_groups(line: &str) -> impl Iterator<Item = Group> {
    let may_be_hint = |rest: &str| {
        rest.contains([':', '：'])
            || ["manual", "temporary"]
                .iter()
                .any(|bare| rest.to_ascii_lowercase().contains(bare))
    };
    let groups = if line
        .split_once('[')
        .is_some_and(|(_, rest)| may_be_hint(rest))
    {
        bracket_groups(line).unwrap_or_default()
    } else {
        Vec::new()
    };
    groups
        .into_iter()
        .filter(|group| Reading::of(line, group).is_unmistakable())
}

/// Whether a line has a hint, other than one quoted in the middle of a sentence.
pub(crate) fn mentions_hint(line: &str) -> bool {
    let line = tail(line);
    let end = line.trim_end_matches('`').len();
    hint_groups(line).any(|group| !group.in_code || group.span.end >= end) || has_botched_hint(line)
}

/// Whether a line of prose has a hint that is not just talked about, as in "the [manual] checks".
pub(crate) fn states_hint(line: &str) -> bool {
    let line = tail(line);
    let is_stated = |group: &Group| {
        group.head.is_some_and(|head| head.has_colon) || group.span.end == line.len()
    };
    hint_groups(line).any(|group| !group.in_code && is_stated(&group))
}

pub(crate) fn leaves_hint_open(line: &str) -> bool {
    hint_groups(tail(line)).any(|group| !group.closed)
}
