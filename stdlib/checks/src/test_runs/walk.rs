//! The programs in a shell command that may run tests, and the flow of each.

use std::path::{Path, PathBuf};

use zurdo_compiler::Invocation;
use zurdo_grammar::shell::{self, Command, CommandKind, Pipeline, Separator};

use super::flow::Flow;
use super::launch::Launch;

/// Any other program may be a script that runs tests.
#[rustfmt::skip]
const NEVER_RUN_TESTS: &[&str] = &[
    ":", "[", "[[", "awk", "cat", "cd", "command", "cp", "cut", "diff", "echo", "exit", "export",
    "false", "git", "grep", "head", "jq", "ls", "mkdir", "mv", "printf", "rg", "rm", "sed", "set",
    "sleep", "sort", "tail", "tee", "test", "touch", "tr", "true", "wc", "which",
];

pub(super) fn launches(hint: &str) -> Vec<Launch> {
    Walk::over(hint, Flow::OF_HINT, Some(Path::new("")), false)
}

/// The launches of a script that a wrapper runs in `folder`. `outer` is the wrapper's own flow.
pub(super) fn launches_in_script(script: &str, outer: Flow, folder: Option<&Path>) -> Vec<Launch> {
    let mut launches = Walk::over(script, outer, folder, true);
    for launch in &mut launches {
        launch.is_in_script = outer.is_last_word();
    }
    launches
}

struct Walk<'a> {
    script: &'a str,
    /// It is a file of the project, and not the hint itself.
    is_of_project: bool,
    launches: Vec<Launch>,
    /// After each `cd` so far.
    folder: Option<PathBuf>,
    /// After `set -e`.
    stops_on_error: bool,
    /// After an `exit` that can succeed.
    may_have_left: bool,
    /// After `exec >file`.
    is_diverted: bool,
}

