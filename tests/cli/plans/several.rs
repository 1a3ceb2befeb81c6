//! `run`, `check` and `plan` with several PRDs, or a folder.

use serde_json::json;

use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks, pluck};

fn three(agent: &str) -> Repo {
    let mut repo = Repo::new().agent(&format!("echo $ZURDO_TASK_ID >>$NOTES/order; {agent}"));
    for name in ["b", "a", "c"] {
        let prd = file_tasks(&[(&format!("task-{name}"), "")]);
        repo = repo.file(&format!("prds/{name}.md"), prd);
    }
    repo.file("prds/a.proposed.md", file_tasks(&[("task-proposed", "")]))
        .file("prds/notes.md", "# Notes")
}

#[test]
fn files_run_in_the_order_given_and_a_folder_by_name() {
    let repo = three(TOUCHES_ITS_FILE)
        .config("hooks.on_event = 'grep run_complete >>$NOTES/endings'")
        .committed();
    repo.zurdo("run prds/c.md prds --dry-run")
        .assert_exit(0)
        .assert_stdout("task-b");
    repo.zurdo("run prds/c.md prds --skip-model-check --commit")
        .assert_exit(0);
    assert_eq!(repo.note("order"), "task-c\ntask-a\ntask-b\n");
    assert_eq!(repo.note("endings").lines().count(), 3);
    assert_eq!(
        repo.sh("git rev-list --count HEAD; git status --porcelain -- '*.txt'"),
        "4\n"
    );
    repo.zurdo("status prds/a.md")
        .assert_exit(0)
        .assert_stdout("task-a");
}

#[test]
fn one_budget_covers_them_all_and_the_next_run_goes_on() {
    let repo = three(TOUCHES_ITS_FILE);
    repo.zurdo("run prds --skip-model-check --max-iterations 2")
        .assert_exit(6)
        .assert_stdout("zurdo run prds --resume");
    assert_eq!(repo.calls(), 2);
    repo.zurdo("run prds --skip-model-check --max-iterations 1")
        .assert_exit(0);
    assert_eq!(repo.calls(), 3);
}

#[test]
fn the_first_that_fails_stops_the_run() {
    let repo = three("touch task-a.txt task-c.txt");
    repo.zurdo("run prds --skip-model-check")
        .assert_exit(5)
        .assert_stderr("prds/c.md was not started");
    assert!(!repo.note("order").contains("task-c"));
}

#[test]
fn a_mistake_in_the_last_costs_nothing_and_no_agent_can_edit_a_later_one() {
    let repo = three("sed -i.old 's/task-c.txt/prds/' prds/c.md; touch task-a.txt task-b.txt");
    repo.write("prds/d.md", "# PRD: No tasks");
    repo.zurdo("run prds")
        .assert_exit(2)
        .assert_stderr("no-tasks");
    repo.zurdo("run prds --task task-a")
        .assert_exit(2)
        .assert_stderr("a single PRD");
    assert_eq!(repo.calls(), 0);
    repo.zurdo("run prds/a.md prds/c.md --skip-model-check")
        .assert_exit(5);
}

#[test]
fn check_and_plan_take_them_all_and_print_one_document() {
    let repo = three("true").file("task-b.txt", "");
    repo.zurdo("check prds")
        .assert_exit(5)
        .assert_stdout("Green: 1 of 3 PRDs");
    let checked = repo.zurdo("check prds --format json").assert_exit(5).json();
    assert_eq!(checked["data"]["ok"], false);
    assert_eq!(
        pluck(&checked["data"]["prds"], "ok"),
        json!([false, true, false])
    );
    let junit = repo
        .zurdo("check prds --format junit")
        .assert_stdout("prds/c.md: task-c");
    assert_eq!(junit.stdout.matches("<testsuites").count(), 1);
    let planned = repo
        .zurdo("plan prds/c.md prds/a.md --format json")
        .assert_exit(0)
        .json();
    assert_eq!(
        pluck(&planned["data"]["prds"], "prd_path"),
        json!(["prds/c.md", "prds/a.md"])
    );
    repo.zurdo("plan prds --format mermaid")
        .assert_stdout("prd2_task_b[");
    let repo = repo
        .file("task-a.txt", "")
        .file("task-c.txt", "")
        .committed();
    repo.zurdo("check prds --base HEAD").assert_exit(0);
}
