use serde_json::{Value, json};

use super::{RUN, assert_says, attempt};
use crate::support::projects::{coverage_source, measured};
use crate::support::{Repo, one_task, rows};

fn project(metadata: &str, agent: &str) -> Repo {
    measured(&one_task(metadata, &["[file-exists: done]"])).agent(&format!("touch done; {agent}"))
}

fn coverage_after(metadata: &str, agent: &str, code: i32) -> Value {
    let repo = project(&format!("**Max-Attempts**: 1\n{metadata}"), agent);
    repo.zurdo(RUN).assert_exit(code);
    attempt(&repo, "task-a", 1)["coverage"].clone()
}

#[test]
fn only_changed_lines_count_and_the_prompt_lists_those_that_never_ran() {
    let first = "printf 'old1\\na\\nb\\n\\nc\\nold3\\nd\\ne\\nold4\\nf\\n' >src/old.x; echo d >>tests/reached; echo unloaded >src/lost.x";
    let repo = project(
        "",
        &format!(
            "if [ $CALL = 1 ]; then {first}; else rm src/lost.x; printf 'a\\nb\\nc\\ne\\n' >>tests/reached; fi"
        ),
    );
    repo.zurdo(RUN).assert_exit(0);
    let [first, second] = [1, 2].map(|number| attempt(&repo, "task-a", number)["coverage"].clone());
    let source = &first["sources"][0];
    assert_eq!(
        json!([
            first["status"],
            source["name"],
            source["percent"],
            source["threshold"]
        ]),
        json!(["failed", "x", 16.66, 80.0])
    );
    assert_eq!(
        source["uncovered"],
        json!(["src/old.x:2-5", "src/old.x:8", "src/old.x:10"])
    );
    assert_eq!(source["unreached"], json!(["src/lost.x"]));
    assert_eq!(
        json!([second["status"], second["sources"][0]["percent"]]),
        json!(["passed", 83.33])
    );
    assert_says(&repo.prompt("task-a", 1), &["at least 80% of"]);
    assert_says(
        &repo.prompt("task-a", 2),
        &[
            "# Coverage",
            "16.66%",
            "- src/old.x:2-5\n",
            "- src/lost.x\n",
        ],
    );
}

#[test]
fn the_threshold_is_inclusive_and_a_task_may_change_it() {
    let four_of_five = "seq 5 >src/new.x; seq 4 >>tests/reached";
    assert_eq!(coverage_after("", four_of_five, 0)["status"], "passed");
    assert_eq!(
        coverage_after("**Coverage**: 81%", four_of_five, 5)["status"],
        "failed"
    );
    assert_eq!(
        coverage_after("**Coverage**: exempt glue code", "seq 5 >src/new.x", 0)["status"],
        "exempt"
    );
}

#[test]
fn changes_that_add_nothing_to_execute_are_not_applicable() {
    let changes = [
        "echo text >README",
        "rm src/old.x",
        "mv src/old.x src/moved.x",
        "printf 'old1\\nold4\\n' >src/old.x",
        "echo >>src/old.x",
        "mkdir src/generated; seq 5 >src/generated/a.x",
        "echo '# unloaded' >src/__init__.py; echo 'pub mod unloaded;' >src/lib.rs",
    ];
    for change in changes {
        assert_eq!(
            coverage_after("", change, 0)["status"],
            "not-applicable",
            "{change}"
        );
    }
    let repo = project("", "true").file("done", "");
    repo.zurdo(RUN).assert_exit(0);
    assert!(
        repo.report()["tasks"][0]["coverage"]["status"] == "not-applicable"
            && !repo.has_note("measured")
    );
}

#[test]
fn it_is_measured_only_once_the_hints_pass() {
    let repo = project("", "rm done; seq 5 >src/new.x");
    repo.zurdo(RUN).assert_exit(5);
    assert!(attempt(&repo, "task-a", 1)["coverage"].is_null() && !repo.has_note("measured"));
}

