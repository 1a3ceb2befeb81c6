//! A coverage tool's own error must not pass for untested code.

use zurdo_checks::suite::write_reporters;

use super::{RUN, assert_says, attempt};
use crate::support::projects::{coverage_source, measured};
use crate::support::{Repo, one_task};

#[test]
fn the_output_of_the_command_is_shown_when_no_changed_line_ran() {
    let command = "command = 'sh cover.sh; echo cannot instrument >&2'";
    let repo = measured(&one_task("", &["[file-exists: done]"]))
        .config(&coverage_source(command))
        .agent("touch done; echo a >src/new.x; [ $CALL = 1 ] || echo a >>tests/reached");
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("cannot instrument");
    assert_says(
        &repo.prompt("task-a", 2),
        &["No changed line ran", "cannot instrument"],
    );
    let output =
        |number| attempt(&repo, "task-a", number)["coverage"]["sources"][0]["output"].take();
    assert_eq!(output(1), "cannot instrument");
    assert!(output(2).is_null());
}

#[test]
fn a_build_fails_when_jacoco_cannot_report_although_its_tests_did() {
    let repo = Repo::new();
    let command = "sh .zurdo/reporters/jvm.sh reports src/test sh build.sh";
    write_reporters(command, &repo.root).unwrap();
    for (error, code) in [
        (
            "Failed to execute goal org.jacoco:jacoco-maven-plugin:0.8.16:report (default-cli)",
            1,
        ),
        ("Execution failed for task ':api:jacocoTestReport'.", 1),
        (
            "Execution failed for task ':api:jacocoTestCoverageVerification'.",
            0,
        ),
    ] {
        let build = format!("mkdir -p reports; touch reports/TEST-A.xml; echo \"{error}\"; exit 1");
        repo.write("build.sh", build);
        repo.try_sh(command).assert_exit(code).assert_stdout(error);
    }
}
