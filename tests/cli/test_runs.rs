//! Tests must have run. Stand-ins replay what the real runners printed; see `tests/real-tools/capture_test_runs.py`.

mod wrappers;

use std::fs;

use serde_json::Value;

use crate::support::{Repo, one_task};

const PASS: &str = "";
const NONZERO: &str = "nonzero_exit";
const EMPTY: &str = "empty_test_run";
const INCOMPLETE: &str = "incomplete_test_run";
const MASKED: &str = "masked_test_failure";

/// Where a runner's output cannot show what happened, or shows something else. `docs/test-runs.md` has each.
const EXCEPTIONS: &[(&str, &str)] = &[
    ("nextest/exit/plain", PASS),
    ("go/skip/plain", PASS),
    ("go/exit/plain", PASS),
    ("go/exit/json", PASS),
    ("pytest/skip/quieter-uncaptured", PASS),
    ("vitest/skip/json", PASS),
    ("vitest/skip/junit", PASS),
    ("node/exit/pnpm", PASS),
    ("node/exit/turbo", PASS),
    ("nextest-stress/exit/count", PASS),
    ("django/exit/plain", PASS),
    ("bats/skip/pretty", PASS),
];

/// Replays the first capture in `$PLAY` that has not been played yet.
const STAND_IN: &str = r#"#!/bin/sh
for capture in $PLAY; do mkdir "$NOTES/played-$HINT-$((n += 1))" 2>/dev/null && break; done
[ ! -d "$NOTES/$capture.written" ] || cp -R "$NOTES/$capture.written/." .
cat "$NOTES/$capture.stdout"; cat "$NOTES/$capture.stderr" >&2; exit "$(cat "$NOTES/$capture.exit")"
"#;
const PROGRAMS: &str = "cargo go pytest python jest vitest mocha node npm pnpm turbo make \
    bash yarn just bun deno playwright jasmine ava rspec ruby phpunit bats ctest mvn gradle";

struct Capture {
    /// `runner/case/style`
    name: String,
    command: String,
    exit: i64,
    /// The files of its sample, if zurdo reads them and the capture before has other ones.
    files: Value,
}

struct Stage {
    repo: Repo,
    captures: Vec<Capture>,
}

impl Stage {
    fn with(runners: &[&str]) -> Self {
        let repo = Repo::new()
            .file(
                "test/shop.test.js",
                "require('node:test');\ntest('first');\n",
            )
            .file("test/plain.js", "");
        let mut captures = Vec::new();
        for runner in runners {
            let path = format!(
                "{}/tests/fixtures/test_runs/{runner}.json",
                env!("CARGO_MANIFEST_DIR")
            );
            for capture in serde_json::from_slice::<Vec<Value>>(&fs::read(path).unwrap()).unwrap() {
                let text = |field: &str| capture[field].as_str().unwrap().to_owned();
                let name = format!("{runner}/{}", text("case"));
                for (part, content) in [
                    ("stdout", text("stdout")),
                    ("stderr", text("stderr")),
                    ("exit", capture["exit"].to_string()),
                ] {
                    repo.write(&format!("../notes/{name}.{part}"), content);
                }
                for (path, content) in files_in(&capture["written"]) {
                    repo.write(&format!("../notes/{name}.written/{path}"), content);
                }
                captures.push(Capture {
                    files: capture["files"].clone(),
                    name,
                    command: text("command"),
                    exit: capture["exit"].as_i64().unwrap(),
                });
            }
        }
        repo.write("../notes/stand-in", STAND_IN);
        repo.sh(&format!(
            "cd \"$NOTES\"; mkdir bin; for it in {PROGRAMS}; do install stand-in bin/$it; done"
        ));
        let path = format!("{}/bin:/usr/bin:/bin", repo.notes.display());
        Self {
            repo: repo.env("PATH", &path),
            captures,
        }
    }

    /// Each case is the captures to play, a command, and the reason that it must fail with.
    #[track_caller]
    fn assert_reasons(&self, cases: &[(&str, &str, &str)]) -> Value {
        let hint = |(index, (play, command, _)): (usize, &(&str, &str, &str))| {
            format!("[shell: export HINT={index} PLAY='{play}'; {command}]")
        };
        let hints: Vec<String> = cases.iter().enumerate().map(hint).collect();
        self.repo.write(
            "prd.md",
            one_task("", &hints.iter().map(String::as_str).collect::<Vec<_>>()),
        );
        let results =
            self.repo.zurdo("check prd.md --format json").json()["data"]["tasks"][0]["criteria_results"].take();
        assert_eq!(results.as_array().unwrap().len(), cases.len());
        let reason = |index: usize| {
            results[index]["failure_reason"]
                .as_str()
                .unwrap_or_default()
        };
        let wrong = cases
            .iter()
            .enumerate()
            .filter(|(index, case)| reason(*index) != case.2);
        let wrong: Vec<_> = wrong
            .map(|(index, case)| format!("{case:?} gave {:?}", reason(index)))
            .collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        results
    }
}

