//! `zurdo check`

use super::STANDING_RULE;
use super::clean_room::SETUP;
use super::coverage::{NEW_FILE, TESTED, UNTESTED, covered};
use super::scene::Scene;
use crate::support::one_task;

fn guarded() -> Scene {
    let hints = [NEW_FILE, "[shell: echo looking; test -s key]", "[manual]"];
    let repo = covered(&one_task("", &hints))
        .file("code.txt", "start\n")
        .file("key", "k\n")
        .file("kept", "kept\n")
        .config("verification.protected_paths = ['kept']")
        .config(STANDING_RULE)
        .config(SETUP);
    Scene::new(repo)
}

/// Changes the tree, and then checks it in every format.
fn check_after(scene: &mut Scene, change: &str, flags: &str) {
    scene.sh(change);
    for format in ["text", "json", "junit"] {
        scene.zurdo(&format!("check prd.md --format {format} {flags}"));
    }
}

#[test]
fn plain() {
    let mut scene = guarded();
    check_after(&mut scene, "echo TODO >code.txt; rm key", "");
    check_after(&mut scene, "git checkout -q .; touch src/new.x", "");
    scene.assert_matches("check_plain");
}

#[test]
fn against_a_base() {
    let mut scene = guarded();
    for change in [
        UNTESTED,
        "touch broken",
        TESTED,
        "echo cheat >kept",
        "echo TODO >code.txt; rm key",
    ] {
        check_after(&mut scene, change, "--base HEAD");
    }
    scene.zurdo("check prd.md --base nowhere");
    scene.assert_matches("check_base");
}

#[test]
fn in_a_clean_room() {
    let mut scene = guarded();
    let hides_the_key = "mkdir -p out; mv key out; ln -s out/key key";
    check_after(&mut scene, TESTED, "--clean-room");
    check_after(&mut scene, hides_the_key, "--clean-room --base HEAD");
    check_after(&mut scene, "touch unbuildable", "--clean-room");
    scene.assert_matches("check_clean_room");
}
