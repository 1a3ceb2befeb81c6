//! The final sweep and the completion gate.

use super::scene::Scene;
use super::{RETRY, RUN, with_agents};
use crate::support::{Repo, one_task, prd, task};

/// `task-b` runs `harm` after `task-a` has passed.
fn harmed(harm: &str) -> Repo {
    let plan = prd(&[
        task("task-a", "", "", &["[shell: echo looking; test -s a]"]),
        task("task-b", "", "", &["[file-exists: b]"]),
    ]);
    let second = format!("touch b; {harm}");
    let agents = [("task-a", "rm -f a; echo a >a"), ("task-b", &second)];
    with_agents(Repo::new().prd(&plan).file(".gitignore", "out\n"), &agents)
}

#[test]
fn a_red_sweep_reopens_its_task() {
    let mut scene = Scene::new(harmed("rm a"));
    scene.zurdo(RUN);
    scene.state();
    scene.reports();
    scene.zurdo(RETRY);
    scene.state_files("task-a-1.prompt");
    scene.state_files("progress.log");
    scene.assert_matches("sweep_red");
}

#[test]
fn a_sweep_that_is_red_only_in_the_clean_room() {
    let repo = harmed("mv a out; ln -s out a").config("verification.clean_room = 'tree'");
    let mut scene = Scene::new(repo);
    scene.zurdo(RUN);
    scene.state_files("prd.json");
    scene.reports_for_people();
    scene.zurdo(RETRY);
    scene.state_files("task-a-1.prompt");
    scene.assert_matches("sweep_clean_room");
}

#[test]
fn a_sweep_that_only_warns() {
    let mut scene = Scene::new(harmed("rm a").config("verification.final_sweep = 'warn'"));
    scene.zurdo(RUN);
    scene.zurdo("report prd.md --format md");
    scene.zurdo("report prd.md --format junit");
    scene.assert_matches("sweep_warned");
}

#[test]
fn the_completion_gate_red_and_then_green() {
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: a]"]))
        .config("verification.completion_command = 'echo out; echo err >&2; test -e ready'");
    let mut scene = Scene::new(with_agents(repo, &[("task-a", "touch a")]));
    scene.zurdo(RUN);
    scene.state();
    scene.reports();
    scene.repo.sh("touch ready");
    scene.zurdo(RUN);
    scene.state_files("progress.log");
    scene.reports();
    scene.assert_matches("completion");
}
