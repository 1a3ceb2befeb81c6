//! `## Every Task`, and what `validate` says of attempts, skills and finished work.

use serde_json::{Value, json};

use crate::support::{HELLO, Repo, one_task, pluck, prd, task};

const RUN: &str = "run prd.md --skip-model-check";

fn with_shared(criteria: &str, tasks: &[String]) -> String {
    format!(
        "# PRD: Test\n\n## Every Task\n{criteria}\n{}",
        tasks.concat()
    )
}

fn codes(repo: &Repo, kind: &str) -> Value {
    pluck(
        &repo.zurdo("validate prd.md --format json").json()["data"][kind],
        "code",
    )
}

#[test]
fn its_criteria_are_checked_after_each_tasks_own() {
    let tasks = [
        task("task-a", "", "", &["[file-exists: task-a]"]),
        task("task-b", "task-a", "", &["[file-exists: task-b]"]),
    ];
    let shared = "- [ ] it is tidy [file-absent: mess] [grep: here in old.txt]";
    let repo = Repo::new()
        .prd(&with_shared(shared, &tasks))
        .file("old.txt", "here")
        .agent("touch $ZURDO_TASK_ID; rm -f mess; [ $CALL != 2 ] || touch mess");
    assert_eq!(
        repo.zurdo("validate --strict prd.md").assert_exit(0).stderr,
        ""
    );
    repo.zurdo(RUN)
        .assert_exit(0)
        .assert_never("proves nothing");
    assert_eq!(repo.task("task-b")["attempts"], 2);
    assert!(repo.prompt("task-a", 1).contains("it is tidy"));
    assert_eq!(
        pluck(
            &repo.task("task-b")["iterations"][0]["criteria_results"],
            "passed"
        ),
        json!([true, false, true])
    );
    repo.write("mess", "");
    repo.zurdo("check prd.md").assert_exit(5);
    repo.write(
        "prd.md",
        with_shared("- [ ] other [file-exists: mess]", &tasks),
    );
    repo.zurdo(RUN).assert_exit(4);
}

#[test]
fn its_green_hints_do_not_take_away_the_attempt_of_a_manual_task() {
    let tasks = [task("task-a", "", "", &["[manual]"])];
    let repo = Repo::new()
        .prd(&with_shared("- [ ] tidy [file-absent: mess]", &tasks))
        .agent("true");
    assert_eq!(codes(&repo, "warnings"), json!(["never-attempted"]));
    let repo = repo.config("integrity.enabled = true").committed();
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.calls(), 1);
}

#[test]
fn its_mistakes_are_reported_once() {
    let tasks = ["task-a", "task-b"].map(|id| task(id, "", "", &["[file-exists: a]"]));
    for (text, kind, code) in [
        (
            with_shared("- [ ] no hint", &tasks),
            "errors",
            "missing-hint",
        ),
        (
            with_shared("- [ ] it [manual] [proves: req-a]", &tasks),
            "errors",
            "unknown-requirement",
        ),
        (
            prd(&tasks) + "\n## Every Task\n- [ ] it [shell: make]",
            "errors",
            "section-order",
        ),
        (with_shared("Be tidy.", &tasks), "warnings", "ignored-text"),
        (
            with_shared("- [ ] it [shell: make || true]", &tasks),
            "warnings",
            "masked-exit",
        ),
    ] {
        assert_eq!(
            codes(&Repo::new().prd(&text), kind),
            json!([code]),
            "{text}"
        );
    }
}

#[test]
fn a_missing_skill_is_reported_once_in_a_file() {
    let tasks =
        ["task-a", "task-b"].map(|id| task(id, "", "**Skills**: oars", &["[file-exists: a]"]));
    assert_eq!(
        codes(&Repo::new().prd(&prd(&tasks)), "warnings"),
        json!(["skill-resolution"])
    );
}

#[test]
fn only_work_that_an_agent_finished_is_no_tautology() {
    let repo = Repo::new().prd(HELLO).agent("echo hello there >hello.txt");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(codes(&repo, "warnings"), json!([]));
    repo.write("prd.md", one_task("", &["[grep: there in hello.txt]"]));
    repo.zurdo(&format!("{RUN} --reset")).assert_exit(0);
    assert_eq!(codes(&repo, "warnings"), json!(["grep-tautology"]));
}
