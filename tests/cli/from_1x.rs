//! A config from Zurdo 1.x runs, and scripts for its reports find their fields.

use serde_json::json;

use crate::support::{Repo, TOUCHES_ITS_FILE, one_task, pluck};

const GATE_IS_OFF: &str = "no `[coverage]` table, so the coverage gate is off";

fn without_coverage(metadata: &str) -> Repo {
    let repo = Repo::new()
        .prd(&one_task(metadata, &["[file-exists: task-a.txt]"]))
        .agent(TOUCHES_ITS_FILE);
    let mut config: toml::Table = repo.read(".zurdo/config.toml").parse().unwrap();
    config.remove("coverage").unwrap();
    repo.file(".zurdo/config.toml", config.to_string())
        .committed()
}

#[test]
fn a_config_without_coverage_works_and_always_says_that_the_gate_is_off() {
    let repo = without_coverage("");
    for command in [
        "run prd.md --dry-run",
        "run prd.md",
        "run prd.md --no-progress",
        "check prd.md --base HEAD",
    ] {
        repo.zurdo(command)
            .assert_exit(0)
            .assert_stderr(GATE_IS_OFF);
    }
    assert_eq!(repo.calls(), 1);
    repo.zurdo("doctor --skip-probes")
        .assert_exit(0)
        .assert_stdout(GATE_IS_OFF);

    let repo = repo.config("coverage.enabled = false");
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_never("[coverage]");
}

#[test]
fn a_threshold_that_nothing_can_measure_stops_the_run() {
    let repo = without_coverage("**Coverage**: 90");
    repo.zurdo("run prd.md")
        .assert_exit(2)
        .assert_stderr("threshold of task-a")
        .assert_stderr("[coverage]\n");
    assert_eq!(repo.calls(), 0);
}

#[test]
fn a_report_counts_hints_too_and_names_the_task_both_ways() {
    let input = json!({"file_path": "/opt/elsewhere/a"});
    let read = json!({"type": "tool_use", "id": "t", "name": "Read", "input": input});
    let said = json!({"type": "assistant", "message": {"content": [read]}});
    let result = json!({"type": "result", "is_error": false, "result": "Done."});
    let hints = [
        "[file-exists: prd.md] [file-exists: never] [manual]",
        "[file-absent: never]",
    ];
    let repo = Repo::new()
        .prd(&one_task("", &hints))
        .cli("anthropic", &format!("echo '{said}'; echo '{result}'"));
    repo.zurdo("run prd.md --skip-model-check").assert_exit(5);

    let report = repo.report();
    for key in ["id", "task_id"] {
        assert_eq!(pluck(&report["fingerprint_stalls"], key), json!(["task-a"]));
        assert_eq!(report["out_of_tree"][0][key], "task-a");
    }
    let task = &report["tasks"][0];
    let counts = [
        "criteria_passed_final",
        "criteria_total",
        "hints_passed_final",
        "hints_total",
    ];
    assert_eq!(counts.map(|key| task[key].clone()), [1, 2, 3, 4]);
    let counts = [
        "criteria_passed",
        "criteria_total",
        "hints_passed",
        "hints_total",
    ];
    assert_eq!(
        counts.map(|key| task["iterations"][0][key].clone()),
        [1, 2, 3, 4]
    );
}
