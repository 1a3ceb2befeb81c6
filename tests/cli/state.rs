//! The files under `.zurdo/`, the lock, and `zurdo state`.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{HELLO, Repo, pluck, wait_until};

fn assert_has(object: &Value, fields: &str) {
    fields
        .split_whitespace()
        .for_each(|field| assert!(object.get(field).is_some(), "no `{field}` in {object}"));
}

fn from_fixture(name: &str) -> Repo {
    let repo = Repo::new().agent("touch index.txt");
    repo.sh(&format!(
        "cp -R '{}/tests/fixtures/{name}/.' .",
        env!("CARGO_MANIFEST_DIR")
    ));
    repo
}

#[test]
fn the_slug_is_the_stem_and_a_hash_of_the_path() {
    let repo = Repo::new().file("docs/x", "");
    let expected = format!(
        "{}/.zurdo/prd-01-link-store-and-http-api-d68d\n",
        repo.root.display()
    );
    assert_eq!(
        repo.sh("\"$ZURDO\" state where docs/shortlink/prds/prd-01-link-store-and-http-api.md"),
        expected
    );
    assert_eq!(
        repo.sh("cd docs; \"$ZURDO\" state where ./shortlink/x/../prds/prd-01-link-store-and-http-api.md"),
        expected
    );
}

#[test]
fn a_run_leaves_the_documented_files_and_only_their_owner_can_read_them() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("echo out; echo err >&2; [ $CALL = 1 ] || echo hello >hello.txt");
    repo.zurdo("run prd.md").assert_exit(0);

    let record = repo.record();
    assert_has(
        &record,
        "schema_version prd_path prd_hash started_at last_updated tasks completion_gate side_calls",
    );
    assert_eq!(
        record["prd_hash"],
        "988f93d3c96f638a8f9a6677d86f2b1edf986f46"
    );
    let task = &record["tasks"]["task-hello"];
    assert_has(
        task,
        "status attempts passed_at iterations preflight_results",
    );
    let first = &task["iterations"][0];
    assert_has(
        first,
        "attempt started_at ended_at model agent_exit_code agent_stdout_bytes agent_stderr_bytes tokens_in tokens_out",
    );
    assert_has(
        first,
        "tokens_cache_write tokens_cache_read premium_requests cost_usd_est timed_out frozen_violations",
    );
    assert_has(
        &first["criteria_results"][0],
        "hint passed duration_ms exit_code stdout_truncated stderr_truncated timed_out",
    );
    assert_has(
        &first["criteria_results"][0],
        "stdout_bytes stderr_bytes failure_reason evidence_modified",
    );
    assert!(
        first["failure_fingerprint"]
            .as_str()
            .unwrap()
            .starts_with("sha256:")
    );
    assert_eq!(first["cost_usd_est"], Value::Null);
    assert_eq!(
        repo.read(first["agent_stdout_path"].as_str().unwrap()),
        "out\n"
    );
    assert_eq!(
        repo.read(first["agent_stderr_path"].as_str().unwrap()),
        "err\n"
    );

    let attempt = [
        "iteration_start",
        "agent_invoked",
        "agent_completed",
        "criterion_result",
    ];
    assert_eq!(
        pluck(&repo.journal(), "event"),
        json!(
            [
                &["run_start"],
                &attempt[..],
                &attempt,
                &["task_status", "final_sweep", "run_complete"]
            ]
            .concat()
        )
    );
    assert_has(
        &repo.events("agent_completed")[0],
        "ts task_id attempt exit_code duration_ms stdout_path stderr_path stdout_bytes stderr_bytes",
    );
    assert_eq!(repo.events("run_complete")[0]["tasks_passed"], 1);

    assert!(!repo.state_path("lock").exists());
    for name in [
        "",
        "iterations",
        "reports",
        "prd.json",
        "plan.json",
        "progress.log",
        "iterations/task-hello-1.out",
    ] {
        assert_eq!(
            repo.state_path(name)
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o077,
            0,
            "{name}"
        );
    }
}

#[test]
fn reset_archives_the_state_and_starts_over() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("true")
        .config("defaults.max_attempts = 1");
    repo.zurdo("run prd.md").assert_exit(5);
    let first = repo.state_file("prd.json");
    repo.zurdo("run prd.md --reset").assert_exit(5);
    repo.zurdo("run prd.md --reset").assert_exit(5);
    assert_eq!((repo.calls(), repo.events("run_start").len()), (3, 1));
    assert_eq!(
        repo.sh("ls .zurdo/prd-*/.archive/*/iterations/task-hello-1.out")
            .lines()
            .count(),
        2
    );
    assert!(
        repo.sh("cat .zurdo/prd-*/.archive/*/prd.json")
            .contains(&first)
    );
}

