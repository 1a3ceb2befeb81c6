use super::Subject;
use super::script::Script;
use crate::Invocation;
use crate::diagnostic::Finding;
use crate::text::excerpt;

lint! {
    /// A whole command of the form `! grep …` or `! test -e …`.
    ///
    /// `!` turns every failure into a pass. `! grep` passes when its file is missing or its pattern is invalid, and
    /// `! test -e` passes for a broken link. `no-grep` and `file-absent` fail in those cases, and say what they found.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] nothing is left to do [shell: ! grep -q TODO src/lib.rs]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] nothing is left to do [no-grep: TODO in src/lib.rs]
    /// ```
    "shell-negation", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    subject.scripts.iter().filter_map(finding).collect()
}

fn finding(script: &Script<'_>) -> Option<Finding> {
    let [pipeline] = &script.pipelines[..] else {
        return None;
    };
    let [command] = &pipeline.commands[..] else {
        return None;
    };
    let Invocation { program, args } = Invocation::of(command).filter(|_| pipeline.is_negated)?;
    let words: Vec<_> = std::iter::once(program)
        .chain(args.iter().map(|word| word.text.as_str()))
        .collect();
    let (message, instead) = match &words[..] {
        ["grep" | "egrep" | "fgrep" | "rg", ..] | ["git", "grep", ..] => (
            "this also passes when a file is missing or the pattern is invalid",
            "[no-grep: REGEX in PATH]".to_owned(),
        ),
        ["test", "-e" | "-f" | "-d", path] | ["[", "-e" | "-f" | "-d", path, "]"]
            if !path.contains(['$', '`', '*']) =>
        {
            (
                "this also passes when a broken link is there",
                format!("[file-absent: {}]", excerpt(path)),
            )
        }
        _ => return None,
    };
    Some(
        LINT.at(script.whole(), message)
            .help(format!("write `{instead}`")),
    )
}
