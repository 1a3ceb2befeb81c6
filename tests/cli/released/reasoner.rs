//! Stalls with the reasoner on: its three prompts, with each gate red in them.

use super::clean_room::SETUP;
use super::coverage::{NEW_FILE, TESTED, UNTESTED, covered};
use super::merges::{self, conflicting};
use super::scene::Scene;
use super::{RUN, STANDING_RULE, lesson, with_agent, with_analyzer};
use crate::support::{Repo, one_task};

const RETRY: &str = "retry_with_guidance";

fn reasoned(repo: Repo, agent: &str, verdict: &str) -> Scene {
    let script = format!(
        r#"if asks '{{"lesson":'; then echo '{{"lesson": "Look before you leap."}}'
        elif asks '{{"hypothesis":'; then echo '{{"hypothesis": "It looks elsewhere.",
          "evidence": [{{"step": null, "note": "No step reads it."}}],
          "guidance": "Read the check.", "confidence": "high", "verdict": "{verdict}"}}'
        else echo 'It ignored the advice.'; fi"#
    );
    let repo = with_analyzer(with_agent(repo, agent), &script);
    Scene::new(repo.config("reason.enabled = true"))
}

/// An agent that does `wrong` until a post-mortem is written and it has stalled again, and then `right`.
fn slow_learner(wrong: &str, right: &str) -> String {
    format!("if [ $CALL -le 5 ]; then {wrong}; else {right}; fi; echo 'That is all.'")
}

/// Fails the task, retries it until it passes, and shows what the reasoner was asked.
fn stall_twice(scene: &mut Scene, flags: &str) {
    scene.zurdo(&format!("{RUN} {flags}"));
    scene.files(".zurdo/prd-11c3/reason", "*.prompt");
    scene.state_files("task-a-3.prompt");
    scene.zurdo(&format!("{RUN} --retry-failed {flags}"));
    scene.files(".zurdo/prd-11c3/reason", "*lesson*.prompt");
    scene.files(".", "lesson-*.md");
}

#[test]
fn a_hint_a_rule_and_a_frozen_file() {
    let repo = Repo::new()
        .prd(&one_task("**Frozen**: kept", &["[grep: done in code.txt]"]))
        .file("kept", "kept\n")
        .file("code.txt", "start\n")
        .file(
            "lessons/done.md",
            lesson("hint_types: [grep], path_prefixes: [code.txt]", "Say done."),
        )
        .config(STANDING_RULE);
    let agent = slow_learner(
        "echo $CALL >kept; echo TODO >code.txt",
        "echo kept >kept; echo done >code.txt",
    );
    let mut scene = reasoned(repo, &agent, "suggest_heal");
    scene.zurdo(RUN);
    scene.files(".zurdo/prd-11c3/reason", "*.prompt");
    scene.state_files("task-a-3.prompt");
    scene.state_files("progress.log");
    scene.reports_for_people();
    scene.repo.sh("git checkout -q kept code.txt");
    scene.zurdo("run prd.md --retry-failed");
    scene.files(".zurdo/prd-11c3/reason", "*lesson*.prompt");
    scene.files(".", "lesson-*.md");
    scene.state_files("prd.json");
    scene.state_listing();
    scene.zurdo("report prd.md --format json");
    scene.zurdo("report prd.md --format md");
    scene.zurdo("reason status");
    scene.assert_matches("reasoner_rules");
}

#[test]
fn coverage() {
    let repo = covered(&one_task("", &[NEW_FILE]));
    let mut scene = reasoned(repo, &slow_learner(UNTESTED, TESTED), RETRY);
    stall_twice(&mut scene, "--no-progress");
    scene.assert_matches("reasoner_coverage");
}

#[test]
fn the_clean_room() {
    let repo = Repo::new()
        .prd(&one_task("", &["[shell: echo looking; test -e a]"]))
        .file(".gitignore", "a\n");
    let agent = slow_learner("touch a", ": >.gitignore");
    let mut scene = reasoned(repo, &agent, RETRY);
    stall_twice(&mut scene, "--no-progress --clean-room");
    scene.assert_matches("reasoner_clean_room");
}

#[test]
fn a_merge_conflict() {
    let repo = Repo::new()
        .prd(&one_task("", &["[grep: mine in line]"]))
        .file("line", "old\n");
    let mut scene = reasoned(repo, &conflicting(7), RETRY);
    stall_twice(&mut scene, "--no-progress --jobs 2");
    scene.assert_matches("reasoner_merge");
}

/// Stalls once, and is told to halt.
fn halted(repo: Repo, agent: &str, args: &str) -> Scene {
    let mut scene = reasoned(repo, agent, "halt_task");
    scene.zurdo(args);
    scene.files(".zurdo/prd-11c3/reason", "*.prompt");
    scene
}

#[test]
fn a_halt_at_a_failed_coverage_command() {
    let repo = covered(&one_task("", &[NEW_FILE]));
    let mut scene = halted(repo, "echo a >src/new.x; touch broken", RUN);
    scene.zurdo("report prd.md --format json");
    scene.zurdo("report prd.md --format md");
    scene.assert_matches("halt_coverage_command");
}

#[test]
fn a_halt_at_a_failed_set_up() {
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: a]"]))
        .config(SETUP);
    halted(repo, "touch a unbuildable", "run prd.md --clean-room").assert_matches("halt_set_up");
}

#[test]
fn a_halt_at_a_red_merge() {
    let hint = r#"[shell: test -e a && test "$PWD" != "$REPO"]"#;
    let repo = Repo::new().prd(&one_task("", &[hint]));
    halted(repo, "touch a", merges::RUN).assert_matches("halt_merge");
}

#[test]
fn a_reasoner_that_talks_nonsense() {
    let repo = Repo::new().prd(&one_task("", &["[file-exists: a]"]));
    let mut scene = reasoned(repo, "true", "shrug");
    scene.zurdo(RUN);
    scene.sh("grep -e stalled -e diagnosis .zurdo/prd-11c3/progress.log");
    scene.assert_matches("reasoner_nonsense");
}