#[test]
fn a_second_run_is_refused_while_report_and_list_still_work() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("until [ -e $NOTES/go ]; do sleep 0.02; done; echo hello >hello.txt");
    let first = repo.start("run prd.md");
    wait_until("the agent starts", || repo.calls() == 1);
    repo.zurdo("run ./prd.md --reset")
        .assert_exit(3)
        .assert_stderr(&format!("pid {}", first.pid));
    assert_eq!(
        serde_json::from_str::<Value>(&repo.state_file("lock")).unwrap()["pid"],
        first.pid
    );
    assert_eq!(repo.report()["tasks"][0]["status"], "in-progress");
    assert_eq!(
        repo.zurdo("state list --format json").json()["data"]["entries"][0]["status"],
        "running"
    );
    repo.sh("touch $NOTES/go");
    first.wait().assert_exit(0);
}

#[test]
fn state_that_cannot_be_read_is_refused_and_left_alone() {
    let repo = Repo::new().prd(HELLO).agent("echo hello >hello.txt");
    repo.zurdo("run prd.md").assert_exit(0);
    let good = repo.state_file("prd.json");
    let newer = good.replace("\"schema_version\": 1", "\"schema_version\": 2");
    for (damaged, says) in [
        (&good[..good.len() / 2], "--reset"),
        ("", "--reset"),
        ("[]", "--reset"),
        (&newer, "upgrade zurdo"),
    ] {
        std::fs::write(repo.state_path("prd.json"), damaged).unwrap();
        for command in ["run", "report", "verify"] {
            repo.zurdo(&format!("{command} prd.md"))
                .assert_exit(4)
                .assert_stderr(says);
        }
        assert_eq!(repo.state_file("prd.json"), damaged);
    }
    repo.zurdo("state list")
        .assert_exit(0)
        .assert_stdout("unreadable");
    repo.zurdo("run prd.md --reset").assert_exit(0);
}

#[test]
fn unknown_fields_survive_a_rewrite_and_a_torn_log_line_is_tolerated() {
    let repo = Repo::new()
        .prd(HELLO)
        .agent("[ $CALL = 1 ] || echo hello >hello.txt");
    repo.zurdo("run prd.md --max-iterations 1").assert_exit(6);
    let places = [
        "",
        "/tasks/task-hello",
        "/tasks/task-hello/iterations/0",
        "/tasks/task-hello/iterations/0/criteria_results/0",
    ];
    let mut record = repo.record();
    places
        .iter()
        .for_each(|place| record.pointer_mut(place).unwrap()["theirs"] = json!({"kept": [1, 2.5]}));
    std::fs::write(repo.state_path("prd.json"), record.to_string()).unwrap();
    repo.sh("printf '{\"event\":\"to' >>.zurdo/prd-11c3/progress.log");

    repo.zurdo("run prd.md").assert_exit(0);
    places.iter().for_each(|place| {
        assert_eq!(
            repo.record().pointer(place).unwrap()["theirs"],
            json!({"kept": [1, 2.5]})
        )
    });
    assert!(
        repo.state_file("progress.log")
            .contains("{\"event\":\"to\n{\"event\":\"run_start\"")
    );
}

#[test]
fn state_in_the_original_s_shapes_resumes_with_nothing_lost() {
    for (fixture, attempts) in [("interrupted", 2), ("oldest-shape", 1)] {
        let repo = from_fixture(fixture);
        let before = repo.zurdo("report prds/notes.md").assert_exit(0).json();
        assert_eq!(
            pluck(&before["tasks"], "title"),
            json!(["Write the notes", "Add an index"])
        );
        repo.zurdo("verify prds/notes.md").assert_exit(0);
        repo.zurdo("run prds/notes.md").assert_exit(0);
        let after = repo.zurdo("report prds/notes.md").json();
        assert_eq!(
            pluck(&after["tasks"], "status"),
            json!(["passed-pending-review", "passed"])
        );
        assert_eq!(after["tasks"][0], before["tasks"][0]);
        assert_eq!(
            (
                &after["tasks"][1]["attempts_used"],
                &after["totals"]["tokens_in"]
            ),
            (&json!(attempts), &before["totals"]["tokens_in"])
        );
    }
}

#[test]
fn without_plan_json_any_edit_is_a_change_of_plan() {
    let repo = from_fixture("interrupted");
    repo.sh("echo >>prds/notes.md");
    repo.zurdo("run prds/notes.md")
        .assert_exit(4)
        .assert_stderr("no plan.json");
}

#[test]
fn state_list_shows_each_prd_that_was_run() {
    let repo = Repo::new().prd(HELLO).agent("echo hello >hello.txt");
    let list = || repo.zurdo("state list --format json").assert_exit(0).json();
    assert_eq!(
        list(),
        json!({"schema_version": 1, "command": "state-list", "data": {"entries": []}})
    );
    repo.zurdo("run prd.md").assert_exit(0);
    let entry = &list()["data"]["entries"][0];
    assert_eq!(
        json!([entry["slug"], entry["prd_path"], entry["status"]]),
        json!(["prd-11c3", "prd.md", "passed"])
    );
    repo.zurdo("state list").assert_stdout("passed (1/1)");
}
