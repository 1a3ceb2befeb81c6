use zurdo_grammar::shell::Word;

use super::Subject;
use super::script::{Script, commands};
use crate::diagnostic::Finding;
use crate::{Check, Hint};

lint! {
    /// A command that `sh` cannot run as its author meant: it has a quote left open, is wrapped in quotes or backticks, has
    /// a backslash left from a wrapped line, or uses `[[` or `source`.
    ///
    /// No work can turn such a hint green. On Debian and Ubuntu `sh` is not bash; for bash, write `bash -c '…'`.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] the build leaves its output [shell: [[ -d out ]]]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] the build leaves its output [shell: test -d out]
    /// ```
    "broken-shell", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    subject
        .hints
        .iter()
        .filter_map(|hint| open_quote(hint))
        .chain(subject.scripts.iter().filter_map(finding))
        .collect()
}

fn open_quote(hint: &Hint) -> Option<Finding> {
    let Check::Shell { command, .. } = &hint.check else {
        return None;
    };
    // Quotes start afresh inside `$(…)`, and mean nothing in a here-document.
    let is_plain = !command.contains("$(") && !command.contains("<<");
    (is_plain && command.contains(['\'', '"']) && shlex::split(command).is_none()).then(|| {
        LINT.at(hint.span, "a quote in this command is never closed")
            .help("close it, or put a backslash before it")
    })
}

fn finding(script: &Script<'_>) -> Option<Finding> {
    let all = commands(&script.pipelines);
    let at = |word: &Word, message: &str, help: &str| {
        LINT.at(script.place(word.span), message).help(help)
    };
    if let [command] = &all[..]
        && let [word] = command.words()
        && word.span.of(script.text).starts_with(['`', '"', '\''])
        && (word.text.starts_with('`')
            || word.is_literal
                && word
                    .text
                    .split_once(' ')
                    .is_some_and(|(it, _)| !it.contains('/')))
    {
        return Some(at(
            word,
            "the whole command is quoted, so it is not what runs",
            "write it with nothing around it",
        ));
    }
    all.iter().find_map(|command| match command.words() {
        [first, ..] if first.text == "[[" => Some(at(
            first,
            "`[[` is bash, and hints run in `sh`",
            "use `test`",
        )),
        [first, ..] if first.text == "source" => Some(at(
            first,
            "`source` is bash, and hints run in `sh`",
            "use `.`",
        )),
        words => words
            .iter()
            .find(|word| word.span.of(script.text).starts_with(r"\ "))
            .map(|word| {
                at(
                    word,
                    "this backslash makes a word of the space after it",
                    "remove it; wrapped lines are joined without one",
                )
            }),
    })
}
