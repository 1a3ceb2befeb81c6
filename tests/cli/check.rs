//! `zurdo check` and `zurdo verify`.

use serde_json::json;

use crate::support::{HELLO, Repo, TOUCHES_ITS_FILE, file_tasks, one_task, pluck, prd, task};

#[test]
fn check_needs_no_config_and_writes_nothing() {
    let repo = Repo::new().prd(HELLO);
    repo.zurdo("check prd.md")
        .assert_exit(5)
        .assert_stdout("✗ grep: hello in hello.txt");
    repo.write("hello.txt", "hello");
    repo.zurdo("check prd.md")
        .assert_exit(0)
        .assert_stdout("Green: 1 of 1 task");
    assert!(!repo.has(".zurdo"));
}

#[test]
fn check_runs_each_distinct_hint_once_and_can_be_narrowed() {
    let counts = "[shell: echo >>$NOTES/runs]";
    let repo = Repo::new().prd(&prd(&[
        task("task-a", "", "", &[counts, counts]),
        task("task-b", "", "", &[counts, "[file-exists: b]"]),
    ]));
    let data = &repo
        .zurdo("check prd.md --format json")
        .assert_exit(5)
        .json()["data"];
    assert_eq!(
        (pluck(&data["tasks"], "passed"), repo.note("runs")),
        (json!([true, false]), "\n".to_owned())
    );
    repo.zurdo("check prd.md --task task-a")
        .assert_exit(0)
        .assert_never("task-b");
}

#[test]
fn check_leaves_out_what_a_later_task_must_undo() {
    let early = [
        "[file-exists: old/a]",
        "[grep: x in old/a]",
        "[no-grep: y in b]",
        "[file-absent: c]",
        "[shell: false] [temporary]",
    ];
    let later = ["[file-absent: old]", "[grep: y in b]", "[file-exists: c]"];
    let repo = Repo::new().file("b", "y").file("c", "");
    repo.write(
        "prd.md",
        prd(&[
            task("task-a", "", "", &early),
            task("task-b", "task-a", "", &later),
        ]),
    );
    repo.zurdo("check prd.md").assert_exit(0);
    // Without the dependency neither task is the later one.
    repo.write(
        "prd.md",
        prd(&[
            task("task-a", "", "", &early),
            task("task-b", "", "", &later),
        ]),
    );
    repo.zurdo("check prd.md").assert_exit(5);
}

#[test]
fn check_includes_the_standing_rules() {
    let repo = Repo::new()
        .prd(&one_task("", &["[manual]"]))
        .file("src/a.rs", "dbg!(x)");
    let repo =
        repo.config("verification.standing = [{hint = '[no-grep: dbg! in src/*.rs]', why = 'No debugging output.'}]");
    let data = &repo
        .zurdo("check prd.md --format json")
        .assert_exit(5)
        .json()["data"];
    assert_eq!(
        (
            &data["tasks"][0]["passed"],
            &data["standing_results"][0]["failure_reason"]
        ),
        (&json!(true), &json!("pattern_found"))
    );
}

#[test]
fn verify_lists_what_moved_and_writes_nothing() {
    let repo = Repo::new().prd(&file_tasks(&[
        ("task-a", ""),
        ("task-b", ""),
        ("task-c", "task-b"),
    ]));
    let repo = repo.agent(&format!(
        "[ $ZURDO_TASK_ID = task-b ] || {TOUCHES_ITS_FILE}"
    ));
    repo.zurdo("verify prd.md")
        .assert_exit(4)
        .assert_stderr("has not been run");
    repo.zurdo("run prd.md").assert_exit(5);
    let (state, calls) = (repo.sh("cat .zurdo/prd-*/*.*"), repo.calls());
    let verify = |code| {
        repo.zurdo("verify prd.md --format json")
            .assert_exit(code)
            .json()["data"]
            .clone()
    };
    assert_eq!(
        verify(0),
        json!({"ok": true, "terminal_checked": 2, "changes": []})
    );

    repo.write("task-b.txt", "");
    assert_eq!(pluck(&verify(0)["changes"], "task_id"), json!(["task-b"]));
    repo.sh("rm task-a.txt");
    assert_eq!(pluck(&verify(5)["changes"], "passed"), json!([false, true]));
    assert_eq!(
        (repo.sh("cat .zurdo/prd-*/*.*"), repo.calls()),
        (state, calls)
    );
}
