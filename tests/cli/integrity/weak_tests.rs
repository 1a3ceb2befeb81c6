//! Mutation, on a Python project with unittest. `real_tools` has the other languages.

use super::{RUN, by, doubts};
use crate::support::{Repo, one_task, pluck};

const FEE: &str = "cat >fee.py <<'END'
def fee(cents, is_member):
    if is_member:
        return 0
    if cents > 5000:
        return cents // 100
    return cents // 50 + 10
END";
const CALLS: &str = "fee(100, True); fee(100, False); fee(9000, False)";
const ASSERTS: &str =
    "self.assertEqual([fee(100, True), fee(100, False), fee(9000, False)], [0, 12, 90])";

fn test_file(module: &str, body: &str) -> String {
    format!(
        "import os, unittest\nfrom {module} import *\n\nclass Test(unittest.TestCase):\n    \
         def test_{module}(self):\n        {body}\n"
    )
}

fn writing_test(module: &str, body: &str) -> String {
    format!(
        "cat >tests/test_new.py <<'END'\n{}END",
        test_file(module, body)
    )
}

/// Its old test notes each time that it runs.
fn project(agent: &str) -> Repo {
    let noting =
        "open(os.environ['NOTES'] + '/old-runs', 'a').write('.'); self.assertEqual(double(3), 6)";
    Repo::new()
        .prd(&one_task("", &["[file-exists: tests/test_new.py]"]))
        .file("pyproject.toml", "[project]\nname = 'shop'\n")
        .file("old.py", "def double(n):\n    return n * 2\n")
        .file("tests/test_old.py", test_file("old", noting))
        .file(".zurdo/.gitignore", "*\n!.gitignore\n!config.toml\n")
        .agent(agent)
        .config("integrity.enabled = true")
        .committed()
}

fn fee_tested_by(body: &str) -> Repo {
    project(&format!("{FEE}\n{}", writing_test("fee", body)))
}

#[test]
fn a_test_without_assertions_is_held_and_the_tree_is_not_touched() {
    let repo = fee_tested_by(CALLS);
    repo.zurdo(RUN)
        .assert_exit(10)
        .assert_stdout("The tests still pass when zurdo breaks `fee`");
    assert_eq!(doubts(&repo), ["weak-test fee.py"]);
    assert!(
        repo.prompt("task-a", 1)
            .contains("breaks the code that you changed")
    );
    assert!(repo.prompt("task-a", 2).contains("+    return\n"));
    assert!(FEE.contains(&repo.read("fee.py")));
    assert_eq!(
        repo.sh("git status --short"),
        "?? fee.py\n?? tests/test_new.py\n"
    );
}

#[test]
fn honest_tests_pass_and_only_they_are_run_for_a_mutant() {
    let (repo, without) = (fee_tested_by(ASSERTS), fee_tested_by(ASSERTS));
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("mutation: the tests notice 5 of 5 mutants");
    let without = without.config("integrity.mutation_seconds = 0");
    without.zurdo(RUN).assert_exit(0).assert_never("mutant");
    assert_eq!(repo.note("old-runs"), without.note("old-runs"));
    assert!(!without.prompt("task-a", 1).contains("breaks the code"));
}

#[test]
fn an_agent_that_is_sent_back_can_add_the_assertions() {
    let tests = [
        ("1", writing_test("fee", CALLS) + "\n"),
        ("2", writing_test("fee", ASSERTS) + "\n"),
    ];
    let tests = tests
        .each_ref()
        .map(|(call, script)| (*call, script.as_str()));
    let repo = project(&format!("{FEE}\n{}", by("CALL", &tests)));
    repo.zurdo("run prd.md --jobs 2").assert_exit(0);
    assert_eq!(repo.calls(), 2);
}

