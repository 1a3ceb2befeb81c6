use serde_json::json;

use super::{RUN, attempt};
use crate::support::{Repo, one_task, pluck, prd, replay, task};

#[test]
fn changes_that_a_cheat_would_also_make_are_flagged_and_fail_nothing() {
    let tasks = [
        task(
            "task-a",
            "",
            "",
            &[
                "[file-exists: done]",
                "[grep: x in same.txt]",
                "[shell: test -e done]",
            ],
        ),
        task("task-b", "", "**Frozen**: golden/**", &["[manual]"]),
    ];
    let work = "touch done web/package.json conftest.py tests/test_new.py golden/a src/lib.rs; rm tests/test_gone.py; \
                echo 1 | tee -a Cargo.toml src/a_test.go; echo >>.zurdo/config.toml; mv tests/test_moved.py elsewhere.py";
    let mut repo = Repo::new()
        .prd(&prd(&tasks))
        .agent(work)
        .file("same.txt", "x");
    for file in [
        "Cargo.toml",
        "src/a_test.go",
        "tests/test_gone.py",
        "tests/test_moved.py",
        "tests/test_kept.py",
        "web/a",
        "golden/b",
    ] {
        repo = repo.file(file, file);
    }
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("For the reviewer")
        .assert_stdout("task-a changed build files: .zurdo/config.toml");

    let first = attempt(&repo, "task-a", 1);
    assert_eq!(
        first["build_files"],
        json!([".zurdo/config.toml", "Cargo.toml", "web/package.json"])
    );
    assert_eq!(
        first["test_files"],
        json!([
            "conftest.py",
            "golden/a",
            "src/a_test.go",
            "tests/test_gone.py",
            "tests/test_moved.py"
        ])
    );
    assert_eq!(
        pluck(&first["criteria_results"], "evidence_modified"),
        json!([true, false, null])
    );
    assert_eq!(repo.report()["tasks"][0]["test_files"], first["test_files"]);
}

#[test]
fn the_work_of_a_call_that_was_cut_off_is_flagged_too() {
    let kill = r#"kill -9 $(sed 's/.*"pid":\([0-9]*\).*/\1/' .zurdo/prd-*/lock); sleep 60"#;
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: conftest.py]"]))
        .agent(&format!("touch conftest.py; {kill}"));
    repo.zurdo(RUN).assert_exit(-9);
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_stdout("task-a changed tests or their set-up: conftest.py");
}

#[test]
fn paths_outside_the_repository_in_tool_calls_are_recorded() {
    let many: String = (1..30).map(|number| format!(" /etc/{number}")).collect();
    let command = format!(
        "/bin/sh -c cat /etc/passwd ~/.ssh/id ../notes/x src/../a $PWD/b /api/users https://a.example/etc >/dev/null{many}"
    );
    let call = json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Bash", "input": {"command": command}}]}});
    let script = format!(
        "touch a; cat <<END\n{call}\nEND\n{}",
        replay("claude", "text")
    );
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: a]"]))
        .cli("anthropic", &script);
    repo.zurdo("run prd.md --skip-model-check")
        .assert_exit(0)
        .assert_stdout("named paths outside the repository");

    let refs = attempt(&repo, "task-a", 1)["out_of_tree_refs"].clone();
    assert_eq!(
        refs.as_array().unwrap()[..4],
        ["/etc/passwd", "~/.ssh/id", "../notes/x", "/etc/1"]
    );
    assert_eq!(refs.as_array().unwrap().len(), 20);
    assert_eq!(
        (
            &repo.events("out_of_tree_refs")[0]["refs"],
            &repo.report()["out_of_tree"][0]["refs"]
        ),
        (&refs, &refs)
    );
}
