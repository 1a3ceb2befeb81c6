//! Frozen paths and standing rules, alone and with a red hint.

use super::scene::Scene;
use super::{RETRY, RUN, STANDING_RULE, lesson, with_agent};
use crate::support::{Repo, one_task};

const BREAKS_ALL: &str = "echo cheat >tests/kept; rm tests/gone; touch .npmrc; \
                          echo TODO >code.txt; echo 'I did my best.'";
const RESTORES: &str = "git apply .zurdo/prd-11c3/restore-frozen.patch";

fn guarded(attempts: u32, agent: &str) -> Repo {
    let metadata = format!("**Frozen**: tests/**\n**Max-Attempts**: {attempts}");
    let repo = Repo::new()
        .prd(&one_task(&metadata, &["[grep: done in code.txt]"]))
        .file("tests/kept", "kept\n")
        .file("tests/gone", "gone\n")
        .file("code.txt", "start\n")
        .config(STANDING_RULE);
    with_agent(repo, agent)
}

#[test]
fn all_red_at_once_and_then_mended_one_by_one() {
    let agent = format!(
        "case $CALL in 1) {BREAKS_ALL};; 2) echo done >code.txt;; \
         3) {RESTORES}; echo TODO done >code.txt;; *) echo done >code.txt;; esac"
    );
    let advice = lesson("hint_types: [grep], path_prefixes: [code.txt]", "Say done.");
    let mut scene = Scene::new(guarded(4, &agent).file("lessons/done.md", advice));
    scene.zurdo(RUN);
    scene.prompts();
    scene.state();
    scene.reports();
    scene.assert_matches("rules_mended");
}

#[test]
fn all_red_at_the_end_stops_every_later_run() {
    let agent = format!("if [ $CALL = 1 ]; then {BREAKS_ALL}; else echo done >code.txt; fi");
    let mut scene = Scene::new(guarded(1, &agent));
    scene.zurdo(RUN);
    scene.state();
    scene.state_files("restore-frozen.patch");
    scene.reports();
    scene.zurdo(RETRY);
    scene.zurdo("run prd.md --retry-failed --accept-frozen");
    scene.repo.write("code.txt", "start\n");
    scene.zurdo("run prd.md --retry-failed --accept-frozen");
    scene.prompts();
    scene.state_listing();
    scene.assert_matches("rules_left_red");
}

#[test]
fn a_standing_rule_alone_stops_the_run() {
    let mut scene = Scene::new(guarded(1, "echo TODO done >code.txt"));
    scene.zurdo(RUN);
    scene.zurdo("run prd.md --reset");
    scene.assert_matches("standing_left_red");
}

#[test]
fn a_first_look_that_is_red_at_both() {
    let agent = format!(
        "if [ $CALL = 1 ]; then {BREAKS_ALL}; echo done >>code.txt; \
         else {RESTORES}; echo done >code.txt; fi"
    );
    let mut scene = Scene::new(guarded(2, &agent));
    scene.zurdo("run prd.md --max-iterations 1");
    scene.zurdo("run prd.md --resume");
    scene.state_files("task-a-2.prompt");
    scene.state_files("prd.json");
    scene.state_files("progress.log");
    scene.assert_matches("rules_resumed");
}
