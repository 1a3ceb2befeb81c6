use zurdo_grammar::shell::Command;

use super::Subject;
use super::script::commands;
use crate::Invocation;
use crate::diagnostic::Finding;

lint! {
    /// A test runner whose results zurdo cannot read.
    ///
    /// Most runners exit 0 when they select no test, or skip them all. zurdo catches that for the
    /// runners that it knows, and has only the exit code of any other. Have the hint look for a
    /// count of passed tests too. If the runner fails by itself when no test ran, allow this lint.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] it adds tax [shell: dotnet test --filter Tax]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] it adds tax [shell: dotnet test --filter Tax >log && grep -E 'Passed: +[1-9]' log]
    /// ```
    "unknown-runner", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for script in &subject.scripts {
        // From the end, since a search can only judge the runs before it.
        for command in commands(&script.pipelines).into_iter().rev() {
            if is_search(command) {
                break;
            }
            let Some(runner) = Invocation::of(command).filter(Invocation::runs_unknown_runner)
            else {
                continue;
            };
            let message = format!(
                "zurdo does not know the test runner `{}`, so this passes even if no test ran",
                runner.program
            );
            let finding = LINT.at(script.place(command.span), message);
            findings.push(finding.help("save its output, and `grep` that for a count of passes"));
        }
    }
    findings
}

fn is_search(command: &Command) -> bool {
    Invocation::of(command).is_some_and(|it| {
        ["grep", "rg", "awk", "jq"].contains(&it.program) && !it.is_pass_through()
    })
}