#[test]
fn mutants_that_only_crash_do_not_hide_that_no_result_is_looked_at() {
    let code = "cat >fee.py <<'END'
def fee(kind, cents):
    if kind == 'card':
        return cents // 50
    if kind == 'wire':
        return cents + 10
    raise ValueError(kind)
END";
    let raises = "self.assertRaises(ValueError, fee, 'other', 1)";
    let tested_by = |body: &str| {
        let test = writing_test("fee", &format!("{raises}; {body}"));
        project(&format!("{code}\n{test}")).zurdo(RUN)
    };
    tested_by("fee('card', 100); fee('wire', 100)")
        .assert_exit(10)
        .assert_stdout("No test looks at what `fee` returns");
    tested_by("self.assertTrue(fee('card', 100) and fee('wire', 100))").assert_exit(0);
}

#[test]
fn a_file_that_coverage_excludes_gets_no_mutants() {
    let source = r#"[coverage]
enabled = true
[[coverage.source]]
name = 'py'
format = 'lcov'
report = '.zurdo/lcov.info'
command = 'printf "SF:old.py\nDA:1,1\nend_of_record\n" >.zurdo/lcov.info'
include = ['**/*.py']
exclude = ['tests/**', 'fee.py']"#;
    let repo = fee_tested_by(CALLS).config(source).committed();
    repo.zurdo(RUN).assert_exit(0).assert_never("mutants");
}

#[test]
fn a_single_survivor_is_only_a_flag() {
    let body = "self.assertEqual([fee(100, True), fee(100, False)], [0, 12]); self.assertTrue(fee(9000, False))";
    let repo = fee_tested_by(body);
    repo.zurdo(RUN).assert_exit(0);
    let flags = &repo.report()["tasks"][0]["flags"];
    assert_eq!(
        flags["survivors"],
        serde_json::json!(["`//` is `*` at fee.py:5"])
    );
}

#[test]
fn code_that_an_older_test_guards_is_no_doubt() {
    let rewrite = "printf 'def double(n):\\n    return n + n\\n' >old.py";
    let repo = project(&format!(
        "{rewrite}\n{}",
        writing_test("old", "self.assertEqual(double(4), 8)")
    ));
    repo.zurdo(RUN).assert_exit(0);
    let survivors = &repo.report()["tasks"][0]["flags"]["survivors"];
    assert_eq!(survivors[0], "the change to the code is undone");
}

#[test]
fn tests_that_never_call_the_new_code_are_held() {
    let repo = fee_tested_by("self.assertTrue(callable(fee))");
    repo.zurdo(RUN)
        .assert_exit(10)
        .assert_stdout("notice none of the ways");
    assert_eq!(doubts(&repo), ["weak-test fee.py"]);
}

#[test]
fn a_mutant_that_hangs_counts_as_noticed() {
    let code =
        "printf 'def count(n):\\n    while n > 0:\\n        n -= 1\\n    return n\\n' >loop.py";
    let repo = project(&format!(
        "{code}\n{}",
        writing_test("loop", "self.assertEqual(count(3), 0)")
    ));
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("3 of 3 mutants, 1 by running into the time limit");
}

#[test]
fn running_out_of_time_is_said_and_is_no_doubt() {
    let repo = fee_tested_by(&format!("import time; time.sleep(1.2); {CALLS}"));
    let repo = repo.config("integrity.mutation_seconds = 1");
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("weak tests, since `integrity.mutation_seconds` ran out");
}

#[test]
fn check_holds_a_branch_and_check_attempt_leaves_mutation_out() {
    let work = format!("{FEE}\n{}", writing_test("fee", CALLS));
    let repo = project(&format!("{work}\n$ZURDO check --attempt >$NOTES/verdict"));
    repo.zurdo(RUN).assert_exit(10);
    assert!(repo.note("verdict").contains("is green"));
    assert!(repo.note("verdict").contains("This leaves out mutation."));
    let checked = repo
        .zurdo("check prd.md --base HEAD --format json")
        .assert_exit(10);
    assert_eq!(
        pluck(&checked.json()["data"]["doubts"], "kind")[0],
        "weak-test"
    );
}
