//! `report --format pr`

use crate::support::{Repo, TOUCHES_ITS_FILE, prd, task};

#[test]
fn it_has_the_context_each_tasks_proof_and_what_is_open() {
    let tasks = task("task-a", "", "", &["[file-exists: task-a.txt]", "[manual]"]);
    let repo = Repo::new().prd(&format!(
        "# PRD: Test\n\n## Context\nAsk @everyone <b>why</b>.\n{tasks}"
    ));
    let repo = repo
        .agent("seq 3 >task-a.txt; echo 'I skipped [this](x).'")
        .committed();
    repo.zurdo("run prd.md").assert_exit(0);
    let mut ran = repo.zurdo("report prd.md --format pr").assert_exit(0);
    for part in [
        r"Ask @&#8203;everyone \<b\>why\</b\>.",
        "? `task-a:2` point 2 — **nobody has signed this**",
        "1 file, +3 −0",
        r"> The agent claims: I skipped \[this\](x).",
        "- ✓ point 1 — `file-exists: task-a.txt`",
        &format!("base commit {}", repo.sh("git rev-parse HEAD").trim()),
    ] {
        ran = ran.assert_stdout(part);
    }
    ran.assert_never("Next:");
}

#[test]
fn it_stays_under_githubs_limit() {
    let long = "word ".repeat(400);
    let mut tasks = Vec::new();
    for number in 0..40 {
        let hints = [
            format!("{long}[file-exists: task-{number}.txt]"),
            format!("{long}[manual]"),
        ];
        let text = task(&format!("task-{number}"), "", "", &[&hints[0], &hints[1]]);
        tasks.push(text.replace("— Do", &format!("— {long}")));
    }
    let context = format!("Test\n\n## Context\n{}\n", "@<".repeat(40_000));
    let repo = Repo::new()
        .prd(&prd(&tasks).replacen("Test\n", &context, 1))
        .agent(TOUCHES_ITS_FILE);
    repo.zurdo("run prd.md").assert_exit(0);
    let ran = repo
        .zurdo("report prd.md --format pr")
        .assert_stdout("There is more in")
        .assert_stdout("40 attempts");
    assert!(ran.stdout.chars().count() < 65_536);
}

#[test]
fn a_task_that_is_not_started_is_only_an_open_point() {
    let repo = super::scripted(&[("task-a", "", "true"), ("task-b", "", "true")]);
    repo.zurdo("run prd.md --task task-a").assert_exit(0);
    repo.zurdo("report prd.md --format pr")
        .assert_stdout("`task-b` It is not started")
        .assert_stdout("Do task-a")
        .assert_never("Do task-b");
}
