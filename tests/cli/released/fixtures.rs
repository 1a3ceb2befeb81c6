//! State that the released binary wrote opens and goes on. `record.sh` beside the archives made it.
//!
//! In each run `task-a` is signed, `task-b` failed its first attempt, and a call costs a dollar.

use serde_json::{Value, json};

use super::scene::Scene;
use crate::support::{Repo, pluck};

const RECORDED_IN: &str = "/tmp/zurdo-released";
const RESUME: &str = "run prd.md --skip-model-check --resume";

/// The recorded run, moved to a scratch folder, with an agent that now does any task.
fn unpacked(name: &str) -> Scene {
    let repo = Repo::outside_git();
    let project = env!("CARGO_MANIFEST_DIR");
    repo.sh(&format!(
        r#"set -e; cd -P ..
        tar --no-same-owner -xzf '{project}/tests/fixtures/released/{name}.tar.gz'
        for file in $(grep -rlF {RECORDED_IN} repo tmp); do
          sed "s,{RECORDED_IN},$PWD,g" "$file" >moved; cat moved >"$file"
        done
        echo 'echo done >$ZURDO_TASK_ID.txt' >notes/work"#
    ));
    Scene::as_it_is(repo)
}

/// Shows what the commands that read a run make of it, and returns its record.
fn open(scene: &mut Scene, statuses: [&str; 3]) -> Value {
    let record = scene.repo.record();
    scene.zurdo("report prd.md --format json");
    scene.zurdo("report prd.md --format md");
    scene.zurdo("review prd.md --format json");
    scene.zurdo("state list --format json");
    let tasks = &scene.repo.report()["tasks"];
    assert_eq!(pluck(tasks, "status"), json!(statuses));
    assert_eq!(scene.repo.record(), record);
    record
}

/// All has passed for `dollars`, and nothing that the record held `before` is lost.
#[track_caller]
fn assert_finished(scene: &mut Scene, before: &Value, dollars: f64) {
    scene.zurdo("report prd.md --format md");
    scene.state_listing();
    let report = scene.repo.report();
    let statuses = pluck(&report["tasks"], "status");
    assert_eq!(statuses, json!(["passed", "passed", "passed"]));
    assert_eq!(report["totals"]["cost_usd_est"], dollars);
    assert_eq!(pluck(&report["sign_offs"], "note"), json!(["Looks good"]));

    let after = scene.repo.record();
    assert_eq!(after["review_log"], before["review_log"]);
    for id in ["task-a", "task-b"] {
        for field in ["started_at", "criteria_results", "failure_fingerprint"] {
            let earlier = pluck(&before["tasks"][id]["iterations"], field);
            let now = pluck(&after["tasks"][id]["iterations"], field);
            let now = now.as_array().unwrap();
            assert!(now.starts_with(earlier.as_array().unwrap()), "{id} {field}");
        }
    }
}

#[test]
fn a_finished_and_signed_run() {
    let mut scene = unpacked("finished");
    let before = open(&mut scene, ["passed", "passed", "passed"]);
    scene.zurdo(RESUME);
    assert_finished(&mut scene, &before, 4.0);
    scene.assert_matches("fixture_finished");
}

#[test]
fn a_failed_run_with_a_frozen_violation() {
    let mut scene = unpacked("failed");
    // The violation stopped the run before it came to `task-c`.
    let before = open(&mut scene, ["passed", "failed", "pending"]);
    scene.zurdo(&format!("{RESUME} --retry-failed"));
    scene.zurdo(&format!("{RESUME} --retry-failed --accept-frozen"));
    assert_finished(&mut scene, &before, 5.0);
    assert_eq!(scene.repo.read("kept.txt"), "changed\n");
    scene.assert_matches("fixture_failed");
}

#[test]
fn a_failed_run_whose_frozen_file_is_restored() {
    let repo = unpacked("failed").repo;
    let retry = format!("{RESUME} --retry-failed");
    repo.zurdo(&retry).assert_exit(3);
    repo.sh("git apply .zurdo/prd-11c3/restore-frozen.patch");
    repo.zurdo(&retry).assert_exit(0);
    assert_eq!(repo.read("kept.txt"), "kept\n");
}

#[test]
fn a_run_that_was_killed_in_a_call() {
    let mut scene = unpacked("killed");
    let before = open(&mut scene, ["passed", "in-progress", "pending"]);
    scene.zurdo(RESUME);
    scene.state_files("task-b-2.prompt");
    assert_finished(&mut scene, &before, 5.0);
    scene.assert_matches("fixture_killed");
}

#[test]
fn a_killed_run_whose_state_folder_was_deleted() {
    let repo = unpacked("killed").repo;
    repo.sh("rm -r .zurdo");
    repo.zurdo(RESUME).assert_exit(0);
    let report = repo.report();
    assert_eq!(pluck(&report["tasks"], "attempts_used"), json!([1, 2, 1]));
    assert_eq!(pluck(&report["sign_offs"], "note"), json!(["Looks good"]));
}

#[test]
fn a_parallel_run_that_was_killed_with_work_in_a_copy() {
    let mut scene = unpacked("parallel");
    let before = open(&mut scene, ["passed", "in-progress", "pending"]);
    assert_ne!(scene.repo.copies(), "");
    scene.zurdo(&format!("{RESUME} --jobs 2"));
    scene.state_files("task-b-2.prompt");
    scene.state_files("*.unmerged-*");
    assert_finished(&mut scene, &before, 5.0);
    assert_eq!(scene.repo.copies(), "");
    scene.assert_matches("fixture_parallel");
}

#[test]
fn each_run_can_be_read_sent_back_undone_and_committed() {
    for name in ["finished", "killed", "parallel"] {
        let repo = unpacked(name).repo;
        let status = repo.zurdo("status --format json").assert_exit(0).json();
        assert_eq!(status["data"]["died"], name != "finished");
        repo.zurdo("diff prd.md task-a")
            .assert_stdout("+++ b/task-a.txt");
        repo.zurdo(RESUME).assert_exit(0);
        repo.zurdo("undo prd.md task-c").assert_exit(0);
        repo.zurdo("commit prd.md").assert_exit(0);
        assert_eq!(
            repo.sh("git log -2 --format=%s --name-only | xargs"),
            "Do task-b task-b.txt Do task-a task-a.txt\n"
        );
        repo.zurdo("review prd.md --reject task-a --note No")
            .assert_exit(0);
        repo.zurdo("report prd.md --format pr")
            .assert_stdout("It was sent back: No");
    }
}
