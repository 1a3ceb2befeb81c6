//! Runners behind make, package managers and scripts, and runners that zurdo does not know.

use std::thread::sleep;
use std::time::Duration;

use super::{EMPTY, INCOMPLETE, MASKED, PASS, Stage, expected, files_in};
use crate::support::{Repo, one_task, pluck};

/// Plays each capture among the files of its sample.
fn assert_samples(fixture: &str) {
    let stage = Stage::with(&[fixture]);
    let mut wrong = Vec::new();
    for (index, capture) in stage.captures.iter().enumerate() {
        if !capture.files.is_null() {
            stage.repo.sh("rm -rf ./* .mocharc*");
        }
        for (path, content) in files_in(&capture.files) {
            stage.repo.write(path, content);
        }
        if stage.repo.has("target") || stage.repo.has("build") {
            // The reports of the last capture must be older than this one's start.
            sleep(Duration::from_millis(50));
        }
        let hint = format!(
            "[shell: export HINT={index} PLAY={}; {}]",
            capture.name, capture.command
        );
        stage.repo.write("prd.md", one_task("", &[&hint]));
        let checked = stage.repo.zurdo("check prd.md --format json").json();
        let result = &checked["data"]["tasks"][0]["criteria_results"][0];
        let reason = result["failure_reason"].as_str().unwrap_or_default();
        if result["hint"].is_null() || reason != expected(capture) {
            wrong.push(format!("{}: {result}", capture.name));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn make_package_managers_and_scripts() {
    assert_samples("wrappers");
}

#[test]
fn maven_and_gradle_are_judged_by_their_reports_too() {
    assert_samples("maven");
    assert_samples("gradle");
}

#[test]
fn a_hint_that_throws_the_exit_code_away_is_red() {
    Stage::with(&["pytest", "playwright"]).assert_reasons(&[
        ("pytest/fail/quiet", "pytest -q || true", MASKED),
        ("pytest/fail/quiet", "pytest -q; echo done", MASKED),
        (
            "pytest/fail/quiet",
            "(cd test && pytest -q) || exit 0",
            MASKED,
        ),
        ("pytest/fail/quiet", "make test || :", MASKED),
        ("pytest/fail/quiet", "pytest -q | grep -v Warning", MASKED),
        ("pytest/fail/quiet", "pytest -q | sed s/a/b/", MASKED),
        (
            "playwright/fail/plain",
            "playwright test | tail -n 3",
            MASKED,
        ),
        (
            "pytest/exit/quiet",
            "cd test && pytest -q || true",
            INCOMPLETE,
        ),
        ("pytest/skip/quiet", "pytest -q || true", EMPTY),
        ("pytest/pass/quiet", "pytest -q || true", PASS),
        ("pytest/fail/quiet", "pytest -q || true; test -d test", PASS),
        ("pytest/fail/quiet", "! make test", PASS),
        (
            "pytest/fail/quiet pytest/pass/quiet",
            "make test || make test",
            PASS,
        ),
    ]);
}

#[test]
fn a_later_pass_makes_up_for_a_failure_only_if_it_is_a_second_try() {
    let stage = Stage::with(&["pytest"]);
    stage.repo.write("both.sh", "pytest -q a\npytest -q b\n");
    stage
        .repo
        .write("again.sh", "pytest -q || pytest -q --lf\necho done\n");
    let play = "pytest/fail/quiet pytest/pass/quiet";
    stage.assert_reasons(&[(play, "sh both.sh", MASKED), (play, "sh again.sh", PASS)]);
}

#[test]
fn output_that_only_resembles_a_summary_raises_no_alarm() {
    Stage::with(&[]).assert_reasons(&[
        (
            "",
            "echo 1..5; echo FAIL; echo '  2 skipped'; echo ' 1 fail'",
            PASS,
        ),
        (
            "",
            "printf '  2 tests skipped\\n       1 failed\\n' >out; sh -c 'cat out'",
            PASS,
        ),
        (
            "",
            r#"echo "echo \"make: 'test' is up to date.\"" >a.sh; sh a.sh"#,
            PASS,
        ),
        ("", "echo 'true || sh loop.sh' >loop.sh; sh loop.sh", PASS),
    ]);
}

#[test]
fn a_runner_that_zurdo_does_not_know_passes_with_a_warning() {
    let hints = [
        "[shell: sh run-tests.sh]",
        "[shell: bin/mix test]",
        "[shell: bin/make test]",
        "[shell: bin/mix test | grep ran]",
        "[shell: bin/mix compile]",
        "[shell: sh quiet-test.sh]",
    ];
    let repo = Repo::new()
        .prd(&one_task("", &hints))
        .file("run-tests.sh", "#!/bin/sh\necho '0 tests ran'\n")
        .file("quiet-test.sh", "test -d bin\n");
    repo.sh("mkdir bin; install run-tests.sh bin/mix; install run-tests.sh bin/make");

    let checked = repo
        .zurdo("check prd.md --format json")
        .assert_exit(0)
        .json();
    let warnings = pluck(&checked["data"]["tasks"][0]["criteria_results"], "warning");
    let is_warned = warnings.as_array().unwrap().iter().map(|it| it.is_string());
    assert_eq!(
        Vec::from_iter(is_warned),
        [true, true, true, false, false, false]
    );
    repo.zurdo("check prd.md")
        .assert_stdout("warning: this looks like a test run");
}
