//! `run --jobs N`. The gauntlet and the test of random kills cover it too.

mod across_jobs;
mod dependencies;
mod merging;
mod refusals;
mod scheduling;
mod stopping;
mod warm_copies;

use serde_json::Value;

use crate::support::{Repo, pluck, prd, task};

const RUN: &str = "run prd.md --jobs 4 --skip-model-check";

/// Shell functions that put jobs in a certain order: `mark NAME`, `await NAME`, and `passed TASK`, which waits too.
const ORDERING: &str = r#"
mark() { echo >"$NOTES/$1"; }
await() { until [ -e "$NOTES/$1" ]; do sleep 0.02; done; }
passed() { until grep task_status "$REPO"/.zurdo/prd-*/progress.log | grep -q "\"$1\".*passed"; do sleep 0.02; done; }
"#;

/// Independent tasks, each given as its id, its hints and its agent's script.
fn jobs(tasks: &[(&str, &[&str], &str)]) -> Repo {
    let text = prd(&tasks
        .iter()
        .map(|(id, hints, _)| task(id, "", "", hints))
        .collect::<Vec<_>>());
    let cases: String = tasks
        .iter()
        .map(|(id, _, script)| format!("{id}) {script}\n;;\n"))
        .collect();
    let repo = Repo::new()
        .prd(&text)
        .file(".zurdo/.gitignore", "*\n!config.toml\n");
    repo.agent(&format!("{ORDERING}case $ZURDO_TASK_ID in\n{cases}esac"))
}

/// `task-b` begins on the tree without `task-a`'s work, and ends after that has been merged.
fn race(a: (&[&str], &str), b: (&[&str], &str)) -> Repo {
    jobs(&[
        ("task-a", a.0, &format!("await b; {}", a.1)),
        ("task-b", b.0, &format!("mark b; passed task-a; {}", b.1)),
    ])
}

fn of_tasks(repo: &Repo, field: &str) -> Value {
    pluck(&repo.report()["tasks"], field)
}
