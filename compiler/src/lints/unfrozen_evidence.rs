use zurdo_grammar::shell::Command;

use super::Subject;
use super::script::{calls, commands};
use crate::diagnostic::Finding;
use crate::{Entry, Invocation, RepoPath, Tree};

lint! {
    /// A `shell` hint that runs an existing script or test file which its task may edit.
    ///
    /// An agent that cannot pass a test may change the test. Put the file in the task's `Frozen`, or in
    /// `verification.protected_paths` if no task may change it. Ignore this when changing that file is the task.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// ### Acceptance Criteria
    /// - [ ] the API answers [shell: sh tests/api.sh]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// **Frozen**: tests/api.sh
    ///
    /// ### Acceptance Criteria
    /// - [ ] the API answers [shell: sh tests/api.sh]
    /// ```
    "unfrozen-evidence", Info
}

const INTERPRETERS: [&str; 10] = [
    "sh", "bash", "zsh", "python", "python3", "node", "ruby", "perl", "php", "bats",
];

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let help = match subject.task {
        Some(_) => "add it to the task's `Frozen`, or to `verification.protected_paths`",
        None => "add it to `verification.protected_paths`",
    };
    let is_exposed = |path: &RepoPath| {
        subject.around.entry(path) == Entry::File
            && !subject.frozen().any(|frozen| frozen.covers(path.as_str()))
    };
    let mut findings = Vec::new();
    for script in &subject.scripts {
        // After a `cd`, paths no longer start at the root.
        for command in commands(&script.pipelines)
            .into_iter()
            .take_while(|command| !calls(command, "cd"))
        {
            let exposed = files_run(command)
                .into_iter()
                .filter_map(|path| RepoPath::new(&path).ok())
                .find(is_exposed);
            findings.extend(exposed.map(|path| {
                LINT.at(
                    script.place(command.span),
                    format!("the agent may edit {path}, which judges its work"),
                )
                .help(help)
            }));
        }
    }
    findings
}

fn files_run(command: &Command) -> Vec<String> {
    let Some(invocation @ Invocation { program, args }) = Invocation::of(command) else {
        return Vec::new();
    };
    let operands = args
        .iter()
        .map(|word| word.text.as_str())
        .filter(|word| !word.starts_with('-'));
    if program == "cargo" {
        let targets = args
            .array_windows()
            .filter(|[option, _]| option.text == "--test");
        targets
            .map(|[_, name]| format!("tests/{}.rs", name.text))
            .collect()
    } else if invocation.runner().is_some() {
        // pytest names a test as `file::test`.
        operands
            .filter_map(|word| word.split("::").next())
            .map(str::to_owned)
            .collect()
    } else if INTERPRETERS.contains(&program) && !invocation.has_argument(&["-c", "-e"]) {
        operands.take(1).map(str::to_owned).collect()
    } else {
        let written = command
            .words()
            .iter()
            .nth_back(args.len())
            .map(|word| word.text.clone());
        written
            .filter(|program| program.contains('/'))
            .into_iter()
            .collect()
    }
}
