//! The arguments of Rust macros, which tree-sitter leaves as tokens.

use std::borrow::Cow;

use super::builder::{Builder, is_word_part, spelled, words};
use super::syntax::Node;
use crate::facts::{Expr, ExprId, Role, Space, UNKNOWN};

/// Their arguments are expressions, and are compiled as written.
const STANDARD: [&str; 20] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "dbg",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "eprint",
    "eprintln",
    "format",
    "format_args",
    "panic",
    "print",
    "println",
    "todo",
    "unimplemented",
    "unreachable",
    "vec",
    "write",
    "writeln",
];

/// The keys of an attribute whose strings are data, although they may look like a path.
const LABELS: [&str; 14] = [
    "about", "alias", "content", "doc", "env", "feature", "help", "id", "long", "name", "note",
    "reason", "rename", "tag",
];

/// Blanks the `!` of `assert!(…)` and all of the `vec!` of `vec![…]`, so that the one parse reads their arguments as
/// those of a call and an array. Offsets stay as they are.
pub(super) fn as_plain_calls(source: &str) -> Cow<'_, [u8]> {
    let bytes = source.as_bytes();
    let mut parsed = Cow::Borrowed(bytes);
    for bang in memchr::memchr_iter(b'!', bytes) {
        let before = source[..bang].trim_end_matches(is_word_part);
        let name = &source[before.len()..bang];
        if !STANDARD.contains(&name) || before.ends_with(['$', '#']) {
            continue;
        }
        match bytes.get(bang + 1) {
            Some(b'(') if !before.ends_with("::") || before.ends_with("std::") => {
                parsed.to_mut()[bang] = b' '
            }
            Some(b'[') if name == "vec" && !before.ends_with("::") => {
                parsed.to_mut()[before.len()..=bang].fill(b' ')
            }
            _ => {}
        }
    }
    parsed
}

/// Records each name in `tokens` as one that might be used.
pub(super) fn opaque<'t>(builder: &mut Builder<'t>, tokens: Node<'t>) {
    builder.opaque(tokens);
    tokens
        .descendants()
        .for_each(|token| captures(builder, token));
}

/// An attribute's macro may read a string as code, as in `#[serde(default = "limits::usual")]`.
pub(super) fn attribute<'t>(builder: &mut Builder<'t>, tokens: Node<'t>) {
    opaque(builder, tokens);
    let is_prose = |text: &str| text.contains(' ') && !text.contains([':', '(']);
    let mut key = "";
    for token in tokens.descendants() {
        let text = token.text();
        match token.kind() {
            "string_content" if !key.is_empty() && !LABELS.contains(&key) && !is_prose(text) => {
                builder.unbound_words(token, Role::Opaque);
            }
            "identifier" | "default" | "type" => key = text,
            "(" | "," => key = "",
            _ => {}
        }
    }
}

/// The names that a string would capture as a format, as in `{name}` and `{:width$}`, with their places.
fn captured(content: Node<'_>) -> Vec<(u32, &str)> {
    let (text, mut found, mut from) = (content.text(), Vec::new(), 0);
    while let Some(start) = text[from..].find('{').map(|brace| from + brace + 1) {
        let Some(length) = text[start..].find(['{', '}']) else {
            break;
        };
        let inside = &text[start..start + length];
        from = start + length + usize::from(length == 0);
        for (at, word) in words(inside) {
            // A width may follow the flag `0`.
            let name = word.trim_start_matches('0');
            let after = &inside[at + word.len()..];
            let is_argument =
                at == 0 && name == word && (after.trim_end().is_empty() || after.starts_with(':'));
            if is_argument || after.starts_with('$') {
                found.push((
                    content.start() + (start + at + word.len() - name.len()) as u32,
                    name,
                ));
            }
        }
    }
    found.retain(|(_, name)| name.starts_with(|it: char| it.is_alphabetic() || it == '_'));
    found
}

/// For a string that may be a format. A word in braces without a capital is more often a local or plain text.
pub(super) fn captures<'t>(builder: &mut Builder<'t>, token: Node<'t>) {
    if token.kind() == "string_content" {
        for (at, name) in captured(token)
            .into_iter()
            .filter(|(_, name)| name.starts_with(char::is_uppercase))
        {
            builder.unbound(name, at, Role::Mention);
        }
    }
}