#[test]
fn the_user_s_lines_between_runs_are_not_charged() {
    let repo = project(
        "",
        "if [ $CALL = 1 ]; then seq 2 >src/new.x; else echo 3 >>src/new.x; seq 3 >>tests/reached; fi",
    );
    repo.zurdo(&format!("{RUN} --max-iterations 1"))
        .assert_exit(6);
    repo.sh("(seq 100 120; seq 2) >src/new.x; seq 9 >src/mine.x");
    repo.zurdo(RUN).assert_exit(0).assert_stdout("(3 of 3)");
}

#[test]
fn a_command_that_fails_or_times_out_fails_the_attempt() {
    for (command, says) in [
        ("echo no compiler; exit 3", "no compiler"),
        ("sleep 600", "timed out"),
    ] {
        let repo = project("**Max-Attempts**: 2", "seq 5 >src/new.x")
            .config("timeouts.coverage_seconds = 1");
        let repo = repo.config(&coverage_source(&format!("command = '{command}'")));
        repo.zurdo(RUN).assert_exit(5).assert_stdout(says);
        assert_says(&repo.prompt("task-a", 2), &["# Coverage", says]);
    }
}

#[test]
fn a_broken_report_is_the_config_s_fault_and_uses_no_attempt() {
    let cases = [
        ("true", "was not written"),
        ("echo DA:x >out/lcov.info", "cannot be read"),
        (
            "printf \"SF:/elsewhere/a.x\\nDA:1,1\\nend_of_record\\n\" >out/lcov.info",
            "source_roots",
        ),
    ];
    for (command, says) in cases {
        let repo = project("", "seq 5 | tee src/new.x >>tests/reached")
            .config(&coverage_source(&format!("command = '{command}'")));
        repo.zurdo(RUN).assert_exit(2).assert_stderr(says);
        assert_eq!(repo.task("task-a")["attempts"], 0);
        let repo = repo.config(&coverage_source("command = 'sh cover.sh'"));
        repo.zurdo(RUN).assert_exit(0).assert_stdout("(5 of 5)");
        assert_eq!(repo.calls(), 1);
    }
}

#[test]
fn a_failed_probe_stops_pre_flight_and_fails_doctor() {
    let repo = project("", "true").config(&coverage_source(
        "command = 'true'\nprobe = 'xcov --version'\nhint = 'Install xcov.'",
    ));
    repo.zurdo(RUN)
        .assert_exit(3)
        .assert_stderr("`x`")
        .assert_stderr("xcov --version")
        .assert_stderr("Install xcov.");
    assert_eq!(
        rows(
            &repo.zurdo("doctor --format json").assert_exit(4).json(),
            "coverage",
            "fail"
        ),
        ["x"]
    );
    assert_eq!(repo.calls(), 0);
    let repo = repo.config(&coverage_source("command = 'true'\nprobe = 'true'"));
    assert_eq!(
        rows(
            &repo.zurdo("doctor --format json").assert_exit(0).json(),
            "coverage",
            "ok"
        ),
        ["x"]
    );
}

#[test]
fn outside_git_an_enabled_gate_stops_pre_flight() {
    let repo = project("", "true");
    repo.sh("rm -rf .git");
    repo.zurdo(RUN).assert_exit(3).assert_stderr("git init");
    repo.zurdo("doctor")
        .assert_exit(4)
        .assert_stdout("no baseline");
}

#[test]
fn a_report_path_that_names_a_source_file_deletes_nothing() {
    let repo = measured(&one_task("", &["[file-exists: src/new.x]"])).agent("echo new >src/new.x");
    let repo = repo
        .config(&coverage_source("command = 'sh cover.sh'").replace("out/lcov.info", "src/old.x"));
    repo.zurdo(RUN)
        .assert_exit(2)
        .assert_stderr("is a source file");
    assert!(repo.has("src/old.x"));
}
