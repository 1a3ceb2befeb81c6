use super::Subject;
use super::script::commands;
use crate::diagnostic::Finding;
use crate::{Invocation, Runner};

lint! {
    /// `go test` without `-count`.
    ///
    /// Go can answer from its cache without running a test, although something that the test depends on, such as a server or
    /// a database, has changed. `-count=1` turns the cache off.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] it stores links [shell: go test ./store/]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] it stores links [shell: go test -count=1 ./store/]
    /// ```
    "cached-verification", Warn
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for script in subject
        .scripts
        .iter()
        .filter(|script| script.text.contains("go"))
    {
        let mut is_cache_off = false;
        for command in commands(&script.pipelines) {
            is_cache_off |= command
                .words()
                .iter()
                .any(|word| word.text.starts_with("GOFLAGS=") && word.text.contains("-count"));
            let Some(go) = Invocation::of(command).filter(|it| it.program == "go") else {
                continue;
            };
            is_cache_off |=
                go.has_argument(&["clean"]) && go.has_argument(&["-testcache", "-cache"]);
            let is_counted = is_cache_off || go.has_argument(&["-count", "--count", "-test.count"]);
            if go.runner() == Some(Runner::Go) && go.runs_tests() && !is_counted {
                let finding = LINT.at(
                    script.place(command.span),
                    "`go test` may answer from its cache, and run nothing",
                );
                findings.push(finding.help("add `-count=1`"));
            }
        }
    }
    findings
}