/// Binds what the format string among the `arguments` of the standard macro `name` captures, and says where it starts.
pub(super) fn format_string<'t>(
    builder: &mut Builder<'t>,
    name: &str,
    arguments: &[Node<'t>],
) -> Option<u32> {
    let place = match name {
        "dbg" | "vec" => return None,
        // Before edition 2021, a message without arguments is no format here.
        "panic" | "unreachable" if arguments.len() == 1 => return None,
        "assert" | "debug_assert" if arguments.len() == 2 => return None,
        "assert" | "debug_assert" | "write" | "writeln" => 1,
        _ if name.ends_with("_eq") || name.ends_with("_ne") => 2,
        _ => 0,
    };
    let format = arguments
        .get(place)
        .filter(|it| it.kind().ends_with("string_literal"))?;
    let named = arguments
        .iter()
        .filter(|it| it.kind() == "assignment_expression")
        .filter_map(|it| it.field("left"));
    let named: Vec<&str> = named.map(Node::text).collect();
    let contents = format
        .children()
        .filter(|part| part.kind() == "string_content");
    for (at, name) in contents
        .flat_map(captured)
        .filter(|(_, name)| !named.contains(name))
    {
        let (id, expr) = (builder.intern(name), builder.lookup(name, at, Space::VALUE));
        builder.site(id, expr, at, Role::Mention);
    }
    Some(format.start())
}

/// The arguments of `matches!`, or of a standard macro in unusual brackets. Paths bind up to the first token that
/// could bring a new name into scope, and so do the constants, variants and types of the pattern.
pub(super) fn plain_arguments<'t>(builder: &mut Builder<'t>, name: &str, tokens: Node<'t>) {
    if name != "matches" && !STANDARD.contains(&name) {
        return opaque(builder, tokens);
    }
    let pattern = tokens
        .child(",")
        .filter(|_| name == "matches")
        .map_or(u32::MAX, Node::start);
    let binds = |token: &Node| {
        token.start() > tokens.start()
            && matches!(
                token.text(),
                "{" | "!" | "<" | ">" | "|" | "||" | "as" | "let"
            )
    };
    let limit = tokens
        .descendants()
        .find(binds)
        .map_or(pattern, |token| token.start().min(pattern));
    let leaves: Vec<Node> = tokens
        .descendants()
        .filter(|token| token.kind() != "token_tree")
        .collect();
    let text = |at: usize| leaves.get(at).map_or("", |token| token.text());
    let is_odd =
        |token: &&Node| token.start() > pattern && matches!(token.text(), "if" | "!" | "<");
    let pattern_end = if limit < pattern {
        0
    } else {
        leaves.iter().find(is_odd).map_or(u32::MAX, |it| it.start())
    };
    let mut path: ExprId = UNKNOWN;
    for (at, &token) in leaves.iter().enumerate() {
        captures(builder, token);
        let (before, after) = (text(at.wrapping_sub(1)), text(at + 1));
        let is_path = before == "::"
            || after == "::"
            || token.text().starts_with(char::is_uppercase) && after != ":";
        let is_matched = (pattern..pattern_end).contains(&token.start()) && is_path && after != "!";
        let (space, role) = match after {
            "{" if is_matched => (Space::TYPE, Role::Mention),
            _ if is_matched && after != "::" => (Space::VALUE, Role::Mention),
            "(" => (Space::VALUE, Role::Call),
            "::" => (Space::TYPE, Role::Qualifier),
            _ if before == "." => (Space::FIELD, Role::Value),
            _ => (Space::VALUE, Role::Value),
        };
        path = match token.kind() {
            "identifier"
                if !is_matched
                    && (token.start() > limit
                        || matches!(after, "!" | "=" | "{")
                        || text(at + 2) == "<") =>
            {
                builder.unbound(spelled(token), token.start(), Role::Opaque);
                UNKNOWN
            }
            "identifier" if matches!(before, "." | "::") => {
                builder.access(path, token, space, role, before == "::")
            }
            "identifier" => builder.name(token, space, role),
            "self" if after == "." => builder.lookup("self", token.start(), Space::VALUE),
            "crate" => builder.expr(Expr::Root),
            "." | "::" => path,
            _ => UNKNOWN,
        };
    }
}
