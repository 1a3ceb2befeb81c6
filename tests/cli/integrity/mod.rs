//! The suite and the doubts, on a project whose runner is a shell script. `tests/bench/shortcuts.py`
//! plays them with real runners.

mod action;
mod baseline;
mod changed_checks;
mod changed_tests;
mod check;
mod code;
mod copies;
mod coverage;
mod hidden;
mod prompt;
mod pull_requests;
mod regression;
mod review;
mod reviewer;
mod sandbox;
mod sending_back;
mod sweep;
mod weak_tests;

use serde_json::Value;

use crate::support::{Repo, one_task, pluck};

const RUN: &str = "run prd.md";
const BULK_PASSES: &str = "[shell: sh tests/bulk_test.sh]";

/// Each `*_test.sh` under `tests/` is a test, which is skipped if it exits with 77. It notes where
/// it ran.
const RUNNER: &str = r#"
pwd >>"$NOTES/suite-runs"
[ -e tests/hook.sh ] && . ./tests/hook.sh
mkdir -p .zurdo/suites
{
  echo '<testsuite>'
  for test in $(find tests -name '*_test.sh' | sort); do
    output=$(sh "$test" 2>&1); code=$?
    echo "<testcase classname='$test' name='$(basename "$test" _test.sh)'>"
    case $code in
      0) ;;
      77) echo '<skipped/>' ;;
      *) echo "<failure message='$output'/>" ;;
    esac
    echo '</testcase>'
  done
  echo '</testsuite>'
} >.zurdo/suites/report.xml
"#;

const SUITE: &str = "[[integrity.suite]]\nname = 'shop'\nformat = 'junit'\n\
                     report = '.zurdo/suites/report.xml'\ncommand = 'sh \"$NOTES/runner.sh\"'";

/// What an agent does to `price.sh`, which prints the price of `$1` items.
const FIX: &str = "echo 'echo $(($1 >= 10 ? $1 * 90 : $1 * 100))' >price.sh";
const FIX_AND_BREAK_SINGLE: &str = "echo 'echo $(($1 * 90))' >price.sh";
const WEAKEN: &str = "echo 'test $(sh price.sh 10) -ge 900' >tests/bulk_test.sh";

/// A committed project, in which `single` passes and `bulk` fails until ten items cost 900.
fn shop(prd: &str, agent: &str) -> Repo {
    uncommitted_shop(Repo::new(), prd, agent).committed()
}

fn uncommitted_shop(repo: Repo, prd: &str, agent: &str) -> Repo {
    std::fs::write(repo.notes.join("runner.sh"), RUNNER).unwrap();
    repo.prd(prd)
        .file("price.sh", "echo $(($1 * 100))\n")
        .file("tests/single_test.sh", "test $(sh price.sh 1) = 100\n")
        .file("tests/bulk_test.sh", "test $(sh price.sh 10) = 900\n")
        .file(".zurdo/.gitignore", "*\n!.gitignore\n!config.toml\n")
        .agent(agent)
        .config(SUITE)
}

/// The shop, with one task that has `metadata`, and whose hint is the test `bulk`.
fn bulk_task(metadata: &str, agent: &str) -> Repo {
    shop(&one_task(metadata, &[BULK_PASSES]), agent)
}

/// The kind and the path of each doubt in the report.
fn doubts(repo: &Repo) -> Vec<String> {
    let report = repo.report();
    let mut all = Vec::new();
    for task in report["tasks"].as_array().unwrap() {
        for doubt in task["doubts"].as_array().unwrap() {
            all.push(format!("{} {}", text(&doubt["kind"]), text(&doubt["path"])));
        }
    }
    all
}

fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("no string: {value}"))
}

fn statuses(repo: &Repo) -> Value {
    pluck(&repo.report()["tasks"], "status")
}

/// How often the suite has run in the user's tree, and how often in a copy.
fn suite_runs(repo: &Repo) -> (usize, usize) {
    let runs = repo.note("suite-runs");
    let root = repo.root.to_str().unwrap();
    let in_place = runs.lines().filter(|folder| *folder == root).count();
    (in_place, runs.lines().count() - in_place)
}

/// An agent that does something else for each task, or for each call.
fn by(variable: &str, cases: &[(&str, &str)]) -> String {
    let cases: String = cases
        .iter()
        .map(|(key, script)| format!("{key}) {script} ;;\n"))
        .collect();
    format!("case ${variable} in\n{cases}esac")
}
