//! Runs with a CLI that replays what the real one printed: steps, costs, outages and flags.

use super::RUN;
use super::scene::Scene;
use crate::support::{Repo, file_tasks, one_task, replay};

fn with_claude(repo: Repo, script: &str) -> Repo {
    repo.cli("anthropic", script)
        .config("providers.anthropic.cli = 'anthropic'")
        .config("retry.backoff_seconds = 0")
}

#[test]
fn a_probe_an_outage_and_every_flag_for_the_reviewer() {
    // One of the three probes is refused, and so is the task's first call.
    let script = format!(
        r#"case "$*" in *sonnet*) {refuses};; esac
        if [ -z "$ZURDO_TASK_ID" ]; then {answers}; fi
        if mkdir "$NOTES/refused" 2>/dev/null; then {refuses}; fi
        echo hello >hello.txt; echo all: >Makefile; echo weaker >tests/old_test.py; {works}"#,
        answers = replay("claude", "text"),
        refuses = replay("claude", "rate_limit"),
        works = replay("claude", "tools"),
    );
    let repo = Repo::new()
        .prd(&one_task("", &["[grep: hello in hello.txt]", "[manual]"]))
        .file("hello.txt", "old\n")
        .file("tests/old_test.py", "strict\n");
    let mut scene = Scene::new(with_claude(repo, &script));
    scene.zurdo(RUN);
    scene.state();
    scene.state_listing();
    scene.zurdo("report prd.md --format json");
    scene.zurdo("report prd.md --format md");
    scene.zurdo("report prd.md --format junit");
    scene.whole_page();
    scene.zurdo("review prd.md --format json");
    scene.assert_matches("outage_and_flags");
}

#[test]
fn budgets_that_are_spent_and_a_provider_that_stops_the_run() {
    let script = format!(
        "case $CALL in 3) {};; 4) {};; esac; touch $ZURDO_TASK_ID.txt; {}",
        replay("claude", "not_logged_in"),
        replay("claude", "unknown_model"),
        replay("claude", "text"),
    );
    let plan = file_tasks(&[("task-a", ""), ("task-b", ""), ("task-c", "")]);
    let mut scene = Scene::new(with_claude(Repo::new().prd(&plan), &script));
    scene.zurdo("run prd.md --skip-model-check --max-cost 0.00001");
    scene.zurdo("run prd.md --skip-model-check --max-iterations 1");
    scene.zurdo("run prd.md --skip-model-check");
    scene.zurdo("run prd.md --skip-model-check");
    scene.state_files("prd.json");
    scene.state_files("progress.log");
    scene.zurdo("report prd.md --format md");
    scene.zurdo("report prd.md --format junit");
    scene.zurdo("state list");
    scene.assert_matches("budgets");
}
