//! The hash chain of `review-log.jsonl`, against edits and crashes.

use std::fs;

use serde_json::{Value, json};

use super::{LOG, awaiting, pending, plan, signed, statuses};

#[test]
fn each_record_holds_the_hash_of_the_one_before() {
    let repo = signed();
    let mut expected = repo.record()["prd_hash"].as_str().unwrap().to_owned();
    for line in repo.state_file(LOG).lines() {
        assert_eq!(
            serde_json::from_str::<Value>(line).unwrap()["prev_hash"],
            expected
        );
        repo.write("line", line);
        expected = repo.sh("sha256sum line || shasum -a 256 line")[..64].to_owned();
    }
    assert_eq!(repo.record()["review_log"]["head"], expected);
}

#[test]
fn an_altered_log_proves_nothing_and_disables_signing() {
    let repo = signed();
    let whole = repo.state_file(LOG);
    let [one, two, three] = whole.split_inclusive('\n').collect::<Vec<_>>()[..] else {
        panic!("{whole}")
    };
    for (altered, place) in [
        (
            whole.replace("Seen task-a:2", "Loved it"),
            "line 2 does not follow from line 1",
        ),
        (
            whole.replace("Seen task-b:1", "Loved it"),
            "line 3 is not the record that it should end with",
        ),
        (
            [two, one, three].concat(),
            "line 1 is not the record that it began with",
        ),
        ([one, three, two].concat(), "line 2 does not follow"),
        ([two, three].concat(), "line 1 is not"),
        ([one, three].concat(), "line 2 does not follow"),
        (
            [one, two].concat(),
            "line 2 is not the record that it should end with",
        ),
        ([one, two, three, three].concat(), "line 4 does not follow"),
        (
            [one, two, &three[..40]].concat(),
            "line 3 is not a sign-off",
        ),
        (String::new(), "missing or empty"),
    ] {
        fs::write(repo.state_path(LOG), &altered).unwrap();
        repo.zurdo("review prd.md --sign task-a:2")
            .assert_exit(4)
            .assert_stderr(place);
        assert_eq!(repo.state_file(LOG), altered);
        let report = repo.report();
        assert!(report["review_log_fault"].as_str().unwrap().contains(place));
        assert_eq!(
            [
                &report["totals"]["passed_pending_review"],
                &report["sign_offs"]
            ],
            [&json!(2), &Value::Null]
        );
    }
    fs::remove_file(repo.state_path(LOG)).unwrap();
    repo.zurdo("review prd.md --format json")
        .assert_exit(0)
        .assert_stderr("missing or empty");

    fs::write(repo.state_path(LOG), whole.replace('\n', "\r\n") + "\n").unwrap();
    assert_eq!(statuses(&repo), json!(["passed", "passed"]));
}

#[test]
fn a_run_leaves_an_altered_log_alone_until_told_to_archive_it() {
    let repo = signed();
    let whole = repo.state_file(LOG);
    let altered = whole.replace("Seen", "Saw");
    fs::write(repo.state_path(LOG), &altered).unwrap();
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stderr("review-log.jsonl was altered");
    assert_eq!(repo.state_file(LOG), altered);
    fs::write(repo.state_path(LOG), whole).unwrap();
    assert_eq!(pending(&repo), json!([]));

    fs::write(repo.state_path(LOG), &altered).unwrap();
    repo.zurdo("run prd.md --accept-changes").assert_exit(0);
    assert_eq!(
        repo.sh(&format!("cat .zurdo/prd-*/.archive/*/{LOG}")),
        altered
    );
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(0);
    assert_eq!(pending(&repo), json!(["task-a:3", "task-b:1"]));
}

#[test]
fn a_status_of_passed_without_a_sign_off_is_still_pending() {
    let repo = awaiting();
    fs::write(
        repo.state_path("prd.json"),
        repo.state_file("prd.json")
            .replace("passed-pending-review", "passed"),
    )
    .unwrap();
    assert_eq!(
        statuses(&repo),
        json!(["passed-pending-review", "passed-pending-review"])
    );
    assert_eq!(pending(&repo), json!(["task-a:2", "task-a:3", "task-b:1"]));
    repo.zurdo("state list")
        .assert_exit(0)
        .assert_stdout("passed-pending-review");
    repo.zurdo("run prd.md").assert_exit(0);
    assert_eq!(repo.task("task-a")["status"], "passed-pending-review");
}

#[test]
fn a_crash_between_the_log_and_the_record_is_completed() {
    let repo = awaiting();
    for address in ["task-b:1", "task-a:2", "task-a:3"] {
        let before = repo.state_file("prd.json");
        repo.zurdo(&format!("review prd.md --sign {address}"))
            .assert_exit(0);
        let after = repo.state_file("prd.json");
        fs::write(repo.state_path("prd.json"), before).unwrap();
        repo.zurdo(&format!("review prd.md --sign {address}"))
            .assert_exit(2)
            .assert_stderr("was signed off");
        assert_eq!(repo.state_file("prd.json"), after);
    }
    assert_eq!(statuses(&repo), json!(["passed", "passed"]));
}

#[test]
fn a_crash_while_the_log_is_restarted_loses_no_sign_off() {
    let repo = signed();
    let old = repo.state_file(LOG);
    repo.write(
        "prd.md",
        plan().replace("The work of task-a.", "Other work."),
    );
    repo.zurdo("run prd.md --accept-changes").assert_exit(0);
    // The record is written, and the new log not yet in its place.
    fs::rename(repo.state_path(LOG), repo.state_path("review-log.next")).unwrap();
    fs::write(repo.state_path(LOG), old).unwrap();
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(0);
    assert_eq!(pending(&repo), json!(["task-a:3"]));
    assert!(!repo.state_path("review-log.next").exists());
}
