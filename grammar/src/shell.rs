//! A shell command as words and operators. It is read to be judged, never to be run.

use pest::Parser;

use crate::Span;

mod parser {
    #[derive(pest_derive::Parser)]
    #[grammar = "shell.pest"]
    pub(super) struct ShellParser;
}

use parser::Rule;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// Commands joined by `|`, or just one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    /// Without the separator.
    pub span: Span,
    /// It starts with `!`.
    pub is_negated: bool,
    /// It follows `if` or `elif`, so its status only picks a branch.
    pub is_condition: bool,
    /// At least one.
    pub commands: Vec<Command>,
    /// What follows it.
    pub separator: Separator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// `&&`
    And,
    /// `||`
    Or,
    /// `&`
    Background,
    /// `;`, a line break or the end.
    Then,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub span: Span,
    pub kind: CommandKind,
    pub redirections: Vec<Redirection>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommandKind {
    /// Assignments, a program and its arguments.
    Simple(Vec<Word>),
    /// `( … )` or `{ …; }`
    Group(Vec<Pipeline>),
    /// All that is inside an `if`, a loop, a `case` or a function. Any of it may not run.
    Control(Vec<Pipeline>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub span: Span,
    /// Without quotes and escapes. Expansions stay as written.
    pub text: String,
    /// It has no expansion, so the program gets `text`, globs aside.
    pub is_literal: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirection {
    pub span: Span,
    /// As written, else 0 for input and 1 for output.
    pub descriptor: u32,
    /// Such as `>`, `>>`, `>&`, `&>` or `<`.
    pub operator: String,
    /// The text of the word after it.
    pub target: String,
}

impl Command {
    /// Empty for a compound command.
    pub fn words(&self) -> &[Word] {
        if let CommandKind::Simple(words) = &self.kind {
            words
        } else {
            &[]
        }
    }
}

impl Redirection {
    /// Whether it sends the output on `descriptor` to a file, which `2>&1` does not.
    pub fn diverts(&self, descriptor: u32) -> bool {
        let is_own_stream = ["/dev/stdout", "/dev/stderr"].contains(&self.target.as_str());
        match self.operator.as_str() {
            _ if is_own_stream => false,
            "&>" | "&>>" => descriptor == 1 || descriptor == 2,
            ">&" => descriptor == self.descriptor && !["1", "2"].contains(&self.target.as_str()),
            operator => descriptor == self.descriptor && operator.starts_with('>'),
        }
    }
}

/// The pipelines of `script`, with spans in it. What the shell would refuse is read as far as it makes sense.
pub fn parse(script: &str) -> Vec<Pipeline> {
    parser::ShellParser::parse(Rule::script, script)
        .map(pipelines)
        .unwrap_or_default()
}

fn span(pair: &Pair) -> Span {
    Span::new(pair.as_span().start(), pair.as_span().end())
}

fn pipelines<'a>(pairs: impl Iterator<Item = Pair<'a>>) -> Vec<Pipeline> {
    let inside = |pair: Pair<'a>| match pair.as_rule() {
        Rule::pipeline => vec![pipeline(pair)],
        Rule::question => pipelines(pair.into_inner())
            .into_iter()
            .map(|it| Pipeline {
                is_condition: true,
                ..it
            })
            .collect(),
        Rule::command | Rule::group | Rule::control => pipelines(pair.into_inner()),
        _ => Vec::new(),
    };
    pairs.flat_map(inside).collect()
}

fn pipeline(pair: Pair) -> Pipeline {
    let mut pipeline = Pipeline {
        span: span(&pair),
        is_negated: false,
        is_condition: false,
        commands: Vec::new(),
        separator: Separator::Then,
    };
    for part in pair.into_inner() {
        match part.as_rule() {
            Rule::negation => pipeline.is_negated = true,
            Rule::command => {
                pipeline.span.end = span(&part).end;
                pipeline.commands.push(command(part));
            }
            Rule::and => pipeline.separator = Separator::And,
            Rule::or => pipeline.separator = Separator::Or,
            Rule::background => pipeline.separator = Separator::Background,
            _ => {}
        }
    }
    pipeline
}

fn command(pair: Pair) -> Command {
    let span = span(&pair);
    let (mut words, mut compound, mut redirections) = (Vec::new(), None, Vec::new());
    for part in pair.into_inner() {
        match part.as_rule() {
            Rule::group => compound = Some(CommandKind::Group(pipelines(part.into_inner()))),
            Rule::control => compound = Some(CommandKind::Control(pipelines(part.into_inner()))),
            Rule::redirection => redirections.push(redirection(part)),
            _ => words.push(word(part)),
        }
    }
    Command {
        span,
        kind: compound.unwrap_or(CommandKind::Simple(words)),
        redirections,
    }
}

fn redirection(pair: Pair) -> Redirection {
    let span = span(&pair);
    let (mut descriptor, mut operator, mut target) = (None, "", String::new());
    for part in pair.into_inner() {
        match part.as_rule() {
            Rule::descriptor => descriptor = part.as_str().parse().ok(),
            Rule::operator => operator = part.as_str(),
            _ => target = word(part).text,
        }
    }
    let descriptor = descriptor.unwrap_or(u32::from(!operator.starts_with('<')));
    Redirection {
        span,
        descriptor,
        operator: operator.to_owned(),
        target,
    }
}

