//! Going on after the plan or the gates have changed.

use super::scene::Scene;
use super::{RUN, STANDING_RULE, with_agent};
use crate::support::{Repo, TOUCHES_ITS_FILE, file_tasks};

#[test]
fn a_changed_plan_needs_a_flag() {
    let plan = file_tasks(&[("task-a", ""), ("task-b", "task-a")]);
    let repo = Repo::new().prd(&plan).file("code.txt", "start\n");
    let mut scene = Scene::new(with_agent(repo, TOUCHES_ITS_FILE));
    scene.zurdo("run prd.md --task task-a");
    let edited = plan.replace("The work of task-a", "Other work");
    scene.repo.write("prd.md", edited);
    scene.zurdo(RUN);
    scene.zurdo("run prd.md --accept-changes");
    scene.zurdo("run prd.md --reset --no-progress");
    scene.assert_matches("plan_changed");
}

#[test]
fn gates_that_an_agent_loosened_need_a_flag() {
    let repo = Repo::new()
        .prd(&file_tasks(&[("task-a", "")]))
        .file("code.txt", "start\n")
        .config(STANDING_RULE);
    let agent =
        "touch task-a.txt; sed s/TODO/NEVER/ .zurdo/config.toml >c; mv c .zurdo/config.toml";
    let mut scene = Scene::new(with_agent(repo, agent));
    scene.zurdo(RUN);
    scene.zurdo(RUN);
    scene.zurdo("run prd.md --accept-changes");
    scene.assert_matches("gates_changed");
}
