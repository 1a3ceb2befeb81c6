use super::Subject;
use crate::Span;
use crate::diagnostic::Finding;
use crate::text::excerpt;

lint! {
    /// A hint or a `Frozen` list that a markdown formatter seems to have rewritten.
    ///
    /// Prettier takes two `*` on a line for emphasis and makes them `_`, turns `__init__` into `**init**`, and may put
    /// a backslash before a `*`. The hint then checks something else. It is an error in `Frozen`, which would guard
    /// nothing. Restore the text, and list the PRD in `.prettierignore`.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] nothing unwraps [no-grep: let ._unwrap in src/_.rs]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] nothing unwraps [no-grep: let .*unwrap in src/*.rs]
    /// ```
    "formatter-damage", Strict
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let Some(lowered) = subject.task else {
        return Vec::new();
    };
    let finding = |line: Span, part: Span| {
        let written = part.of(subject.text);
        let restored = restored(written, has_emphasis(line.of(subject.text)))?;
        let finding = LINT.at(
            part,
            format!(
                "a markdown formatter seems to have made this from `{}`",
                excerpt(&restored)
            ),
        );
        Some(finding.help("if so, restore it, and list the PRD in `.prettierignore`"))
    };
    let frozen = lowered
        .frozen
        .and_then(|value| finding(value, value))
        .map(Finding::denied);
    let hints = lowered
        .task
        .criteria
        .iter()
        .flat_map(|it| it.hints.iter().map(|hint| (it.span, hint.span)));
    frozen
        .into_iter()
        .chain(hints.filter_map(|(criterion, hint)| finding(criterion, hint)))
        .collect()
}

/// Whether one `_` could open emphasis and a later one close it. Alone, a `_` is not a formatter's work.
fn has_emphasis(line: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut marks = line
        .match_indices('_')
        .map(|(at, _)| (&line[..at], &line[at + 1..]));
    marks.any(|(before, after)| !before.ends_with(is_word) && !after.starts_with([' ', '_']))
        && marks.any(|(before, after)| !before.ends_with([' ', '_']) && !after.starts_with(is_word))
}

/// What `written` was before, if it shows signs of a formatter.
fn restored(written: &str, has_emphasis: bool) -> Option<String> {
    if !has_emphasis && !written.contains('*') {
        return None;
    }
    let (mut text, mut rest) = (String::new(), written);
    while let Some(c) = rest.chars().next() {
        let after = &rest[c.len_utf8()..];
        let (piece, length) = match c {
            '_' if has_emphasis && stands_for_star(&text, after) => ("*".to_owned(), 1),
            '\\' if after.starts_with('*') && is_after_any_character(&text) => (String::new(), 1),
            _ => match bold_name(&text, rest) {
                Some(name) => (format!("__{name}__"), name.len() + "****".len()),
                None => (c.to_string(), c.len_utf8()),
            },
        };
        text += &piece;
        rest = &rest[length..];
    }
    (text != written).then_some(text)
}

/// A whole name in a path, as in `src/_.rs`, or a regex's repetition, as in `a._b`.
fn stands_for_star(before: &str, after: &str) -> bool {
    let starts_name = before.is_empty() || before.ends_with(['/', ' ', '\'', '"']);
    starts_name
        && (after.starts_with(['/', '.'])
            || before.ends_with('/')
                && !after.starts_with(char::is_alphanumeric)
                && !after.starts_with('_'))
        || is_after_any_character(before) && !after.starts_with('_')
}

fn is_after_any_character(before: &str) -> bool {
    before.ends_with('.') && !before.ends_with("\\.")
}

/// The `init` of `**init**`, where it is part of a path or a name.
fn bold_name<'a>(before: &str, rest: &'a str) -> Option<&'a str> {
    let (name, after) = rest.strip_prefix("**")?.split_once("**")?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_name && (before.ends_with(['/', '.', ' ']) || after.starts_with(['/', '.'])))
        .then_some(name)
}