fn word(pair: Pair) -> Word {
    let mut word = Word {
        span: span(&pair),
        text: String::new(),
        is_literal: true,
    };
    for part in pair.into_inner() {
        word.text.push_str(part.as_str());
        if matches!(
            part.as_rule(),
            Rule::arithmetic | Rule::substitution | Rule::backticks | Rule::variable
        ) {
            word.is_literal = false;
        }
    }
    word
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Words in brackets, groups in parentheses and control structures in angle brackets.
    fn shape(pipelines: &[Pipeline]) -> String {
        let command = |command: &Command| {
            let body = match &command.kind {
                CommandKind::Simple(words) => words
                    .iter()
                    .map(|word| format!("[{}]", word.text))
                    .collect(),
                CommandKind::Group(body) => format!("({})", shape(body)),
                CommandKind::Control(body) => format!("<{}>", shape(body)),
            };
            let redirections = command.redirections.iter();
            redirections.fold(body, |text, it| {
                format!("{text} {}{}{}", it.descriptor, it.operator, it.target)
            })
        };
        let pipeline = |pipeline: &Pipeline| {
            let commands: Vec<_> = pipeline.commands.iter().map(command).collect();
            let separator = ["&&", "||", "&", ";"][pipeline.separator as usize];
            format!(
                "{}{}{separator}",
                if pipeline.is_negated { "!" } else { "" },
                commands.join("|")
            )
        };
        pipelines.iter().map(pipeline).collect()
    }

    #[test]
    fn operators_count_only_outside_quotes() {
        for (script, expected) in [
            (
                r#"grep -q 'a || true' "b | \"c\" \d" e\ f ''"#,
                r#"[grep][-q][a || true][b | "c" \d][e f][];"#,
            ),
            (
                "! a 2>&1|b -n2 >>log&&c <in||d & e # f | g",
                "![a] 2>&1|[b][-n2] 1>>log&&[c] 0<in||[d]&[e];",
            ),
            (
                "(cd a && b) | { c; d; } >x",
                "([cd][a]&&[b];)|([c];[d];) 1>x;",
            ),
            (
                "if a; then b | c; else d done; fi && e",
                "<[a];[b]|[c];[d][done];>&&[e];",
            ),
            ("for x in a b; do c; done; iffy", "<[c];>;[iffy];"),
            ("case $x in a|b) c;; *) d;; esac; e", "<[c];[d];>;[e];"),
            ("f() { a; }; f\n\nb \\\n c#d", "<[a];>;[f];[b][c#d];"),
            (
                "test \"$(a \")\" | b)\" = $((1|(2))) `c|d`",
                "[test][$(a \")\" | b)][=][$((1|(2)))][`c|d`];",
            ),
            ("a ) b 'open | c", "[a];[b][open | c];"),
        ] {
            assert_eq!(shape(&parse(script)), expected, "{script}");
        }
    }

    #[test]
    fn only_what_follows_if_or_elif_is_a_condition() {
        let script = "if a && b; then c; elif d; then e; else f; fi";
        let CommandKind::Control(body) = &parse(script)[0].commands[0].kind else {
            panic!("not an `if`")
        };
        let conditions: Vec<_> = body
            .iter()
            .filter(|it| it.is_condition)
            .map(|it| it.span.of(script))
            .collect();
        assert_eq!((conditions, body.len()), (vec!["a", "b", "d"], 6));
    }

    #[test]
    fn a_word_knows_its_place_and_its_expansions() {
        let script = "é 'a b' \"x$(b | c)\" $? ;";
        let pipeline = &parse(script)[0];
        assert_eq!(
            pipeline.span.of(script),
            script.trim_end_matches([' ', ';'])
        );
        let words = pipeline.commands[0].words();
        let seen: Vec<_> = words
            .iter()
            .map(|word| (word.span.of(script), word.is_literal))
            .collect();
        assert_eq!(
            seen,
            [
                ("é", true),
                ("'a b'", true),
                ("\"x$(b | c)\"", false),
                ("$?", false)
            ]
        );
    }

    #[test]
    fn joining_the_streams_diverts_neither() {
        let diverted =
            |script| [1, 2].map(|fd| parse(script)[0].commands[0].redirections[0].diverts(fd));
        assert_eq!(
            ["a 2>&1", "a >&2", "a <x", "a >/dev/stderr"].map(diverted),
            [[false; 2]; 4]
        );
        assert_eq!(
            ["a >x", "a 2>>x", "a &>x"].map(diverted),
            [[true, false], [false, true], [true, true]]
        );
    }

    #[test]
    fn deep_nesting_neither_overflows_nor_hangs() {
        for opener in [
            "(",
            "{ ",
            "$(",
            "\"$(",
            "if ",
            "for $(",
            "case $(",
            "case a in b) ",
            "f()",
            "a | (",
            "! (",
            ">$(",
        ] {
            assert!(
                !parse(&format!("a; {}", opener.repeat(2000))).is_empty(),
                "{opener}"
            );
        }
    }

    #[rustfmt::skip]
    const FRAGMENTS: &[&str] = &[
        "a", "é", " ", "\n", "\\", "'", "\"", "`", "$", "(", ")", "{ ", "}", "|", "&", ";", "<", ">", "2", "!", "#", "if ",
        "then ", "fi", "for ", "do ", "done", "case ", "esac",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn junk_never_hides_what_came_before_it(fragments in prop::collection::vec(select(FRAGMENTS), 0..60)) {
            let script = format!("first; {}", fragments.concat());
            let pipelines = parse(&script);
            prop_assert_eq!(pipelines[0].span.of(&script), "first");
            prop_assert!(pipelines.iter().all(|it| !it.commands.is_empty() && script.get(it.span.range()).is_some()));
        }
    }
}
