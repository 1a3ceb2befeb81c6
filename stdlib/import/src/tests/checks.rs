use crate::checks::of_criterion;
use crate::draft::Check;

fn checks(text: &str) -> String {
    let name = |check: &Check| match check {
        Check::Command(command) => format!("$ {command}"),
        Check::FileExists(path) => format!("file {path}"),
        Check::Manual => "manual".to_owned(),
    };
    let names: Vec<String> = of_criterion(text).checks.iter().map(name).collect();
    names.join("; ")
}

#[test]
fn a_check_that_the_plan_states_becomes_a_hint() {
    for (text, expected) in [
        (
            "Run `make test` and `make lint`",
            "$ make test; $ make lint",
        ),
        ("`npm run build` succeeds", "$ npm run build"),
        ("npm run typecheck passes", "$ npm run typecheck"),
        ("Tests pass (cargo test -p oar)", "$ cargo test -p oar"),
        (
            "Both build successfully: go build ./a and go build ./b",
            "$ go build ./a; $ go build ./b",
        ),
        ("Run `pytest` with no failures", "$ pytest"),
        ("Verify it passes: `pytest` in api/", "$ cd api && pytest"),
        (
            "Verify npm run lint passes in web/",
            "$ cd web && npm run lint",
        ),
        ("Run `pytest api/` in api/", "$ pytest api/"),
        ("Run npm test to verify the oars", "$ npm test"),
        (
            "Verify oars with pytest -k \"a and b\"",
            "$ pytest -k \"a and b\"",
        ),
        (
            "Run the gates: cargo check, cargo test",
            "$ cargo check; $ cargo test",
        ),
        ("Create OARS.md in repository root", "file OARS.md; manual"),
        ("Create `src/oar.rs`", "file src/oar.rs"),
        (
            "Create `Oar.java` in `src/boat/` with a blade",
            "file src/boat/Oar.java; manual",
        ),
    ] {
        assert_eq!(checks(text), expected, "{text}");
    }
}

#[test]
fn no_check_is_invented() {
    for text in [
        "Typecheck passes",
        "make sure the build passes",
        "cargo build succeeds for the oar crate only",
        "Run `npm test` and see it fail",
        "Run `npm install`",
        "Run `npm run dev` and verify the page",
        "Run `npm run test:watch`",
        "Run `pytest <file>`",
        "Run the oar tests with care",
        "Run `pytest $OAR_TESTS`",
        "Run `pytest | tail`",
        "Run `make test || true`",
        "Run `make lint` if it is installed",
        "Add `cargo test` so that CI passes",
        "`make check` exits 2 on a bad file",
        "Create `oar.rs`",
        "Create read/write access",
        "Create `../oar.rs`",
        "Create `/etc/oar.conf`",
        "Create a model in src/[entity].py",
    ] {
        assert_eq!(checks(text), "manual", "{text}");
    }
}

#[test]
fn a_command_that_changes_things_or_cannot_fail_is_no_check() {
    let hint = |command: &str| {
        let plan = format!(
            "# Oars\n\n### Task 1: Row\n\nRun: `{command}`\nExpected: it passes, and\nso do all.\n"
        );
        let imported = super::import(&super::source(&plan), true).unwrap();
        assert!(
            imported.prd.contains("it passes, and so do all. ["),
            "{}",
            imported.prd
        );
        let hint = imported.prd.split_once("[shell: ")?.1;
        Some(hint.split_once("]\n")?.0.to_owned())
    };
    for command in [
        "git rebase origin/main",
        "git status",
        "git pull && make test",
        "npm --prefix web ci && npm test",
        "gh pr merge",
        "make test > results.txt",
        "make test; echo done",
        "ROOT=$OTHER make test",
    ] {
        assert_eq!(hint(command), None, "{command}");
    }
    assert_eq!(hint("git diff --check").unwrap(), "git diff --check");
    assert_eq!(hint("make test 2>&1 | tail -20").unwrap(), "make test");
}
