//! A shell hint's command as words and operators, and the questions that the shell lints share.

use zurdo_grammar::shell::{self, Command, CommandKind, Pipeline, Separator, Word};

use crate::runner::is_assignment;
use crate::{Check, Hint, Invocation, Span};

pub(super) struct Script<'a> {
    pub(super) text: &'a str,
    pub(super) pipelines: Vec<Pipeline>,
    hint: Span,
    /// Where `text` lies in the file. `None` if it is wrapped over lines or has TOML escapes.
    offset: Option<usize>,
}

impl<'a> Script<'a> {
    /// `None` also for a quote left open, which fails by itself, and for a here-document, whose text is no commands.
    pub(super) fn new(file: &str, hint: &'a Hint) -> Option<Self> {
        let Check::Shell { command, .. } = &hint.check else {
            return None;
        };
        if command.contains("<<") && command.contains('\n')
            || command.contains(['\'', '"']) && shlex::split(command).is_none()
        {
            return None;
        }
        let written = hint.span.of(file);
        let colon = written.find([':', '：']).unwrap_or(0);
        let offset = written[colon..]
            .match_indices(command.as_str())
            .map(|(at, _)| at)
            .find(|&at| at > 0);
        let offset = offset.map(|at| hint.span.start + colon + at);
        Some(Self {
            text: command,
            pipelines: shell::parse(command),
            hint: hint.span,
            offset,
        })
    }

    /// Where a part of the command lies in the file, or failing that the whole hint.
    pub(super) fn place(&self, span: Span) -> Span {
        self.offset.map_or(self.hint, |offset| span.shifted(offset))
    }

    pub(super) fn whole(&self) -> Span {
        self.place(Span::new(0, self.text.len()))
    }
}

/// The runs of pipelines that `&&` and `||` join.
pub(super) fn statements(list: &[Pipeline]) -> impl DoubleEndedIterator<Item = &[Pipeline]> {
    list.split_inclusive(|pipeline| !matches!(pipeline.separator, Separator::And | Separator::Or))
}

/// `list`, and the lists in its groups, branches and loops.
pub(super) fn lists(list: &[Pipeline]) -> Vec<&[Pipeline]> {
    let inner = list
        .iter()
        .flat_map(|pipeline| &pipeline.commands)
        .map(body)
        .filter(|body| !body.is_empty());
    std::iter::once(list).chain(inner.flat_map(lists)).collect()
}

/// At any depth, in the order written.
pub(crate) fn commands(list: &[Pipeline]) -> Vec<&Command> {
    let own = list.iter().flat_map(|pipeline| &pipeline.commands);
    own.flat_map(|command| std::iter::once(command).chain(commands(body(command))))
        .collect()
}

fn body(command: &Command) -> &[Pipeline] {
    match &command.kind {
        CommandKind::Simple(_) => &[],
        CommandKind::Group(body) | CommandKind::Control(body) => body,
    }
}

pub(super) fn calls(command: &Command, program: &str) -> bool {
    command
        .words()
        .first()
        .is_some_and(|word| word.text == program)
}

pub(super) fn runs_tests(command: &Command) -> bool {
    Invocation::of(command).is_some_and(|it| it.looks_like_tests())
        || body(command)
            .iter()
            .flat_map(|pipeline| &pipeline.commands)
            .any(runs_tests)
}

pub(super) fn always_succeeds(pipeline: &Pipeline) -> bool {
    let succeeds = |command: &Command| match &command.kind {
        CommandKind::Simple(words) => {
            let is_trivial = match &plain_words(words)[..] {
                // Only assignments, whose status is that of their `$(…)`.
                [] => words.iter().all(|word| word.is_literal),
                ["exit", ..] => !may_exit(command),
                // With no process named, it ignores how they ended.
                ["wait"] => true,
                [program, ..] => matches!(*program, "true" | ":" | "echo" | "printf"),
            };
            // `${NAME:?}` ends the shell if NAME is not set.
            is_trivial
                && !words
                    .iter()
                    .any(|word| word.text.contains("${") && word.text.contains('?'))
        }
        CommandKind::Group(body) => body.iter().all(always_succeeds),
        CommandKind::Control(body) => {
            let (conditions, branches): (Vec<_>, Vec<_>) =
                body.iter().partition(|it| it.is_condition);
            let may_end_early = || commands(body).into_iter().any(may_exit);
            !conditions.is_empty() && branches.into_iter().all(always_succeeds) && !may_end_early()
        }
    };
    !pipeline.is_negated
        && pipeline
            .commands
            .iter()
            .all(|command| succeeds(command) && !uses_file(command))
}

/// The words from the program on, without the assignments, `env`, `command` or `/bin/` before it.
fn plain_words(words: &[Word]) -> Vec<&str> {
    let texts = words.iter().map(|word| {
        word.text
            .trim_start_matches("/usr")
            .trim_start_matches("/bin/")
    });
    texts
        .skip_while(|word| is_assignment(word) || matches!(*word, "env" | "command"))
        .collect()
}

/// Whether it has a redirection that is not to `/dev/null` or another stream.
pub(super) fn uses_file(command: &Command) -> bool {
    command
        .redirections
        .iter()
        .any(|it| !it.operator.ends_with('&') && !it.target.starts_with("/dev/"))
}

/// Whether it can end the shell with a failure.
pub(super) fn may_exit(command: &Command) -> bool {
    calls(command, "exec")
        || calls(command, "exit")
            && command
                .words()
                .get(1)
                .is_none_or(|status| status.text != "0")
}
