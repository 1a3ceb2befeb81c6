//! Files that coverage tools leave out of their reports because nothing in them can run.

use super::tokens::Token::{self, Group, Mark, Newline, Text, Word};
use super::tokens::{Syntax, collapse, tokens};

/// Ends of the names of declarations, data and prose, which a glob such as `src/**` also matches.
#[rustfmt::skip]
const NOT_CODE: &[&str] = &[
    ".d.ts", ".d.mts", ".d.cts", ".pyi", "py.typed", "package-info.java", "module-info.java", "go.mod", "go.sum",
    ".md", ".rst", ".txt", ".json", ".toml", ".yaml", ".yml", ".lock", ".csv", ".snap", ".properties", ".gitignore",
    ".css", ".scss", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".ico", ".woff2",
];
/// A signature with more tokens than this is given up on, which keeps the search linear.
const MAX_SIGNATURE: usize = 2000;

/// Rust or Go without function bodies, type-only TypeScript, Python with only comments and a docstring, data, and
/// empty files. When in doubt, false.
pub fn has_nothing_to_execute(path: &str, content: &[u8]) -> bool {
    if NOT_CODE.iter().any(|end| path.ends_with(end)) || content.trim_ascii().is_empty() {
        return true;
    }
    let (syntax, is_inert): (Syntax, fn(&[Token]) -> bool) =
        match path.rsplit_once('.').map(|(_, it)| it) {
            Some("rs") => (Syntax::Rust, rust),
            Some("go") => (Syntax::Go, go),
            Some("ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs") => {
                (Syntax::Script, script)
            }
            Some("py") => (Syntax::Python, python),
            _ => return false,
        };
    let Ok(text) = str::from_utf8(content) else {
        return false;
    };
    tokens(text.trim_start_matches('\u{feff}'), syntax).is_some_and(|tokens| is_inert(&tokens))
}

/// What follows each `keyword`.
fn after<'a>(keyword: &'a str, tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a [Token<'a>]> {
    let places = (0..tokens.len()).filter(move |&at| tokens[at] == Word(keyword));
    places.map(|at| &tokens[at + 1..tokens.len().min(at + MAX_SIGNATURE)])
}

fn rust(tokens: &[Token]) -> bool {
    let tokens: Vec<Token> = tokens
        .iter()
        .copied()
        .filter(|&token| token != Newline)
        .collect();
    let has_no_body = |signature: &[Token]| {
        let is_pointer_type = signature.first() == Some(&Mark('('));
        is_pointer_type
            || collapse(signature).find(|token| matches!(token, Mark(';') | Group('{')))
                == Some(Mark(';'))
    };
    let starts_closure = |pair: &[Token]| {
        matches!(
            pair,
            [
                Mark('(' | '=' | ',' | ':' | '[' | '&') | Word("move"),
                Mark('|')
            ]
        )
    };
    after("fn", &tokens).all(has_no_body) && !tokens.windows(2).any(starts_closure)
}

fn go(tokens: &[Token]) -> bool {
    after("func", tokens).all(|rest| {
        let signature: Vec<Token> = collapse(rest)
            .take_while(|token| !matches!(token, Newline | Mark(';')))
            .collect();
        let opens_body = |pair: &[Token]| {
            pair[1] == Group('{') && !matches!(pair[0], Word("struct" | "interface"))
        };
        !signature.windows(2).any(opens_body)
    })
}

fn python(tokens: &[Token]) -> bool {
    let is_docstring = |line: &[Token]| matches!(line, [] | [Text] | [Word("r" | "u"), Text]);
    tokens.split(|&token| token == Newline).all(is_docstring)
}

/// Only types, imports of names, and exports of what was imported.
fn script(tokens: &[Token]) -> bool {
    let top: Vec<Token> = collapse(tokens).collect();
    let mut rest = &top[..];
    loop {
        rest = match rest {
            [] => return true,
            [Newline | Mark(';'), rest @ ..] => rest,
            [Word("export"), Group('{') | Mark('*'), ..]
            | [Word("export"), Word("type"), Group('{') | Mark('*'), ..]
            | [Word("import"), Word(_) | Group('{') | Mark('*'), ..] => {
                let (statement, rest) = rest.split_at(statement_length(rest));
                // `import a = require("a")`
                if statement.contains(&Mark('=')) {
                    return false;
                }
                rest
            }
            [Word("export"), Word("default"), Word("interface"), ..] => &rest[2..],
            [Word("export"), Word("type" | "interface" | "declare"), ..] => &rest[1..],
            [Word("interface"), Word(_), ..]
            | [
                Word("declare"),
                Word("global" | "module" | "namespace" | "interface" | "class" | "enum"),
                ..,
            ] => {
                let ends_body =
                    |at: &usize| rest[*at] == Group('{') && !continues(rest.get(at + 1));
                let Some(body) = (0..rest.len()).find(ends_body) else {
                    return false;
                };
                &rest[body + 1..]
            }
            [Word("type" | "declare"), Word(_), ..] => &rest[statement_length(rest)..],
            _ => return false,
        };
    }
}

