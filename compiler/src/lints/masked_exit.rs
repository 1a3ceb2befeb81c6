use zurdo_grammar::shell::{Command, CommandKind, Pipeline, Separator};

use super::Subject;
use super::script::{
    Script, always_succeeds, calls, commands, lists, may_exit, runs_tests, statements, uses_file,
};
use super::vacuous_shell::is_vacuous;
use crate::diagnostic::Finding;
use crate::text::excerpt;
use crate::{Invocation, Span};

lint! {
    /// A command whose failure cannot reach zurdo: it is followed by `|| true`, `; true` or `&`, or it is a test runner piped
    /// into a filter such as `tail`, `tee`, `sed` or `grep -v`.
    ///
    /// A shell reports only the status of the last command that it ran. `|| true` on a step that prepares the check is fine.
    /// There is no need to shorten output, since zurdo keeps only its end. `&>` counts as `&`, which is how the `sh` of
    /// Debian and Ubuntu reads it.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] the tests pass [shell: cargo test | tail -5]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] the tests pass [shell: cargo test]
    /// ```
    "masked-exit", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for script in subject
        .scripts
        .iter()
        .filter(|script| script.text.contains(['|', ';', '&', '\n']) && !is_vacuous(script))
    {
        let lists = lists(&script.pipelines);
        let mut masks: Vec<Span> = lists
            .iter()
            .flat_map(|list| list.array_windows())
            .filter_map(excused_tests)
            .collect();
        // The script may then end with a failure before it gets to its last command.
        if !commands(&script.pipelines)
            .into_iter()
            .any(|it| may_exit(it) || is_set_errexit(it))
        {
            masks.extend(final_mask(&script.pipelines).filter(|mask| !masks.contains(mask)));
            findings.extend(left_running(script));
        }
        findings.extend(masks.into_iter().map(|mask| {
            LINT.at(
                script.place(mask.trimmed(script.text)),
                "this makes the command succeed even when the check before it fails",
            )
            .help("remove it, and end with the check")
        }));
        findings.extend(
            commands(&script.pipelines)
                .into_iter()
                .filter_map(|it| bash_redirection(script, it)),
        );
        findings.extend(
            lists
                .into_iter()
                .flatten()
                .filter_map(|pipeline| piped_tests(script, pipeline)),
        );
    }
    findings
}

/// The `|| true` or `; true` that decides the status of `list`.
fn final_mask(list: &[Pipeline]) -> Option<Span> {
    let last = statements(list).next_back()?;
    match last {
        [.., before, end] if before.separator == Separator::Or && always_succeeds(end) => {
            Some(from_operator(before, end))
        }
        _ if last.iter().all(always_succeeds) => Some(from_operator(
            list[..list.len() - last.len()].last()?,
            last.last()?,
        )),
        [
            Pipeline {
                is_negated: false,
                commands,
                ..
            },
        ] => match &commands[..] {
            [
                Command {
                    kind: CommandKind::Group(body),
                    ..
                },
            ] => final_mask(body),
            _ => None,
        },
        _ => None,
    }
}

fn from_operator(before: &Pipeline, end: &Pipeline) -> Span {
    Span::new(before.span.end, end.span.end)
}

fn is_set_errexit(command: &Command) -> bool {
    let is_errexit =
        |option: &str| option == "errexit" || option.starts_with('-') && option.contains('e');
    calls(command, "set") && command.words().iter().any(|word| is_errexit(&word.text))
}

/// A `|| true` straight after a test runner hides a failure wherever it stands.
fn excused_tests([tests, next]: &[Pipeline; 2]) -> Option<Span> {
    // Output that is saved or piped may be judged by a later command.
    let is_unjudged = matches!(&tests.commands[..], [only] if !uses_file(only) && runs_tests(only));
    (tests.separator == Separator::Or && is_unjudged && always_succeeds(next))
        .then(|| from_operator(tests, next))
}

fn left_running(script: &Script<'_>) -> Option<Finding> {
    let last = script
        .pipelines
        .last()
        .filter(|last| last.separator == Separator::Background)?;
    let finding = LINT.at(
        script.place(last.span),
        "this runs in the background, so its failure is never seen",
    );
    Some(finding.help("remove the final `&`; a server that hints need belongs in `Services`"))
}

fn bash_redirection(script: &Script<'_>, command: &Command) -> Option<Finding> {
    let both = command
        .redirections
        .iter()
        .find(|redirection| redirection.operator.starts_with('&'))?;
    // That is `discarded-evidence`, whose advice mends both.
    if both.target == "/dev/null" && runs_tests(command) {
        return None;
    }
    let message =
        "where `sh` is not bash, this puts the command in the background and ignores its failure";
    let help = format!(
        "write `{}{} 2>&1`",
        &both.operator[1..],
        excerpt(&both.target)
    );
    Some(LINT.at(script.place(both.span), message).help(help))
}

fn piped_tests(script: &Script<'_>, pipeline: &Pipeline) -> Option<Finding> {
    let (last, earlier) = pipeline.commands.split_last()?;
    let filter = Invocation::of(last)
        .filter(Invocation::is_pass_through)?
        .program;
    (earlier.iter().any(runs_tests) && !script.text.contains("pipefail")).then(|| {
        LINT.at(
            script.place(last.span),
            format!("the status of this pipe is that of `{filter}`, not of the tests"),
        )
        .help("remove the pipe; zurdo keeps the end of the output itself")
    })
}