impl Walk<'_> {
    fn over(script: &str, outer: Flow, folder: Option<&Path>, is_of_project: bool) -> Vec<Launch> {
        let reads_exit_code = ["$?", "${?}", "PIPESTATUS"]
            .iter()
            .any(|it| script.contains(it));
        let mut walk = Walk {
            script,
            is_of_project,
            launches: Vec::new(),
            folder: folder.map(Path::to_owned),
            stops_on_error: false,
            may_have_left: false,
            is_diverted: false,
        };
        let may_fail = outer.may_fail || reads_exit_code;
        walk.list(&shell::parse(script), Flow { may_fail, ..outer });
        walk.launches
    }

    fn list(&mut self, pipelines: &[Pipeline], outer: Flow) {
        let ends_chain = |pipeline: &Pipeline| {
            matches!(pipeline.separator, Separator::Then | Separator::Background)
        };
        let last_check = pipelines.iter().rposition(|it| !only_succeeds(it));
        let mut position = 0;
        let mut chains = pipelines.split_inclusive(ends_chain).peekable();
        while let Some(chain) = chains.next() {
            let is_background = chain
                .last()
                .is_some_and(|last| last.separator == Separator::Background);
            let leaves_on_failure = match chain {
                [.., before, last] => before.separator == Separator::Or && fails(last, "exit"),
                _ => false,
            };
            let counts = !is_background && (chains.peek().is_none() || leaves_on_failure);
            // What comes before the last `|| other` may have failed, and `other` may not have run.
            let is_rescue =
                |pair: &[Pipeline]| pair[0].separator == Separator::Or && !gives_up(&pair[1]);
            let first_needed = chain.windows(2).rposition(is_rescue).map_or(0, |at| at + 2);
            let mut is_reached = !is_background;
            for (index, pipeline) in chain.iter().enumerate() {
                let next = chain.get(index + 1);
                let is_needed = index >= first_needed
                    && (counts || self.stops_on_error && !is_background && next.is_none());
                let must_fail = pipeline.is_negated
                    || pipeline.separator == Separator::And && next.is_some_and(gives_up);
                let is_passed_over = match pipeline.separator {
                    Separator::Or => next.is_some_and(only_succeeds),
                    separator => separator == Separator::Then,
                };
                // A hint's author may run tests for what they leave behind, and check that next.
                let is_ignored = last_check == Some(position) && position + 1 < pipelines.len()
                    || self.is_of_project && is_passed_over;
                let flow = Flow {
                    decides: outer.decides && is_needed && !must_fail && !self.may_have_left,
                    is_reached: outer.is_reached && is_reached && !self.may_have_left,
                    is_seen: outer.is_seen && !is_background,
                    is_masked: outer.is_masked,
                    is_dropped: !must_fail
                        && (outer.is_dropped || outer.decides && is_ignored && !is_needed),
                    may_fail: outer.may_fail || must_fail,
                };
                self.pipeline(pipeline, flow);
                is_reached &= pipeline.separator == Separator::And && calls(pipeline, "cd");
                position += 1;
            }
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline, flow: Flow) {
        let Some((last, piped)) = pipeline.commands.split_last() else {
            return;
        };
        let is_masked = Invocation::of(last).is_some_and(|it| it.is_pass_through());
        for command in piped {
            self.command(
                command,
                Flow {
                    decides: false,
                    is_seen: false,
                    is_masked,
                    may_fail: flow.may_fail || !is_masked,
                    ..flow
                },
            );
        }
        self.command(last, flow);
    }

    fn command(&mut self, command: &Command, outer: Flow) {
        let is_redirected = command
            .redirections
            .iter()
            .any(|it| it.diverts(1) || it.diverts(2));
        let flow = Flow {
            is_seen: outer.is_seen && !is_redirected && !self.is_diverted,
            ..outer
        };
        match &command.kind {
            CommandKind::Group(body) => {
                let before = self.folder.clone();
                self.list(body, flow);
                if command.span.of(self.script).starts_with('(') {
                    self.folder = before;
                }
            }
            CommandKind::Control(body) => {
                let has_condition = ["if", "while", "until"]
                    .iter()
                    .any(|it| command.span.of(self.script).starts_with(it));
                let condition_end = body
                    .iter()
                    .position(|it| it.separator == Separator::Then)
                    .filter(|_| has_condition);
                let (condition, rest) = body.split_at(condition_end.map_or(0, |at| at + 1));
                let before = self.folder.clone();
                self.list(
                    condition,
                    Flow {
                        may_fail: true,
                        ..flow.in_branch()
                    },
                );
                self.list(rest, flow.in_branch());
                if self.folder != before {
                    self.folder = None;
                }
            }
            CommandKind::Simple(_) => match Invocation::of(command) {
                Some(Invocation {
                    program: "exec", ..
                }) => self.is_diverted |= is_redirected,
                Some(invocation) => {
                    let written = command.words().iter().nth_back(invocation.args.len());
                    self.invocation(invocation, written.map_or("", |it| &it.text), flow);
                }
                None => {}
            },
        }
    }

    /// `path` is the program as it is written.
    fn invocation(&mut self, invocation: Invocation, path: &str, flow: Flow) {
        let Invocation { program, args } = invocation;
        let has_flag = |word: &shell::Word, flag| {
            word.text
                .strip_prefix('-')
                .is_some_and(|it| !it.starts_with('-') && it.contains(flag))
        };
        self.stops_on_error |= program == "set" && args.iter().any(|word| has_flag(word, 'e'));
        self.may_have_left |= program == "exit" && !is_failing(invocation);
        if ["cd", "pushd", "popd"].contains(&program) {
            let target = args.last().filter(|it| it.is_literal && it.text != "-");
            self.folder = self
                .folder
                .take()
                .zip(target)
                .map(|(from, to)| from.join(&to.text));
        }
        let folder = self.folder.as_deref();
        let inline_script = args.windows(2).find(|pair| has_flag(&pair[0], 'c'));
        if let Some([_, script]) =
            inline_script.filter(|_| ["sh", "bash", "dash", "zsh"].contains(&program))
        {
            self.launches
                .extend(Walk::over(&script.text, flow, folder, self.is_of_project));
        } else if !NEVER_RUN_TESTS.contains(&program) || path.starts_with("./") {
            self.launches
                .push(Launch::of(invocation, path, folder, flow));
        }
    }
}

fn calls(pipeline: &Pipeline, program: &str) -> bool {
    let invocation = pipeline.commands.first().and_then(Invocation::of);
    invocation.is_some_and(|it| it.program == program)
}

/// Whether it checks nothing, as `true`, `echo done` and `exit 0` do not.
fn only_succeeds(pipeline: &Pipeline) -> bool {
    let [command] = &pipeline.commands[..] else {
        return false;
    };
    if let CommandKind::Group(body) = &command.kind {
        return body.iter().all(only_succeeds);
    }
    let succeeds = |Invocation { program, args }| match program {
        "exit" => args.first().is_some_and(|code| code.text == "0"),
        _ => ["true", ":", "echo", "printf"].contains(&program),
    };
    !pipeline.is_negated && Invocation::of(command).is_some_and(succeeds)
}

fn gives_up(pipeline: &Pipeline) -> bool {
    fails(pipeline, "exit") || fails(pipeline, "false")
}

/// Whether `pipeline` is, or is a group that ends in, a call of `program` that cannot succeed.
fn fails(pipeline: &Pipeline, program: &str) -> bool {
    let [command] = &pipeline.commands[..] else {
        return false;
    };
    match &command.kind {
        CommandKind::Group(body) => body.last().is_some_and(|last| fails(last, program)),
        _ => Invocation::of(command).is_some_and(|it| it.program == program && is_failing(it)),
    }
}

fn is_failing(invocation: Invocation) -> bool {
    invocation.program == "false"
        || invocation
            .args
            .first()
            .is_some_and(|code| code.is_literal && code.text != "0")
}
