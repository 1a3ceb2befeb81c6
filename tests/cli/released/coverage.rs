//! The changed-line coverage gate.

use super::scene::Scene;
use super::{RUN, with_agents};
use crate::support::projects::{coverage_source, measured};
use crate::support::{Repo, one_task, prd, task};

/// Leaves lines that no test runs, a line that is excluded, and a file that no test loads.
pub(super) const UNTESTED: &str = "printf 'a\\nb\\nc\\nd # pragma: no cover\\n' >src/new.x; \
                                   echo a >>tests/reached; echo unloaded >src/far.x";
pub(super) const TESTED: &str =
    "printf 'a\\nb\\n' >src/new.x; printf 'a\\nb\\n' >>tests/reached; rm -f src/far.x broken";
pub(super) const NEW_FILE: &str = "[file-exists: src/new.x]";

/// Its tool honours `pragma: no cover`, and fails while there is a file called `broken`.
pub(super) fn covered(plan: &str) -> Repo {
    let repo = measured(plan);
    let tool = repo
        .read("cover.sh")
        .replace(" NF {", " NF && !/no cover/ {");
    let guard = "if [ -e broken ]; then echo 'a test failed'; echo badly >&2; exit 2; fi";
    repo.file("cover.sh", format!("{guard}{tool}"))
}

#[test]
fn red_in_each_way_and_then_green_exempt_and_not_applicable() {
    let plan = prd(&[
        task("task-a", "", "", &[NEW_FILE]),
        task(
            "task-b",
            "",
            "**Coverage**: exempt generated",
            &["[file-exists: src/b.x]"],
        ),
        task("task-c", "", "**Coverage**: 50", &["[file-exists: c.txt]"]),
    ]);
    let first = format!("case $N in 1) {UNTESTED};; 2) touch broken;; *) {TESTED};; esac");
    let agents = [
        ("task-a", first.as_str()),
        ("task-b", "echo untested >src/b.x"),
        ("task-c", "touch c.txt"),
    ];
    let mut scene = Scene::new(with_agents(covered(&plan), &agents));
    scene.zurdo(RUN);
    scene.prompts();
    scene.state();
    scene.reports();
    scene.assert_matches("coverage_mended");
}

#[test]
fn red_at_the_end_and_at_the_next_first_look() {
    let once = "**Max-Attempts**: 1";
    let plan = prd(&[
        task("task-a", "", once, &[NEW_FILE]),
        task("task-b", "", once, &["[file-exists: src/b.x]"]),
    ]);
    let first = format!("if [ $CALL = 1 ]; then {UNTESTED}; else {TESTED}; fi");
    let agents = [
        ("task-a", first.as_str()),
        ("task-b", "echo b >src/b.x; touch broken"),
    ];
    let mut scene = Scene::new(with_agents(covered(&plan), &agents));
    scene.zurdo(RUN);
    scene.reports();
    scene.repo.sh("rm broken");
    scene.zurdo(RUN);
    scene.state_files("prd.json");
    scene.zurdo("run prd.md --retry-failed --task task-a");
    scene.state_files("task-a-1.prompt");
    scene.state_files("progress.log");
    scene.assert_matches("coverage_left_red");
}

#[test]
fn a_tool_that_is_missing_or_writes_no_report() {
    let repo = covered(&one_task("", &[NEW_FILE])).config(&coverage_source(
        "command = 'true'\nprobe = 'test -e installed'\nhint = 'touch installed'",
    ));
    let mut scene = Scene::new(with_agents(repo, &[("task-a", TESTED)]));
    scene.zurdo(RUN);
    scene.repo.sh("touch installed");
    scene.zurdo(RUN);
    scene.state_files("prd.json");
    scene.state_files("progress.log");
    scene.assert_matches("coverage_tool_broken");
}