/// Up to a `;`, or a line break that no operator on either side bridges.
fn statement_length(tokens: &[Token]) -> usize {
    let mut previous = [Newline; 2];
    for (at, &token) in tokens.iter().enumerate() {
        let awaits_more = matches!(
            previous,
            [
                _,
                Mark('=' | '|' | '&' | ',' | '<' | '?' | ':') | Word("extends" | "from")
            ] | [Mark('='), Mark('>')]
        );
        match token {
            Mark(';') => return at,
            Newline
                if awaits_more
                    || tokens.get(at + 1) == Some(&Newline)
                    || continues(tokens.get(at + 1)) => {}
            Newline => return at,
            _ => previous = [previous[1], token],
        }
    }
    tokens.len()
}

fn continues(next: Option<&Token>) -> bool {
    matches!(
        next,
        Some(Mark('=' | '|' | '&' | ',' | '>' | '?' | ':') | Word("extends" | "from"))
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_and_data_have_nothing_to_execute() {
        for (path, content) in [
            (
                "lib.rs",
                "//! fn a() {}\npub mod a; /* /* */ fn b() {} */ const A: &str = r#\"\" fn c() {}\"#;",
            ),
            (
                "a.rs",
                "trait A<'a> { fn a(x: [u8; 2]) -> &'a str; } struct B { f: fn(u8) } const C: u8 = 1 | b'\"';",
            ),
            (
                "a.go",
                "package a\ntype F func(int) interface{}\ntype S struct {\n\tG func()\n}\nconst C = `func() {`\n",
            ),
            (
                "a.ts",
                "import type { A } from './a'\nexport type B<T> =\n  | A\n\n  | { f(): void }\nexport {}",
            ),
            (
                "a.ts",
                "export interface A<T extends { a: 1 }>\n  extends B {\n  f: () => void\n}\ndeclare const c: 1;",
            ),
            (
                "index.js",
                "export * from './a';\nexport { b } from \"./b\"\n",
            ),
            ("a.d.ts", "export function a(): void"),
            (
                "__init__.py",
                "#!/usr/bin/env python\nr'''A package.\n\ndef a(): pass\n'''\n# a()\n",
            ),
            ("a.rb", " \n"),
            ("src/data.json", "{}"),
        ] {
            assert!(
                has_nothing_to_execute(path, content.as_bytes()),
                "{content}"
            );
        }
    }

    #[test]
    fn code_and_doubt_do_not() {
        for (path, content) in [
            (
                "a.rs",
                "trait A { fn a(); fn b<T>(x: [u8; 2])\nwhere T: Eq\n{} }",
            ),
            (
                "a.rs",
                "const Q: char = '\"'; fn a() {} const R: char = '\"';",
            ),
            ("a.rs", "static A: Lazy<u8> = Lazy::new(|| work());"),
            ("a.rs", "/* open"),
            (
                "a.go",
                "package a\nfunc (s S) A(\n\tb int,\n) interface{} {\n}\n",
            ),
            ("a.go", "package a\nvar a = []F{func() { b() }}\n"),
            ("a.ts", "type A = string\nrun()"),
            ("a.ts", "type A = B<C>\nrun()"),
            ("a.ts", "interface A {} run()"),
            ("a.ts", "import './effect'"),
            ("a.ts", "import a = require('a')"),
            ("a.ts", "export enum A { B }"),
            ("a.ts", "export const a = 1"),
            ("a.js", "type = run()"),
            ("a.py", "'''Doc.'''\nimport os"),
            ("a.py", "f'{run()}'"),
            ("a.rb", "# unknown language"),
        ] {
            assert!(
                !has_nothing_to_execute(path, content.as_bytes()),
                "{content}"
            );
        }
    }
}
