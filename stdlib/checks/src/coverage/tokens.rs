//! Source code without its comments and the insides of its strings.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Rust,
    Go,
    Script,
    Python,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    /// A string or character literal.
    Text,
    Newline,
    Mark(char),
    /// A pair of brackets, by its opener, with all that is between them. Only [`collapse`] makes these.
    Group(char),
}

/// `None` if a comment or string is left open.
pub(super) fn tokens(mut rest: &str, syntax: Syntax) -> Option<Vec<Token<'_>>> {
    let line_comment = if syntax == Syntax::Python { "#" } else { "//" };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let (token, length) = if rest.starts_with(line_comment) {
            (None, rest.find(['\n', '\r']).unwrap_or(rest.len()))
        } else if rest.starts_with("/*") && syntax != Syntax::Python {
            let length = block_comment(rest, syntax)?;
            (
                rest[..length].contains('\n').then_some(Token::Newline),
                length,
            )
        } else if let Some((opener, closer, has_escapes)) = quotes(rest, syntax) {
            (
                Some(Token::Text),
                opener + literal(&rest[opener..], &closer, has_escapes)?,
            )
        } else if is_word(first) {
            let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            (Some(Token::Word(&rest[..length])), length)
        } else if first == '\n' || first == '\r' {
            (Some(Token::Newline), 1)
        } else {
            (
                (!first.is_whitespace()).then_some(Token::Mark(first)),
                first.len_utf8(),
            )
        };
        tokens.extend(token);
        rest = &rest[length..];
    }
    Some(tokens)
}

/// The tokens up to the first closing bracket that has no opener, with each pair of brackets as one token.
pub(super) fn collapse<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = Token<'a>> {
    let mut depth = 0_usize;
    let step = move |token: &Token<'a>| match *token {
        Token::Mark(opener @ ('(' | '[' | '{')) => {
            depth += 1;
            Some((depth == 1).then_some(Token::Group(opener)))
        }
        Token::Mark(')' | ']' | '}') => {
            depth = depth.checked_sub(1)?;
            Some(None)
        }
        token => Some((depth == 0).then_some(token)),
    };
    tokens.iter().map_while(step).flatten()
}

fn block_comment(text: &str, syntax: Syntax) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        match text.as_bytes().get(at..at + 2)? {
            b"*/" => (depth, at) = (depth - 1, at + 2),
            b"/*" if syntax == Syntax::Rust => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
    Some(at)
}

/// If a literal starts here: the length of its opener, its closer, and whether a backslash escapes.
fn quotes(text: &str, syntax: Syntax) -> Option<(usize, String, bool)> {
    let same = |quote: &str, has_escapes| {
        text.starts_with(quote)
            .then(|| (quote.len(), quote.to_owned(), has_escapes))
    };
    match syntax {
        Syntax::Rust => {
            let raw = ["r", "br", "cr"].iter().find_map(|prefix| {
                let after_prefix = text.strip_prefix(prefix)?;
                let body = after_prefix.trim_start_matches('#').strip_prefix('"')?;
                let hashes = &after_prefix[..after_prefix.len() - body.len() - 1];
                Some((text.len() - body.len(), format!("\"{hashes}"), false))
            });
            let is_lifetime =
                text.chars().nth(1) != Some('\\') && text.chars().nth(2) != Some('\'');
            raw.or_else(|| same("\"", true))
                .or_else(|| same("'", true).filter(|_| !is_lifetime))
        }
        Syntax::Go => same("`", false)
            .or_else(|| same("\"", true))
            .or_else(|| same("'", true)),
        Syntax::Script => ["`", "\"", "'"].iter().find_map(|quote| same(quote, true)),
        Syntax::Python => ["\"\"\"", "'''", "\"", "'"]
            .iter()
            .find_map(|quote| same(quote, true)),
    }
}

/// The length of a literal's body and closer.
fn literal(body: &str, closer: &str, has_escapes: bool) -> Option<usize> {
    let mut at = 0;
    while !body.as_bytes().get(at..)?.starts_with(closer.as_bytes()) {
        at += if has_escapes && body.as_bytes().get(at) == Some(&b'\\') {
            2
        } else {
            1
        };
    }
    Some(at + closer.len())
}
