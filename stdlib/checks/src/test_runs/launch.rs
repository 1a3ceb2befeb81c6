//! The programs in a shell command that may run tests, and what becomes of their output and exit code.

use zurdo_compiler::{Invocation, Runner};
use zurdo_grammar::shell::{self, Command, CommandKind, Pipeline, Separator};

/// Any other program may be a script that runs tests.
#[rustfmt::skip]
const NEVER_RUN_TESTS: &[&str] = &[
    ":", "[", "[[", "awk", "cat", "cd", "command", "cp", "cut", "diff", "echo", "exit", "export", "false", "git", "grep",
    "head", "jq", "ls", "mkdir", "mv", "printf", "rg", "rm", "sed", "set", "sleep", "sort", "tail", "tee", "test", "touch",
    "tr", "true", "wc", "which",
];
const REPORTER_OPTIONS: [&str; 4] = ["--reporter", "--reporters", "-R", "--test-reporter"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Launch {
    /// `None` for a script or a tool that may start any runner.
    pub runner: Option<Runner>,
    /// False for `cargo test --no-run`, `pytest --version` and the like.
    pub runs_tests: bool,
    /// No option replaces the summary that its dialect knows.
    pub has_usual_reporter: bool,
    /// An option leaves tests out of Node's report.
    pub is_filtered: bool,
    /// It is `npm test` or the like, which prints each script before it runs it.
    pub runs_test_script: bool,
    /// It is in such a script.
    pub is_in_script: bool,
    pub flow: Flow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Flow {
    /// If the hint exits 0, this ran and exited 0.
    pub decides: bool,
    /// Its output is neither piped nor redirected.
    pub is_seen: bool,
    /// It is piped into a program that hides its exit code.
    pub is_masked: bool,
    /// The hint looks at how it ended, as `!` and `if` do, so failing may be what is wanted.
    pub may_fail: bool,
}

pub(super) fn launches(script: &str) -> Vec<Launch> {
    launches_under(
        script,
        Flow {
            decides: true,
            is_seen: true,
            is_masked: false,
            may_fail: false,
        },
    )
}

/// The launches of a script that another program runs, whose own flow is `outer`.
pub(super) fn launches_under(script: &str, outer: Flow) -> Vec<Launch> {
    let reads_exit_code = ["$?", "${?}", "PIPESTATUS"]
        .iter()
        .any(|it| script.contains(it));
    let mut walk = Walk {
        script,
        launches: Vec::new(),
        stops_on_error: false,
        may_have_left: false,
        is_diverted: false,
    };
    walk.list(
        &shell::parse(script),
        Flow {
            may_fail: outer.may_fail || reads_exit_code,
            ..outer
        },
    );
    walk.launches
}

struct Walk<'a> {
    script: &'a str,
    launches: Vec<Launch>,
    /// After `set -e`.
    stops_on_error: bool,
    /// After an `exit` that can succeed.
    may_have_left: bool,
    /// After `exec >file`.
    is_diverted: bool,
}

impl Walk<'_> {
    fn list(&mut self, pipelines: &[Pipeline], outer: Flow) {
        let ends_chain = |pipeline: &Pipeline| {
            matches!(pipeline.separator, Separator::Then | Separator::Background)
        };
        let mut chains = pipelines.split_inclusive(ends_chain).peekable();
        while let Some(chain) = chains.next() {
            let is_background = chain
                .last()
                .is_some_and(|last| last.separator == Separator::Background);
            let leaves_on_failure = matches!(chain, [.., before, last] if before.separator == Separator::Or && fails(last, "exit"));
            let counts = !is_background && (chains.peek().is_none() || leaves_on_failure);
            // What comes before the last `|| other` may have failed, and `other` may not have run.
            let is_rescue =
                |pair: &[Pipeline]| pair[0].separator == Separator::Or && !gives_up(&pair[1]);
            let first_needed = chain.windows(2).rposition(is_rescue).map_or(0, |at| at + 2);
            for (index, pipeline) in chain.iter().enumerate() {
                let next = chain.get(index + 1);
                let is_needed = index >= first_needed
                    && (counts || self.stops_on_error && !is_background && next.is_none());
                let must_fail = pipeline.is_negated
                    || pipeline.separator == Separator::And && next.is_some_and(gives_up);
                let flow = Flow {
                    decides: outer.decides && is_needed && !must_fail && !self.may_have_left,
                    is_seen: outer.is_seen && !is_background,
                    may_fail: outer.may_fail || must_fail,
                    ..outer
                };
                self.pipeline(pipeline, flow);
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
            CommandKind::Group(body) => self.list(body, flow),
            CommandKind::Control(body) => {
                let has_condition = ["if", "while", "until"]
                    .iter()
                    .any(|it| command.span.of(self.script).starts_with(it));
                let condition_end = body
                    .iter()
                    .position(|it| it.separator == Separator::Then)
                    .filter(|_| has_condition);
                let (condition, rest) = body.split_at(condition_end.map_or(0, |at| at + 1));
                self.list(
                    condition,
                    Flow {
                        decides: false,
                        may_fail: true,
                        ..flow
                    },
                );
                self.list(
                    rest,
                    Flow {
                        decides: false,
                        ..flow
                    },
                );
            }
            CommandKind::Simple(_) => match Invocation::of(command) {
                Some(Invocation {
                    program: "exec", ..
                }) => self.is_diverted |= is_redirected,
                Some(invocation) => self.invocation(invocation, flow),
                None => {}
            },
        }
    }

    fn invocation(&mut self, invocation: Invocation, flow: Flow) {
        let Invocation { program, args } = invocation;
        let has_flag = |word: &shell::Word, flag| {
            word.text
                .strip_prefix('-')
                .is_some_and(|it| !it.starts_with('-') && it.contains(flag))
        };
        self.stops_on_error |= program == "set" && args.iter().any(|word| has_flag(word, 'e'));
        self.may_have_left |= program == "exit" && !is_failing(invocation);
        let inline_script = args.windows(2).find(|pair| has_flag(&pair[0], 'c'));
        if let Some([_, script]) =
            inline_script.filter(|_| ["sh", "bash", "dash", "zsh"].contains(&program))
        {
            self.launches.extend(launches_under(&script.text, flow));
        } else if !NEVER_RUN_TESTS.contains(&program) {
            let runner = invocation.runner();
            self.launches.push(Launch {
                runner,
                runs_tests: runner.is_none() || invocation.runs_tests(),
                has_usual_reporter: has_usual_reporter(invocation),
                is_filtered: invocation.has_argument(&[
                    "--test-name-pattern",
                    "--test-skip-pattern",
                    "--test-only",
                ]),
                runs_test_script: invocation.runs_test_script(),
                is_in_script: false,
                flow,
            });
        }
    }
}

fn has_usual_reporter(invocation: Invocation) -> bool {
    let pieces: Vec<&str> = invocation
        .args
        .iter()
        .flat_map(|word| word.text.splitn(2, '='))
        .collect();
    let has_summary = |name: &str| {
        ["default", "spec", "tap", "verbose"].contains(&name)
            || name == "dot" && invocation.runner() != Some(Runner::Node)
    };
    pieces
        .windows(2)
        .all(|pair| !REPORTER_OPTIONS.contains(&pair[0]) || has_summary(pair[1]))
        && !invocation.has_argument(&[
            "no:terminal",
            "--test-reporter-destination",
            "--tap",
            "--tap-stream",
        ])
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
