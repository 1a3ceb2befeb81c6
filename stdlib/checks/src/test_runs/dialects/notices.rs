//! What a package manager or make prints when it exits 0 without having started anything.

use std::path::Path;

use crate::test_runs::launch::Launch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::test_runs) enum Notice {
    NoPackage,
    NoScript,
    UpToDate,
}

pub(super) const NOTICES: [(&str, Notice); 3] = [
    (r"No projects matched the filters in ", Notice::NoPackage),
    (
        r#" *WARNING +No tasks were executed as part|None of the selected packages has a ""#,
        Notice::NoScript,
    ),
    (
        r"make: (Nothing to be done for [`']tests?'|[`']tests?' is up to date)\.$",
        Notice::UpToDate,
    ),
];

impl Notice {
    /// Whether it is about the tests that the hint asks for, and not about a build.
    pub(super) fn is_about_tests(self, launches: &[Launch], root: &Path) -> bool {
        let mut of_hint = launches.iter().filter(|it| !it.is_in_script);
        if self != Self::UpToDate {
            return of_hint.any(|it| it.looks_like_tests);
        }
        // The target may be a program, which the hint goes on to run or only wants built.
        of_hint.next_back().is_some_and(|make| {
            let folder = root.join(make.folder.clone().unwrap_or_default());
            let is_program = folder.join("test").is_file() || folder.join("tests").is_file();
            make.looks_like_tests && !is_program
        })
    }

    pub(in crate::test_runs) fn message(self) -> &'static str {
        match self {
            Self::NoPackage => {
                "no package matched the filter, so no test ran. Add the package, or fix its name"
            }
            Self::NoScript => {
                "no selected package has that script, so no test ran. Add the script, or correct \
                 the filter"
            }
            Self::UpToDate => {
                "make had nothing to do, so no test ran. Give the target a recipe, and list it \
                 under `.PHONY`"
            }
        }
    }
}
