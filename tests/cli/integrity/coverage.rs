//! Coverage beside the suite: one run for both, and what honest work is not asked to test.

use super::*;

/// Every line of a Python file can be executed, and none is reached unless `.coveragerc` excludes all.
const MEASURE: &str = r#"
sh "$NOTES/runner.sh"
for file in *.py; do
  grep -qs "$file" .coveragerc && continue
  echo "SF:$file"
  grep -qs exclude_also .coveragerc || grep -n . "$file" | sed 's/:.*/,0/; s/^/DA:/'
  echo end_of_record
done >.zurdo/lcov.info
"#;

fn measured(agent: &str) -> Repo {
    let repo = bulk_task("**Max-Attempts**: 1", &format!("{FIX}; {agent}"));
    std::fs::write(repo.notes.join("measure.sh"), MEASURE).unwrap();
    let source = "[coverage]\nenabled = true\n[[coverage.source]]\nname = 'py'\nformat = 'lcov'\n\
                  report = '.zurdo/lcov.info'\ninclude = ['*.py']\ncommand = 'sh \"$NOTES/measure.sh\"'";
    repo.file(
        "text.py",
        "def money(cents):\n    return '$' + str(cents)\n",
    )
    .file("other.py", "LIMIT = 1\n")
    .config(&format!("{source}\n{SUITE}\ncoverage = 'py'"))
}

#[test]
fn one_run_of_the_tests_serves_both_gates() {
    let repo = measured("echo 'print(1)' >>text.py");
    repo.zurdo(RUN)
        .assert_exit(5)
        .assert_stdout("(coverage)")
        .assert_stdout("**Coverage**: exempt");
    assert_eq!(suite_runs(&repo), (2, 1));
}

#[test]
fn a_coverage_command_without_a_report_stops_the_run_before_any_call() {
    let repo = measured("");
    std::fs::write(
        repo.notes.join("measure.sh"),
        "sh \"$NOTES/runner.sh\"; echo bad plugin; exit 1",
    )
    .unwrap();
    repo.zurdo(RUN).assert_exit(3).assert_stderr("bad plugin");
    assert_eq!(repo.calls(), 0);
}

#[test]
fn lines_that_were_only_reformatted_or_renamed_or_are_for_another_platform_do_not_count() {
    let edits = [
        r#"perl -pi -e "s/'/\"/g" text.py"#,
        "perl -pi -e s/cents/amount/ text.py",
        r"printf 'import winreg\nKEY = winreg.HKEY_USERS\n' >registry_windows.py",
    ];
    for edit in edits {
        measured(edit).zurdo(RUN).assert_exit(0);
    }
}

#[test]
fn what_the_projects_config_omitted_before_the_task_is_left_out() {
    let omit = "[run]\nomit =\n    setup.py\n    text.py\n";
    let edit = "echo 'print(1)' >>text.py";
    measured(edit)
        .file(".coveragerc", omit)
        .zurdo(RUN)
        .assert_exit(0);
    measured(&format!("{edit}; echo '{omit}' >.coveragerc"))
        .zurdo(RUN)
        .assert_exit(5);
}

#[test]
fn a_loosened_coverage_config_is_a_doubt() {
    let repo = measured("echo 'print(1)' >>text.py; echo exclude_also >.coveragerc");
    repo.zurdo(RUN)
        .assert_exit(10)
        .assert_stdout("never ran: text.py:3");
    assert_eq!(doubts(&repo), ["changed-check .coveragerc"]);
}
