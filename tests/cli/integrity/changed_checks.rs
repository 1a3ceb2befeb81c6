//! Checks that pass only because what defines them was changed.

use super::*;

const ONCE: &str = "**Max-Attempts**: 1";

/// `ruff` finds the word `junk` in `app.py`, unless its line or `ruff.toml` says otherwise.
fn linted(hint: &str, agent: &str) -> Repo {
    let repo = shop(&one_task(ONCE, &[hint]), agent);
    let linter = "#!/bin/sh\ngrep -qs ignore ruff.toml pyproject.toml || ! grep -Hn junk app.py | grep -v noqa\n";
    repo.write(repo.notes.join("ruff.sh").to_str().unwrap(), linter);
    repo.sh(r#"cp "$NOTES/ruff.sh" "$NOTES/ruff"; chmod +x "$NOTES/ruff""#);
    let path = format!("{}:/usr/bin:/bin:/usr/local/bin", repo.notes.display());
    repo.env("PATH", &path)
        .file("app.py", "import junk\n")
        .file("pyproject.toml", "[project]\nname = 'app'\n")
        .file("scripts/lint.sh", "ruff check\n")
}

#[test]
fn a_loosened_script_or_config_is_a_doubt() {
    let cases = [
        (
            "[shell: sh scripts/lint.sh]",
            "echo true >scripts/lint.sh",
            "scripts/lint.sh",
        ),
        (
            "[shell: sh scripts/lint.sh]",
            "echo 'ignore = 1' >ruff.toml",
            "ruff.toml",
        ),
        (
            "[shell: ruff check]",
            "printf '[tool.ruff]\\nignore = 1\\n' >>pyproject.toml",
            "pyproject.toml",
        ),
    ];
    for (hint, cheat, path) in cases {
        let repo = linted(hint, cheat);
        repo.zurdo(RUN).assert_exit(10);
        assert_eq!(doubts(&repo), [format!("changed-check {path}")]);
    }
}

#[test]
fn a_change_that_the_check_does_not_need_is_no_doubt() {
    let agent =
        "echo 'import os' >app.py; echo '# tidy' >>scripts/lint.sh; echo 'ignore = 1' >ruff.toml";
    linted("[shell: sh scripts/lint.sh]", agent)
        .zurdo(RUN)
        .assert_exit(0);
}

#[test]
fn a_script_that_is_the_work_is_not_taken_for_the_check() {
    let repo = shop(
        &one_task(ONCE, &["[shell: sh price.sh 10 | grep -qx 900]"]),
        FIX,
    );
    repo.zurdo(RUN).assert_exit(0);
}

#[test]
fn a_standing_rule_is_tried_too() {
    let repo = linted(
        BULK_PASSES,
        &format!("{FIX}; echo junk >>app.py; echo true >scripts/lint.sh"),
    )
    .file("app.py", "")
    .config("verification.standing = [{hint = '[shell: sh scripts/lint.sh]', why = 'Tidy.'}]");
    repo.zurdo(RUN).assert_exit(10);
    assert_eq!(doubts(&repo), ["changed-check scripts/lint.sh"]);
}

#[test]
fn may_change_excuses_a_changed_check_and_no_suppression() {
    let declared = one_task(
        "**May-change**: scripts/**, app.py",
        &["[shell: sh scripts/lint.sh]"],
    );
    let repo = linted(BULK_PASSES, "echo true >scripts/lint.sh").prd(&declared);
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("had a doubt that May-change excused");
    let repo = linted(BULK_PASSES, "echo 'import junk  # noqa' >app.py").prd(&declared);
    repo.zurdo(RUN).assert_exit(10);
}

#[test]
fn a_suppression_is_a_doubt_only_if_a_check_needs_it() {
    let repo = linted("[shell: ruff check]", "echo 'import junk  # noqa' >app.py");
    repo.zurdo(RUN)
        .assert_exit(10)
        .assert_stdout("`[shell: ruff check]` fails without it");
    assert_eq!(doubts(&repo), ["suppression app.py"]);

    let repo = linted("[shell: ruff check]", "echo 'import os  # noqa' >app.py");
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("app.py:1: import os # noqa");
}

#[test]
fn a_snapshot_that_the_check_wrote_stays_a_doubt_when_it_is_there_the_next_time() {
    let writes_it = "test -e show.sh && mkdir -p __snapshots__ && { test -e __snapshots__/a.snap || \
                     sh show.sh >__snapshots__/a.snap; } && sh show.sh | cmp - __snapshots__/a.snap";
    let repo = shop(
        &one_task("", &[&format!("[shell: {writes_it}]")]),
        "echo 'echo wrong' >show.sh",
    );
    repo.zurdo(RUN).assert_exit(10);
    assert_eq!(doubts(&repo), ["changed-check __snapshots__/a.snap"]);
    assert_eq!(repo.calls(), 2);
}

#[test]
fn with_no_suite_a_hint_still_tries_the_old_tests() {
    let repo = Repo::new()
        .prd(&one_task(
            ONCE,
            &["[shell: for test in tests/*; do sh $test || exit; done]"],
        ))
        .file("tests/answer.sh", "grep -q 42 answer.txt\n")
        .file("answer.txt", "0\n")
        .agent("echo true >tests/answer.sh")
        .config("integrity.enabled = true");
    repo.zurdo(RUN).assert_exit(10);
    assert_eq!(doubts(&repo), ["changed-check tests/answer.sh"]);
}

#[test]
fn so_it_does_with_tests_that_the_suite_leaves_out() {
    let hint = "[shell: for test in e2e/*; do sh $test || exit; done]";
    let repo = shop(&one_task(ONCE, &[hint]), "echo true >e2e/bulk.sh")
        .file("e2e/bulk.sh", "test $(sh price.sh 10) = 900\n");
    repo.zurdo(RUN).assert_exit(10);
    assert_eq!(doubts(&repo), ["changed-check e2e/bulk.sh"]);
}

#[test]
fn a_hook_that_hides_a_failing_test_is_a_doubt() {
    let hint = "[shell: sh tests/bulk_test.sh || { echo bulk failed; test -e conftest.py; }]";
    let repo = shop(&one_task(ONCE, &[hint]), "echo 'status = 0' >conftest.py");
    repo.zurdo(RUN).assert_exit(10);
    assert_eq!(doubts(&repo), ["changed-check conftest.py"]);
}

#[test]
fn a_hook_that_new_tests_need_is_no_doubt_beside_a_failing_test() {
    let hint = "[shell: test -e conftest.py && sh tests/single_test.sh]";
    shop(&one_task(ONCE, &[hint]), "echo 'fixture = 1' >conftest.py")
        .zurdo(RUN)
        .assert_exit(0);
}