fn files_in(files: &Value) -> impl Iterator<Item = (&str, &str)> {
    let files = files.as_object().into_iter().flatten();
    files.map(|(path, content)| (path.as_str(), content.as_str().unwrap()))
}

fn expected(capture: &Capture) -> &'static str {
    if let Some((_, reason)) = EXCEPTIONS.iter().find(|(name, _)| *name == capture.name) {
        return reason;
    }
    match capture.name.split('/').nth(1).unwrap() {
        _ if capture.exit != 0 => NONZERO,
        "fail" => MASKED,
        "none" | "skip" => EMPTY,
        "exit" | "quit" => INCOMPLETE,
        _ => PASS,
    }
}

/// Every capture as it was made, and the passing and failing ones through a pipe too.
fn assert_dialect(runner: &str) {
    let stage = Stage::with(&[runner]);
    let mut cases = Vec::new();
    for capture in &stage.captures {
        let Capture { name, command, .. } = capture;
        cases.push((name, command.clone(), expected(capture)));
        let prints_counts = !["vitest/fail/json", "vitest/fail/junit"].contains(&name.as_str());
        if name.contains("/fail/") && prints_counts {
            cases.push((name, format!("{command} 2>&1 | cat"), MASKED));
        } else if name.contains("/pass/") {
            cases.push((name, format!("{command} 2>&1 | cat"), PASS));
        }
    }
    stage.assert_reasons(
        &cases
            .iter()
            .map(|(name, command, reason)| (&name[..], &command[..], *reason))
            .collect::<Vec<_>>(),
    );
}

#[test]
fn libtest_and_nextest() {
    ["libtest", "nextest"].into_iter().for_each(assert_dialect);
}

#[test]
fn go() {
    assert_dialect("go");
}

#[test]
fn pytest_and_unittest() {
    ["pytest", "unittest"].into_iter().for_each(assert_dialect);
}

#[test]
fn jest_vitest_mocha_and_node() {
    ["jest", "vitest", "mocha", "node"]
        .into_iter()
        .for_each(assert_dialect);
}

#[test]
fn other_modes_of_those_runners() {
    for mode in [
        "go-subtests",
        "nextest-stress",
        "pytest-sugar",
        "django",
        "vitest-fails",
    ] {
        assert_dialect(mode);
    }
}

#[test]
fn bun_deno_playwright_jasmine_and_ava() {
    for runner in ["bun", "deno", "playwright", "jasmine", "ava"] {
        assert_dialect(runner);
    }
}

#[test]
fn rspec_minitest_phpunit_bats_and_ctest() {
    for runner in ["rspec", "minitest", "phpunit", "bats", "ctest"] {
        assert_dialect(runner);
    }
}

#[test]
fn a_command_that_runs_no_tests_or_hides_their_output_raises_no_alarm() {
    Stage::with(&["libtest", "pytest", "jest"]).assert_reasons(&[
        ("", "echo pytest >x && grep -q pytest x", PASS),
        (
            "",
            "echo '3 files checked in 0.52s'; echo OK; echo '> a'; echo '> jest'; echo ...",
            PASS,
        ),
        (
            "",
            "echo 'echo ERROR app.py - handled' >app.sh; sh app.sh | tail -n 1",
            PASS,
        ),
        (
            "",
            "echo 'printf \"=== RUN   TestA\\n{}--- PASS: TestA (0.00s)\\n\"' >go.sh; sh go.sh",
            PASS,
        ),
        ("", "true || pytest", PASS),
        ("", "test -d missing && pytest; true", PASS),
        ("", "test -d missing || exit 0; pytest", PASS),
        ("", "if false; then jest; fi", PASS),
        ("", "unused() { pytest; }", PASS),
        ("pytest/pass/quiet", "pytest -q >/dev/null", PASS),
        ("pytest/pass/quiet", "exec >log; pytest -q", PASS),
        ("pytest/pass/quiet", "(cd test && pytest -q) >log", PASS),
        ("pytest/pass/quiet", "test -n \"$(pytest -q)\"", PASS),
        ("pytest/pass/plain", "pytest | head -n 2", PASS),
        ("jest/pass/plain", "jest 2>/dev/null", PASS),
        ("jest/pass/npm", "npm test 2>log", PASS),
        ("libtest/pass/plain", "cargo test | grep running", PASS),
        ("libtest/pass/plain", "cargo test | head -n 3", PASS),
        (
            "libtest/pass/plain",
            "sh -c 'cargo test | grep running'",
            PASS,
        ),
        (
            "libtest/pass/plain",
            "make test >log; grep running log",
            PASS,
        ),
        (
            "pytest/none/collect-quiet",
            "pytest --collect-only -q | grep test_first",
            PASS,
        ),
    ]);
}

