use zurdo_grammar::shell::Command;

use super::Subject;
use super::script::{commands, runs_tests};
use crate::diagnostic::Finding;

lint! {
    /// A test runner whose output is sent to `/dev/null`.
    ///
    /// Most runners exit 0 when they find no test. zurdo reads their output to tell, and shows it to the agent when a test
    /// fails. Without it neither is possible.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] it parses [shell: cargo test parse >/dev/null]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] it parses [shell: cargo test parse]
    /// ```
    "discarded-evidence", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for script in subject
        .scripts
        .iter()
        .filter(|script| script.text.contains("/dev/null"))
    {
        let finding = |command: &Command| {
            let stdout = command
                .redirections
                .iter()
                .rfind(|redirection| redirection.diverts(1))?;
            (stdout.target == "/dev/null" && runs_tests(command)).then(|| {
                LINT.at(
                    script.place(stdout.span),
                    "this hides whether any test ran, and why one failed",
                )
                .help("remove the redirection; zurdo shows the output only on a failure")
            })
        };
        findings.extend(commands(&script.pipelines).into_iter().filter_map(finding));
    }
    findings
}
