//! `zurdo explain`

use crate::support::Repo;

#[test]
fn lints_and_errors_are_explained_with_examples() {
    let repo = Repo::new();
    let ran = repo
        .zurdo("explain vacuous-shell")
        .assert_exit(0)
        .assert_stdout("error with `--strict`");
    ran.assert_stdout("\n\nWrong:\n\n    - [ ] it greets")
        .assert_stdout("\n\nRight:\n\n    - [ ]")
        .assert_never("```");
    repo.zurdo("explain Dependency-Cycle")
        .assert_exit(0)
        .assert_stdout("wait for each other");
    repo.zurdo("explain")
        .assert_exit(0)
        .assert_stdout("\nmasked-exit  ")
        .assert_stdout("\nno-tasks  ");
    repo.zurdo("explain vacuos-shell")
        .assert_exit(2)
        .assert_stderr("did you mean `vacuous-shell`?");
}
