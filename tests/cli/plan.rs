//! `zurdo plan`

use serde_json::json;

use crate::support::{HELLO, Repo, file_tasks, one_task};

#[test]
fn the_plan_has_order_waves_and_models() {
    let repo = Repo::new().prd(&file_tasks(&[
        ("task-c", "task-a, task-b"),
        ("task-a", ""),
        ("task-b", ""),
    ]));
    let plan = |repo: &Repo| {
        repo.zurdo("plan prd.md --format json")
            .assert_exit(0)
            .json()["data"]
            .clone()
    };
    let data = plan(&repo);
    assert_eq!(
        json!([data["order"], data["waves"]]),
        json!([
            ["task-a", "task-b", "task-c"],
            [["task-a", "task-b"], ["task-c"]]
        ])
    );
    assert_eq!(
        json!([
            data["tasks"][0]["model"],
            data["tasks"][0]["criteria"][0]["hints"]
        ]),
        json!([null, ["file-exists: task-c.txt"]])
    );
    let repo = repo.agent("true");
    assert_eq!(plan(&repo)["tasks"][0]["model"], "small");
    repo.zurdo("plan prd.md")
        .assert_stdout("3 tasks in 2 waves")
        .assert_stdout("low (small)");
    repo.zurdo("plan prd.md --format mermaid")
        .assert_stdout("task_a --> task_c");
    repo.zurdo("plan prd.md --format dot")
        .assert_stdout("\"task-b\" -> \"task-c\";");
}

#[test]
fn a_title_stays_text_in_graphs() {
    let repo = Repo::new().prd(&one_task("", &["[manual]"]).replace("Do task-a", "\"]; <b>\\"));
    repo.zurdo("plan prd.md --format mermaid")
        .assert_stdout("task_a[\"task-a<br>#34;#93;#59; #60;b#62;#92;\"]");
    repo.zurdo("plan prd.md --format dot")
        .assert_stdout(r#"[label="task-a\n\"]; <b>\\"];"#);
}

#[test]
fn a_file_saved_on_windows_gives_the_same_plan() {
    let repo = Repo::new().prd(HELLO).file(
        "windows.md",
        format!("\u{FEFF}{}", HELLO.replace('\n', "  \r\n").trim_end()),
    );
    let windows = repo.zurdo("plan windows.md --format json").assert_exit(0);
    assert_eq!(
        (windows.json(), windows.stderr),
        (
            repo.zurdo("plan prd.md --format json").json(),
            String::new()
        )
    );
}
