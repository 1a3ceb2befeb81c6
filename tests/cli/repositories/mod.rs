//! Repositories as people really have them, and people who go on working during a run.

mod branches;
mod guards;
mod owners;
mod packages;
mod shapes;
mod soak;
mod store;

use crate::support::{Ran, Repo, TOUCHES_ITS_FILE, file_tasks, wait_until};

/// Makes the agent wait while the user does something.
const WAITS: &str = r#"echo >"$NOTES/started"; until [ -e "$NOTES/go" ]; do sleep 0.02; done"#;

/// One task, whose agent runs `script` and then does its job.
fn with_agent(script: &str) -> Repo {
    Repo::new()
        .prd(&file_tasks(&[("task-a", "")]))
        .agent(&format!("{script}\n{TOUCHES_ITS_FILE}"))
}

/// Runs zurdo with an agent that [`WAITS`], and `script` as the user meanwhile.
fn meanwhile(repo: &Repo, args: &str, script: &str) -> Ran {
    let run = repo.start(args);
    wait_until("the agent works", || {
        repo.has_note("started") || run.has_ended()
    });
    repo.sh(&format!("set -e; {script}; touch $NOTES/go"));
    run.wait()
}