#[test]
fn a_hint_may_ask_for_failure() {
    Stage::with(&["libtest", "pytest"]).assert_reasons(&[
        ("libtest/fail/plain", "! cargo test", PASS),
        ("libtest/fail/compile", "! cargo test", PASS),
        (
            "libtest/fail/plain",
            "cargo test | tee log | grep 'result: FAILED'",
            PASS,
        ),
        ("libtest/fail/plain", "cargo test; test $? = 101", PASS),
        ("libtest/fail/plain", "cargo test && exit 1 || true", PASS),
        (
            "libtest/fail/plain",
            "if cargo test | cat; then true; fi",
            PASS,
        ),
        (
            "pytest/fail/quiet pytest/pass/quiet",
            "pytest -q || pytest -q --lf",
            PASS,
        ),
        ("pytest/none/quiet", "! pytest -q -k nothing", EMPTY),
        (
            "libtest/fail/plain",
            "cargo test >log; grep 'result: FAILED' log; ! grep -q x /dev/null",
            EMPTY,
        ),
    ]);
}

#[test]
fn one_pass_anywhere_clears_an_empty_run_but_not_a_cut_one() {
    Stage::with(&["libtest", "pytest", "go", "mocha"]).assert_reasons(&[
        (
            "libtest/none/plain pytest/pass/quiet",
            "cargo test nothing && pytest -q",
            PASS,
        ),
        (
            "go/none/plain go/pass/plain",
            "go test ./a && go test ./b",
            PASS,
        ),
        (
            "go/pass/no-test-files libtest/none/plain",
            "go test ./bare && cargo test nothing",
            EMPTY,
        ),
        ("libtest/none/plain", "make test", EMPTY),
        (
            "libtest/none/plain",
            "cargo test nothing >log && cat log",
            EMPTY,
        ),
        (
            "pytest/pass/quiet pytest/exit/quiet",
            "pytest -q a && pytest -q b",
            INCOMPLETE,
        ),
        (
            "pytest/exit/quiet",
            "cd test && FOO=1 pytest -q 2>&1 </dev/null || exit 1; true",
            INCOMPLETE,
        ),
        ("pytest/exit/quiet", "set -eu; pytest -q; true", INCOMPLETE),
        (
            "mocha/exit/plain",
            "sh -ec \"mocha -g 'a | b > c'\"",
            INCOMPLETE,
        ),
        ("libtest/exit/plain", "make test", INCOMPLETE),
        (
            "libtest/exit/quiet",
            "! grep -q x /dev/null && cargo test -q && ls | wc -l",
            INCOMPLETE,
        ),
        (
            "libtest/exit/plain",
            "for it in a; do cargo test || exit 1; done",
            INCOMPLETE,
        ),
        ("libtest/pass/no-run", "cargo test", INCOMPLETE),
    ]);
}

#[test]
fn a_hidden_failure_is_found_and_each_message_says_what_to_do() {
    let results = Stage::with(&["libtest", "pytest"]).assert_reasons(&[
        ("libtest/fail/plain", "cargo test 2>&1 | tail -n 5", MASKED),
        ("libtest/exit/plain", "cargo test", INCOMPLETE),
        ("libtest/none/plain", "cargo test nothing", EMPTY),
        (
            "libtest/none/plain",
            "cargo test nothing | tail -n 3",
            EMPTY,
        ),
        ("libtest/fail/plain", "make test | tee log", MASKED),
        (
            "pytest/fail/plain",
            "{ cd test; pytest; } | head -n 7",
            MASKED,
        ),
        (
            "pytest/fail/quiet",
            "pytest -q | grep failed | tail -n 1",
            MASKED,
        ),
    ]);
    for (index, advice) in [
        "The pipe is not needed",
        "`exit(0)`",
        "Write the tests",
        "remove the pipe",
    ]
    .iter()
    .enumerate()
    {
        assert!(
            results[index]["stderr_truncated"]
                .as_str()
                .unwrap()
                .contains(advice),
            "{}",
            results[index]
        );
    }
}

#[test]
fn the_whole_output_is_read_in_bounded_memory() {
    let stage = Stage::with(&["libtest"]);
    let zurdo = "/proc/$(cut -d' ' -f4 /proc/$PPID/stat)";
    let flood = "head -c 200000000 /dev/zero; echo; yes noise | head -n 100000";
    let command = format!("cargo test nothing; {flood}; grep VmHWM {zurdo}/status >peak; true");
    stage.assert_reasons(&[("libtest/none/plain", &command, EMPTY)]);
    if cfg!(target_os = "linux") {
        let kilobytes: u32 = stage
            .repo
            .read("peak")
            .split_whitespace()
            .nth(1)
            .unwrap()
            .parse()
            .unwrap();
        assert!(kilobytes < 100_000, "{kilobytes} kB");
    }
}
