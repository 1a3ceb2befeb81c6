use super::Subject;
use crate::diagnostic::Finding;
use crate::notes::PlacedSearch;
use crate::{Entry, Target, Tree};

lint! {
    /// A `grep` or `no-grep` whose pattern is not a valid regex, or whose target is a folder.
    ///
    /// A literal `(`, `[`, `{`, `*` or `+` needs a backslash. To search a folder, write a glob such as `src/**`. `run`
    /// and `plan` refuse a PRD with an invalid pattern, whatever level this lint is given.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] it is called [grep: render( in src]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] it is called [grep: render\( in src/**]
    /// ```
    "grep-target", Strict
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for PlacedSearch {
        search,
        pattern,
        target,
        ..
    } in &subject.notes.searches
    {
        if let Some(problem) = search.pattern.problem() {
            let advice = match problem {
                _ if problem.contains("not supported") => {
                    "split it into a `grep` and a `no-grep`, or use a `shell` hint"
                }
                _ if problem.contains("limit") => {
                    "make it simpler, with smaller counts between `{` and `}`"
                }
                _ => "put a backslash before each character that is meant literally, as in `\\(`",
            };
            let finding = LINT
                .at(
                    *pattern,
                    format!("the pattern is not a valid regex: {problem}"),
                )
                .help(format!(
                    "{advice}; until then `run` and `plan` refuse this PRD"
                ));
            findings.push(Finding {
                blocks_run: true,
                ..finding
            });
        }
        let will_be_folder =
            |entry| entry == Entry::Missing && target.of(subject.text).ends_with('/');
        if let Target::File(path) = &search.target
            && let entry = subject.around.entry(path)
            && (entry == Entry::Directory || will_be_folder(entry))
        {
            let glob = if path.as_str() == "." {
                "**".to_owned()
            } else {
                format!("{path}/**")
            };
            let finding = LINT.at(
                *target,
                format!("`{path}` is a directory, so this hint cannot pass"),
            );
            findings.push(finding.help(format!(
                "name a file, or write `{glob}` to search every file in it"
            )));
        }
    }
    findings
}
