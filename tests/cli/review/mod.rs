//! Reviewing a run, signing it off, and sharing its report.

mod chain;
mod formats;
mod readers;
mod screen;
mod signing;

use serde_json::Value;

use crate::support::{Repo, TOUCHES_ITS_FILE, pluck, prd, task};

const LOG: &str = "review-log.jsonl";

/// Its manual criteria are `task-a:2`, `task-a:3` and `task-b:1`.
fn plan() -> String {
    prd(&[
        task(
            "task-a",
            "",
            "",
            &[
                "[file-exists: task-a.txt]",
                "[manual]",
                "[manual] [shell: test -e task-a.txt]",
            ],
        ),
        task(
            "task-b",
            "task-a",
            "",
            &["[manual]", "[file-exists: task-b.txt]"],
        ),
    ])
}

fn awaiting() -> Repo {
    let repo = Repo::new().prd(&plan()).agent(TOUCHES_ITS_FILE);
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_stdout("Next: zurdo review prd.md");
    repo
}

fn signed() -> Repo {
    let repo = awaiting();
    for address in ["task-a:2", "task-a:3", "task-b:1"] {
        repo.zurdo(&format!(
            "review prd.md --sign {address} --note 'Seen {address}'"
        ))
        .assert_exit(0);
    }
    repo
}

fn pending(repo: &Repo) -> Value {
    pluck(
        &repo
            .zurdo("review prd.md --format json")
            .assert_exit(0)
            .json()["data"]["pending"],
        "address",
    )
}

fn statuses(repo: &Repo) -> Value {
    pluck(&repo.report()["tasks"], "status")
}

/// Markup of every format, and what no format can carry.
const HOSTILE: &str = "<script>alert(1)</script> a|b `c` ``` ]]> **d** &amp; @team";
const HOSTILE_OUTPUT: &str = r"<img src=x onerror=alert(2)> ]]> \000 \033[31m\033]0;title\007 \357\277\277\n```\n# out|put\n";

/// A finished run with [`HOSTILE`] in a title, a criterion, a requirement, a note, a path, a file and a hint's output.
fn hostile_run() -> Repo {
    let first = task(
        "task-a",
        "",
        "",
        &["[file-exists: task-a.txt] [proves: req-one]", "[manual]"],
    )
    .replace(
        "### Description",
        &format!("### Requirements\n- req-one: {HOSTILE}\n\n### Description"),
    );
    let second = task(
        "task-b",
        "task-a",
        "**Max-Attempts**: 2",
        &["[shell: sh noisy.sh | cat; sh noisy.sh >&2; exit 3]"],
    );
    let text = prd(&[
        first,
        second,
        task("task-c", "task-b", "", &["[file-exists: c]"]),
    ]);
    // In a criterion, brackets and backticks have a meaning of their own.
    let text = text
        .replace("Do task-a", HOSTILE)
        .replace("PRD: Test", &format!("PRD: {HOSTILE}"))
        .replace("point 2", "<b>x|y</b>");
    let agent = "touch task-a.txt; sh noisy.sh | tr -d '\\000' >'<i>odd|name.txt'";
    let repo = Repo::new()
        .prd(&text)
        .file("noisy.sh", format!("printf '{HOSTILE_OUTPUT}'"))
        .agent(agent);
    repo.zurdo("run prd.md").assert_exit(5);
    repo.zurdo(&format!("review prd.md --sign task-a:2 --note '{HOSTILE}'"))
        .assert_exit(0);
    repo
}
